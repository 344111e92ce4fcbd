"""Works out the current state of everything that a sweep read, to decide on an all-clear.

`agent.health.proof` has the rule. There is no all-clear if, for what was asked about:

- a source failed, a limit cut its answer short, or the alerts could not be read;
- its metrics have stopped, or are too new to compare;
- a main service no longer gets requests;
- nothing that was read would show it failing (CPU, memory and latency would not);
- its errors or latency are at twice their noise now;
- it keeps failing, however long it has done so;
- it has an ongoing fault, or an alert on it is firing.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from agent.detect.cluster import FaultKind
from agent.detect.failures import FAILING, failing_share
from agent.health.proof import Vital, doubts
from agent.signals import standard
from agent.signals.measurement import Measurement
from agent.signals.signal import Signal
from agent.sweep.case import Case
from agent.sweep.faults import main_services
from agent.sweep.reads import Reads
from agent.topology.cluster_snapshot import Snapshot
from agent.topology.graph import DependencyGraph
from stores.kubernetes import WORKLOADS, Kind
from stores.types.telemetry import Entity, Source, source_title

# The labels of vitals that are about a whole source, and not one entity.
METRICS = "metrics"
REQUEST_METRICS = "request metrics"
ALERT_CONDITION = "what the alert measures"

# Requests a second above which silence or an error rate cannot be put down to chance.
_STEADY_TRAFFIC = 0.2
# Error and 4xx rates that are never healthy, however long they have lasted. The limits are lower
# for a service that was asked about. A minor service has no 4xx limit, since a default backend may
# reject everything.
_NEVER_NORMAL = {standard.ERRORS: 0.15}
_NEVER_NORMAL_IF_MAIN = {**_NEVER_NORMAL, standard.REJECTIONS: 0.9}
_NEVER_NORMAL_IF_NAMED = {standard.ERRORS: FAILING, standard.REJECTIONS: 0.5}
# A 4xx rate that is abnormal for a service whose rate was far lower at the start of the data.
_SURGE = 0.3
_FIRST_SAMPLES = 2

# The series that are back to normal, though the grid's lagging rates still show them raised.
Fallen = Collection[tuple[Entity, Signal]]


def doubts_about_all(case: Case, reads: Reads, fallen: Fallen = ()) -> list[Vital]:
    """Returns the reasons why the sweep cannot say that nothing is wrong.

    A single silent service counts only if it is a main one. An alert about another service counts
    only if none was asked about.
    """
    named, counted, first = case.named, _request_counts(case), case.suspects[:1]
    quiet = silent(case)
    # One silent service may be a batch job, or renamed. If most are silent, it is an outage.
    outage = 2 * len(quiet) > sum(m.typical > _STEADY_TRAFFIC for m in counted.values())
    missed = _main_services(case).intersection(quiet)
    # A queue's series also stop when those of its broker do.
    vanished = any(
        case.view.entity(s.entity) in first for s in case.collected.checks
    ) and not case.checked.intersection(first)

    def matters(vital: Vital) -> bool:
        if vital.entity in (None, *named, *first, *missed) or vital.state in ("normal", "new"):
            return True
        if vital.state == "silent":
            return outage
        if vital.state == "stale":
            return vital.entity not in counted and (vanished or not named)
        return vital.state == "abnormal" or not named

    about = (*named, *first) if named else ()
    vitals = [*_of_sources(case, reads, about), *filter(matters, _vitals(case, fallen))]
    busy = [
        entity
        for entity, m in counted.items()
        if case.is_fresh(m) and m.values[-1] > _STEADY_TRAFFIC
    ]
    return doubts(vitals, named or busy)


def trouble_beside(
    entities: Collection[Entity], case: Case, reads: Reads, fallen: Fallen
) -> tuple[list[Vital], list[Vital]]:
    """Returns the doubts about an incident's own entities, and those about the others.

    A symptom is measured in metrics, so a failed log or trace store is not among them.
    """
    involved = set(map(case.topology.resolve, entities))
    # Ignore which entities were asked about, or their old, unrelated faults would count.
    vitals = _vitals(replace(case, subject=replace(case.subject, named=())), fallen)
    own = (v for v in vitals if v.entity in involved and v.state not in ("normal", "new"))
    others = (v for v in vitals if v.entity not in involved and v.state in ("abnormal", "firing"))
    return [*_unread(case, reads, ("prometheus", "kubernetes"), involved), *own], list(others)


def is_healthy(case: Case, reads: Reads, entity: Entity) -> bool:
    """Whether the data proves that the entity is healthy."""
    if entity in case.unhealthy:
        return False
    own = [vital for vital in _vitals(case) if vital.entity == entity]
    return not doubts([*_of_sources(case, reads, [entity]), *own], [entity])


def silent(case: Case) -> list[Entity]:
    """Returns the services that had steady traffic and now report none.

    Returns nothing if all request metrics have stopped, which is reported separately.
    """
    counts, recent = _request_counts(case), case.collected.grid.recent
    if not any(map(case.is_fresh, counts.values())):
        return []
    return [
        entity
        for entity, measure in counts.items()
        if measure.typical > _STEADY_TRAFFIC
        and (measure.values > 0).mean() > 1 / 4
        and not (measure.values[recent] > 0).any()
    ]


def new_services(case: Case) -> list[Entity]:
    """Returns the services that are too new to compare, if they fail or were asked about."""

    def is_failing(entity: Entity, count: Measurement) -> bool:
        errors = case.measures.get((entity, standard.ERRORS))
        failing = errors is not None and bool(errors.typical >= FAILING)

        return failing and count.typical > _STEADY_TRAFFIC

    return [
        entity
        for entity, count in _request_counts(case).items()
        if case.is_fresh(count)
        and not np.isfinite(count.values[: len(count.values) // 2]).any()
        and (is_failing(entity, count) or (entity in case.named and not case.data_start))
    ]


def _of_sources(case: Case, reads: Reads, about: Collection[Entity]) -> Iterator[Vital]:
    """Yields a vital for each source that was not fully read, and for metrics that all stopped."""
    yield from _unread(case, reads, get_args(Source), about)
    fresh = any(m.source == "prometheus" and case.is_fresh(m) for m in case.measures.values())
    if "prometheus" in case.collected.sources and not (fresh or case.checked):
        yield Vital(None, METRICS, "stale", last_seen=case.metrics_end)
    elif case.requests_end:
        yield Vital(None, REQUEST_METRICS, "stale", last_seen=case.requests_end)


def _unread(
    case: Case, reads: Reads, sources: Collection[Source], about: Collection[Entity]
) -> Iterator[Vital]:
    """Yields a vital for all that was not read and could hide trouble in `about`, or anywhere.

    Every kind of good news depends on this. A cut counts whichever source it is from.
    """
    collected, asked = case.collected, case.subject.place.cluster
    if not collected.whole:
        yield Vital(None, METRICS, "unread")
    for source in (each for each in reads.failures if each in sources):
        yield Vital(None, METRICS if source == "prometheus" else source_title(source), "unread")
    gaps = (gap for gap in reads.gaps if gap.source in sources and gap.hides(asked))
    yield from (Vital(None, gap.title, "unread") for gap in gaps)
    in_view = (s for s in collected.snapshots if not asked or s.cluster in ("", asked))
    if not all(_has_pods_asked_about(case, snapshot) for snapshot in in_view):
        yield Vital(None, "all of the cluster's pods", "unread")
    cuts = {cut.what for cut in reads.cuts if cut.hides(about, asked)}
    yield from (Vital(None, what, "unread") for what in sorted(cuts))


def _has_pods_asked_about(case: Case, snapshot: Snapshot) -> bool:
    if Kind.POD not in snapshot.partial:
        return True
    if not case.named:
        return snapshot.has_all_pods(case.subject.place)
    own = [each for each in snapshot.services if case.topology.resolve(each) in case.named]
    # A service that was not listed may still run here, unless all workloads were listed.
    is_listed = bool(own) or snapshot.partial.isdisjoint(WORKLOADS)
    return is_listed and all(map(snapshot.has_all_pods, own))


def _vitals(case: Case, fallen: Fallen = ()) -> list[Vital]:
    stated = (
        vital if vital.entity is None else Vital(known, vital.label, vital.state, query=vital.query)
        for vital in case.collected.vitals
        if vital.entity is None or (known := case.view.entity(vital.entity))
    )
    return [
        *stated,
        *(Vital(entity, "requests", "new") for entity in new_services(case)),
        *(Vital(entity, "requests", "silent") for entity in silent(case)),
        *_of_series(case, fallen),
        *_of_faults(case),
        *(Vital(entity, "errors", "normal", shows_failure=True) for entity in _watched(case)),
    ]


def _of_series(case: Case, fallen: Fallen) -> Iterator[Vital]:
    raised = {spike.column for spike in case.detector.spikes if spike.is_raised}
    grid, counts, new = case.collected.grid, _request_counts(case), new_services(case)
    limits = dict.fromkeys(_main_services(case), _NEVER_NORMAL_IF_MAIN)
    limits |= dict.fromkeys(case.named, _NEVER_NORMAL_IF_NAMED)
    for (entity, signal), measure in case.measures.items():
        # Error lines have no finer reading, so they count as fallen once the error rate has.
        if (entity, standard.ERRORS if signal.counts_lines else signal) in fallen:
            continue
        value, count = None, counts.get(entity)
        limit = limits.get(entity, _NEVER_NORMAL).get(signal)
        if signal.kind == "rejections" and _began_low(measure):
            limit = _SURGE
        # An error rate has no value between rare requests, so check that the request count is
        # fresh.
        if limit and count and case.is_fresh(count) and entity not in new:
            value = failing_share(measure.values, count.values, grid, limit)
        if signal == standard.REQUESTS and not case.is_fresh(measure):
            yield Vital(entity, signal.label, "stale")
        elif (entity, signal) in raised and case.is_fresh(measure):
            value = float(measure.values[np.isfinite(measure.values)][-1])
        if value is not None:
            query = measure.query(case.scope.window)
            yield Vital(
                entity, signal.label, "abnormal", value=value, unit=signal.unit, query=query
            )


def _began_low(share: Measurement) -> bool:
    """Whether the 4xx rate's first samples are low. They may be too few for a spike to be found."""
    first = share.values[np.isfinite(share.values)][:_FIRST_SAMPLES]
    return bool(first.max() < _SURGE / 3)


