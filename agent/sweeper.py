"""Runs a sweep from question to report. One instance serves all threads, which share its reads."""

import asyncio
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from zoneinfo import ZoneInfo

from agent.detect.recording import Recording
from agent.diagnosis.diagnose import diagnose
from agent.diagnosis.standing import standing_of
from agent.diagnosis.vitals import trouble_beside
from agent.events import Suspect
from agent.health.recovery import Recovery, with_doubts
from agent.parsing.alerts import asked_alert
from agent.parsing.inquiry import Inquiry
from agent.parsing.subject import MAX_NAMED, MAX_WINDOW, Subject, named_in, subject_of, with_lead_in
from agent.parsing.unknown_names import describe_unknown, unknown_names_in
from agent.report.inventory import inventory
from agent.report.layout import report
from agent.report.lookup import Drawn, look_up
from agent.report.overview import Overview, overview
from agent.report.result import Report
from agent.report.standing import Recheck, recheck_of
from agent.scope import Scope, SeenRollout
from agent.signals.rules.reading import AlertReading
from agent.sweep.assembly import ranked
from agent.sweep.collector import Collector
from agent.sweep.config_draft import draft
from agent.sweep.confinement import note_confinement, with_hidden_cluster
from agent.sweep.discovery import Catalog, Discovery
from agent.sweep.examiner import Examiner
from agent.sweep.metrics import MetricReader
from agent.sweep.outcome import Outcome
from agent.sweep.plan import SweepPlan, for_object, for_reading
from agent.sweep.reads import DEADLINES, Reads, Shared
from agent.sweep.rules import RuleDiscovery, RuleReader
from agent.sweep.series_cache import LIFETIME_SECONDS, SeriesCache
from agent.sweep.symptoms import fallen_series
from agent.topology.config import ServiceConfig
from agent.topology.names import Topology
from stores.errors import StoreError
from stores.sources import Sources
from stores.types.evidence import Symptom
from stores.types.telemetry import DAY, HOUR, Entity, Source, Window

# A question asked within this many seconds of a running sweep uses that sweep's time, so that they
# share reads.
_SAME_MOMENT = 3.0
# For this long, the same question gets the cached result.
_FRESH_SECONDS = 10.0
# A turn that has waited up to this long takes a newer sweep, which is only fresher.
_BACKLOG_SECONDS = 60.0
# The second stage holds hundreds of traces, and so most of a sweep's memory.
_DEEP_AT_ONCE = 2
# How many times longer a second sweep waits for a source that was late.
_PATIENCE = 2
# How much of an incident is read to confirm its recovery.
_LONGEST_CONFIRMED = 6 * HOUR


@dataclass(slots=True)
class _Recent:
    now: float
    sweep: Report | None = None


