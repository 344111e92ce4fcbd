"""Reads all of one service's series: counters as rates, histograms as means, gauges as they are."""

import asyncio
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress

import numpy as np

from agent.detect.steps import LevelShift, level_shift
from agent.signals.dimensions import dimensions_in
from agent.signals.measurement import Floats, Grid
from agent.signals.metric_names import is_duration, is_platform_metric, units_per_second
from agent.signals.queries import MOVED, RESOURCES
from agent.sweep.discovery import Catalog
from agent.sweep.metrics import MetricReader
from stores.selectors import escape, matcher, series_of, written
from stores.types.evidence import Unit
from stores.types.telemetry import Series, Window

# These are optional, so the sweep waits only this many seconds for them.
_PATIENCE = 1.0
_COUNTERS = ".+_(total|count|sum)"
_MANY_FALLS = 3
# How many metrics have their type looked up: twice as many as the findings show.
_MOST_LOOKED_UP = 6
# Metrics to skip: clocks, constants, and those that the scrape itself adds.
_NO_LEVELS = ".*(_created|_info|start_time|uptime|timestamp).*|(scrape|promhttp)_.+|ALERTS.*"

_Key = tuple[str, frozenset[tuple[str, str]]]
_Values = Mapping[_Key, Floats]


@dataclass(frozen=True, slots=True)
class ServiceSeries:
    """One rate, mean or gauge of a service."""

    metric: str
    labels: Mapping[str, str]
    unit: Unit
    values: Floats
    # PromQL, with a `<match>` placeholder for the matchers.
    template: str


@dataclass(frozen=True, slots=True)
class Sides:
    """The two times that are compared: a normal one, and all after the onset."""

    calm: Window
    onset: float

    def before(self, values: Floats, grid: Grid) -> Floats:
        return values[(grid.times >= self.calm.start) & (grid.times <= self.calm.end)]

    def shift(self, values: Floats, grid: Grid) -> LevelShift | None:
        return level_shift(self.before(values, grid), values[grid.times > self.onset])


def count_strength(shift: LevelShift, one: float) -> float:
    """Returns the log ratio of a count's two levels, after adding `one`, its least step, to each.

    That makes 0 → 200 far stronger than 0 → 2.
    """
    return abs(math.log((abs(shift.after) + one) / (abs(shift.before) + one)))


async def service_series(
    reader: MetricReader, catalog: Catalog, own: Sequence[str], grid: Grid, sides: Sides
) -> list[ServiceSeries]:
    """Returns the series that the matchers `own` select, except those that the sweep has read."""
    totals, levels = await _read(reader, own, _of_requests(catalog), grid)
    gauges = await _gauges_among(reader, totals, grid, sides)
    return [
        *_of_counters({key: each for key, each in totals.items() if key not in gauges}, grid),
        *_of_gauges(gauges, "sum"),
        *_of_gauges(levels, "max"),
    ]


def _of_requests(catalog: Catalog) -> list[str]:
    """Returns regexes for the request and resource metrics, which the sweep has already read."""
    requests = (each.family.name for each in catalog.metrics.families.values())
    return [*map(escape, RESOURCES), *(f"{escape(name)}(_.+)?" for name in requests)]


async def _read(
    reader: MetricReader, own: Sequence[str], skipped: Sequence[str], grid: Grid
) -> tuple[_Values, _Values]:
    """Returns the series that are named like counters, and the others."""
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
            return _keyed(counters, everywhere, grid), _keyed(gauges, everywhere, grid)
    return {}, {}


async def _gauges_among(reader: MetricReader, totals: _Values, grid: Grid, sides: Sides) -> _Values:
    """Returns the series that are named like counters but are gauges.

    A gauge that has only climbed looks just like a counter, so the store's metadata is asked for
    the few that moved and were not counting steadily before.
    """
    counters = {key for key in totals if _is_counter(key, totals)}
    sizes: dict[str, float] = {}
    for key, values in totals.items():
        if key in counters and not _is_histogram(key, totals):
            rises = _rises(values)
            earlier = sides.before(rises, grid)
            is_steady = 2 * np.count_nonzero(earlier > 0) > len(earlier)
            shifts = filter(None, (sides.shift(each, grid) for each in (values, rises)))
            if not is_steady and (
                size := max((count_strength(each, 1) for each in shifts), default=0)
            ):
                sizes[key[0]] = max(size, sizes.get(key[0], 0))
    names = sorted(sizes, key=lambda name: (is_platform_metric(name), -sizes[name], name))
    declared: set[str] = set()
    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE):
            answers = await asyncio.gather(*map(reader.is_gauge, names[:_MOST_LOOKED_UP]))
            declared.update(compress(names, answers))
    return {key: each for key, each in totals.items() if key[0] in declared or key not in counters}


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


def _is_histogram(key: _Key, totals: _Values) -> bool:
    """Whether the series is a `_sum` or a `_count` that has the other beside it."""
    stem, _, suffix = key[0].rpartition("_")
    return suffix != "total" and all((f"{stem}_{s}", key[1]) in totals for s in ("sum", "count"))


def _is_counter(key: _Key, totals: _Values) -> bool:
    """Whether a series that is named like a counter behaves as one."""
    name, values = key[0], totals[key]
    steps = np.diff(values[np.isfinite(values)])
    rises, falls = int((steps > 0).sum()), int((steps < 0).sum())
    if name.endswith("_count") and not _is_histogram(key, totals):
        # Some libraries' timers have no `_sum`, but their count climbs in most steps.
        return not falls and 2 * rises > len(steps)
    # A counter falls only at a restart.
    return not name.endswith("_total") or falls < max(_MANY_FALLS, rises / 2)


def _of_gauges(levels: _Values, how: str) -> Iterator[ServiceSeries]:
    for (name, labels), values in levels.items():
        template = f"{how}({series_of(name, '<match>')})"
        yield ServiceSeries(name, dict(sorted(labels)), _unit(name), values, template)


def _of_counters(totals: _Values, grid: Grid) -> Iterator[ServiceSeries]:
    """Yields the rate of each counter, and the mean of each histogram."""

    def rate(name: str) -> str:
        return f"sum(rate({series_of(name, '<match>')}[{grid.step:g}s]))"

    for (name, pairs), values in totals.items():
        labels, stem = dict(sorted(pairs)), name.removesuffix("_sum")
        if stem == name:
            yield ServiceSeries(name, labels, "per_second", _rises(values) / grid.step, rate(name))
        elif (counts := totals.get((f"{stem}_count", pairs))) is not None:
            events, scale = _rises(counts), units_per_second(stem) if is_duration(stem) else 1
            means = _rises(values) / np.where(events > 0, events, np.nan) / scale
            template = f"{rate(name)} / {rate(f'{stem}_count')} / {scale}".removesuffix(" / 1")
            unit = "seconds" if is_duration(stem) else _unit(stem)
            yield ServiceSeries(stem, labels, unit, means, template)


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
