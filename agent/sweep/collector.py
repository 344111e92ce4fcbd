"""Reads one window: first aggregates for all services, then details for a few suspects."""

import asyncio
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from agent.detect.cluster import FaultKind
from agent.detect.period import LEAD_SECONDS
from agent.health.alerts import alert_vital
from agent.health.proof import Vital
from agent.parsing.subject import Subject
from agent.scope import Scope
from agent.signals import standard
from agent.signals.components.schema import CheckSeries
from agent.signals.measurement import Grid, Measurement
from agent.signals.signal import Signal
from agent.sweep import traces
from agent.sweep.baseline import BASELINE_SECONDS, read_baseline
from agent.sweep.case import Case, Collected
from agent.sweep.clusters import ClusterReader
from agent.sweep.components import read_checks, unseen_entities
from agent.sweep.discovery import Catalog
from agent.sweep.episode_keywords import with_keywords
from agent.sweep.failing_parts import failing_parts
from agent.sweep.log_silence import with_silent_services
from agent.sweep.logs import SURGE, LogReader, streams_of
from agent.sweep.metric_catalog import LARGE_FLEET
from agent.sweep.metrics import MetricReader
from agent.sweep.moved_series import moved_series
from agent.sweep.outcome import Deploys, FoundEpisode, History, Outcome
from agent.sweep.pod_logs import LastLines, PodError, last_lines, pod_error
from agent.sweep.quiet_services import with_earlier_counts
from agent.sweep.reads import Reads
from agent.sweep.rules import RuleReader
from agent.sweep.suspect_parts import read_breakdowns
from agent.sweep.symptoms import latest_of, sharp_onset, symptom_of
from agent.sweep.traces import TraceReader
from agent.sweep.versions import version_changes, versions_around
from agent.topology.cluster_snapshot import Snapshot
from stores.sources import Sources
from stores.traces.store import Found
from stores.types.telemetry import DAY, HOUR, Entity, LogLine, Window

# Points in a window. A large fleet gets half as many, which halves the server's work.
_POINTS = 120
_COARSE_POINTS = 288
# A small fleet gets that many for each day, up to this many days.
_FINE_DAYS = 4
# A small fleet gets twice as many, which show a new fault sooner.
_SMALL_FLEET = 25
_CLOSELY_READ = 4
# With fewer traces from before the onset, yesterday's are used too.
_FEWEST_CALM_TRACES = 10


