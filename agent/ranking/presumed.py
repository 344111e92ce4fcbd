"""Guesses dependencies that no telemetry shows, from problems that began at the same time.

Few stacks trace every call, so a broken database often has no known caller. The cost is that two
unrelated faults within three minutes may be taken for one.
"""

from collections.abc import Iterator, Mapping
from itertools import permutations

from agent.detect.observations import Anomaly, Fault
from agent.detect.period import Period
from agent.ranking.observed import Observations, Observed
from agent.topology.graph import DependencyGraph, Edge
from stores.types.environments import marked_environment
from stores.types.telemetry import Entity, EntityKind

# Problems spread from a lower tier to a higher one.
_TIERS: dict[EntityKind, int] = {
    "node": 0,
    "volume": 1,
    "certificate": 2,
    "database": 3,
    "cache": 3,
    "broker": 3,
    "service": 4,
    "proxy": 5,
    "queue": 6,
    "probe": 6,
    "job": 6,
}
# A gauge and a rate can show the same event up to this many seconds apart.
_BLUR_SECONDS = 90.0
# Callers may be affected only this much later, once a pool has drained or a buffer has filled.
_SPREAD_SECONDS = 180.0
# About three times worse. Less does not make a probe fail or a queue pile up.
_DISRUPTIVE = 1.0
_OF_REQUESTS = ("errors", "rejections", "latency")
_LINKED = 0.5
_MOST_COMPARED = 12
# A caller's and a callee's losses may differ by this factor, due to retries and repeated calls.
_LIKE = 3.0
_CLEARLY = 0.9
# A proxy and its only backend are scraped at different moments, so their figures differ this much.
_SAME_LOSS = 1.5


def presumed_edges(
    observed: Observations, graph: DependencyGraph, period: Period, traffic: Mapping[Entity, float]
) -> list[Edge]:
    """Returns an edge from each affected entity to the entity that probably caused its problem."""
    calls = list(_between_services(observed, graph, traffic))
    widespread = _slow_roots(observed, DependencyGraph([*graph.edges, *calls])) > 1
    return [
        edge
        for edge in (*_to_faults(observed, period, widespread), *_from_effects(observed), *calls)
        if edge.caller != edge.callee
        and edge.caller not in graph.below(edge.callee)
        and edge.callee not in graph.below(edge.caller)
        and _share_a_place(*edge)
    ]


def is_effect(fault: Fault) -> bool:
    """Whether the fault is usually caused by a problem elsewhere, as a failing probe is."""
    return fault.severity == "symptom" or _TIERS[fault.entity.kind] > _TIERS["proxy"]


def _slow_roots(observed: Observations, graph: DependencyGraph) -> int:
    """Counts the slow entities that depend on no other slow one."""
    slow = {entity for entity, own in observed.items() if own.is_slow}
    return sum(not slow & graph.below(entity) for entity in slow)


def _to_faults(observed: Observations, period: Period, widespread: bool) -> Iterator[Edge]:
    """Yields an edge from each affected entity to each outage or pressure that began with it.

    A busy node counts only if the slowness is `widespread`, and not just one service's.
    """
    faults = [
        fault
        for own in observed.values()
        for fault in own.faults
        if fault.severity in ("outage", "pressure") and not is_effect(fault)
        if widespread or (fault.entity.kind, fault.severity) != ("node", "pressure")
    ]
    for entity, own in observed.items():
        onset = period.start if own.onset is None else own.onset
        # A recent change to the entity itself is a better explanation than matching times.
        just_changed = own.change and onset - own.change.time <= _SPREAD_SECONDS
        if (own.affects_callers or own.faults) and not just_changed:
            for fault in faults:
                coincides = _coincide(fault, onset) or _coincide(fault, own.worsened or onset)
                if coincides and _can_spread(fault.entity, entity, own):
                    yield Edge(entity, fault.entity)


def _from_effects(observed: Observations) -> Iterator[Edge]:
    effects = [entity for entity, own in observed.items() if any(map(is_effect, own.faults))]
    for entity, own in observed.items() if effects else ():
        broken = any(f.severity == "outage" and not is_effect(f) for f in own.faults)
        if broken or any(
            each.affects_callers and each.strength >= _DISRUPTIVE for each in own.anomalies
        ):
            yield from (Edge(effect, entity) for effect in effects)


def _between_services(
    observed: Observations, graph: DependencyGraph, traffic: Mapping[Entity, float]
) -> Iterator[Edge]:
    """Yields an edge from one service to another if its errors or delay look inherited from it.

    A caller loses about as many requests, or seconds, as its callee, but out of more traffic. A
    proxy may have just the same traffic, if it has only one backend.
    """
    felt = [
        anomaly
        for entity, own in observed.items()
        for anomaly in own.anomalies
        if anomaly.signal and anomaly.kind in _OF_REQUESTS and anomaly.strength >= _LINKED
        if entity.kind in ("service", "proxy") and traffic.get(entity)
    ]
    felt.sort(key=lambda anomaly: -anomaly.strength)
    for upper, lower in permutations(felt[:_MOST_COMPARED], 2):
        has_own_reason = graph.callees[upper.entity] or observed[upper.entity].change
        if upper.symptom == lower.symptom and lower.entity.kind == "service" and not has_own_reason:
            above, below = (_loss(each) * traffic[each.entity] for each in (upper, lower))
            is_front = upper.entity.kind == "proxy" and _loss(upper) <= _SAME_LOSS * _loss(lower)
            if below / _LIKE <= above <= below * _LIKE and (is_front or _is_diluted(upper, lower)):
                yield Edge(upper.entity, lower.entity)


def _loss(anomaly: Anomaly) -> float:
    """Returns the seconds added to an average request, or the rise in its chance of failing."""
    if anomaly.kind == "latency":
        return anomaly.delay
    scale = 100 if anomaly.signal and anomaly.signal.unit == "percent" else 1
    return abs(anomaly.after - anomaly.before) / scale


def _is_diluted(upper: Anomaly, lower: Anomaly) -> bool:
    """Whether `upper` fails a smaller share of its requests, or is slowed by a smaller factor."""
    if upper.kind != "latency":
        return _loss(upper) < _CLEARLY * _loss(lower)
    about_equal = _CLEARLY * upper.strength < lower.strength
    return upper.strength < _CLEARLY * lower.strength or (
        about_equal and 2 * _loss(upper) < _loss(lower)
    )


def _can_spread(source: Entity, target: Entity, own: Observed) -> bool:
    """Whether a problem can spread from `source` to `target`, judging by their tiers.

    Within one tier, it spreads only to an entity with no fault of its own.
    """
    gap = _TIERS[target.kind] - _TIERS[source.kind]
    return gap > 0 or (gap == 0 and all(map(is_effect, own.faults)))


def _coincide(fault: Fault, onset: float) -> bool:
    return fault.since is not None and -_BLUR_SECONDS <= onset - fault.since <= _SPREAD_SECONDS


def _share_a_place(a: Entity, b: Entity) -> bool:
    """Whether two entities may be in the same cluster and environment.

    Namespaces may differ unless they name an environment: a shared database often has its own.
    """
    marks = marked_environment(a), marked_environment(b)
    pairs = ((a.cluster, b.cluster), (a.environment, b.environment), marks)
    return all(x == y or not (x and y) for x, y in pairs)
