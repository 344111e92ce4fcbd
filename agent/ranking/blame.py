"""Scores each entity as the possible cause of an incident.

A score is the sum of the entity's strongest anomaly of each kind, plus its most serious fault.
Problems spread from callees to callers, so an observation that a dependency explains is
`inherited`, and counts a quarter. So does a fault that began long before the onset, or an anomaly
that does not match the alert's symptom. A change shortly before the onset multiplies the anomalies'
score by 1.5.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from agent.detect.levels import Levels
from agent.detect.observations import Anomaly, AnomalyKind, Fault
from agent.detect.period import Period
from agent.detect.recording import Hint
from agent.detect.service_faults import TRAFFIC_LOST
from agent.ranking.observed import COMPARABLE, Observations, Observed
from agent.ranking.presumed import is_effect
from agent.ranking.result import Cause
from agent.signals.signal import Severity
from agent.topology.graph import DependencyGraph
from stores.types.environments import PRODUCTION, marked_environment
from stores.types.telemetry import Entity

_SKIPPED: tuple[AnomalyKind, ...] = ("missing_span", "missing_log", "gone_log")

# The weight factor for an observation that something else explains, or that is irrelevant.
_DISCOUNT = 0.25
_PART_OF_DELAY = 0.25
# Seconds of delay from which a caller may well time out.
_TIMEOUT_DELAY = 0.5
# An outage is a fact, so it counts as much as a hundredfold rise in errors.
_FAULT_STRENGTHS: dict[Severity, float] = {"outage": 5, "symptom": 5, "pressure": 5, "warning": 2.5}
_CHANGE_WEIGHT = 1.5
# A caller's errors must rise about sevenfold to explain its callee's lost traffic.
_SHEDDING = 2.0
_UNCONNECTED_SHARE = 0.75
_TOGETHER_SECONDS = 90.0


@dataclass(frozen=True, slots=True)
class BlameInput:
    """All that is needed to score the entities in one period."""

    observed: Observations
    period: Period
    # Three graphs: the calls seen in traces; those plus all other known ones; and those plus
    # presumed ones.
    traced: DependencyGraph
    known: DependencyGraph
    graph: DependencyGraph
    alert: Hint
    table: Levels

    @property
    def traffic(self) -> Mapping[Entity, float]:
        """Usual requests a second."""
        return self.table.traffic

    def of(self, entities: Iterable[Entity]) -> Iterator[Observed]:
        """Yields the observations of those entities that have any."""
        return (self.observed[entity] for entity in entities if entity in self.observed)


def blame(given: BlameInput) -> list[Cause]:
    """Returns the possible causes, likeliest first."""
    hurt = {entity for entity, own in given.observed.items() if own.affects_callers or own.faults}
    causes = [_cause(entity, given, hurt) for entity in given.observed]
    causes = [cause for cause in causes if cause.anomalies or cause.faults]
    if given.alert.entity is None:
        causes = _with_production_first(causes, hurt)
    if (alerted := given.alert.entity) and any(own.affects_callers for own in given.of([alerted])):
        causes = _with_unconnected_behind(causes, alerted, given.graph)
    return sorted(
        causes,
        key=lambda c: (-c.score, c.entity != alerted, -given.traffic.get(c.entity, 0), c.entity),
    )


def _with_production_first(causes: list[Cause], hurt: set[Entity]) -> list[Cause]:
    """Lowers the scores of non-production entities, if production has a problem too."""
    if PRODUCTION not in map(marked_environment, hurt):
        return causes
    return [
        cause
        if marked_environment(cause.entity) in ("", PRODUCTION)
        else replace(cause, score=cause.score * _DISCOUNT)
        for cause in causes
    ]


def _with_unconnected_behind(
    causes: list[Cause], alerted: Entity, graph: DependencyGraph
) -> list[Cause]:
    """Lowers the scores of entities with no dependency path to or from the alerted one."""
    linked = {alerted} | graph.below(alerted) | graph.above(alerted)
    unconnected = {c.entity for c in causes if graph.knows(c.entity)} - linked
    best = max((c.score for c in causes if c.entity in linked), default=math.inf)
    rival = max((c.score for c in causes if c.entity in unconnected), default=0)
    # Rank them only just below the best connected entity: the graph may lack a path.
    scale = min(_UNCONNECTED_SHARE * best / rival, 1) if rival else 1
    return [replace(c, score=c.score * scale) if c.entity in unconnected else c for c in causes]


def _cause(entity: Entity, given: BlameInput, hurt: set[Entity]) -> Cause:
    own, affected = given.observed[entity], given.graph.above(entity) & hurt
    anomalies = [replace(a, inherited=_is_inherited(a, given)) for a in own.anomalies]
    anomalies.sort(key=lambda anomaly: -_weight(anomaly, given.alert))
    score = sum({_evidence(a): _weight(a, given.alert) for a in reversed(anomalies)}.values())
    score *= _relevance(entity, given) * (_CHANGE_WEIGHT if own.change else 1)

    slows_others = any(each.is_slow for each in given.of(affected))
    faults = [fault for fault in own.faults if fault.severity != "pressure" or slows_others]
    if any(fault.severity == "outage" for fault in faults):
        # Warnings and pressure add nothing to an outage.
        faults = [fault for fault in faults if fault.severity in ("outage", "symptom")]
    faults.sort(key=lambda fault: (-_fault_weight(fault, given), fault.severity == "pressure"))
    score += _fault_weight(faults[0], given) if faults else 0
    inherited = (
        _is_explained(faults[0], given) if faults else any(a.inherited for a in anomalies[:1])
    )
    presumed = frozenset(affected - given.known.above(entity))
    observations = tuple(anomalies), tuple(sorted(affected)), tuple(faults), own.change
    return Cause(entity, score, *observations, inherited, presumed)


def _evidence(anomaly: Anomaly) -> str:
    """Returns a key shared by anomalies that have the same evidence, so that they count once."""
    if anomaly.kind in _SKIPPED:
        return "skipped"
    counted = anomaly.signal and anomaly.signal.counts_lines
    return "logged" if counted or anomaly.kind in ("new_log", "surging_log") else anomaly.kind


def _weight(anomaly: Anomaly, alert: Hint) -> float:
    beside_the_point = alert.symptom is not None and anomaly.symptom != alert.symptom
    return anomaly.strength * _DISCOUNT ** (anomaly.inherited + beside_the_point)


def _fault_weight(fault: Fault, given: BlameInput) -> float:
    discounts = (not given.period.is_timely(fault.began_by)) + _is_explained(fault, given)
    return _FAULT_STRENGTHS[fault.severity] * _DISCOUNT**discounts


def _relevance(entity: Entity, given: BlameInput) -> float:
    """Returns less than 1 for a service with too few requests to explain much of the alert."""
    alerted = given.traffic.get(given.alert.entity) if given.alert.entity else None
    own = given.traffic.get(entity)
    return math.sqrt(min(own / alerted, 1)) if alerted and own is not None else 1


def _faults_below(entity: Entity, given: BlameInput) -> set[Severity]:
    return {
        fault.severity
        for own in given.of(given.graph.below(entity))
        for fault in own.faults
        if given.period.is_timely(fault.began_by)
    }


def _is_explained(fault: Fault, given: BlameInput) -> bool:
    """Whether a problem in another entity explains this fault."""
    if fault.severity == "pressure":
        # An outage among the dependents or their dependencies is a likelier cause than pressure.
        suffering = given.graph.above(fault.entity)
        others = {other for each in suffering for other in (each, *given.graph.below(each))}
        return any(
            f.severity == "outage" and not is_effect(f)
            for own in given.of(others)
            for f in own.faults
        )
    if fault.kind == TRAFFIC_LOST and (
        any(_calls_less(caller, fault, given) for caller in given.known.above(fault.entity))
        or _is_lost_further_out(fault, given)
    ):
        return True
    if is_effect(fault) and any(
        own.affects_callers for own in given.of(given.graph.below(fault.entity))
    ):
        return True
    return "outage" in _faults_below(fault.entity, given)


def _is_lost_further_out(lost: Fault, given: BlameInput) -> bool:
    """Whether a proxy or a busier service lost its traffic too, and may be an unknown caller."""

    def outwardness(entity: Entity) -> tuple[bool, float]:
        return entity.kind == "proxy", given.traffic.get(entity, 0)

    others = given.observed.keys() - given.known.below(lost.entity)
    return any(
        fault.kind == TRAFFIC_LOST
        and abs((fault.since or 0) - (lost.since or 0)) <= _TOGETHER_SECONDS
        for own in given.of(e for e in others if outwardness(e) > outwardness(lost.entity))
        for fault in own.faults
    )


def _calls_less(caller: Entity, lost: Fault, given: BlameInput) -> bool:
    """Whether a direct or indirect caller is down, fails, skips steps or lost traffic too.

    Slowness alone is no reason, since a caller is also slow while it waits for a hung callee.
    """
    if (own := given.observed.get(caller)) is None:
        return False
    fall, callees_fall = (
        given.table.traffic_fall(each, lost.since or 0, lost.until or math.inf)
        for each in (caller, lost.entity)
    )
    failing = (each for each in own.anomalies if each.kind in ("errors", "rejections"))
    return (
        any(f.kind == lost.kind or f.severity == "outage" for f in own.faults)
        or any(each.strength >= _SHEDDING for each in failing)
        or (not own.is_slow and any(a.kind in _SKIPPED and a.noticeable for a in own.anomalies))
        or fall >= COMPARABLE * callees_fall > 0
    )


def _is_inherited(anomaly: Anomaly, given: BlameInput) -> bool:
    """Whether an anomaly is only an effect of another entity's problem."""

    def comparable(entities: Iterable[Entity]) -> Iterator[Anomaly]:
        others = (other for own in given.of(entities) for other in own.anomalies)
        return (other for other in others if other.strength >= COMPARABLE * anomaly.strength)

    entity, faults = anomaly.entity, _faults_below(anomaly.entity, given)
    if anomaly.kind == "traffic":
        # Traffic spreads from callers to callees, unlike errors and latency.
        return any(a.kind == "traffic" for a in comparable(given.graph.callers[entity]))
    if anomaly.symptom and "outage" in faults:
        return True
    if (
        anomaly.symptom
        and "pressure" in faults
        and (anomaly.symptom == "latency" or _times_out(entity, given))
    ):
        return True
    if anomaly.kind == "gauge":
        # Gauges such as queue length rise in a service that waits for a bad callee, so a gauge is
        # inherited if the service's worst symptom is.
        felt = [
            each for own in given.of([entity]) for each in own.anomalies if each.affects_callers
        ]
        return bool(felt) and _is_inherited(max(felt, key=lambda each: each.strength), given)
    if anomaly.kind == "call_gap" or not anomaly.symptom:
        return False
    below = given.graph.below(entity)
    if anomaly.kind == "self_time":
        # The wait for a call that leaves no span looks like the caller's own time.
        untraced = given.known.callees[entity] - given.traced.callees[entity]
        below = untraced.union(*map(given.graph.below, untraced))
    deeper = [other for own in given.of(below) for other in own.anomalies]
    if anomaly.symptom == "latency":
        return any(_explains_delay(other, anomaly) for other in deeper)
    if any(other.affects_callers and other.delay >= _TIMEOUT_DELAY for other in deeper):
        return True
    alike = {other.kind for other in comparable(below) if other.symptom == "errors"}
    # A callee that skips a step and still answers well does not explain requests that fail.
    return bool(alike - set(_SKIPPED) if anomaly.kind in ("errors", "span_errors") else alike)


def _times_out(entity: Entity, given: BlameInput) -> bool:
    """Whether the entity waits long enough to time out on a dependency that is under pressure.

    The dependency must be a known one. A change to the entity itself is the likelier cause.
    """
    own, below = given.observed[entity], given.of(given.known.below(entity))
    waits = any(each.affects_callers and each.delay >= _TIMEOUT_DELAY for each in own.anomalies)
    is_pressed = any(fault.severity == "pressure" for each in below for fault in each.faults)
    return waits and is_pressed and not own.change


def _explains_delay(callee: Anomaly, caller: Anomaly) -> bool:
    """Whether the callee's slowdown is large enough to explain the caller's.

    The added time is compared as well as the ratio, since a millisecond that doubles cannot explain
    a second. A quarter is enough, because one request may wait for several calls.
    """
    return (
        callee.symptom == "latency"
        and callee.strength >= _PART_OF_DELAY * caller.strength
        and callee.delay >= _PART_OF_DELAY * caller.delay
    )