class Collector:
    """Makes all of one sweep's queries. It draws no conclusion."""

    def __init__(
        self,
        sources: Sources,
        catalog: Catalog,
        reads: Reads,
        subject: Subject,
        scope: Scope,
        rules: RuleReader,
    ) -> None:
        self._rules = rules
        self._sources = sources
        self._catalog = catalog
        self._reads = reads
        self._subject = subject
        self._scope = scope
        self._clusters = ClusterReader(sources.clusters, reads, _asked_about(subject, catalog))
        self._broad: dict[Grid, Collected] = {}
        self._size = len(catalog.known.services)
        self._metrics = MetricReader(sources.metrics, catalog.metrics, reads)
        self._traces = TraceReader(sources.traces, catalog.traced, reads)
        named = [streams_of(each, catalog.logs, catalog.known) for each in subject.named]
        self._logs = LogReader(sources.logs, catalog.logs, reads, named)

    async def read_long_window(self, window: Window) -> Collected | None:
        """Reads a long window at a coarse step, to find its episodes. None if any query failed."""
        metrics = self._catalog.metrics
        if self._reads.is_down("prometheus"):
            return None
        days = min(math.ceil(window.seconds / DAY), _FINE_DAYS) if self._size <= _SMALL_FLEET else 1
        grid = Grid.over(window, self._points(days * _COARSE_POINTS))
        # Skip CPU, which rises and falls all day. Where that matters, latency shows it.
        without = (standard.CPU, standard.THROTTLING) if metrics.families else ()
        measures, checks, snapshots = await asyncio.gather(
            self._measures(grid, without), self._checks(grid), self._read_clusters(window)
        )
        # Counting a day of log lines is costly, so do it only without request metrics.
        measures += [] if metrics.families else (await self._logs.error_rates(grid))[0]
        collected = Collected(grid, measures, checks, snapshots=snapshots)
        return collected if (measures or checks) and self._metrics.whole else None

    async def deploys(self, grid: Grid) -> Deploys:
        reads = version_changes(self._metrics, grid), self._logs.deploy_lines(grid.window)
        return Deploys(*await asyncio.gather(*reads))

    async def _deploy_lines(self, onsets: Sequence[float]) -> list[LogLine]:
        before = (Window(time - LEAD_SECONDS, time + 1) for time in onsets[:1])
        return [line for window in before for line in await self._logs.deploy_lines(window)]

    async def with_keywords(self, candidate: FoundEpisode) -> FoundEpisode:
        return await with_keywords(candidate, self._metrics, self._logs)

    async def read_aggregates(self, window: Window, least_step: float = 1) -> Collected:
        """The first stage: reads all services' metrics, error counts, alerts and clusters."""
        points = self._points(_POINTS * (2 if self._size <= _SMALL_FLEET else 1))
        grid = Grid.over(window, min(points, math.ceil(window.seconds / least_step)))
        if grid not in self._broad:
            self._broad[grid] = await self._on(grid)
        return self._broad[grid]

    async def _on(self, grid: Grid) -> Collected:
        window = grid.window
        (
            measures,
            (errors, counted_logs),
            checks,
            (unseen, alerts),
            edges,
            snapshots,
        ) = await asyncio.gather(
            self._counted_measures(grid),
            self._logs.error_rates(grid),
            self._checks(grid),
            asyncio.gather(self._unseen(grid), self._rules.problem_alerts(window.end)),
            self._metrics.edges(window.end),
            self._read_clusters(window),
        )
        return Collected(
            grid,
            [*measures, *errors],
            checks,
            [*unseen, *(alert_vital(each.alert, each.about.entity, window.end) for each in alerts)],
            edges,
            snapshots,
            counted_logs,
            self._metrics.whole,
            self._sources.configured,
            self._catalog.logs.members or self._catalog.logs.services,
            alerts=alerts,
        )

    async def with_failing_parts(self, case: Case) -> Collected | None:
        """Adds the routes and instances that fail while their service's total looks normal.

        During an incident, only the services asked about are searched. Returns None if none fails.
        """
        collected, named = case.collected, case.named
        is_named = (lambda each: case.topology.resolve(each) in named) if case.is_ongoing else None
        parts = await failing_parts(self._metrics, collected.grid, is_named)
        return replace(collected, measures=[*collected.measures, *parts]) if parts else None

    async def read_suspects(self, case: Case) -> Collected:
        """The second stage: adds traces, logs, p95 latency and a baseline for top suspects."""
        collected, window = case.collected, case.scope.window
        guesses = (case.ranking.onset, case.subject.started_at)
        onsets = [time for time in guesses if time and window.start < time <= window.end]
        # With a stated start, sample to the window's end: a metric that has recovered may be a
        # different problem.
        end = window.end if case.subject.started_at else case.trouble.end
        end = min(end, self._scope.now - traces.ARRIVAL_SECONDS)
        windows = traces.slices(Window(window.start, end), onsets, case.ranking.earlier)
        wanted = _closest(case)
        workloads = list(filter(None, map(case.workload, wanted)))
        (
            details,
            (searches, traced_lines),
            lines,
            errors,
            (deploy_lines, sharp),
            (baseline, snapshots),
        ) = await asyncio.gather(
            self._details(case, wanted),
            self._sample_traces(case, wanted, windows),
            self._logs.sample(wanted, case.topology, windows),
            self._logs.errors([*case.unhealthy] or wanted, case.topology, case.trouble),
            asyncio.gather(self._deploy_lines(onsets), sharp_onset(self._metrics, case)),
            asyncio.gather(
                read_baseline(case, self._metrics, self._checks),
                self._clusters.with_pods_of(workloads),
            ),
        )
        calm = [t for found in searches for t in found.traces if t.window.end < case.trouble.start]
        if onsets and searches and len(calm) < _FEWEST_CALM_TRACES:
            baseline = await self._with_earlier_traces(baseline, case, wanted)
        return replace(
            collected,
            measures=[*collected.measures, *details],
            snapshots=snapshots,
            searches=searches,
            lines=lines,
            traced_lines=traced_lines,
            errors=errors,
            deploy_lines=deploy_lines,
            sharp_onset=sharp,
            baseline=baseline,
        )

    async def read_evidence(self, case: Case, history: History | None) -> Outcome:
        """Reads the evidence to report for the first suspect: logs, traces, parts and deploys."""
        if not case.suspects:
            case = await with_silent_services(self._logs, case)
            blind = case.named and case.is_present and not case.sees_requests
            error = await self._pod_error(case, case.named[0]) if blind else None
            return Outcome(case, history, pod_error=error)
        first, topology, trouble = case.suspects[0], case.topology, case.trouble
        (
            log_changes,
            failing,
            (error, last),
            parts,
            (moved, versions),
            (outcome, case),
        ) = await asyncio.gather(
            self._logs.log_changes(first, topology, trouble, case.ranking.earlier),
            self._traces.failing(first, topology, trouble),
            self._pod_log(case, first),
            read_breakdowns(self._metrics, case),
            asyncio.gather(
                moved_series(self._metrics, self._catalog, case),
                versions_around(self._metrics, trouble, self._scope.now),
            ),
            asyncio.gather(
                self.with_symptom(Outcome(case, history)), with_silent_services(self._logs, case)
            ),
        )
        return replace(
            outcome,
            case=case,
            log_changes=log_changes,
            failing=failing,
            pod_error=error,
            last_lines=last,
            breakdowns=parts,
            moved=moved,
            deploys=Deploys(versions, case.collected.deploy_lines),
        )

    async def with_symptom(self, outcome: Outcome) -> Outcome:
        """Adds the symptom on which recovery is measured, and its newest value."""
        symptom = await symptom_of(self._metrics, outcome.case)
        latest = await latest_of(self._metrics, outcome.case, symptom)
        return replace(outcome, symptom=symptom, latest=latest)

    async def _with_earlier_traces(
        self, baseline: Collected, case: Case, wanted: Sequence[Entity]
    ) -> Collected:
        with suppress(TimeoutError):
            async with asyncio.timeout(BASELINE_SECONDS):
                searches, lines = await self._sample_traces(case, wanted, [baseline.grid.window])
                return replace(baseline, searches=searches, traced_lines=lines)
        return baseline

    async def _counted_measures(self, grid: Grid) -> list[Measurement]:
        return await with_earlier_counts(self._metrics, await self._measures(grid), grid)

    async def _measures(self, grid: Grid, without: Sequence[Signal] = ()) -> list[Measurement]:
        fleet, own, team = await asyncio.gather(
            self._metrics.fleet(grid, without),
            self._metrics.own(self._catalog, self._subject.named, grid),
            self._metrics.team(self._catalog.service_config, self._subject.named, grid),
        )
        return [*team, *fleet, *own]

    async def _checks(self, grid: Grid) -> list[CheckSeries]:
        store, components = self._sources.metrics, self._catalog.metrics.components
        return await read_checks(store, components, self._reads, grid) if store else []

    async def _unseen(self, grid: Grid) -> list[Vital]:
        """Returns a vital for each component that has no current metrics."""
        store, components = self._sources.metrics, self._catalog.metrics.components
        unseen = await unseen_entities(store, components, self._reads, grid) if store else {}
        return [Vital(entity, reason, "stale") for entity, reason in unseen.items()]

    async def _details(self, case: Case, wanted: Sequence[Entity]) -> list[Measurement]:
        """Reads the series that cost too much to read for all services."""
        services, grid = {*wanted, *case.suspects}, case.collected.grid
        reads = self._tails(case, wanted), self._metrics.resources_of(services, case.topology, grid)
        return list(chain(*await asyncio.gather(*reads)))

    async def _tails(self, case: Case, services: Sequence[Entity]) -> list[Measurement]:
        counted = (case.measures.get((service, standard.MEAN)) for service in services)
        reads = (self._metrics.tail(measure, case.collected.grid) for measure in counted if measure)
        return [measure for measure in await asyncio.gather(*reads) if measure]

    async def _sample_traces(
        self, case: Case, wanted: Sequence[Entity], windows: Sequence[Window]
    ) -> tuple[list[Found], list[LogLine]]:
        searches = await self._traces.around(wanted, case.topology, windows)
        sampled = list(traces.distinct(searches).values())
        return searches, await self._logs.of_traces(sampled, case.topology)

    async def _pod_error(self, case: Case, service: Entity) -> PodError | None:
        held = self._clusters.pods_of(case.workload(service))
        in_store = self._logs.holds(service, case.topology)
        if in_store or not held:
            return None
        return await pod_error(held.cluster, held.pods, case.trouble, held.reads)

    async def _pod_log(
        self, case: Case, service: Entity
    ) -> tuple[PodError | None, LastLines | None]:
        """Reads the last lines of a failed run, or else an error that surged in the incident."""
        last = await self._last_lines(case, service)
        return None if last else await self._pod_error(case, service), last

    async def _last_lines(self, case: Case, service: Entity) -> LastLines | None:
        held = self._clusters.pods_of(case.workload(service))
        failed = any(f.kind == FaultKind.RUN_FAILED and f.entity == service for f in case.faults)
        return await last_lines(held.cluster, held.pods, held.reads) if failed and held else None

    async def _read_clusters(self, window: Window) -> list[Snapshot]:
        now = self._scope.now
        since = min(window.start, self._subject.window(now).start, now - DAY - HOUR)
        return await self._clusters.snapshots(since)

    def _points(self, most: int) -> int:
        return most if self._size <= LARGE_FLEET else most // 2


