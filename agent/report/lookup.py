"""Answers a request for a chart, such as "graph checkout's p99"."""

import asyncio
import re
from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np

from agent.events import Chart
from agent.parsing.subject import MAX_NAMED, named_in
from agent.parsing.times import find_window
from agent.report.charts import chart
from agent.scope import Scope
from agent.signals import standard
from agent.signals.measurement import Grid, Measurement
from agent.signals.metric_names import undotted
from agent.signals.signal import Signal
from agent.sweep.discovery import Catalog
from agent.sweep.metrics import MetricReader
from agent.sweep.reads import Reads
from agent.sweep.signal_lookup import ServiceQuery, queries_for
from agent.wording import duration, listing, period, quantity
from stores.types.evidence import Reading
from stores.types.telemetry import DAY, HOUR, Entity, Query, Window

# A chart, or None if there is no data, and its reading.
Drawn = tuple[Chart | None, Reading]

MOST_COMPARED = 30

_POINTS = 120
_BASELINE_POINTS = 288
_MOST_CHARTS = 3
_PERCENTILE = re.compile(r"\bp(\d\d(?:\.\d+)?)\b|\b(\d\d)th\b")
# The first pattern that matches wins. Each has the signals to try, in order of preference.
_SIGNALS = (
    (r"\b(mean|average|avg)\b.*(latenc|duration|response)", (standard.MEAN, standard.LATENCY)),
    (r"\bmedian\b", (standard.percentile(50),)),
    (r"latenc|duration|response time|\bslow", (standard.LATENCY, standard.P95, standard.MEAN)),
    (r"\b4(xx|0[0134]s|29s)\b|client errors|rejections", (standard.REJECTIONS,)),
    (r"error|fail|\b5xx\b|\b500s\b", (standard.ERRORS,)),
    (r"throttl", (standard.THROTTLING,)),
    (r"\bcpu\b", (standard.CPU,)),
    (r"\bmem(ory)?\b|\b(rss|ram|heap)\b", (standard.MEMORY,)),
    (r"restart", (standard.RESTARTS,)),
    (r"traffic|\b[rq]ps\b|request|throughput|\bload\b", (standard.REQUESTS,)),
)


async def look_up(
    text: str,
    scope: Scope,
    catalog: Catalog,
    reader: MetricReader,
    reads: Reads,
    *,
    default: Sequence[Entity] = (),
    onset: float | None = None,
) -> list[Drawn]:
    """Returns a chart for each signal in `text`, of the services that it names, or of `default`.

    The usual values are taken from the day before `onset`, the start of an incident.
    """
    services = named_in(text, catalog.known, scope.namespace) or default
    # Each part of "cpu and memory" may name a signal.
    parts = re.split(r"\b(?:and|vs|versus)\b|[,&+]", text.lower())
    asked = dict.fromkeys(filter(None, (_signals_in(part, catalog) for part in parts)))
    window = find_window(text, scope.now, scope.zone) or Window(scope.now - HOUR, scope.now)
    calm = min(onset or window.end, window.end)
    draw = partial(_draw, services, window, Window(calm - DAY, calm), scope, catalog, reader, reads)
    return await asyncio.gather(*map(draw, list(asked)[:_MOST_CHARTS])) if services else []


async def _draw(
    services: Sequence[Entity],
    window: Window,
    before: Window,
    scope: Scope,
    catalog: Catalog,
    reader: MetricReader,
    reads: Reads,
    signals: Sequence[Signal],
) -> Drawn:
    """Draws one signal. If there are too many services, it keeps those with the highest peaks."""
    grid = Grid.over(window, _POINTS)
    wanted = {each: _queries(each, signals, catalog) for each in services[:MOST_COMPARED]}
    read = await asyncio.gather(*(_worst(s, found, grid, reader) for s, found in wanted.items()))
    known = list(filter(None, read))
    known.sort(key=lambda m: -np.nanmax(m.values) if len(services) > MAX_NAMED else 0)
    if measures := {catalog.known.title(m.service): m for m in known[:MAX_NAMED]}:
        drawn, past = chart(measures, grid, {}), Grid.over(before, _BASELINE_POINTS)
        usual = await asyncio.gather(
            *(reader.again(m, past, reader.rate(m.signal_query, grid)) for m in measures.values())
        )
        said = " ".join(
            _summary(name, measure, earlier, window, scope)
            for (name, measure), earlier in zip(measures.items(), usual, strict=True)
        )
        rest = [name for name in map(catalog.known.title, services) if name not in measures]
        if len(known) > MAX_NAMED:
            said += f" A chart shows {MAX_NAMED} services, so it leaves out {listing(rest, 5)}."
        return drawn, Reading(
            drawn.query, "observed", next(iter(measures.values())).signal_query.origin, said
        )
    texts = (
        signal_query.of(labels, reader.rate(signal_query, grid))
        for signal_query, labels in chain(*wanted.values())
    )
    query = Query("prometheus", next(texts, ""), window)
    if error := reads.failures.get("prometheus"):
        return None, Reading(query, "failed", "metrics", str(error))
    name, label = catalog.known.title(services[0]), signals[0].label
    said = f"No data for {name}'s {label} in {period(window, scope)}."
    return None, Reading(query, "empty", "metrics", said)


def _queries(service: Entity, signals: Sequence[Signal], catalog: Catalog) -> list[ServiceQuery]:
    """Returns the best query for the first signal that the service has.

    For an error rate it adds the proxy's, which counts the requests that never reached the service.
    """
    found = [each for signal in signals for each in queries_for(service, signal, catalog)]
    if not found or found[0][0].signal != standard.ERRORS or not found[0][0].family:
        return found[:1]
    return list({bool(each[0].proxy): each for each in reversed(found)}.values())


async def _worst(
    service: Entity, wanted: Sequence[ServiceQuery], grid: Grid, reader: MetricReader
) -> Measurement | None:
    """Reads the queries, and returns the series that is highest lately, or else in all."""
    read = await asyncio.gather(*(reader.one(service, *each, grid) for each in wanted))
    known = (each for each in read if each and np.isfinite(each.values).any())
    return max(
        known, key=lambda m: (np.nansum(m.values[grid.recent]), np.nansum(m.values)), default=None
    )


def _signals_in(text: str, catalog: Catalog) -> tuple[Signal, ...]:
    spelled = undotted(text).replace(" ", "_")
    for signal_query in catalog.metrics.fleet_queries:
        if (
            standard.is_own(signal_query.signal)
            and undotted(signal_query.family.lower()) in spelled
        ):
            return (signal_query.signal,)
    if found := _PERCENTILE.search(text):
        return (standard.percentile(float(found[1] or found[2])), standard.LATENCY)
    return next((signals for pattern, signals in _SIGNALS if re.search(pattern, text)), ())


def _summary(
    name: str, measure: Measurement, earlier: Measurement | None, window: Window, scope: Scope
) -> str:
    label, unit = measure.signal.label, measure.signal.unit
    if measure.signal == standard.RESTARTS:
        label += f" per {duration(measure.rate)}"
    known = measure.values[np.isfinite(measure.values)]
    figures = [f"last {quantity(known[-1], unit)}", f"peak {quantity(known.max(), unit)}"]
    if earlier and np.isfinite(earlier.values).any():
        figures.insert(1, f"usually {quantity(earlier.typical, unit)}")
    return f"{name} {label}, {period(window, scope)}: {', '.join(figures)}."
