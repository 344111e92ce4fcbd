"""Decides whether the incident that a sweep found explains a firing alert.

It does if its cause is the alert's own object, or something that the object depends on. For a
service that fails or is slow, a link by timing alone is enough. Any failing service explains a rule
on the total of a request metric.
"""

from dataclasses import replace

from agent.detect.observations import Fault
from agent.detect.period import LEAD_SECONDS
from agent.ranking.result import RIVAL_SHARE, Cause, Ranking
from agent.signals.rules.objects import AlertObject
from agent.signals.rules.reading import AlertReading, Evaluation
from agent.sweep.case import Case
from agent.sweep.metric_catalog import MetricCatalog
from agent.topology.graph import DependencyGraph
from stores.types.evidence import Reading, RuleCheck, Symptom, Trouble
from stores.types.telemetry import MINUTE, SERVER_KINDS, Entity, Query, Window, fits

# The prefix of `Fault.kind` for a fault that represents an alert.
ALERT_FAULT = "alert "

# An incident may begin this long after the alert's condition and still explain it, since a rate
# lags a gauge.
_SLACK_SECONDS = 5 * MINUTE
_SCORE = 5.0


def focused_on_alert(
    case: Case, alert: AlertReading, catalog: MetricCatalog
) -> tuple[Case, tuple[Case, Cause] | None]:
    """Returns the case with only the suspects related to the alert, and the top unrelated suspect.

    If nothing explains the alert, its own object becomes the only suspect.
    """
    evaluation = alert.evaluation
    if not (alert.holds and evaluation and evaluation.held):
        return case, None
    held, entity = evaluation.held, alert.about.entity
    is_total = _is_of_all_requests(alert.about, evaluation, catalog)
    causes = [
        cause
        for each in case.unhealthy.values()
        if case.trouble.end >= held.start - MINUTE
        if (cause := _of_instance(each, alert.about))
        if (
            _explains(case, cause, entity, held)
            if entity
            else is_total and _affects_requests(case, cause)
        )
    ]
    first = causes[0] if causes else _own_cause(case, alert, evaluation, held)
    linked = {*first.affected, *(each.entity for each in causes)} - {first.entity}
    suspects = (first, *(each for each in case.ranking.suspects if each.entity in linked))
    if causes and first.entity == case.suspects[0]:
        aimed = replace(case, ranking=replace(case.ranking, suspects=suspects))
    else:
        collected = replace(case.collected, sharp_onset=None)
        aimed = replace(case, ranking=Ranking(suspects, held.start), collected=collected)
    others = (
        (case, each)
        for each in case.unhealthy.values()
        if case.is_ongoing and each.entity not in linked and not (causes and each.inherited)
        if not causes or (each.entity != first.entity and each.score >= RIVAL_SHARE * first.score)
    )
    return aimed, next(others, None)


def _is_of_all_requests(about: AlertObject, evaluation: Evaluation, catalog: MetricCatalog) -> bool:
    """Whether the rule measures requests across all services, and not one backend of a proxy."""
    found = map(catalog.family_of, evaluation.main.condition.metrics)
    return any(each and not (each.family.proxy and about.details) for each in found)


def _affects_requests(case: Case, cause: Cause) -> bool:
    """Whether requests fail or are slow in the cause, or in something that depends on it."""
    reached = (case.unhealthy.get(each) for each in (cause.entity, *cause.affected))
    return any(anomaly.affects_callers for each in reached if each for anomaly in each.anomalies)


def _of_instance(cause: Cause, about: AlertObject) -> Cause | None:
    """Drops the faults of instances other than the alert's. None if the cause had only those."""
    if cause.entity != about.entity or not about.part:
        return cause
    own = tuple(fault for fault in cause.faults if fault.part in ("", about.part))
    return replace(cause, faults=own) if own or not cause.faults else None


def _explains(case: Case, cause: Cause, entity: Entity, held: Window) -> bool:
    # Compare loosely: a node has a cluster name in Kubernetes, but may lack one in its metrics.
    if (cause.entity.name, cause.entity.kind) == (entity.name, entity.kind):
        return fits(cause.entity, entity)
    own = case.unhealthy.get(entity)
    is_hurt = (
        own and entity.kind in SERVER_KINDS and any(each.affects_callers for each in own.anomalies)
    )
    if case.trouble.start > held.start + _SLACK_SECONDS and not is_hurt:
        return False
    graph = DependencyGraph([*case.recording.edges, *case.detector.traced.edges])
    # A loss of traffic comes from the callers.
    if own and own.inherited and own.faults and cause.entity in graph.above(entity):
        return True
    # Timing alone can link a failing service to a broken database, but not a disk alert to a
    # failing service.
    return cause.entity in graph.below(entity) or bool(is_hurt and entity in cause.affected)


def _own_cause(case: Case, alert: AlertReading, evaluation: Evaluation, held: Window) -> Cause:
    name = alert.name or "an alert"
    entity = alert.about.entity or Entity(name)
    detail = f"has {name} firing" if alert.about.entity else "is firing"
    query = Query(evaluation.source, evaluation.query, evaluation.grid.window)
    said = f"The condition of {name} is met for {alert.about.title or 'a total'}."
    reading = Reading(query, "observed", evaluation.origin, said, (Trouble(entity, held),))
    fault = Fault(
        entity,
        f"{ALERT_FAULT}{alert.name}",
        detail,
        held.start,
        severity="warning",
        seconds_left=evaluation.seconds_left,
        readings=(reading,),
    )
    changes = (
        each
        for each in case.recording.changes
        if each.entity == entity and held.start - LEAD_SECONDS <= each.time <= held.start
    )
    return Cause(
        entity, _SCORE, faults=(fault,), change=max(changes, key=lambda c: c.time, default=None)
    )


def with_rule(symptom: Symptom | None, alert: AlertReading | None) -> Symptom | None:
    """Returns the symptom, with the alert's rule added as a condition for recovery.

    If there is no symptom, the value that the rule measures becomes one.
    """
    if not (alert and alert.holds and alert.evaluation and alert.evaluation.source == "prometheus"):
        return symptom
    evaluation, name = alert.evaluation, alert.name or "the alert"
    if symptom:
        return replace(symptom, rule=RuleCheck(name, evaluation.query))
    term = evaluation.main.measured.term
    return Symptom(
        alert.about.entity or Entity(name),
        name if alert.about.entity else "alert",
        term.query if term.scale == 1 else f"({term.query}) * {term.scale!r}",
        term.unit,
        normal=0,
        during=0,
        lookback=MINUTE,
        rule=RuleCheck(name, evaluation.query, is_symptom=True),
    )
