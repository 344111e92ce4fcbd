"""Searches all of the first suspect's series for others that changed at the onset."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from agent.detect.period import longest_calm
from agent.detect.steps import LevelShift
from agent.signals import standard
from agent.signals.measurement import Grid, shortest_rate
from agent.signals.metric_names import is_platform_metric
from agent.sweep.case import Case, notable_anomalies
from agent.sweep.discovery import Catalog
from agent.sweep.metrics import MetricReader
from agent.sweep.service_series import ServiceSeries, Sides, count_strength, service_series
from stores.selectors import matcher
from stores.types.evidence import Unit
from stores.types.telemetry import MINUTE, Query, Window

_SHOWN = 3
_SIDE_SECONDS = 1200.0
_POINTS = 40
# A rate must change this many times more than the traffic to be news.
_BEYOND_TRAFFIC = 2.0
# The smallest level that counts for something: one thing, or one event a minute.
_ONE_EVENT: Mapping[Unit, float] = {"count": 1.0, "per_second": 1 / MINUTE}


@dataclass(frozen=True, slots=True)
class MovedSeries:
    """A series whose level changed at the onset."""

    # A metric, with the labels that set the series apart from the service's others.
    metric: str
    labels: Mapping[str, str]
    unit: Unit
    shift: LevelShift
    query: Query

    @property
    def size(self) -> float:
        """How far it moved, rounded so that equal changes compare as equal."""
        one = _ONE_EVENT.get(self.unit)
        return round(count_strength(self.shift, one) if one else self.shift.strength, 6)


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
    sides = Sides(calm, trouble.start)
    candidates = await service_series(reader, catalog, own, grid, sides)
    traffic, found = _traffic_shift(case, sides), []
    for each in _news(candidates, case):
        shift = sides.shift(each.values, grid)
        if shift and not (each.unit == "per_second" and traffic and _follows(shift, traffic)):
            matchers = [*own, *(matcher(*label) for label in each.labels.items())]
            text = each.template.replace("<match>", ",".join(matchers))
            query = Query("prometheus", text, window)
            found.append(MovedSeries(each.metric, each.labels, each.unit, shift, query))
    return _most_telling(found)


def _most_telling(found: Sequence[MovedSeries]) -> list[MovedSeries]:
    """Returns the series that changed most, one for each metric.

    Runtime metrics mostly reflect the problem, while the service's own may explain it. So they come
    last, and only if they changed more than one of those, or there are none.
    """
    largest: dict[str, MovedSeries] = {}
    for each in sorted(found, key=lambda each: (-each.size, each.metric, [*each.labels.items()])):
        largest.setdefault(each.metric, each)
    own = [each for name, each in largest.items() if not is_platform_metric(name)]
    least = own[-1].size if own else 0
    runtime = [e for name, e in largest.items() if is_platform_metric(name) and e.size >= least]
    return [*own, *runtime][:_SHOWN]


def _follows(rate: LevelShift, traffic: LevelShift) -> bool:
    """Whether a rate changed as the traffic did, or less. It then only repeats that change."""
    is_same_way = (rate.after > rate.before) == (traffic.after > traffic.before)
    return is_same_way and rate.strength <= traffic.strength + math.log(_BEYOND_TRAFFIC)


def _traffic_shift(case: Case, sides: Sides) -> LevelShift | None:
    """Returns how the suspect's traffic changed, once its rate had caught up with the onset."""
    measure = case.measures.get((case.suspects[0], standard.REQUESTS))
    if measure is None:
        return None
    grid, end = case.collected.grid, min(case.trouble.end, sides.onset + _SIDE_SECONDS)
    caught_up = min(sides.onset + measure.rate, end - 2 * grid.step)
    settled = replace(sides, onset=max(sides.onset, caught_up))
    return settled.shift(np.where(grid.times <= end, measure.values, np.nan), grid)


def _news(found: Sequence[ServiceSeries], case: Case) -> list[ServiceSeries]:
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
