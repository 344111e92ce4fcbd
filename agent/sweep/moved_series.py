"""Searches all of the first suspect's series for others that changed at the onset."""

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from agent.detect.period import longest_calm
from agent.detect.steps import LevelShift, level_shift
from agent.signals.dimensions import dimensions_in
from agent.signals.measurement import Floats, Grid, shortest_rate
from agent.signals.metric_names import is_duration, is_platform_metric, units_per_second
from agent.signals.queries import MOVED, RESOURCES
from agent.sweep.case import Case, notable_anomalies
from agent.sweep.discovery import Catalog
from agent.sweep.metrics import MetricReader
from stores.selectors import escape, matcher, series_of, written
from stores.types.evidence import Unit
from stores.types.telemetry import Query, Series, Window

_SHOWN = 3
_SIDE_SECONDS = 1200.0
_POINTS = 40
# These are optional, so the sweep waits only this many seconds for them.
_PATIENCE = 1.0
_COUNTERS = ".+_(total|count|sum)"
_MANY_FALLS = 3
# Metrics to skip: clocks, constants, and those that the scrape itself adds.
_NO_LEVELS = ".*(_created|_info|start_time|uptime|timestamp).*|(scrape|promhttp)_.+|ALERTS.*"

_Key = tuple[str, frozenset[tuple[str, str]]]


@dataclass(frozen=True, slots=True)
class MovedSeries:
    """A series whose level changed at the onset."""

    # A metric, with the labels that set the series apart from the service's others.
    metric: str
    labels: Mapping[str, str]
    unit: Unit
    shift: LevelShift
    query: Query


@dataclass(frozen=True, slots=True)
class _Candidate:
    metric: str
    labels: Mapping[str, str]
    unit: Unit
    values: Floats
    # PromQL, with a `<match>` placeholder for the matchers.
    template: str


async def moved_series(reader: MetricReader, catalog: Catalog, case: Case) -> list[MovedSeries]:
    """Returns the three series that changed most, except those that the findings already show."""
    targets, trouble = catalog.targets(case.suspects[:1]), case.trouble
    if not targets or trouble.start <= case.scope.window.start:
        return []
    own = [matcher(name, value) for name, value in targets[0][1].items()]
    window = Window(trouble.start - _SIDE_SECONDS, min(trouble.end, trouble.start + _SIDE_SECONDS))
    interval = max((metric.interval for metric in catalog.metrics.metrics.values()), default=1)
    grid = Grid.over(window, min(_POINTS, int(window.seconds / shortest_rate(interval))))
    calm = longest_calm(Window(window.start, trouble.start - grid.step), case.ranking.earlier)
    times, found = grid.times, []
    for each in _news(await _read(reader, own, _of_requests(catalog), grid), case):
        before = each.values[(times >= calm.start) & (times <= calm.end)]
        if shift := level_shift(before, each.values[times > trouble.start]):
            matchers = [*own, *(matcher(*label) for label in each.labels.items())]
            text = each.template.replace("<match>", ",".join(matchers))
            query = Query("prometheus", text, window)
            found.append(MovedSeries(each.metric, each.labels, each.unit, shift, query))
    # Put runtime metrics last: they mostly reflect the problem, and the service's own may explain
    # it.
    found.sort(key=lambda each: (is_platform_metric(each.metric), -each.shift.strength))
    return [
        each for at, each in enumerate(found) if all(e.metric != each.metric for e in found[:at])
    ][:_SHOWN]


def _of_requests(catalog: Catalog) -> list[str]:
    """Returns regexes for the request and resource metrics, which the sweep has already read."""
    requests = (each.family.name for each in catalog.metrics.families.values())
    return [*map(escape, RESOURCES), *(f"{escape(name)}(_.+)?" for name in requests)]


def _news(found: Sequence[_Candidate], case: Case) -> list[_Candidate]:
    """Leaves out a metric that the findings show already, unless its labels say more."""
    first = case.ranking.suspects[0]
    shown = [
        *(
            case.measures[first.entity, each.signal]
            for each in notable_anomalies(first)
            if each.signal
        ),
        *filter(None, map(case.series_faults.get, first.faults)),
    ]
    told = {word for each in shown for word in re.findall(r"[\w.]+", each.signal_query.template)}
    return [each for each in found if each.metric not in told or each.labels]


