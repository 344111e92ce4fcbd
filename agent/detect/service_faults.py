"""Finds faults in a service's own metrics: targets down, lost traffic, a failing route or pod."""

import math
from dataclasses import replace

import numpy as np

from agent.detect.observations import Fault
from agent.detect.onset import first_bad, stretches
from agent.signals.measurement import Grid, Measurement
from agent.wording import rough
from stores.types.telemetry import Entity

TARGETS_DOWN = "targets_down"
TRAFFIC_LOST = "traffic_lost"
FAILING_PART = "failing_part"

# No route or instance is healthy while this share of its requests fail.
FAILING_PART_SHARE = 0.3

# One replica of three. In a larger service, some replica is often being replaced.
_DOWN_SHARE = 0.3
# A single point may be one failed scrape.
_FEWEST_POINTS = 2
_SHUTDOWN_SECONDS = 120.0
# Traffic is lost below a third of the usual. If it is very steady, a little over half is enough.
_LOST_SHARE = 1 / 3
_HALVED_SHARE = 0.55
_DEVIATIONS = 7
# With fewer requests in the window of a rate, such a fall may be chance.
_FEWEST_REQUESTS = 30
# A fall must happen within this time. The normal decline at night takes far longer.
_FALL_SECONDS = 180.0
# A service that is idle for more than a quarter of the time has no steady traffic to lose.
_STEADY_SHARE = 0.75


def targets_down(entity: Entity, down: Measurement, grid: Grid) -> list[Fault]:
    """Returns a fault for each time range in which many of a service's scrape targets were down."""
    faults = []
    for start, end in stretches(down.values >= _DOWN_SHARE):
        share = float(down.values[end - 1])
        detail = "is down" if share >= 1 else f"has {rough(share, 'ratio')} of its instances down"
        # A down target that vanished from service discovery is still down, unless it was down only
        # briefly, as in a shutdown.
        is_gone = not np.isfinite(down.values[end:]).any()
        lasts = is_gone and (end - start) * grid.step >= _SHUTDOWN_SECONDS
        if end - start >= _FEWEST_POINTS:
            fault = Fault(entity, TARGETS_DOWN, detail)
            faults.append(_during(fault, start, len(grid.times) if lasts else end, grid))
    return faults


def traffic_lost(
    entity: Entity,
    traffic: Measurement,
    grid: Grid,
    yesterday: Measurement | None,
    error_lines: Measurement | None = None,
) -> list[Fault]:
    """Returns a fault for each time range in which steady traffic had suddenly dropped.

    A drop to about the level of the same time `yesterday` is only the end of a surge. If
    `error_lines` rose by about as much, requests still arrive, and fail before they are counted.
    """
    values, known = traffic.values, traffic.values[np.isfinite(traffic.values)]
    usual = max(float(np.median(known)), float(np.median(known[: len(known) // 4 + 1])))
    if usual * traffic.rate < _FEWEST_REQUESTS:
        return []
    jitter = float(np.median(np.abs(known[: len(known) // 4 + 1] / usual - 1)))
    noise = max(1.5 * jitter, 1 / math.sqrt(usual * traffic.rate))
    limit = min(max(1 - _DEVIATIONS * noise, _LOST_SHARE), _HALVED_SHARE)
    faults = []
    # Traffic that hovers around the limit is one loss, which lasts until it is halfway back.
    for first, over in stretches(values < (1 + limit) / 2 * usual):
        if not (low := stretches(values[first:over] < limit * usual)):
            continue
        start, end = first + low[0][0], first + low[-1][1]
        before = values[:start][np.isfinite(values[:start])]
        just_before = before[-max(round(_FALL_SECONDS / grid.step), 2) :]
        sudden = (just_before >= (limit + _LOST_SHARE) * usual).any()
        # A rate also fades when its target is no longer scraped.
        is_long = any(stop - begin >= _FEWEST_POINTS for begin, stop in low)
        counted = is_long and np.isfinite(values[over : over + 1]).all()
        is_usual = yesterday and values[end - 1] > limit * yesterday.values[end - 1]
        steady = len(before) and (before >= limit * usual).mean() >= _STEADY_SHARE
        if counted and sudden and steady and not is_usual:
            now, was = (rough(each, "per_second") for each in (float(values[end - 1]), usual))
            much = "much of " if values[end - 1] >= _LOST_SHARE * usual else ""
            logged = error_lines.values[end - 1] - error_lines.values[0] if error_lines else 0
            fails = 2 * logged >= usual - values[end - 1]
            detail = (
                f"has {'stopped serving' if fails else 'lost'} {much}its traffic ({was} → {now})"
            )
            fault = Fault(entity, TRAFFIC_LOST, detail, severity="symptom")
            faults.append(_during(fault, start, over, grid))
    return faults


def part_failing(entity: Entity, errors: Measurement, grid: Grid) -> list[Fault]:
    """Returns a fault if a route or instance is still failing. `errors` is its own error rate."""
    known = np.flatnonzero(np.isfinite(errors.values))
    bad = errors.values[known] >= FAILING_PART_SHARE
    if not bad.any():
        return []
    # A part that is seldom used has few samples, and the first may be well into the window.
    is_old = 2 * bad[: len(bad) // 4 + 1].mean() >= bad[-(len(bad) // 4 + 1) :].mean()
    first = 0 if is_old else first_bad(bad)
    share = float(errors.values[known[first:]].mean())
    if share < FAILING_PART_SHARE or not bad[known >= known[-1] - _FEWEST_POINTS].any():
        return []
    detail, part = f"fails {rough(share, 'ratio')} of requests", errors.signal.part
    fault = Fault(entity, FAILING_PART, detail, severity="symptom", part=part)
    start = 0 if known[first] < len(grid.times) // 4 and is_old else int(known[first])
    return [_during(fault, start, len(grid.times), grid)]


def _during(fault: Fault, start: int, end: int, grid: Grid) -> Fault:
    times = grid.times
    since = float(times[start]) if start else None
    return replace(fault, since=since, until=float(times[end]) if end < len(times) else None)
