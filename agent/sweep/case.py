"""Defines `Collected`, the raw data of one window, and `Case`, that data resolved and ranked."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from agent.detect.changes import ClusterChange
from agent.detect.detector import Detector
from agent.detect.observations import Anomaly, Fault
from agent.detect.recording import Recording
from agent.health.proof import Vital
from agent.parsing.subject import Subject
from agent.ranking.result import Cause, Ranking
from agent.scope import Scope
from agent.signals import standard
from agent.signals.components.schema import CheckSeries
from agent.signals.measurement import Grid, Measurement, Measurements, covered
from agent.signals.rules.reading import KnownAlert
from agent.sweep.faults import SeriesFaults
from agent.sweep.view import View
from agent.topology.cluster_snapshot import Snapshot
from agent.topology.graph import Edge
from agent.topology.names import Topology
from stores.traces.store import Found
from stores.types.telemetry import Entity, LogLine, Query, Source, Trace, Window

LOGGED = "logged"

_BLUR_SECONDS = 90.0


@dataclass(frozen=True, slots=True)
class Collected:
    """The data read for one window. Services are still named as each store names them."""

    grid: Grid
    measures: Sequence[Measurement] = ()
    checks: Sequence[CheckSeries] = ()
    # Alerts that are firing or pending, and components that have no current metrics.
    vitals: Sequence[Vital] = ()
    edges: Sequence[tuple[Entity, Entity]] = ()
    snapshots: Sequence[Snapshot] = ()
    # The query that counted error lines. Its window ends at the last log line of any level.
    counted_logs: Query | None = None
    # Whether every query of the metrics was answered.
    whole: bool = True
    # The stores that are configured, and the services that have logs.
    sources: Collection[Source] = ()
    logging: Sequence[Entity] = ()
    alerts: Sequence[KnownAlert] = ()
    # These come from the second stage, which reads the suspects in detail.
    searches: Sequence[Found] = ()
    lines: Sequence[LogLine] = ()
    traced_lines: Sequence[LogLine] = ()
    # The newest error events of the suspects.
    errors: Sequence[LogLine] = ()
    deploy_lines: Sequence[LogLine] = ()
    # The onset to within a scrape, where the metrics show a sharp one.
    sharp_onset: float | None = None
    # The same time yesterday.
    baseline: "Collected | None" = None

    @property
    def fresh_logs(self) -> Query | None:
        """The query that counted error lines, if logs were still arriving at the window's end."""
        query, lately = self.counted_logs, self.grid.times[self.grid.recent][0]
        return query if query and query.window.end >= lately else None

    @property
    def workloads(self) -> tuple[Entity, ...]:
        return tuple(each for snapshot in self.snapshots for each in snapshot.services)

    @property
    def unseen(self) -> set[Entity]:
        """The components that have no current metrics at the end of the window."""
        return {vital.entity for vital in self.vitals if vital.entity and vital.state == "stale"}


