"""Chooses the one signal that best shows an incident, for its onset, chart and recovery check."""

import asyncio
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from agent.detect.failures import FAILING
from agent.detect.onset import first_bad
from agent.health.bad_periods import healthy_below
from agent.health.proof import Vital
from agent.health.recovery import has_risen, usual_bound
from agent.signals import standard
from agent.signals.measurement import Grid, Measurement, shortest_rate
from agent.signals.signal import Signal
from agent.sweep.capacity import against_capacity
from agent.sweep.case import Case, notable_anomalies
from agent.sweep.metrics import MetricReader
from stores.types.evidence import Bound, Origin, Symptom
from stores.types.telemetry import Entity, Query, Window

# About twice as bad as before.
_FELT = 0.6
# A rate over fewer requests than this can look healthy by luck.
_FEWEST_REQUESTS = 20
_FEWEST_TO_JUDGE = 10
_LONGEST_LOOKBACK = 300.0
# Failures count as stopped only after a time in which this many were expected.
_FEWEST_MISSING = 4
_LONGEST_FOR_FAILURES = 1800.0
_RECENT_SECONDS = 180.0
_FINE_POINTS = 120
_LATEST_SECONDS = 600.0
_MOST_BOUNDED = 5
_MOST_INVOLVED = 50
_MOST_READ_AGAIN = 30
# A series counts as recovering once no more than this share of its rise is left.
_RISE_LEFT = 1 / 3
# Error lines count as normal once no more than this share of their rise is left.
_LOG_NOISE = 0.02


@dataclass(frozen=True, slots=True)
class Latest:
    """A symptom's newest value."""

    value: float
    # When it returned to its normal level. None if it has not.
    normal_since: float | None
    # Whether it is an error rate or latency that was high without a break until it fell.
    was_steady: bool
    # If it is at its normal level: the other signals and alerts that must be normal too.
    vitals: Sequence[Vital]
    fallen: Collection[tuple[Entity, Signal]]
    query: Query
    origin: Origin


def leading_measure(case: Case) -> tuple[Entity, Measurement] | None:
    """Returns the series that best shows the incident, preferring errors and latency."""
    if not case.suspects:
        return None
    first = case.ranking.suspects[0]
    shown = [
        (service, signal.signal, signal.strength)
        for service, suspect in case.unhealthy.items()
        if suspect is first or suspect.entity in first.affected
        for signal in notable_anomalies(suspect)
        if signal.signal and (service, signal.signal) in case.measures
    ]
    felt = [each for each in shown if each[1] in standard.OF_ANSWERS and each[2] > _FELT]
    faulty = [case.series_faults[fault] for fault in first.faults if fault in case.series_faults]
    if faulty and not felt:
        return first.entity, faulty[0]
    if not shown:
        return None
    service, best, _ = (felt or shown)[0]
    # Over a short window a mean is steadier than a quantile.
    steadier = case.measures.get((service, standard.MEAN)) if best == standard.P95 else None
    if steadier and (seen := levels(steadier, case))[1] > 2 * seen[0]:
        return service, steadier
    return service, case.measures[service, best]


def levels(measure: Measurement, case: Case) -> tuple[float, float]:
    """Returns a series' median before the incident, and its 75th percentile during it."""
    times, trouble = case.collected.grid.times, case.trouble
    known, earlier = np.isfinite(measure.values), np.zeros(len(times), dtype=bool)
    for episode in case.ranking.earlier:
        earlier |= (times >= episode.start) & (times <= episode.end)
    before = measure.values[known & (times < trouble.start) & ~earlier]
    during = measure.values[known & (times >= trouble.start) & (times <= trouble.end)]
    normal = float(np.median(before)) if len(before) else 0.0
    if not len(during):
        return normal, normal
    # Among few requests, most samples of a share are zero even while it fails.
    return normal, float(np.quantile(during, 0.75) or during.mean())


def calm_logs_since(case: Case) -> float | None:
    """For an incident that shows only in error lines: since when their rate is normal, if it is."""
    lead = leading_measure(case)
    if lead is None or lead[1].signal != standard.ERROR_LOGS:
        return None
    measure, times = lead[1], case.collected.grid.times
    normal, during = levels(measure, case)
    raised = np.flatnonzero(~(measure.values <= normal + _LOG_NOISE * (during - normal)))
    if not len(raised) or raised[-1] == len(times) - 1:
        return None
    return max(float(times[raised[-1] + 1]) - measure.rate, case.trouble.start)