def _asked_about(subject: Subject, catalog: Catalog) -> list[Entity]:
    """Returns the workloads that were named, or else the namespace that was."""
    if not subject.named:
        return [subject.place] if subject.place.namespace else []
    listed = [each for each in catalog.workloads if catalog.known.resolve(each) in subject.named]
    # A service known only from telemetry may be a workload that the cluster's listing cut off.
    return listed or [each for each in subject.named if each.namespace]


def _rise(measure: Measurement, grid: Grid) -> float:
    return float(np.nan_to_num(measure.values[grid.recent]).mean()) - SURGE * measure.typical


def _closest(case: Case) -> list[Entity]:
    """Returns the services to read in detail: top suspects and those named, or else the busiest.

    Without request metrics, it adds the services whose error lines have risen.
    """
    # Naming a service that is a suspect anyway must not change what is read.
    suspects, named = case.suspects, case.named
    if case.subject.is_typed:
        named = [each for each in named if each not in case.unhealthy and not case.subject.episode]
    in_order = [*suspects[:1], *named[:1], *suspects[1:], *named[1:]]
    if not any(signal in standard.OF_ANSWERS for _, signal in case.measures):
        rises = {
            service: rise
            for (service, signal), measure in case.measures.items()
            if signal == standard.ERROR_LOGS and (rise := _rise(measure, case.collected.grid)) > 0
        }
        in_order += sorted(rises, key=lambda service: -rises[service])
    traffic = case.detector.table.traffic
    busiest = sorted(traffic, key=lambda service: -traffic[service])[:1]
    programs = [each for each in dict.fromkeys(in_order) if each in case.topology.services]
    return programs[:_CLOSELY_READ] or busiest
