"""What a sweep has read about one window, and the ranking of it. Pure: it runs in a thread."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from agent import ranking
from agent.ranking import Change as RankedChange
from agent.ranking import Column, Edge, Log, Ranking, Recording, Signal, Suspect, Telemetry
from agent.scope import Scope
from agent.spans import service_of as service_of_span
from agent.sweep import probes
from agent.sweep.aim import Aim
from agent.sweep.changes import Change, find_changes
from agent.sweep.cluster_faults import ClusterFault, FaultKind, find_faults
from agent.sweep.cluster_snapshot import Snapshot
from agent.sweep.discovery import Catalog
from agent.sweep.logs import calls_in, mentions, span_id_of
from agent.sweep.metrics import Grid, Measure, Measures, choose, covered
from agent.sweep.names import Directory, service_of
from agent.sweep.traces import distinct
from agent.templates import trace_id_of
from stores.telemetry import LogLine, Query, Service, Trace, Window
from stores.traces import Found

# The ranker's name for a service, or "" for one that is out of view.
Key = Callable[[Service | None], str]

LOGGED = "logged"

_CLOCK_SKEW = 2.0
_BLUR_SECONDS = 300.0


@dataclass(frozen=True, slots=True)
class Gathered:
    """Services are still spelled as each store spells them."""

    grid: Grid
    measures: Sequence[Measure] = ()
    edges: Sequence[tuple[Service, Service]] = ()
    snapshot: Snapshot | None = None
    # The count of error lines, if Loki was still receiving lines at the end of the window.
    fresh_logs: Query | None = None
    # Whether every query of the metrics was answered.
    whole: bool = True
    # From the second stage.
    searches: Sequence[Found] = ()
    lines: Sequence[LogLine] = ()
    traced_lines: Sequence[LogLine] = ()
    deploy_lines: Sequence[LogLine] = ()
    # The onset to within a scrape, where the metrics show a sharp one.
    sharp_onset: float | None = None


@dataclass(frozen=True, slots=True)
class Case:
    """Everything here is in view of the aim, and uses the directory's spelling."""

    aim: Aim
    # Its window is the one that was read.
    scope: Scope
    gathered: Gathered
    directory: Directory
    measures: Measures
    faults: Sequence[ClusterFault]
    changes: Sequence[Change]
    traces: Mapping[str, Trace]
    recording: Recording
    ranking: Ranking = field(default_factory=Ranking)

    @property
    def named(self) -> list[Service]:
        return [self.directory.resolve(service) for service in self.aim.named]

    @property
    def suspects(self) -> list[Service]:
        return [self.directory.service(suspect.service) for suspect in self.ranking.suspects]

    @property
    def unwell(self) -> dict[Service, Suspect]:
        """The first suspect, and the others that are clearly not as usual."""
        ranked = zip(self.suspects, self.ranking.suspects, strict=True)
        return {
            service: suspect
            for at, (service, suspect) in enumerate(ranked)
            if not at or suspect.faults or any(s.noticeable for s in suspect.signals)
        }

    @property
    def change(self) -> RankedChange | None:
        """The change to blame. None is to blame for more users, or for a dependency's trouble."""
        first = self.ranking.suspects[0]
        return None if first.inherited or self.surge else first.change

    @property
    def surge(self) -> bool:
        """Whether the first suspect's traffic has at least doubled."""
        first = self.ranking.suspects[0]
        return any(s.kind == "traffic" and s.after >= 2 * s.before > 0 for s in first.signals)

    @property
    def is_broken(self) -> bool:
        """Whether the first suspect has a cluster fault that is more than a warning."""
        return any(f.kind != FaultKind.MEMORY_NEAR_LIMIT for f in self.ranking.suspects[0].faults)

    @property
    def is_present(self) -> bool:
        return self.scope.window.end >= self.scope.now - 60

    @property
    def metrics_end(self) -> float | None:
        """The time of the last sample, if all the metrics stop before the window does."""
        grid = self.gathered.grid
        seen = [m for m in self.measures.values() if m.source == "prometheus"]
        known = covered(seen, grid)
        return float(grid.times[known][-1]) if seen and not known[grid.recent].any() else None

    @property
    def data_start(self) -> float | None:
        """The time of the first sample, if the metrics begin well after the window does."""
        grid, measures = self.gathered.grid, self.measures.values()
        known = covered([m for m in measures if m.source == "prometheus"] or measures, grid)
        return float(grid.times[known][0]) if known.any() and not known[:3].any() else None

    @property
    def sees_requests(self) -> bool:
        """Whether anything that was read would show failing or slow requests."""
        timed = any(signal in probes.OF_ANSWERS for _, signal in self.measures)
        return timed or bool(self.traces or self.gathered.fresh_logs)

    @property
    def is_ongoing(self) -> bool:
        """Whether the trouble is seen to go on until now."""
        if not self.ranking.suspects:
            return False
        fresh = self.metrics_end is None or bool(self.ranking.suspects[0].faults)
        return self.ranking.end is None and self.is_present and fresh

    def workload(self, service: Service) -> Service | None:
        """As the cluster spells it."""
        known = self.gathered.snapshot.services if self.gathered.snapshot else ()
        return next((each for each in known if self.directory.resolve(each) == service), None)

    @property
    def trouble(self) -> Window:
        """From the onset until the end, or until the end of what was read."""
        window = self.scope.window
        onset, sharp = self.ranking.onset or window.start, self.gathered.sharp_onset
        # The second stage may have settled on other trouble than the first.
        if sharp and abs(sharp - onset) <= max(_BLUR_SECONDS, 4 * self.gathered.grid.step):
            onset = sharp
        return Window(min(onset, window.end), self.ranking.end or window.end)