def _of_faults(case: Case) -> Iterator[Vital]:
    """Yields a vital for each ongoing fault.

    An old one counts only if its entity was asked about.
    """
    for fault in case.faults:
        is_news = not fault.background and (
            fault.severity != "pressure" or fault.kind == FaultKind.BAD_NODE
        )
        if fault.until is None and (is_news or fault.entity in case.named):
            yield Vital(fault.entity, fault.kind.replace("_", " "), "abnormal")


def _watched(case: Case) -> set[Entity]:
    """Returns the entities whose failures would show in metrics, checks, logs or spans."""
    counts = _request_counts(case)
    counted = {
        entity
        for (entity, signal), measure in case.measures.items()
        if signal == standard.ERRORS and case.is_fresh(counts.get(entity, measure))
    }
    traced = {span.owner for trace in case.traces.values() for span in trace.spans if span.owner}
    logging: Sequence[Entity] = case.collected.logging if case.collected.fresh_logs else ()
    return (
        counted | case.checked | traced | set(filter(None, map(case.view.sampled_entity, logging)))
    )


def _main_services(case: Case) -> set[Entity]:
    return main_services(case.measures, DependencyGraph(case.recording.edges), case.named)


def _request_counts(case: Case) -> dict[Entity, Measurement]:
    return {
        entity: m for (entity, signal), m in case.measures.items() if signal == standard.REQUESTS
    }
