"""Puts what each store said into one spelling, and ranks it. Pure: it runs in a thread."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from agent import ranking
from agent.ranking import Change as RankedChange
from agent.ranking import Column, Edge, Log, Recording, Telemetry
from agent.scope import Scope
from agent.spans import service_of as service_of_span
from agent.sweep import probes
from agent.sweep.aim import Aim
from agent.sweep.case import LOGGED, Case, Gathered
from agent.sweep.changes import Change, find_changes
from agent.sweep.cluster_faults import ClusterFault, FaultKind, find_faults
from agent.sweep.cluster_snapshot import Snapshot
from agent.sweep.discovery import Catalog
from agent.sweep.log_links import calls_in, mentions, span_id_of
from agent.sweep.metrics import choose
from agent.sweep.names import Directory, service_of
from agent.sweep.traces import distinct
from agent.sweep.view import View
from agent.templates import trace_id_of
from stores.telemetry import Service, Trace, Window, fits

# The ranker's name for a service, or "" for one that is out of view.
Key = Callable[[Service | None], str]
_CLOCK_SKEW = 2.0


def ranked(gathered: Gathered, catalog: Catalog, aim: Aim, scope: Scope) -> Case:
    case = assembled(gathered, catalog, aim, scope)
    return replace(case, ranking=ranking.rank(case.recording))


def assembled(gathered: Gathered, catalog: Catalog, aim: Aim, scope: Scope) -> Case:
    scope = replace(scope, window=gathered.grid.window)
    sampled = distinct(gathered.searches)
    directory = catalog.directory(*_sightings(gathered, list(sampled.values())))
    view = View(aim, gathered.measures, gathered.workloads, directory)

    @cache
    def key(service: Service | None) -> str:
        return directory.key(service) if service and view.shows(service) else ""

    @cache
    def sample_key(service: Service | None) -> str:
        return key(service) if service and view.shows_sample(service) else ""

    usable = (m for m in gathered.measures if m.source != "loki" or sample_key(m.service))
    measures = {k: m for k, m in choose(usable, directory).items() if key(k[0])}
    faults, changes = _from_cluster(gathered.snapshot, scope)
    faults = [replace(f, service=directory.resolve(f.service)) for f in faults if key(f.service)]
    named = [directory.resolve(service) for service in aim.named]
    faults = [_unless_parked(fault, named, scope.window) for fault in faults]
    changes = [change for change in changes if key(change.service)]
    traces = {trace.trace_id: trace for trace in _renamed(sampled.values(), sample_key)}
    columns = {Column(key(service), signal): m.values for (service, signal), m in measures.items()}
    edges = [*_in_each_environment(gathered.edges, directory), *_dependencies(catalog, directory)]
    if not (gathered.edges or traces):
        failing = {service for service, signal in measures if signal == probes.ERROR_LOGS}
        edges += calls_in(gathered.lines, directory, failing)
    noticed = [s for s in aim.named if sum(s.name == other.name for other in aim.named) == 1]
    recording = Recording(
        Telemetry(gathered.grid.times, columns, list(traces.values()), _logs(gathered, sample_key)),
        edges=[Edge(key(a), key(b)) for a, b in edges if key(a) and key(b)],
        faults=for_the_ranker(faults, directory),
        changes=_possible_causes(_placed(changes, faults, directory), gathered, directory),
        started_at=aim.started_at,
        alert=ranking.Alert(key(noticed[0]) if noticed else "", aim.symptom),
    )
    return Case(aim, scope, gathered, directory, view, measures, faults, changes, traces, recording)


def for_the_ranker(faults: Iterable[ClusterFault], directory: Directory) -> list[ranking.Fault]:
    return [
        ranking.Fault(directory.key(f.service), f.kind, f.summary, f.since, f.until)
        for f in faults
        if not f.background
    ]


def _unless_parked(fault: ClusterFault, named: Collection[Service], window: Window) -> ClusterFault:
    """Scaling to zero is somebody's decision: news within the window, or to whoever asks."""
    parked = fault.kind is FaultKind.ZERO_REPLICAS and (fault.since or 0) < window.start
    return replace(fault, background=True) if parked and fault.service not in named else fault


