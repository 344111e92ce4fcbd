"""Decides whether there is an incident to rank, and the period in which to look for its cause.

The ranker tries these in order, and takes the first that yields a suspect:

- a problem near the stated start, or one that is ongoing if no start is stated;
- an ongoing fault that began within the data, or pressure that began together with slowness;
- if no start is stated, the newest past incident;
- an ongoing fault that is older than the data;
- a fault that has ended.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from agent.detect.detector import Detector
from agent.detect.levels import RATE_SECONDS
from agent.detect.observations import NOTICEABLE, Anomaly, Fault
from agent.detect.period import Period
from agent.detect.spikes import INCIDENT_WEIGHT, Spike
from agent.ranking.episodes import episodes, tail_of
from stores.types.telemetry import Entity, Window

# Traces and logs make an incident by themselves when something is over three times worse.
_INCIDENT_STRENGTH = 1.2
# A shorter search range holds fewer coincidences. So an ongoing spike needs less weight than a past
# one, and a spike at a stated start needs less still.
CURRENT_WEIGHT = 2.0
_STATED_WEIGHT = 1.0
_STATED_STRENGTH = 0.5
# Errors or latency that are ten times worse in the newest sample count at once, at any weight.
_SUDDEN = math.log(10)
# A stated start may be off by this much and still refer to an incident.
_SLACK_SECONDS = 300.0
# A spike that ended this recently may only have dipped.
_JUST_NOW_SECONDS = 60.0
# Candidate onsets, as fractions of the way through the traces and logs. 0 works only with a
# baseline.
_TRIALS = (0, 0.25, 0.5, 0.75)


def period_of(detector: Detector, episode: Window) -> Period:
    """Returns the period of an episode that was chosen beforehand."""
    is_open = bool((detector.table.times[-1:] <= episode.end).all())
    period = _period(detector, episode.start, math.inf if is_open else episode.end)
    before = (each.window for each in episodes(detector) if each.window.end < episode.start)
    return replace(period, earlier=(*period.earlier, *before))


def periods(detector: Detector) -> Iterator[Period]:
    """Yields the periods in which something seems wrong, in the order in which to examine them."""
    stated = detector.recording.started_at
    if stated is None:
        yield from (_latest(detector, start) for start in _current(detector))
    else:
        yield from _near(detector, stated)
    if lasting := [fault for fault in detector.lasting_faults if fault.first_seen is None]:
        known = (fault.since for fault in lasting if fault.since is not None)
        yield _period(detector, max(known, default=math.inf))
    # Pressure alone is no incident, but it may come with slowness that is too mild to be one.
    for fault in detector.faults:
        if fault.severity == "pressure" and fault.since and _slows_something(detector, fault):
            yield _period(detector, fault.since)
    if stated is None and (past := _last_incident(detector)):
        yield _period(detector, past.start, _end(detector, past))
    # Faults older than the data come late, so that they do not hide a newer incident.
    if any(fault.first_seen is not None for fault in detector.lasting_faults):
        yield _period(detector, math.inf)
    if healed := _healed(fault for fault in detector.faults if not fault.transient):
        last = max(healed, key=lambda window: window.end)
        yield _period(detector, last.start, last.end)


def _slows_something(detector: Detector, fault: Fault) -> bool:
    # Nodes are often busy, so a node needs a larger slowdown than a database or a cache does.
    slow = (s for s in detector.spikes if s.ongoing and s.signal.kind == "latency")
    felt = (
        s for s in slow if s.is_raised or (fault.entity.kind != "node" and s.last >= NOTICEABLE)
    )
    return fault.until is None and any(
        abs(s.start - (fault.since or 0)) <= 2 * RATE_SECONDS for s in felt
    )


def _last_incident(detector: Detector) -> Spike | None:
    """Returns the heaviest spike among those that began with the newest incident."""
    heavy = [spike for spike in detector.spikes if spike.weight >= INCIDENT_WEIGHT]
    if detector.has_fine_step and (harmful := [spike.start for spike in heavy if spike.is_harmful]):
        heavy = [spike for spike in heavy if spike.start >= max(harmful) - RATE_SECONDS]
    return _heaviest(heavy)


def _period(detector: Detector, start: float, end: float = math.inf) -> Period:
    """Returns the period from `start` to `end`, with the episodes that had ended by its start."""
    latest = start + tail_of(detector)
    earlier = (each for each in _ended(detector) if each.start < start - RATE_SECONDS)
    return Period(start, end, tuple(each for each in earlier if each.end <= latest))


def _latest(detector: Detector, start: float) -> Period:
    """Returns the period from `start`, or from the start of a newer incident that followed it.

    A shared caller can fail throughout both incidents. They are told apart by one entity recovering
    as another turns bad.
    """
    ended = [each for each in _ended(detector) if each.end >= start]
    if ended and detector.has_fine_step:
        spikes = (s for s in detector.spikes if s.ongoing and _is_telling(s))
        starts = [*(s.start for s in spikes), *(f.since or 0 for f in detector.lasting_faults)]
        # What began together with an ended incident is part of it.
        earliest = max(
            max(each.end - tail_of(detector), each.start + RATE_SECONDS) for each in ended
        )
        start = min((each for each in starts if each >= max(earliest, start)), default=start)
    felt = (
        [each for each in episodes(detector) if each.lead.affects_callers]
        if detector.has_fine_step
        else []
    )
    is_recent = felt and (felt[-1].ongoing or _is_just_now(detector, felt[-1].window.end))
    if len(felt) > 1 and is_recent and start < felt[-2].window.end < felt[-1].window.start:
        return period_of(detector, Window(felt[-1].window.start, math.inf))
    return _period(detector, start)


def after_recovery(detector: Detector, period: Period, cause: Entity) -> Period | None:
    """Returns the period since `cause` recovered, if other entities are still affected."""
    spikes = [s for s in detector.spikes_in(period) if s.is_harmful and s.weight >= _STATED_WEIGHT]
    own = [spike for spike in spikes if spike.entity == cause]
    faults = [f for f in detector.faults if f.entity == cause and f.severity != "pressure"]
    ends = [*(None if s.ongoing else s.end for s in own), *(fault.until for fault in faults)]
    if period.end < math.inf or not (detector.has_fine_step and ends and all(ends)):
        return None
    later = _period(detector, max(filter(None, ends)))
    # Right after a recovery, a high rate may only reflect the rate's own look-back window.
    waited = detector.table.times[-1:] >= later.start + tail_of(detector)
    ongoing = (spike for spike in spikes if spike.ongoing and spike.last >= NOTICEABLE)
    if later.start <= period.start or not any(
        waited.all() or 2 * s.last >= s.peak for s in ongoing
    ):
        return None
    return replace(later, earlier=(*later.earlier, *(spike.window for spike in own)))


def _ended(detector: Detector) -> list[Window]:
    spikes = (s for s in detector.spikes if not s.ongoing and s.is_harmful)
    return [*(s.window for s in spikes if s.weight >= INCIDENT_WEIGHT), *_healed(detector.faults)]


def _healed(faults: Iterable[Fault]) -> list[Window]:
    return [
        Window(fault.since or fault.until, fault.until)
        for fault in faults
        if fault.until is not None and fault.severity != "pressure"
    ]


def _is_telling(spike: Spike) -> bool:
    return spike.is_harmful and (spike.weight >= _STATED_WEIGHT or spike.is_raised)


def _is_sudden(detector: Detector, spike: Spike) -> bool:
    """Whether the spike's newest sample is bad enough to count at once.

    That is ten times the noise, or about three times for the alerted entity.
    """
    enough = _SUDDEN / (2 if spike.entity == detector.recording.alert.entity else 1)
    felt = spike.signal.kind in ("errors", "rejections", "latency")
    return spike.ongoing and felt and not spike.repeats and spike.last >= enough


def _near(detector: Detector, stated: float) -> Iterator[Period]:
    """Yields candidate periods around a stated start, which is only a hint: alerts fire late."""
    over = [spike for spike in detector.spikes if _is_over(detector, spike, stated)]
    lead = _heaviest([s for s in detector.spikes if not _is_over(detector, s, stated)])
    if lead and lead.weight >= INCIDENT_WEIGHT:
        start = stated if stated <= lead.start <= stated + _SLACK_SECONDS else lead.start
        yield _period(detector, start, _end(detector, lead))
    if lead and lead.weight >= _STATED_WEIGHT:
        # An alert that has only just fired has no samples after it.
        yield _period(detector, stated if lead.end >= stated else lead.start)
    elif _has_symptom_in(detector, period := _period(detector, stated)):
        yield period
    # A short fault can be over by the time that its alert fires.
    lead = _heaviest([spike for spike in over if stated - spike.end <= _SLACK_SECONDS])
    if lead and lead.weight >= INCIDENT_WEIGHT:
        yield _period(detector, lead.start, lead.end)


def _is_over(detector: Detector, spike: Spike, time: float) -> bool:
    """Whether the spike had ended by `time`, allowing for the look-back window of a rate."""
    return spike.start < time and _end(detector, spike) < time + RATE_SECONDS


def _has_symptom_in(detector: Detector, period: Period) -> bool:
    # The largest rise due to chance grows with the logarithm of the number of entities.
    entities = {column.entity for column in detector.table.columns}
    by_chance = math.log(len(entities) + 1) / 10
    return any(
        anomaly.strength >= (by_chance if anomaly.since is None else _STATED_STRENGTH)
        for anomaly in detector.anomalies(period)
        if anomaly.affects_callers
    )


def _current(detector: Detector) -> list[float]:
    """Returns the start times of ongoing problems, the one furthest above its threshold first."""
    sudden = [s.start for s in detector.spikes if _is_sudden(detector, s)][:1]
    found = [(1.0, start) for start in sudden]
    lead = _heaviest([s for s in detector.spikes if _end(detector, s) == math.inf])
    if lead:
        # If the window has an incident, a weaker ongoing spike is enough to examine the present
        # first.
        troubled = detector.spikes[0].weight >= INCIDENT_WEIGHT
        found.append((lead.weight / (_STATED_WEIGHT if troubled else CURRENT_WEIGHT), lead.start))
    anomaly = _strongest_sampled(detector)
    if anomaly and anomaly.since is not None and not _is_seen_to_end(detector, anomaly):
        # An old change in a sample of logs or traces must not hide a sudden new problem.
        is_old = any(anomaly.since < start - _SLACK_SECONDS for start in sudden)
        margin = anomaly.strength / _INCIDENT_STRENGTH
        found.append((min(margin, 1) if is_old else margin, anomaly.since))
    return [start for margin, start in sorted(found, key=lambda f: -f[0]) if margin >= 1]


def _is_seen_to_end(detector: Detector, sampled: Anomaly) -> bool:
    """Whether metrics show the same problem as this anomaly in traces or logs, and its end.

    A sample is too thin to show an end itself.
    """
    own = [s for s in detector.spikes if s.entity == sampled.entity and _is_telling(s)]
    alike = (s for s in own if (s.signal.kind == "latency") == (sampled.symptom == "latency"))
    return all(_end(detector, spike) < math.inf for spike in own) and any(
        s.weight >= INCIDENT_WEIGHT and s.start - RATE_SECONDS <= (sampled.since or 0) <= s.end
        for s in alike
    )


def _heaviest(spikes: Iterable[Spike]) -> Spike | None:
    return max(spikes, key=lambda spike: spike.weight, default=None)


def _end(detector: Detector, spike: Spike) -> float:
    return math.inf if spike.ongoing or _is_just_now(detector, spike.end) else spike.end


def _is_just_now(detector: Detector, time: float) -> bool:
    return bool(detector.table.times[-1] - time <= max(_JUST_NOW_SECONDS, 2 * detector.table.step))


def _strongest_sampled(detector: Detector) -> Anomaly | None:
    times = detector.sample_times
    starts = {times[int(share * len(times))] for share in _TRIALS} if times else set()
    found = (a for start in sorted(starts) for a in detector.sampled_anomalies(Period(start)))
    return max(found, key=lambda anomaly: anomaly.strength, default=None)