def marked(suspect: Suspect) -> list[Signal]:
    """Its signals that are worth telling, strongest first."""
    clear = [signal for signal in suspect.signals if signal.noticeable]
    return clear or ([] if suspect.faults else list(suspect.signals[:1]))


def ranked(gathered: Gathered, catalog: Catalog, aim: Aim, scope: Scope) -> Case:
    case = assembled(gathered, catalog, aim, scope)
    return replace(case, ranking=ranking.rank(case.recording))


def assembled(gathered: Gathered, catalog: Catalog, aim: Aim, scope: Scope) -> Case:
    scope = replace(scope, window=gathered.grid.window)
    sampled = distinct(gathered.searches)
    directory = catalog.directory(*_sightings(gathered, list(sampled.values())))
    hidden = aim.elsewhere(directory.services)

    def key(service: Service | None) -> str:
        if service is None or directory.resolve(service) in hidden:
            return ""
        return directory.key(service)

    measures = {k: m for k, m in choose(gathered.measures, directory).items() if key(k[0])}
    faults, changes = _from_cluster(gathered.snapshot, scope)
    faults = [replace(f, service=directory.resolve(f.service)) for f in faults if key(f.service)]
    changes = [change for change in changes if key(change.service)]
    traces = {trace.trace_id: trace for trace in _renamed(sampled.values(), key)}
    columns = {Column(key(service), signal): m.values for (service, signal), m in measures.items()}
    edges = [*gathered.edges, *_dependencies(catalog, directory)]
    if not (gathered.edges or traces):
        failing = {service for service, signal in measures if signal == probes.ERROR_LOGS}
        edges += calls_in(gathered.lines, directory, failing)
    noticed = [s for s in aim.named if sum(s.name == other.name for other in aim.named) == 1]
    recording = Recording(
        Telemetry(gathered.grid.times, columns, list(traces.values()), _logs(gathered, key)),
        edges=[Edge(key(a), key(b)) for a, b in edges if key(a) and key(b)],
        faults=[
            ranking.Fault(key(fault.service), fault.kind, fault.summary, fault.since)
            for fault in faults
            if not fault.background
        ],
        changes=_possible_causes(changes, gathered, directory),
        started_at=aim.started_at,
        alert=ranking.Alert(key(noticed[0]) if noticed else "", aim.symptom),
    )
    return Case(aim, scope, gathered, directory, measures, faults, changes, traces, recording)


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
        list(gathered.snapshot.services) if gathered.snapshot else [],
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
