FROM python:3.11-slim AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/oncall \
    && /opt/oncall/bin/pip install --no-cache-dir --constraint requirements.txt ".[mcp,postgres]"

FROM python:3.11-slim
COPY --from=build /opt/oncall /opt/oncall
RUN useradd --uid 10001 --home-dir /data --create-home oncall
ENV PATH=/opt/oncall/bin:$PATH DATABASE_URL=sqlite:////data/oncall.db
USER 10001
WORKDIR /data
VOLUME /data
ENTRYPOINT ["oncall"]
CMD ["serve"]
