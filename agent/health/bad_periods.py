"""Finds the periods in which a symptom was bad, from its series."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from agent.signals.measurement import Floats, Grid
from stores.prometheus.store import MetricStore
from stores.types.evidence import Symptom
from stores.types.telemetry import MINUTE, Window

_MOST_POINTS = 2000
_POINTS_A_LOOKBACK = 8
# A period is bad if it reaches `_CLEAR_RISE` of the incident's rise, or lasts `_LASTING` lookbacks.
# A lookback is the range of the query's rate. One stray request does neither.
_CLEAR_RISE = 1 / 3
_LASTING = 5
# A dip shorter than this many lookbacks, or this many seconds, does not end a period.
_DIP = 2
_DIP_SECONDS = 10


@dataclass(frozen=True, slots=True)
class BadPeriod:
    """A time range in which a symptom was bad."""

    onset: float
    # The first moment that was measured to be normal. None if there is none yet.
    end: float | None
    # The first moment from which no more than half of its rise was left, if that was measured.
    fell_at: float | None = None


def healthy_below(symptom: Symptom) -> float:
    """Returns the level below which the symptom counts as recovered."""
    return symptom.limit or nearly_normal(symptom.normal, symptom.during)


def nearly_normal(normal: float, during: float) -> float:
    """Returns the level at which nearly all of a rise is gone, allowing for normal noise."""
    rise = max(during - normal, 0)
    return normal + max(0.02 * rise, min(0.5 * normal, 0.3 * rise))


def without_gaps(symptom: Symptom) -> str:
    """Returns the symptom's query, with a fallback to a 1-minute range where it has no value.

    Its own short range suits the newest samples, but older ones may be further apart.
    """
    if symptom.lookback >= MINUTE or symptom.unit not in ("ratio", "seconds"):
        return symptom.query
    wider = re.sub(r"\[\d+s\]", "[1m]", symptom.query)
    return symptom.query if wider == symptom.query else f"({symptom.query}) or ({wider})"


async def bad_periods(
    metrics: MetricStore, symptom: Symptom, window: Window, ends: Collection[float] = ()
) -> list[BadPeriod]:
    """Returns the periods in which the symptom was bad, oldest first. Raises `StoreError`.

    Missing data never ends a period. `ends` are the times of recoveries that were already
    announced: periods are not joined across them, however soon the problem returned.
    """
    finest = max(symptom.lookback / _POINTS_A_LOOKBACK, 1)
    grid = Grid.over(window, int(np.clip(window.seconds / finest, 1, _MOST_POINTS)))
    if symptom.rule and symptom.rule.is_symptom:
        high = clear = np.isfinite(await _levels(metrics, symptom.rule.query, grid))
        levels = await _levels(metrics, symptom.query, grid)
        known = high | np.isfinite(levels)
    else:
        levels = await _levels(metrics, without_gaps(symptom), grid)
        known, high = np.isfinite(levels), levels > healthy_below(symptom)
        clear = levels >= symptom.normal + _CLEAR_RISE * (symptom.during - symptom.normal)
    rises = np.nan_to_num(levels - symptom.normal)
    found = _runs(grid.times[known], rises[known], high[known], clear[known], symptom.lookback)
    return _joined(found, max(_DIP * symptom.lookback, _DIP_SECONDS), ends)


async def _levels(metrics: MetricStore, query: str, grid: Grid) -> Floats:
    """Returns the query's highest value at each grid point.

    A partial answer counts as no data, since it may lack the very series that is bad.
    """
    samples = await metrics.range(query, grid.window, grid.step)
    rows = [grid.place(series) for series in samples.series if samples.whole]
    return np.asarray(np.fmax.reduce([np.full(len(grid.times), np.nan), *rows]))


def _runs(
    times: Floats, rises: Floats, high: NDArray[np.bool_], clear: NDArray[np.bool_], lookback: float
) -> Iterator[BadPeriod]:
    edges = np.flatnonzero(np.diff(high, prepend=False, append=False))
    for first, after in edges.reshape(-1, 2):
        lasted = times[after - 1] - times[first]
        if clear[first:after].any() or lasted >= max(_LASTING * lookback, MINUTE):
            own = rises[first:after]
            raised = np.flatnonzero(own > np.median(own) / 2)
            fell_at = _time_at(times, first + raised[-1] + 1) if len(raised) else None
            yield BadPeriod(float(times[first]), _time_at(times, after), fell_at)


def _time_at(times: Floats, index: int) -> float | None:
    return float(times[index]) if index < len(times) else None


def _joined(runs: Iterable[BadPeriod], dip: float, ends: Collection[float]) -> list[BadPeriod]:
    periods: list[BadPeriod] = []
    for run in runs:
        last = periods[-1] if periods else None
        was_announced = last and any(last.onset < end <= run.onset for end in ends)
        if last and run.onset - (last.end or 0) < dip and not was_announced:
            periods[-1] = replace(run, onset=last.onset)
        else:
            periods.append(run)
    return periods
