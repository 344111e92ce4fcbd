"""Evaluates a component's check over its series, and returns a fault for each time it triggered.

A check "holds" while its bad condition is true. `agent.signals.components.schema` describes the
kinds of rule.
"""

import math

import numpy as np
from numpy.typing import NDArray

from agent.detect.observations import Fault
from agent.detect.onset import stretches
from agent.signals.components.schema import CheckSeries
from agent.signals.measurement import Floats, Grid
from agent.wording import duration, quantity
from stores.types.telemetry import DAY, HOUR, MINUTE

Mask = NDArray[np.bool_]
# A range of indexes: the first point, and the point after the last.
Stretch = tuple[int, int]

_CLIMB_SECONDS = 30.0
# A forecast looks ahead at most this many times the length of the trend that it is based on.
FORECAST_REACH = 20.0
_FORECAST_SECONDS = DAY
# A steady climb rises in each of this many parts, and never drops by more than `_SETBACK` of its
# total rise.
_CLIMB_PARTS = 8
_SETBACK = 0.05
_USUALLY = " (usually {usual})"


def faults_of(series: CheckSeries, grid: Grid, *, unseen: bool = False) -> list[Fault]:
    """Returns one fault for each time range in which the check held, oldest first.

    `unseen` means that the entity has no current metrics. A fault that held at the last sample is
    then reported as ongoing. Otherwise a fault ends when its series stops: some queries return a
    value only while things are bad, and a removed instance no longer has a fault.
    """
    levels = levels_of(series)
    if not np.isfinite(levels).any():
        return []
    match series.check.rule:
        case "filling":
            return _filling(series, levels, grid)
        case "overdue":
            held = stretches(_is_overdue(series, grid))
        case "state":
            held = stretches(_is_bad(series, levels))
        case "lasting":
            held = _lasting(series, levels, grid)
        case "growing":
            held = _growing(series, levels, grid)
    return [_fault(series, grid, each) for each in _across_gaps(held, levels, unseen=unseen)]


def _across_gaps(held: list[Stretch], levels: Floats, *, unseen: bool) -> list[Stretch]:
    """Extends each range over the missing points after it, since only a good sample ends it."""
    known = np.flatnonzero(np.isfinite(levels))
    # A series with no good sample may come from a query that returns nothing while all is well.
    shows_health = any(all(not start <= at < end for start, end in held) for at in known)
    found: list[Stretch] = []
    for start, end in held:
        first = found.pop()[0] if found and found[-1][1] == start else start
        if (later := known[known >= end]).size:
            found.append((first, int(later[0]) if shows_health else end))
        else:
            found.append((first, len(levels) if unseen else end))
    return found


def levels_of(series: CheckSeries) -> Floats:
    """The values, as shares of the capacity where the check has one."""
    if series.capacity is None or series.check.rule == "overdue":
        return series.values
    return series.values / np.where(series.capacity > 0, series.capacity, np.nan)


def _usual(series: CheckSeries, values: Floats) -> float:
    """Returns the series' usual level: its median, which ignores incidents under half the window.

    For a backlog that has climbed for over half the window, only the points before the climb are
    used. Returns NaN if it was already high and climbing at the first point.
    """
    known = values[np.isfinite(values)]
    start = _long_climb_start(known) if series.check.rule == "growing" else None
    if start is None:
        return float(np.median(known))
    floor = series.check.signal.floor or 0.0
    # A flat start this short does not show the usual level: it may be a pause in the climb.
    from_the_first = start < len(values) / _CLIMB_PARTS / 2 and 2 * len(known) > len(values)
    if from_the_first and min(known[0], known.max() - known[0]) >= floor:
        return math.nan
    return float(np.median(known[: start + 1]))


def _long_climb_start(known: Floats) -> int | None:
    """Returns the last point before a steady climb that takes up over half of the values."""
    half = len(known) // 2
    if half <= _CLIMB_PARTS:
        return None
    start = next(at for at in range(half, -1, -1) if known[at] <= np.median(known[: at + 1]))
    climb = known[start : start + int(known[start:].argmax()) + 1]
    if len(climb) <= half:
        return None
    marks = climb[np.linspace(0, len(climb) - 1, _CLIMB_PARTS + 1).astype(int)]
    setback = (np.maximum.accumulate(climb) - climb).max()
    is_steady = (np.diff(marks) > 0).all() and setback <= _SETBACK * (climb[-1] - climb[0])
    return start if is_steady else None


def _is_bad(series: CheckSeries, levels: Floats) -> Mask:
    signal, rise = series.check.signal, series.check.rise
    bad = np.zeros(len(levels), dtype=bool)
    if signal.limit is not None:
        bad |= levels <= signal.limit if signal.bad == "low" else levels >= signal.limit
    if rise is not None:
        bad |= levels >= max(signal.floor or 0.0, rise * _usual(series, levels))
    return bad


def _lasting(series: CheckSeries, levels: Floats, grid: Grid) -> list[Stretch]:
    """Returns the bad ranges that span at least two scrapes, joined across single good points."""
    points = 1 + max(round(series.interval / grid.step), 1)
    joined: list[Stretch] = []
    for start, end in stretches(_is_bad(series, levels)):
        if joined and start - joined[-1][1] <= 1:
            joined[-1] = (joined[-1][0], end)
        elif end - start >= points:
            joined.append((start, end))
    return joined