def is_falling(case: Case) -> bool:
    """Whether the incident's series has halved within its rate's range, as it does after a fix."""
    lead = leading_measure(case)
    if lead is None or lead[1].signal.bad == "low" or lead[1].signal == standard.REQUESTS:
        return False
    values, points = lead[1].values, math.ceil(lead[1].rate / case.collected.grid.step)
    return bool(2 * values[-1] < values[-points - 1 :][0])


async def sharp_onset(reader: MetricReader, case: Case) -> float | None:
    """Returns the onset to within a scrape, as the grid is too coarse to compare with a rollout."""
    lead = leading_measure(case)
    if lead is None or lead[1].source != "prometheus" or lead[1].signal not in standard.OF_ANSWERS:
        return None
    service, measure = lead
    rough, step = case.trouble.start, case.collected.grid.step
    around = Window(rough - measure.rate - 2 * step, min(rough + measure.rate, case.trouble.end))
    interval = float(np.quantile(await reader.intervals(measure, around), 0.9))
    rate = _lookback(case, service, measure, interval)
    grid = Grid.over(around, _FINE_POINTS)
    fine = await reader.again(measure, grid, rate)
    normal, during = levels(measure, case)
    if fine is None or during <= normal:
        return None
    known = np.isfinite(fine.values)
    high = fine.values[known] > normal + (during - normal) / 4
    split = first_bad(high)
    is_rise = high[split:].any() and 2 * high[:split].sum() < split
    return float(grid.times[known][split]) if is_rise else None


async def symptom_of(reader: MetricReader, case: Case) -> Symptom | None:
    """Returns the symptom on which recovery is measured, with as short a rate range as possible."""
    lead = leading_measure(case)
    if lead is None or lead[1].source != "prometheus":
        return None
    service, measure = lead
    if measure.signal.bad == "low" or any(
        f.severity == "symptom" for f in case.ranking.suspects[0].faults[:1]
    ):
        # Recovery is measured only on a signal that rises when things are bad.
        return None
    now = case.scope.now
    intervals = await reader.intervals(measure, Window(now - _RECENT_SECONDS, now))
    lookback = _lookback(case, service, measure, float(np.median(intervals[-3:])))
    bounds = tuple(_bounds(case, service, measure, lookback))
    measure, limit = against_capacity(measure, case.collected.checks)
    label, unit = measure.signal.label, measure.signal.unit
    query = measure.signal_query.of(measure.labels, lookback)
    symptom = Symptom(service, label, query, unit, *levels(measure, case), lookback, limit=limit)
    return replace(symptom, bounds=bounds, involved=tuple(case.unhealthy)[:_MOST_INVOLVED])


def _bounds(case: Case, service: Entity, lead: Measurement, lookback: float) -> Iterator[Bound]:
    """Yields limits on the signals other than `lead`, which must be met for a recovery.

    Failing fast lowers latency, and losing all traffic lowers errors. So the traffic, error rates
    and latency of the first suspect and of `service`, which `lead` measures, all get a limit. In
    other affected services, only the signals that rose get one.
    """
    first = case.ranking.suspects[0]
    own = (service, first.entity)
    affected = (each for each in case.unhealthy if each in first.affected)
    for entity in list(dict.fromkeys((*own, *affected)))[:_MOST_BOUNDED]:
        traffic = case.measures.get((entity, standard.REQUESTS))
        # With next to no requests, a share or a mean has no value to judge.
        if not (traffic and levels(traffic, case)[0] * lookback >= _FEWEST_TO_JUDGE):
            continue
        for signal in (*standard.SHARES, standard.MEAN, standard.REQUESTS):
            if (measure := case.measures.get((entity, signal))) and measure is not lead:
                seen, query = (
                    levels(measure, case),
                    measure.signal_query.of(measure.labels, lookback),
                )
                if entity in own or has_risen(signal, *seen):
                    bound, pace = (
                        usual_bound(entity, signal, query, *seen),
                        levels(traffic, case)[0],
                    )
                    yield _beyond_chance(bound, measure, pace, lookback)
    for faulty in filter(None, map(case.series_faults.get, first.faults)):
        measure, limit = against_capacity(faulty, case.collected.checks)
        normal, during = levels(measure, case)
        if faulty is not lead and measure.signal.bad == "high" and (limit or during > normal):
            query, signal = measure.signal_query.of(measure.labels, lookback), measure.signal
            limit = limit or (normal + during) / 2
            yield Bound(first.entity, signal.label, query, signal.unit, limit)


