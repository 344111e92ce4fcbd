"""The ranker's entry points: choose a period, collect its observations, and score the causes."""

import math

from agent.detect.detector import Detector
from agent.detect.period import Period
from agent.detect.recording import Hint, Recording
from agent.ranking.blame import BlameInput, blame
from agent.ranking.observed import observe
from agent.ranking.periods import CURRENT_WEIGHT, after_recovery, period_of, periods
from agent.ranking.presumed import presumed_edges
from agent.ranking.result import Cause, Ranking
from agent.topology.graph import DependencyGraph
from stores.types.telemetry import Window

MAX_SUSPECTS = 10

# Half of `NOTICEABLE`. This excludes a slight anomaly that also does not match the alert.
_LEAST_SCORE = 0.15
# A traffic rise with no other symptom is reported from three times the usual level.
_SURGE = math.log(3)
_MUCH_LATER_SECONDS = 180.0


def rank(recording: Recording) -> Ranking:
    """Ranks the causes of the recording's ongoing incident, or else of its newest."""
    return rank_detected(Detector.of(recording))


def rank_detected(detector: Detector, episode: Window | None = None) -> Ranking:
    """Ranks the causes of `episode`, or else of the ongoing incident, or else of the newest."""
    graph = DependencyGraph([*detector.recording.edges, *detector.traced.edges])
    if episode:
        return _rank_in(detector, period_of(detector, episode), graph)
    for period in periods(detector):
        if (ranking := _rank_latest(detector, period, graph)).suspects:
            return ranking
    return Ranking()


def _rank_latest(detector: Detector, period: Period, known: DependencyGraph) -> Ranking:
    """Ranks the period, or only its later part if the problem outlasted its first suspect."""
    ranking = _rank_in(detector, period, known)
    if ranking.suspects and (later := after_recovery(detector, period, ranking.suspects[0].entity)):
        current = _rank_latest(detector, later, known)
        return current if current.suspects else ranking
    return ranking


def _rank_in(detector: Detector, period: Period, known: DependencyGraph) -> Ranking:
    alert, observed = detector.recording.alert, observe(detector, period, known)
    graph = DependencyGraph(
        [*known.edges, *presumed_edges(observed, known, period, detector.table.traffic)]
    )
    traced = DependencyGraph(detector.traced.edges)
    given = BlameInput(observed, period, traced, known, graph, alert, detector.table)
    causes = blame(given)[:MAX_SUSPECTS]
    telling = (each for each in causes if not _is_coincidence(each, detector, period, graph))
    if not any(_stands_out(cause, alert) for cause in telling) or causes[0].score < _LEAST_SCORE:
        return Ranking()
    first = causes[0]
    # Ignore an onset from traces or logs that may belong to an earlier episode.
    sampled = (
        a.since
        for a in first.anomalies[:1]
        if not period.earlier or (a.since or 0) >= period.calm_until
    )
    signs = [_onset(detector, period, first, observed[first.entity].onset), *sampled]
    # If the suspect's faults are older than the data, the period's start is not its onset.
    is_old = first.faults and all(fault.first_seen is not None for fault in first.faults)
    onset = min((s for s in signs if s is not None), default=math.inf if is_old else period.start)
    return Ranking(tuple(causes), _finite(onset), _end(detector, period, first), period.earlier)


def _onset(detector: Detector, period: Period, cause: Cause, first: float | None) -> float | None:
    """Returns the time of the cause's `first` sign, or of its errors if they came much later.

    When errors are the main sign, the findings say "failing since". That would be false of an
    earlier slowdown.
    """
    if first is None or cause.faults or cause.change or cause.anomalies[0].kind != "errors":
        return first
    own = (spike for spike in detector.spikes_in(period) if spike.entity == cause.entity)
    start = min((s.start for s in own if s.signal.kind in ("errors", "failures")), default=first)
    return start if start > first + _MUCH_LATER_SECONDS else first


def _end(detector: Detector, period: Period, cause: Cause) -> float | None:
    """Returns when the incident ended, or None if it is ongoing."""
    suffering = {cause.entity, *cause.affected}
    goes_on = any(s.ongoing and s.is_harmful and s.entity in suffering for s in detector.spikes)
    ends = [fault.until for fault in cause.faults]
    if period.end == math.inf and ends and all(ends) and not goes_on:
        return max(filter(None, ends))
    return _finite(period.end)


def _is_coincidence(
    cause: Cause, detector: Detector, period: Period, graph: DependencyGraph
) -> bool:
    """Whether the cause has only a slight rise in metrics, and no path to the alerted entity."""
    alerted, recording = detector.recording.alert.entity, detector.recording
    if not (alerted and recording.started_at and graph.knows(alerted)) or cause.faults:
        return False
    if cause.entity in {alerted} | graph.below(alerted) | graph.above(alerted):
        return False
    own = (spike for spike in detector.spikes_in(period) if spike.entity == cause.entity)
    is_slight = all(spike.weight < CURRENT_WEIGHT for spike in own)
    return is_slight and all(anomaly.signal for anomaly in cause.anomalies)


def _stands_out(cause: Cause, alert: Hint) -> bool:
    """Whether the cause has a fault or an anomaly that is large enough to report.

    CPU, memory and traffic alone do not count if the alert is about another entity.
    """
    harmless = () if alert.entity in (None, cause.entity) else ("cpu", "memory", "traffic")
    signs = (anomaly for anomaly in cause.anomalies if anomaly.kind not in harmless)
    return bool(cause.faults) or any(
        a.strength >= _SURGE if a.kind == "traffic" else a.noticeable for a in signs
    )


def _finite(time: float) -> float | None:
    return time if math.isfinite(time) else None