def _growing(series: CheckSeries, levels: Floats, grid: Grid) -> list[Stretch]:
    """Returns the ranges in which the value climbed, each from where it left its usual level."""
    usual = _usual(series, levels)
    if math.isnan(usual):
        # With no usual level, the fault lasts until the value is well below its first sample.
        drained = levels[np.isfinite(levels)][0] / (series.check.rise or 1)
        return stretches(levels >= max(series.check.signal.floor or 0.0, drained))
    rises = np.diff(levels, prepend=np.nan) > 0
    needed = max(math.ceil(_CLIMB_SECONDS / max(grid.step, series.interval)), 2)
    # The value is unchanged between two scrapes, which does not end a climb.
    reach = max(round(series.interval / grid.step), 1)
    found: list[Stretch] = []
    for start, end in stretches(_is_bad(series, levels)):
        earliest = found[-1][1] if found else 0
        while start > earliest and levels[start - 1] > usual and _any_before(rises, start, reach):
            start -= 1
        if rises[start:end].sum() >= needed:
            found.append((start, end))
    return found


def _any_before(mask: Mask, index: int, count: int) -> bool:
    """Whether any of the `count` points up to and including `index` is set."""
    return bool(mask[max(index - count + 1, 0) : index + 1].any())


def _filling(series: CheckSeries, levels: Floats, grid: Grid) -> list[Fault]:
    """Returns a fault if the current trend will reach the capacity soon.

    Past trends are ignored.
    """
    if not (series.check.signal.floor or 0.0) <= levels[-1] < 1:
        return []
    forecasts = []
    half = max(round(series.interval / grid.step), 1)
    while 2 * half < len(levels):
        first, middle, last = levels[[-1 - 2 * half, -1 - half, -1]]
        growth, seconds = last - first, 2 * half * grid.step
        # Both halves must grow: a single jump, such as one large file, is not a trend.
        if growth > 0 and min(middle - first, last - middle) >= growth / 5:
            left = (1 - last) * half * grid.step / (last - middle)
            if left <= min(FORECAST_REACH * seconds, _FORECAST_SECONDS):
                forecasts.append((float(left), len(levels) - 2 * half))
        half = math.ceil(half * 1.5)
    if not forecasts:
        return []
    # The shortest trend gives the current rate, and the longest gives the start.
    left, start = forecasts[0][0], forecasts[-1][1]
    rises = np.diff(levels, prepend=-np.inf) > (levels[-1] - levels[start - 1]) / len(levels) / 5
    start += int(np.argmax(rises[start:]))
    while start > 0 and rises[start - 1]:
        start -= 1
    return [_fault(series, grid, (start, len(levels)), left)]


def _is_overdue(series: CheckSeries, grid: Grid) -> Mask:
    """Marks the points at which a job's last success is too old, or has moved back in time."""
    ages = series.values
    known = np.flatnonzero(np.isfinite(ages))
    moves = np.diff((grid.times - ages)[known])
    period = _period(series, moves[moves > 1])
    overdue = ages > (_allowed_age(period) if period else series.check.signal.limit or math.inf)
    moved_back = False
    for index, move in zip(known[1:], moves, strict=True):
        moved_back = move < -MINUTE or (moved_back and move <= 1)
        overdue[index] |= moved_back
    return overdue


def _period(series: CheckSeries, gaps: Floats) -> float | None:
    """Returns the seconds between a job's runs, from the window or else from its longer history."""
    if len(gaps) >= 3:
        return float(np.quantile(gaps, 0.75, method="lower"))
    past = math.nan if series.capacity is None else float(series.capacity[-1])
    return past if past > 0 else None


def _allowed_age(period: float) -> float:
    """Returns how old the last success may be, for a job that runs every `period` seconds.

    A frequent job may miss two runs. A nightly one may be two hours late.
    """
    return period + min(2 * period + MINUTE, max(2 * HOUR, period / 12))


def _fault(series: CheckSeries, grid: Grid, stretch: Stretch, left: float | None = None) -> Fault:
    start, end = stretch
    times, signal = grid.times, series.check.signal
    last = int(np.flatnonzero(np.isfinite(levels_of(series)[:end]))[-1])
    is_stale = end == len(times) and last < end - 1
    if signal.bad == "low" and signal.unit == "seconds" and last == len(times) - 1:
        # The value is itself the time left, as for a certificate's expiry.
        left = float(series.values[-1])
    return Fault(
        series.entity,
        series.check.name,
        _sentence(series, last, left) + (" (when last seen)" if is_stale else ""),
        since=float(times[start]) if start else None,
        until=float(times[end]) if end < len(times) else None,
        severity=series.check.severity,
        part=series.part,
        seconds_left=left,
    )


def _sentence(series: CheckSeries, index: int, left: float | None) -> str:
    unit, value = series.check.signal.unit, float(series.values[index])
    capacity = math.nan if series.capacity is None else float(series.capacity[index])
    sentence, usual = series.check.sentence, _usual(series, series.values)
    if math.isnan(usual):
        sentence = sentence.replace(_USUALLY, "")
    return sentence.format(
        value=quantity(value, unit),
        capacity=quantity(capacity, unit),
        share=f"{min(math.floor(100 * value / capacity), 100)}%" if capacity > 0 else "",
        usual=quantity(usual, unit),
        left=_roughly(left or 0),
    )


def _roughly(seconds: float) -> str:
    """Formats a forecast in whole seconds, minutes or hours, since it is no more precise."""
    unit = next((each for each in (HOUR, MINUTE) if seconds >= 2 * each), 1)
    return duration(unit * max(round(seconds / unit), 1))