async def _read(
    reader: MetricReader, own: Sequence[str], skipped: Sequence[str], grid: Grid
) -> list[_Candidate]:
    known = [label for metric in reader.catalog.metrics.values() for label in metric.labels]
    places = {
        name for key, names in dimensions_in(known).items() if key != "queue" for name in names
    }
    without = ", ".join(map(written, sorted({"instance", "pod", *places})))
    wanted = [
        *own,
        'le=""',
        'quantile=""',
        matcher("__name__", "|".join([_NO_LEVELS, *skipped]), "!~"),
    ]

    def query(how: str, sign: str) -> str:
        # An aggregation drops the name, so it is copied into a label first.
        series = series_of("", *wanted, matcher("__name__", _COUNTERS, sign))
        named = f'label_replace({series}, "{MOVED}", "$1", "__name__", "(.+)")'
        return f"{how} without ({without}) ({named})"

    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE):
            counters, gauges = await asyncio.gather(
                reader.if_allowed(query("sum", "=~"), grid),
                reader.if_allowed(query("max", "!~"), grid),
            )
            everywhere = _common([*counters, *gauges])
            totals, levels = (_keyed(each, everywhere, grid) for each in (counters, gauges))
            sums = {key: each for key, each in totals.items() if not _is_counter(key, totals)}
            counted = {key: each for key, each in totals.items() if key not in sums}
            return [
                *_of_counters(counted, grid),
                *_of_gauges(sums, "sum"),
                *_of_gauges(levels, "max"),
            ]
    return []


def _common(found: Sequence[Series]) -> set[tuple[str, str]]:
    """Returns the labels that all the series share, which only identify the service."""
    each = [set(series.labels.items()) for series in found]
    return set.intersection(*each) if each else set()


def _keyed(found: Sequence[Series], common: set[tuple[str, str]], grid: Grid) -> dict[_Key, Floats]:
    return {
        (
            series.labels[MOVED],
            frozenset(pair for pair in series.labels.items() - common if pair[0] != MOVED),
        ): grid.place(series)
        for series in found
    }


def _is_counter(key: _Key, totals: Mapping[_Key, Floats]) -> bool:
    """Whether a series that is named like a counter is one. Many gauges have such names."""
    (name, labels), values = key, totals[key]
    steps = np.diff(values[np.isfinite(values)])
    rises, falls = int((steps > 0).sum()), int((steps < 0).sum())
    if name.endswith("_count") and (f"{name.removesuffix('_count')}_sum", labels) not in totals:
        # Some libraries' timers have no `_sum`, but their count climbs in most steps.
        return not falls and 2 * rises > len(steps)
    # A counter falls only at a restart.
    return not name.endswith("_total") or falls < max(_MANY_FALLS, rises / 2)


def _of_gauges(levels: Mapping[_Key, Floats], how: str) -> Iterator[_Candidate]:
    for (name, labels), values in levels.items():
        template = f"{how}({series_of(name, '<match>')})"
        yield _Candidate(name, dict(sorted(labels)), _unit(name), values, template)


def _of_counters(totals: Mapping[_Key, Floats], grid: Grid) -> Iterator[_Candidate]:
    """Yields the rate of each counter, and the mean of each histogram."""

    def rate(name: str) -> str:
        return f"sum(rate({series_of(name, '<match>')}[{grid.step:g}s]))"

    for (name, pairs), values in totals.items():
        labels, stem = dict(sorted(pairs)), name.removesuffix("_sum")
        if stem == name:
            yield _Candidate(name, labels, "per_second", _rises(values) / grid.step, rate(name))
        elif (counts := totals.get((f"{stem}_count", pairs))) is not None:
            events, scale = _rises(counts), units_per_second(stem) if is_duration(stem) else 1
            means = _rises(values) / np.where(events > 0, events, np.nan) / scale
            template = f"{rate(name)} / {rate(f'{stem}_count')} / {scale}".removesuffix(" / 1")
            unit = "seconds" if is_duration(stem) else _unit(stem)
            yield _Candidate(stem, labels, unit, means, template)


def _rises(totals: Floats) -> Floats:
    """Returns a counter's increase in each step.

    The steps before its first sample count as zero if that sample is small, as a new counter's is.
    """
    born = np.isfinite(totals).argmax()
    rises = np.diff(totals, prepend=np.nan)
    rises[:born] = 0 if totals[born] <= 2 * np.nanmax(rises, initial=0) else np.nan
    # A fall is a restart, or a pod that has gone.
    return np.where(rises >= 0, rises, np.nan)


def _unit(name: str) -> Unit:
    units: dict[str, Unit] = {"bytes": "bytes", "seconds": "seconds", "ratio": "ratio"}
    return units.get(name.rpartition("_")[2], "count")