class Sweeper:
    """Runs sweeps. It never raises `StoreError`: a source that fails is named in the result."""

    def __init__(
        self,
        sources: Sources,
        service_config: ServiceConfig,
        deadlines: Mapping[Source, float] = DEADLINES,
        cache_seconds: float = LIFETIME_SECONDS,
    ) -> None:
        self._sources = sources
        self._deadlines = deadlines
        self._discovery = Discovery(sources, service_config)
        self._rules = RuleDiscovery(sources, min(deadlines.values()))
        self._queries = Shared()
        self._series = SeriesCache(cache_seconds)
        self._sweeps = Shared()
        self._moment = 0.0
        self._recent: dict[tuple[Subject, ZoneInfo, tuple[SeenRollout, ...]], _Recent] = {}
        self._deep_slots = asyncio.Semaphore(_DEEP_AT_ONCE)

    async def aclose(self) -> None:
        """Stops the reads that go on in the background. Call it before closing the sources."""
        await self._discovery.aclose()
        await self._rules.aclose()

    async def sweep(self, inquiry: Inquiry) -> Report:
        reader = await self._reader(inquiry)
        if not (self._sweeps and abs(inquiry.scope.now - self._moment) < _SAME_MOMENT):
            self._moment = inquiry.scope.now
        scope = replace(inquiry.scope, now=self._moment)
        subject = _subject(replace(inquiry, scope=scope), reader)
        # Only rollbacks affect the result. The cluster has the time of every other rollout.
        returns = tuple(each for each in scope.rollouts if each.is_return)
        asked, now = (subject, scope.zone, returns), scope.now
        self._recent = {
            key: each
            for key, each in self._recent.items()
            if -_BACKLOG_SECONDS < now - each.now < _FRESH_SECONDS
        }
        recent = self._recent.setdefault(asked, _Recent(now))
        if recent.sweep:
            return recent.sweep
        work = partial(self._sweep, reader, subject, replace(scope, now=recent.now), recent)
        return await self._sweeps.run((asked, recent.now), work)

    async def with_more_time(self, inquiry: Inquiry) -> Report:
        """The same sweep with longer deadlines, for when a source was late."""
        reader = await self._reader(inquiry, self._reads(_PATIENCE))
        outcome = await self._investigate(reader, _subject(inquiry, reader), inquiry.scope)
        return await self._report(outcome, reader.catalog, reader.reads)

    async def confirm(self, recovery: Recovery, symptom: Symptom, now: float) -> Recovery:
        """Checks a symptom's recovery with a sweep's first stage, which reads all other signals."""
        if recovery.verdict != "recovered":
            return recovery
        scope = Scope(now, ZoneInfo("UTC"), Window(now - HOUR, now))
        reader = await self._reader(Inquiry("", scope), fresh=False)
        catalog, reads = reader.catalog, reader.reads
        own = dict.fromkeys(map(catalog.known.resolve, (symptom.service, *symptom.involved)))
        named = tuple(each for each in own if each in catalog.known.entities)[:MAX_NAMED]
        onset = max(symptom.onset or now, now - _LONGEST_CONFIRMED)
        subject = Subject(None, onset, named, Entity("", *symptom.service.place), None)
        collector = Collector(self._sources, catalog, reads, subject, scope, reader)
        collected = await collector.read_aggregates(subject.window(now))
        case = await asyncio.to_thread(ranked, collected, catalog, subject, scope)
        metrics = MetricReader(self._sources.metrics, catalog.metrics, reads)
        fallen = await fallen_series(metrics, case, symptom)
        return with_doubts(recovery, *trouble_beside(symptom.entities, case, reads, fallen))

    async def recheck(
        self, entities: Sequence[Entity], onset: float, scope: Scope
    ) -> Recheck | None:
        """Sweeps from an incident's onset to now. Returns None if that is too long a time.

        `entities` are its first suspect, and then those that it affected.
        """
        if scope.now - onset > _LONGEST_CONFIRMED:
            return None
        reader = await self._reader(Inquiry("", scope))
        catalog, reads = reader.catalog, reader.reads
        own = list(map(catalog.known.resolve, entities))
        named = tuple(each for each in own[:1] if each in catalog.known.entities)
        subject = Subject(None, None, named, Entity("", *own[0].place), None)
        examiner = self._examiner(reader, subject, scope)
        case = await examiner.examine(with_lead_in(Window(onset, scope.now), scope.now), subject)
        outcome = await examiner.conclude(case)

        def judged() -> Recheck:
            diagnosis = diagnose(outcome, catalog, reads)
            return recheck_of(diagnosis, standing_of(diagnosis, reads, own, onset))

        return await asyncio.to_thread(judged)

    async def overview(self, scope: Scope, window: Window | None = None) -> Overview:
        """The episodes and the changes of a window, by default the last day."""
        end = math.floor(window.end if window else scope.now)
        window = Window(
            max(math.floor(window.start), end - MAX_WINDOW) if window else end - DAY, end
        )
        inquiry = Inquiry("", scope, window=window)
        reader = await self._reader(inquiry)
        examiner = self._examiner(reader, _subject(inquiry, reader), scope)
        history = await examiner.history(window)
        unread = [] if history else ["the episodes, for lack of metrics or logs"]
        history = history or await examiner.short_history(window)
        deploys, reads = await examiner.deploys(history), reader.reads
        unread += [*map(str, reads.failures.values()), *sorted(reads.left_out)]
        unread += (gap.title for gap in reads.gaps if not gap.is_covered)
        return overview(history, deploys, unread)

    async def record(self, inquiry: Inquiry) -> tuple[Report, Recording]:
        """Runs a sweep, and returns its report with all that it read, not yet redacted."""
        reader = await self._reader(inquiry)
        outcome = await self._investigate(reader, _subject(inquiry, reader), inquiry.scope)
        return await self._report(outcome, reader.catalog, reader.reads), outcome.case.recording

    async def inventory(self, scope: Scope, first: Sequence[Suspect] = ()) -> str:
        """Lists the known services for the model. In a large fleet, `first` are always included."""
        suspects = [suspect.identity for suspect in first]
        return inventory(await self.catalog(scope.now), self._sources, suspects)

    async def topology(self) -> Topology:
        return (await self.catalog(time.time())).known

    async def services(self) -> tuple[Entity, ...]:
        return (await self.catalog(time.time())).known.services

    async def named(self, text: str, scope: Scope) -> list[Entity]:
        """Returns the services that `text` names. An ambiguous name gives all that have it."""
        return named_in(text, (await self.catalog(scope.now)).known, scope.namespace)

    async def unknown(self, text: str, scope: Scope) -> str:
        """Returns Markdown on the unknown services that `text` asks about, or ""."""
        known = (await self.catalog(scope.now)).known
        return describe_unknown(unknown_names_in(text, known), known)

    async def subjects(self, inquiry: Inquiry) -> tuple[Entity, ...]:
        """The services that a question or an alert is about."""
        return _subject(inquiry, await self._reader(inquiry, fresh=False)).named

    async def names_alert(self, inquiry: Inquiry) -> bool:
        return _subject(inquiry, await self._reader(inquiry, fresh=False)).alert is not None

    async def charts(
        self, text: str, scope: Scope, *, default: Sequence[Entity] = (), onset: float | None = None
    ) -> list[Drawn]:
        """Answers "graph checkout's p99". Empty unless there is a service and a signal."""
        if self._sources.metrics is None:
            return []
        reads = self._reads()
        catalog = await self._discovery.catalog(reads, scope.now)
        reader = MetricReader(self._sources.metrics, catalog.metrics, reads)
        return await look_up(text, scope, catalog, reader, reads, default=default, onset=onset)

    async def draft(self, now: float) -> tuple[ServiceConfig, list[StoreError]]:
        """Returns `[services]` entries for oncall.toml, and the errors of sources that failed."""
        reads = self._reads()
        catalog = await self._discovery.catalog(reads, now)
        return await draft(catalog, self._sources, reads, now), list(reads.failures.values())

    async def catalog(self, now: float) -> Catalog:
        """What is known of the services, their metrics and their logs."""
        return await self._discovery.known(self._reads(), now)

    async def _reader(
        self, inquiry: Inquiry, reads: Reads | None = None, *, fresh: bool = True
    ) -> RuleReader:
        reads, now = reads or self._reads(), inquiry.scope.now
        catalog, rules = await asyncio.gather(
            (self._discovery.catalog if fresh else self._discovery.known)(reads, now),
            self._rules.known(now, for_an_alert=bool(inquiry.alert or inquiry.labels)),
        )
        return RuleReader(self._sources, catalog, rules, reads, now)

    async def _sweep(
        self, reader: RuleReader, subject: Subject, scope: Scope, recent: _Recent
    ) -> Report:
        outcome = await self._investigate(reader, subject, scope)
        sweep = await self._report(outcome, reader.catalog, reader.reads)
        # Do not cache a sweep with a failure. The source may be back for the next question.
        reads = reader.reads
        has_failed = reads.failures or reads.gaps or any(cut.store for cut in reads.cuts)
        recent.sweep = None if has_failed else sweep
        return sweep

    async def _investigate(self, reader: RuleReader, subject: Subject, scope: Scope) -> Outcome:
        note_confinement(subject, self._sources, reader.reads)
        alert = None
        if subject.alert:
            alert = await reader.read(subject.alert, subject.window(scope.now))
            subject = for_reading(subject, alert, reader.catalog.known, scope.now)
        examiner = self._examiner(reader, subject, scope, alert)
        return await SweepPlan(examiner, subject, scope.now).run()

    def _examiner(
        self, reader: RuleReader, subject: Subject, scope: Scope, alert: AlertReading | None = None
    ) -> Examiner:
        catalog, reads, slots = reader.catalog, reader.reads, self._deep_slots
        return Examiner(self._sources, catalog, reads, subject, scope, slots, reader, alert)

    async def _report(self, outcome: Outcome, catalog: Catalog, reads: Reads) -> Report:
        sweep = await asyncio.to_thread(lambda: report(diagnose(outcome, catalog, reads), catalog))
        return replace(sweep, is_hasty=reads.is_late)

    def _reads(self, patience: float = 1) -> Reads:
        deadlines = {source: patience * seconds for source, seconds in self._deadlines.items()}
        return Reads(self._queries, deadlines, self._series)


def _subject(inquiry: Inquiry, reader: RuleReader) -> Subject:
    topology, alert = reader.catalog.known, asked_alert(inquiry, reader.rules.book.alerting)
    subject = subject_of(inquiry, topology)
    subject = replace(subject, alert=alert, is_typed=subject.is_typed and not alert)
    subject = with_hidden_cluster(subject, inquiry, reader.sources)
    about = reader.about(alert) if alert and alert.labels else None
    return for_object(subject, about, topology) if about else subject
