"""Builds a `Case` from what was read: maps each store's names to entities, and ranks them.

It does no I/O, and runs in a thread.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from agent.detect.changes import ClusterChange, find_changes
from agent.detect.cluster import FaultKind, find_faults
from agent.detect.detector import Detector
from agent.detect.inferred_spans import with_inferred_spans
from agent.detect.log_links import calls_in, mentions, span_id_of
from agent.detect.log_patterns import trace_id_of
from agent.detect.observations import Change, Fault
from agent.detect.recording import Column, Hint, Log, Recording, Telemetry
from agent.detect.span_tree import service_of as service_of_span
from agent.parsing.subject import Subject
from agent.ranking.ranker import rank_detected
from agent.scope import Scope
from agent.signals import standard
from agent.signals.measurement import Measurement, Measurements
from agent.sweep import faults as series_faults
from agent.sweep.case import LOGGED, Case, Collected
from agent.sweep.discovery import Catalog
from agent.sweep.edges import stated_edges
from agent.sweep.failed_runs import as_asked
from agent.sweep.metric_choice import choose
from agent.sweep.traces import distinct
from agent.sweep.view import View
from agent.topology.callees import Callees
from agent.topology.graph import DependencyGraph
from agent.topology.labels import service_of
from agent.topology.names import Topology
from stores.types.telemetry import LOG_SOURCES, Entity, Span, Trace, Window

_CLOCK_SKEW = 2.0


def ranked(collected: Collected, catalog: Catalog, subject: Subject, scope: Scope) -> Case:
    """Builds the case and ranks its suspects.

    A person's wording must not change an incident's cause. So the service and symptom in a typed
    question are used only if the unbiased ranking does not explain them.
    """
    case = assembled(collected, catalog, subject, scope)
    hint = case.recording.alert

    def ranked_with(given: Hint) -> Case:
        detector = replace(case.detector, recording=replace(case.recording, alert=given))
        return replace(case, detector=detector, ranking=rank_detected(detector, subject.episode))

    if not subject.is_typed or hint == Hint():
        return ranked_with(hint)
    neutral = ranked_with(Hint())
    covered = _covers(neutral, hint)
    if neutral.suspects and all(covered):
        return neutral
    steered = ranked_with(hint)
    is_better = not (neutral.suspects and steered.suspects) or _covers(steered, hint) > covered
    return steered if is_better else neutral


def _covers(case: Case, hint: Hint) -> tuple[bool, bool, bool]:
    """Whether the first suspect explains the entity asked about, does so now, and the symptom."""
    if not case.suspects:
        return False, False, False
    first = case.ranking.suspects[0]
    reached = [c for c in case.unhealthy.values() if c is first or c.entity in first.affected]
    felt = {
        anomaly.symptom
        for cause in reached
        for anomaly in cause.anomalies
        if anomaly.affects_callers
    }
    is_named = hint.entity in (None, first.entity, *first.affected)
    return is_named, is_named and case.is_ongoing, hint.symptom in (None, *felt)


def assembled(collected: Collected, catalog: Catalog, subject: Subject, scope: Scope) -> Case:
    """Builds the case for what was read, without ranking it."""
    scope = replace(scope, window=collected.grid.window)
    topology = catalog.topology(*_services_by_source(collected, catalog))
    view = View(subject, collected.measures, collected.workloads, topology)
    named = [topology.resolve(entity) for entity in subject.named]
    callees = Callees(topology, catalog.addresses)
    measures = _measures(collected, catalog, view)
    cluster_faults, changes = _from_cluster(collected, view, named, scope)

    edges = stated_edges(collected, catalog, view, cluster_faults)
    graph = DependencyGraph(edges)
    failing = {entity for entity, signal in measures if signal == standard.ERROR_LOGS}
    logged_calls = calls_in(collected.errors, topology, callees, failing, graph)
    edges += [edge for edge in logged_calls if all(map(view.shows, edge))]

    earlier = collected.baseline
    usual = _measures(earlier, catalog, view) if earlier else {}
    shown = _series_faults(collected, measures, usual, view, graph, named, scope)
    # Drop failed scrapes for services with a cluster fault, which says the same and gives the
    # reason.
    reported = {fault.entity for fault in cluster_faults if not fault.background}
    shown = {
        f: m for f, m in shown.items() if m.signal != standard.DOWN or f.entity not in reported
    }
    # Likewise drop kube-state-metrics' report of a failed job that the cluster also reports.
    failed = {fault.entity for fault in cluster_faults if fault.kind == FaultKind.RUN_FAILED}
    shown = {f: m for f, m in shown.items() if f.kind != "failed" or f.entity not in failed}
    telemetry = _telemetry(collected, measures, view, callees)
    noticed = [
        each
        for each in map(topology.resolve, subject.noticed if subject.is_typed else named)
        if sum(each.name == other.name for other in named) == 1
    ]
    recording = Recording(
        telemetry,
        _telemetry(earlier, usual, view, callees) if earlier else Telemetry(),
        edges,
        [*cluster_faults, *shown],
        _possible_causes(_placed(changes, cluster_faults, topology), collected, topology),
        subject.started_at,
        Hint(view.entity(noticed[0]) if noticed else None, subject.symptom),
    )
    return Case(
        subject,
        scope,
        collected,
        view,
        measures,
        shown,
        changes,
        logged_calls,
        Detector.of(recording),
    )


def _services_by_source(collected: Collected, catalog: Catalog) -> list[list[Entity]]:
    by_family: dict[str, list[Entity]] = {}
    for measure in collected.measures:
        if not catalog.is_exporter(measure):
            by_family.setdefault(measure.signal_query.family, []).append(measure.service)
    traces = distinct(collected.searches).values()
    traced = {service_of_span(span) for trace in traces for span in trace.spans}
    return [list(collected.workloads), *by_family.values(), list(traced)]


def _measures(collected: Collected, catalog: Catalog, view: View) -> Measurements:
    usable = (
        measure
        for measure in collected.measures
        if not catalog.is_exporter(measure)
        and (measure.source not in LOG_SOURCES or view.sampled_entity(measure.service))
    )
    return {key: m for key, m in choose(usable, view.topology).items() if view.shows(key[0])}


def _telemetry(
    collected: Collected, measures: Measurements, view: View, callees: Callees
) -> Telemetry:
    columns = {Column(*key): measure.values for key, measure in measures.items() if not key[1].part}
    earlier = {Column(*key): m.earlier for key, m in measures.items() if m.earlier}
    monitored = {entity for entity, signal in measures if signal == standard.ERRORS}
    monitored |= {view.topology.resolve(series.entity) for series in collected.checks}

    def callee_of(span: Span) -> Entity | None:
        return view.sampled_entity(callees.of_span(span, service_of_span(span)))

    traces = [
        with_inferred_spans(trace, callee_of, monitored) for trace in _traces(collected, view)
    ]
    return Telemetry(collected.grid.times, columns, traces, _logs(collected, view), earlier)


def _traces(collected: Collected, view: View) -> Iterator[Trace]:
    for trace in distinct(collected.searches).values():
        spans = tuple(
            replace(span, service=owner.name, owner=owner)
            for span in trace.spans
            if (owner := view.sampled_entity(service_of_span(span)))
        )
        if spans:
            yield replace(trace, spans=spans)


def _logs(collected: Collected, view: View) -> list[Log]:
    """Returns the log lines for the ranker.

    Only lines that were fetched by trace keep their IDs, because the ranker assumes that it has all
    lines of any trace that it sees.
    """
    lines = {(line.time, line.text): (line, "", "") for line in collected.lines} | {
        (line.time, line.text): (line, trace_id_of(line), span_id_of(line))
        for line in collected.traced_lines
    }
    return sorted(
        Log(line.time, writer, line.text, trace_id, span_id)
        for line, trace_id, span_id in lines.values()
        if (writer := view.sampled_entity(service_of(line.labels)))
    )


def _series_faults(
    collected: Collected,
    measures: Measurements,
    usual: Measurements,
    view: View,
    graph: DependencyGraph,
    named: Collection[Entity],
    scope: Scope,
) -> dict[Fault, Measurement]:
    def found(part: Collected, own: Measurements, before: Measurements) -> dict[Fault, Measurement]:
        pairs = (
            *series_faults.check_faults(part.checks, part.grid, part.unseen),
            *series_faults.down_faults(own, part.grid),
            *series_faults.part_faults(own, part.grid),
            *series_faults.traffic_faults(own, part.grid, graph, named, before),
        )
        return {replace(f, entity=known): m for f, m in pairs if (known := view.entity(f.entity))}

    # A fault that also existed yesterday is background, unless its entity was asked about.
    earlier = found(collected.baseline, usual, {}) if collected.baseline else {}
    yesterday = [fault for fault in earlier if fault.entity not in named]
    return {
        series_faults.with_evidence(
            f, measure, view.topology.title(f.entity), yesterday, scope
        ): measure
        for f, measure in found(collected, measures, usual).items()
    }


def _from_cluster(
    collected: Collected, view: View, named: Collection[Entity], scope: Scope
) -> tuple[list[Fault], list[ClusterChange]]:
    faults = [
        as_asked(_unless_parked(replace(fault, entity=known), named, scope.window), named)
        for snapshot in collected.snapshots
        for fault in find_faults(snapshot, scope)
        if (fault.since or 0) <= scope.window.end + 1 and (known := view.entity(fault.entity))
    ]
    changes = (each for snapshot in collected.snapshots for each in find_changes(snapshot, scope))
    return faults, [each for each in changes if view.shows(each.service)]


def _unless_parked(fault: Fault, named: Collection[Entity], window: Window) -> Fault:
    """Marks a scale to zero from before the window as background, unless it was asked about."""
    parked = fault.kind == FaultKind.ZERO_REPLICAS and (fault.since or 0) < window.start
    return replace(fault, background=True) if parked and fault.entity not in named else fault


def _placed(
    changes: Sequence[ClusterChange], faults: Sequence[Fault], topology: Topology
) -> list[ClusterChange]:
    """Drops the changes of workloads whose environment is ambiguous, unless they have a fault.

    The telemetry may come from another environment than the one that changed.
    """
    broken = {fault.entity for fault in faults if not fault.background}
    return [
        change
        for change in changes
        if topology.resolve(change.service) in broken
        or not topology.environments.leaves_open(change.service)
    ]


def _possible_causes(
    changes: Sequence[ClusterChange], collected: Collected, topology: Topology
) -> list[Change]:
    """Returns the changes that may be blamed.

    Log lines count only where the cluster reports none.
    """
    reported = [
        Change(topology.resolve(change.service), change.time, change.kind, change.summary)
        for change in changes
        if change.kind != "restart"
    ]
    known = {change.entity for change in reported}
    logged = [
        Change(entity, line.time, LOGGED, line.text)
        for line in collected.deploy_lines
        for entity in mentions(line, topology)
        if entity not in known
    ]
    # A change made after the onset did not cause it, however close it came.
    latest = (collected.sharp_onset or math.inf) + _CLOCK_SKEW
    return [change for change in (*reported, *logged) if change.time <= latest]
