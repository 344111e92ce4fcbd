"""Runs one real query on a store, to check that it works and has data."""

from agent.wording import counted
from stores.logs.store import LabelMatch, LogSearch, LogStore
from stores.prometheus.store import MetricStore
from stores.selectors import selector
from stores.sources import Sources
from stores.traces.store import TraceStore
from stores.types.telemetry import Window


async def try_query(sources: Sources, window: Window) -> str:
    """Queries the one store in `sources`, and returns a sentence about it, or "" if it is empty."""
    if sources.metrics:
        return await _metrics(sources.metrics, window)
    if sources.logs:
        return await _logs(sources.logs, window)
    assert sources.traces
    return await _traces(sources.traces, window)


async def _metrics(store: MetricStore, window: Window) -> str:
    if not (names := await store.metric_names(window)):
        return ""
    await store.instant(f"count({selector({'__name__': names[0]})})", window.end)
    return f"It ran a query, and has {counted(len(names), 'metric')}."


async def _logs(store: LogStore, window: Window) -> str:
    labels = [name for name in await store.label_names(window) if not name.startswith("__")]
    if not labels or not (values := await store.label_values(labels[0], window)):
        return ""
    await store.search(LogSearch((LabelMatch(labels[0], (values[0],)),)), window, limit=1)
    return f"It ran a query, and has {counted(len(labels), 'label')}."


async def _traces(store: TraceStore, window: Window) -> str:
    if not (services := await store.services(window)):
        return ""
    await store.search(services[0], window, limit=1)
    return f"It ran a search, and has traces of {counted(len(services), 'service')}."