def _in_each_environment(
    edges: Sequence[tuple[Service, Service]], directory: Directory
) -> list[tuple[Service, Service]]:
    """Call graphs are read without environments, and each has the same calls within it."""
    return [
        (replace(caller, environment=environment), replace(callee, environment=environment))
        for environment in sorted({service.environment for service in directory.services})
        for caller, callee in edges
    ]


def _placed(
    changes: Sequence[Change], faults: Sequence[ClusterFault], directory: Directory
) -> list[Change]:
    """In a cluster of unknown environment, only its own faults can be held against a change."""
    broken = {fault.service for fault in faults if not fault.background}
    return [
        change
        for change in changes
        if directory.resolve(change.service) in broken
        or not directory.environments.leaves_open(change.service)
    ]


def _renamed(traces: Iterable[Trace], key: Key) -> Iterator[Trace]:
    for trace in traces:
        spans = tuple(
            span if name == span.service else replace(span, service=name)
            for span in trace.spans
            if (name := key(service_of_span(span)))
        )
        if spans:
            yield replace(trace, spans=spans)


def _logs(gathered: Gathered, key: Key) -> list[Log]:
    """The ranker takes a line with a trace ID to come with all the others of that trace."""
    logs = {
        (line.time, line.text): Log(line.time, key(service_of(line.labels)), line.text)
        for line in gathered.lines
    }
    for line in gathered.traced_lines:
        ids = trace_id_of(line), span_id_of(line)
        logs[line.time, line.text] = Log(line.time, key(service_of(line.labels)), line.text, *ids)
    return sorted(log for log in logs.values() if log.service)


def _sightings(gathered: Gathered, traces: Sequence[Trace]) -> list[list[Service]]:
    by_family: dict[str, list[Service]] = {}
    for measure in gathered.measures:
        by_family.setdefault(measure.probe.family, []).append(measure.service)
    return [
        list(gathered.workloads),
        *by_family.values(),
        list({service_of_span(span) for trace in traces for span in trace.spans}),
    ]


def _from_cluster(
    snapshot: Snapshot | None, scope: Scope
) -> tuple[list[ClusterFault], list[Change]]:
    if snapshot is None:
        return [], []
    faults = [f for f in find_faults(snapshot, scope) if (f.since or 0) <= scope.window.end + 1]
    return faults, find_changes(snapshot, scope)


def _dependencies(catalog: Catalog, directory: Directory) -> Iterator[tuple[Service, Service]]:
    for name, entry in catalog.knowledge.items():
        for caller in directory.called(name):
            if entry.namespace in ("", caller.namespace):
                for dependency in entry.dependencies:
                    alike = directory.called(dependency)
                    near = [callee for callee in alike if callee.namespace == caller.namespace]
                    near = [callee for callee in near if fits(callee, caller)]
                    yield from ((caller, callee) for callee in near or alike[:1])


def _possible_causes(
    changes: Sequence[Change], gathered: Gathered, directory: Directory
) -> list[RankedChange]:
    """A deploy line counts only where the cluster, which tells more, reports no change."""
    reported = [
        RankedChange(directory.key(change.service), change.time, change.kind, change.summary)
        for change in changes
        if change.kind != "restart"
    ]
    known = {change.service for change in reported}
    logged = [
        RankedChange(key, line.time, LOGGED, line.text)
        for line in gathered.deploy_lines
        for service in mentions(line, directory)
        if (key := directory.key(service)) not in known
    ]
    # A change made after the trouble began did not cause it, however close it came.
    latest = (gathered.sharp_onset or math.inf) + _CLOCK_SKEW
    return [change for change in (*reported, *logged) if change.time <= latest]
