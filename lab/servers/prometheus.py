"""An empty Prometheus, fed by remote write."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from lab.errors import LabError
from lab.process import answers, checked, free_address, http_client, new_folder, serve
from lab.programs import program
from lab.servers.remote_write import Samples, encode


@dataclass(frozen=True)
class PrometheusServer:
    url: str
    # Whether it is Prometheus 3 or later. The lab can only install version 2.
    modern: bool
    _http: httpx.AsyncClient
    # It is sent all that this one is.
    replica: "PrometheusServer | None" = None

    async def write(self, blocks: Sequence[Samples]) -> None:
        """Write oldest first: Prometheus refuses a sample over an hour behind its newest."""
        if not self.modern and any(map(_is_modern, blocks)):
            # Version 2 would take them without a word, and never give them back.
            raise LabError("Native histograms and dotted names need Prometheus 3 on PATH.")
        body = await asyncio.to_thread(encode, blocks)
        headers = {"Content-Type": "application/x-protobuf", "Content-Encoding": "snappy"}
        for server in filter(None, (self, self.replica)):
            checked(await server._http.post("/api/v1/write", content=body, headers=headers))

    async def value(self, query: str, at: float | None = None) -> float | None:
        """The value of a query's first series, or None if it has none."""
        params = {"query": query} if at is None else {"query": query, "time": str(at)}
        found = checked(await self._http.get("/api/v1/query", params=params)).json()["data"]
        return float(found["result"][0]["value"][1]) if found["result"] else None


@asynccontextmanager
async def prometheus(
    *,
    rule_files: Sequence[Path] = (),
    alertmanager_url: str | None = None,
    external_labels: Mapping[str, str] | None = None,
    scrape_url: str | None = None,
) -> AsyncIterator[PrometheusServer]:
    """Rules are evaluated every second, and their alerts sent to the given Alertmanager.

    `scrape_url` is scraped every second. Only a scrape gives Prometheus metadata.
    """
    job = {"job_name": "scraped", "scrape_interval": "1s", **_targets(scrape_url)}
    config = {
        "global": {"evaluation_interval": "1s", "external_labels": external_labels or {}},
        "rule_files": [str(path.absolute()) for path in rule_files],
        "alerting": {"alertmanagers": [_targets(alertmanager_url)]},
        "scrape_configs": [job] if scrape_url else [],
    }
    address = free_address()
    url = f"http://{address}"
    command = [
        str(await program("prometheus")),
        # Debian's build has other defaults for these two.
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        "--enable-feature=native-histograms",
        f"--web.listen-address={address}",
        f"--web.external-url={url}",
        "--web.enable-remote-write-receiver",
        "--storage.tsdb.retention.time=60d",
        "--rules.alert.resend-delay=2s",
    ]
    folder = new_folder("prometheus")
    (folder / "prometheus.yml").write_text(json.dumps(config))
    async with (
        http_client(url) as http,
        serve(command, folder, ready=lambda: answers(http, "/-/ready")),
    ):
        # conda-forge's build gives no version.
        version = checked(await http.get("/api/v1/status/buildinfo")).json()["data"]["version"]
        yield PrometheusServer(url, int(version.partition(".")[0] or 2) >= 3, http)


def _targets(url: str | None) -> dict[str, object]:
    return {"static_configs": [{"targets": [httpx.URL(url).netloc.decode()] if url else []}]}


def _is_modern(block: Samples) -> bool:
    return block.native or any("." in labels["__name__"] for labels in block.labels)