def _beyond_chance(bound: Bound, measure: Measurement, pace: float, lookback: float) -> Bound:
    """Returns a bound on an error rate that is broken only if a longer window breaks it too.

    Among a short window's few requests, one ordinary failure is a high rate. The long window alone
    would lag behind a recovery.
    """
    enough = math.ceil(_seconds_for(_FEWEST_MISSING, bound.limit * pace, _LONGEST_LOOKBACK))
    if measure.signal not in standard.SHARES or enough <= lookback:
        return bound
    longer = measure.signal_query.of(measure.labels, enough)
    return replace(bound, query=f"(({longer}) < ({bound.query})) or ({bound.query})")


async def latest_of(reader: MetricReader, case: Case, symptom: Symptom | None) -> Latest | None:
    """Reads the symptom's newest value at a fine step. Returns None if there is no current one."""
    lead = leading_measure(case)
    if not (lead and symptom and case.is_present):
        return None
    (measure, _), end = against_capacity(lead[1], case.collected.checks), case.scope.window.end
    start = min(max(case.trouble.start, end - _LATEST_SECONDS), end - 1)
    grid = Grid.over(Window(start, end), _FINE_POINTS)
    fine = await reader.again(measure, grid, symptom.lookback)
    if fine is None or not np.isfinite(fine.values[-1]):
        return None
    known = np.isfinite(fine.values)
    times, high = grid.times[known], fine.values[known] > healthy_below(symptom)
    steady = bool(high.any() and high[high.argmax() : np.flatnonzero(high)[-1]].all())
    steady &= measure.signal in standard.OF_ANSWERS
    since = None if high[-1] else float(times[high][-1] if high.any() else times[0])
    vitals = await reader.vitals(symptom, end) if since else ()
    fallen = await fallen_series(reader, case, symptom) if since else ()
    evidence = fine.query(grid.window), measure.signal_query.origin
    return Latest(float(fine.values[-1]), since, steady, vitals, fallen, *evidence)


async def fallen_series(
    reader: MetricReader, case: Case, symptom: Symptom
) -> set[tuple[Entity, Signal]]:
    """Returns the series that still look raised on the grid, but have since come down."""
    recent, end = case.collected.grid.recent, case.scope.window.end

    async def has_fallen(entity: Entity, signal: Signal) -> bool:
        measure = case.measures[entity, signal]
        lookback = max(symptom.lookback, _lookback(case, entity, measure, 0))
        fine = await reader.again(measure, Grid.over(Window(end - 1, end), 1), lookback)
        peak = float(np.nan_to_num(measure.values[recent]).max())
        # Cap it, since an incident that fills most of the window sets the median.
        usual = min(measure.typical, peak / 2)
        return bool(fine and fine.values[-1] <= usual + _RISE_LEFT * (peak - usual))

    raised = {spike.column for spike in case.detector.spikes if spike.is_raised}
    columns = [
        (entity, signal)
        for (entity, signal), measure in case.measures.items()
        if measure.source == "prometheus"
        and (
            (entity, signal) in raised
            or (signal in standard.SHARES and (measure.values[recent] >= FAILING).any())
        )
    ]
    own = symptom.entities
    columns = sorted(columns, key=lambda each: each[0] not in own)[:_MOST_READ_AGAIN]
    found = await asyncio.gather(*(has_fallen(*column) for column in columns))
    return {column for column, has in zip(columns, found, strict=True) if has}


def _lookback(case: Case, service: Entity, measure: Measurement, interval: float) -> float:
    if measure.signal == standard.RESTARTS:
        # A crashing container waits up to this long between restarts.
        return _LONGEST_LOOKBACK
    requests = case.measures.get((service, standard.REQUESTS))
    if not measure.signal_query.family and not measure.labels and measure.signal.kind == "gauge":
        return max(shortest_rate(measure.rate), case.collected.grid.step)
    if requests is None or measure.signal not in standard.OF_ANSWERS:
        return shortest_rate(interval)
    pace = requests.typical or float(np.nanmean(requests.values))
    enough = _seconds_for(_FEWEST_REQUESTS, pace, _LONGEST_LOOKBACK)
    if measure.signal in standard.SHARES and (failing := _mean_during(measure, case) * pace):
        enough = max(enough, _seconds_for(_FEWEST_MISSING, failing, _LONGEST_FOR_FAILURES))
    return max(shortest_rate(interval), math.ceil(enough))


def _seconds_for(events: int, per_second: float, longest: float) -> float:
    return events / max(per_second, events / longest)


def _mean_during(measure: Measurement, case: Case) -> float:
    times, trouble = case.collected.grid.times, case.trouble
    during = measure.values[(times >= trouble.start) & (times <= trouble.end)]
    return float(np.nanmean(during)) if np.isfinite(during).any() else 0.0
