"""Where metric links lead. conda-forge builds Prometheus without its own pages."""

import math
import time
from base64 import b64encode
from datetime import UTC, datetime
from html import escape
from zoneinfo import ZoneInfo

from aiohttp import web

from agent.events import Chart, Line
from agent.signals.meaning import kind_of
from agent.signals.measurement import Grid
from agent.signals.promql import Outline, outline
from agent.topology.labels import service_of
from bot.render.charts import drawn
from stores.errors import StoreError
from stores.prometheus.client import Prometheus
from stores.prometheus.promql import metric_of
from stores.types.telemetry import Query, Series, Window

_POINTS = 240
_DOCUMENT = """<!doctype html>
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/static/page.css">
<nav><b>Prometheus</b> <span>The link's query, run again</span></nav>
<main class="graph"><img alt="{title}" src="data:image/png;base64,{image}"><pre>{query}</pre></main>
"""


async def graph(metrics: Prometheus, request: web.Request) -> web.Response:
    """Takes the parameters of Prometheus's `/graph`, as the bot writes them."""
    try:
        text = request.query["g0.expr"]
        end = datetime.fromisoformat(request.query["g0.end_input"]).replace(tzinfo=UTC).timestamp()
        start = end - int(request.query["g0.range_input"].removesuffix("s"))
        grid = Grid.over(Window(start, min(end, time.time())), _POINTS)
        samples = await metrics.range(text, grid.window, grid.step)
    except (KeyError, ValueError, StoreError) as error:
        raise web.HTTPBadRequest(text=f"This query cannot be drawn: {error}") from error
    shape, query = outline(text), Query("prometheus", text, grid.window)
    title = _title(text, shape)
    lines = sorted((_line(each, title) for each in samples.series), key=_peak, reverse=True)
    chart = Chart(title=title, unit=shape.unit, lines=lines, query=query)
    image = b64encode(await drawn(chart, ZoneInfo("UTC"))).decode()
    breakable = escape(text).replace(",", ",<wbr>")
    document = _DOCUMENT.format(title=escape(title), query=breakable, image=image)
    return web.Response(text=document, content_type="text/html")


def _title(query: str, shape: Outline) -> str:
    """A link carries only the query, so this says what that measures, and of what."""
    metrics = " and ".join(dict.fromkeys(filter(None, map(metric_of, shape.selectors))))
    what = kind_of(query, shape.unit).capitalize() or metrics or "Result"
    service = service_of(shape.pinned)
    return f"{what} of {service.name}" if service else what


def _line(series: Series, title: str) -> Line:
    return Line(
        label=" ".join(series.labels.values()) or title,
        times=series.times.tolist(),
        values=[value if math.isfinite(value) else None for value in series.values.tolist()],
    )


def _peak(line: Line) -> float:
    return max(filter(None, line.values), default=0)