@dataclass(frozen=True)
class Case:
    """One window's data, with its ranked suspects.

    Names are resolved to entities, and those that the question excludes are left out, except in
    `collected`.
    """

    subject: Subject
    # Its window is the one that was read.
    scope: Scope
    collected: Collected
    view: View
    measures: Measurements
    series_faults: SeriesFaults
    changes: Sequence[ClusterChange]
    # The calls that error lines show, each with its newest line.
    logged_calls: Mapping[Edge, LogLine]
    detector: Detector
    ranking: Ranking = field(default_factory=Ranking)

    @property
    def topology(self) -> Topology:
        return self.view.topology

    @property
    def recording(self) -> Recording:
        return self.detector.recording

    @property
    def faults(self) -> Sequence[Fault]:
        return self.recording.faults

    @cached_property
    def traces(self) -> Mapping[str, Trace]:
        return {trace.trace_id: trace for trace in self.recording.telemetry.traces}

    @cached_property
    def checked(self) -> set[Entity]:
        """The components whose checks have fresh values."""
        recent = self.collected.grid.recent
        fresh = (s for s in self.collected.checks if np.isfinite(s.values[recent]).any())
        return set(filter(None, (self.view.entity(series.entity) for series in fresh)))

    @property
    def named(self) -> list[Entity]:
        """The entities that the question or alert names."""
        return [self.topology.resolve(service) for service in self.subject.named]

    @property
    def suspects(self) -> list[Entity]:
        return [suspect.entity for suspect in self.ranking.suspects]

    @property
    def unhealthy(self) -> dict[Entity, Cause]:
        """The first suspect, and the other suspects that have a fault or a noticeable anomaly."""
        ranked = zip(self.suspects, self.ranking.suspects, strict=True)
        return {
            service: suspect
            for at, (service, suspect) in enumerate(ranked)
            if not at or suspect.faults or any(s.noticeable for s in suspect.anomalies)
        }

    @property
    def is_present(self) -> bool:
        """Whether the window ends now, and not in the past."""
        return self.scope.window.end >= self.scope.now - 60

    @cached_property
    def metrics_end(self) -> float | None:
        """The time of the last sample, if all the metrics stop before the window does."""
        return self._end_of([m for m in self.measures.values() if m.source == "prometheus"])

    @cached_property
    def requests_end(self) -> float | None:
        """The time of the last sample, if the request metrics stop before the window does."""
        return self._end_of([m for m in self.measures.values() if m.signal == standard.REQUESTS])

    @property
    def data_start(self) -> float | None:
        """The time of the first sample, if the metrics begin well after the window does."""
        grid, measures = self.collected.grid, self.measures.values()
        known = covered([m for m in measures if m.source == "prometheus"] or measures, grid)
        return float(grid.times[known][0]) if known.any() and not known[:3].any() else None

    @property
    def sees_requests(self) -> bool:
        """Whether anything that was read would show failing or slow requests."""
        timed = any(signal in standard.OF_ANSWERS for _, signal in self.measures)
        return timed or bool(self.traces or self.collected.fresh_logs)

    @property
    def is_ongoing(self) -> bool:
        """Whether there is an incident, and the data shows that it continues now."""
        if not self.ranking.suspects:
            return False
        fresh = self.metrics_end is None or bool(self.ranking.suspects[0].faults)
        return self.ranking.end is None and self.is_present and fresh

    def is_fresh(self, measure: Measurement) -> bool:
        """Whether the measurement has a sample in the last minutes of the window."""
        return bool(np.isfinite(measure.values[self.collected.grid.recent]).any())

    def workload(self, service: Entity) -> Entity | None:
        """Returns the service as Kubernetes names it, or None if it is in no cluster read."""
        known = self.collected.workloads
        return next((each for each in known if self.topology.resolve(each) == service), None)

    def snapshot_of(self, workload: Entity | None) -> Snapshot | None:
        """The snapshot of the workload's cluster."""
        own = (s for s in self.collected.snapshots if workload and s.cluster == workload.cluster)
        return next(own, None)

    @property
    def trouble(self) -> Window:
        """The incident's time range: from its onset to its end, or to the end of the window."""
        window = self.scope.window
        onset, sharp = self.ranking.onset or window.start, self.collected.sharp_onset
        # Use the sharp onset only if it is near: the second ranking may have chosen another
        # incident.
        if sharp and abs(sharp - onset) <= max(_BLUR_SECONDS, 4 * self.collected.grid.step):
            onset = sharp
        return Window(min(onset, window.end), self.ranking.end or window.end)

    def _end_of(self, measures: Sequence[Measurement]) -> float | None:
        grid = self.collected.grid
        known = covered(measures, grid)
        return float(grid.times[known][-1]) if measures and not known[grid.recent].any() else None


def notable_anomalies(suspect: Cause) -> list[Anomaly]:
    """Returns the suspect's noticeable anomalies, strongest first.

    If it has none and no fault either, returns its strongest anomaly.
    """
    clear = [anomaly for anomaly in suspect.anomalies if anomaly.noticeable]
    return clear or ([] if suspect.faults else list(suspect.anomalies[:1]))
