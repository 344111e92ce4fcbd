"""The sweep's front door. One instance serves every thread, so that they share its reads."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from zoneinfo import ZoneInfo

from agent.events import Chart, Suspect
from agent.knowledge import Knowledge
from agent.ranking import Recording
from agent.scope import Scope
from agent.sweep.aim import Aim, aim_of, named_in
from agent.sweep.discovery import Catalog, Discovery
from agent.sweep.draft import draft
from agent.sweep.inventory import inventory
from agent.sweep.investigation import Investigation, Outcome
from agent.sweep.lookup import look_up
from agent.sweep.metrics import MetricReader
from agent.sweep.reads import DEADLINES, Reads, Shared
from agent.sweep.report import report
from agent.sweep.result import Focus, Sweep
from agent.sweep.strangers import introduction, strangers_in
from stores.errors import StoreError
from stores.evidence import Reading
from stores.sources import Sources
from stores.telemetry import Service, Source

# Questions asked this close to a sweep that is still running take its time as theirs.
_SAME_MOMENT = 3.0
# For this long, the same question gets the same sweep.
_FRESH_SECONDS = 10.0
# The second stage holds hundreds of traces, and so most of a sweep's memory.
_DEEP_AT_ONCE = 2


@dataclass(slots=True)
class _Recent:
    now: float
    sweep: Sweep | None = None


class Sweeper:
    """Nothing here raises a `StoreError`: a source that fails is named in the result."""

    def __init__(
        self, sources: Sources, knowledge: Knowledge, deadlines: Mapping[Source, float] = DEADLINES
    ) -> None:
        self._sources = sources
        self._deadlines = deadlines
        self._discovery = Discovery(sources, knowledge)
        self._queries = Shared()
        self._sweeps = Shared()
        self._moment = 0.0
        self._recent: dict[tuple[Aim, ZoneInfo], _Recent] = {}
        self._deep_slots = asyncio.Semaphore(_DEEP_AT_ONCE)

    async def sweep(self, focus: Focus) -> Sweep:
        reads = self._reads()
        catalog = await self._discovery.catalog(reads, focus.scope.now)
        if not (self._sweeps and abs(focus.scope.now - self._moment) < _SAME_MOMENT):
            self._moment = focus.scope.now
        scope = replace(focus.scope, now=self._moment)
        aim = aim_of(replace(focus, scope=scope), catalog.known)
        asked, now = (aim, scope.zone), scope.now
        self._recent = {k: v for k, v in self._recent.items() if abs(now - v.now) < _FRESH_SECONDS}
        recent = self._recent.setdefault(asked, _Recent(now))
        if recent.sweep:
            return recent.sweep
        work = partial(self._sweep, catalog, reads, aim, replace(scope, now=recent.now), recent)
        return await self._sweeps.run((asked, recent.now), work)

    async def record(self, focus: Focus) -> tuple[Sweep, Recording]:
        """A sweep with all that it read, not yet redacted."""
        reads = self._reads()
        catalog = await self._discovery.catalog(reads, focus.scope.now)
        aim = aim_of(focus, catalog.known)
        outcome = await self._investigate(catalog, reads, aim, focus.scope)
        return await self._report(outcome, catalog, reads), outcome.case.recording

    async def inventory(self, scope: Scope, first: Sequence[Suspect] = ()) -> str:
        """What exists, for the model. In a large fleet `first` are sure to be listed."""
        suspects = [suspect.identity for suspect in first]
        return inventory(await self._catalog(scope.now), self._sources, suspects)

    async def services(self) -> tuple[Service, ...]:
        return (await self._catalog(time.time())).known.services

    async def named(self, text: str, scope: Scope) -> list[Service]:
        """The services that `text` names. Several of one name mean that it did not say where."""
        return named_in(text, (await self._catalog(scope.now)).known, scope.namespace)

    async def unknown(self, text: str, scope: Scope) -> str:
        """Markdown that says so, with near names, if `text` asks about an unknown service."""
        known = (await self._catalog(scope.now)).known
        return introduction(strangers_in(text, known), known)

    async def subjects(self, focus: Focus) -> tuple[Service, ...]:
        """The services that a question or an alert is about."""
        return aim_of(focus, (await self._catalog(focus.scope.now)).known).named

    async def chart(self, text: str, scope: Scope) -> tuple[Chart | None, Reading] | None:
        """Answers "graph checkout's p99". None unless `text` names a service and a signal."""
        if self._sources.metrics is None:
            return None
        reads = self._reads()
        catalog = await self._discovery.catalog(reads, scope.now)
        reader = MetricReader(self._sources.metrics, catalog.metrics, reads)
        return await look_up(text, scope, catalog, reader, reads)

    async def draft(self, now: float) -> tuple[Knowledge, list[StoreError]]:
        """Entries for oncall.toml, and the failures of the sources that they lack."""
        reads = self._reads()
        catalog = await self._discovery.catalog(reads, now)
        return await draft(catalog, self._sources, reads, now), list(reads.failures.values())

    async def _catalog(self, now: float) -> Catalog:
        return await self._discovery.known(self._reads(), now)

    async def _sweep(
        self, catalog: Catalog, reads: Reads, aim: Aim, scope: Scope, recent: _Recent
    ) -> Sweep:
        outcome = await self._investigate(catalog, reads, aim, scope)
        sweep = await self._report(outcome, catalog, reads)
        # A source that failed may be back for the next question.
        recent.sweep = None if reads.failures else sweep
        return sweep

    async def _investigate(self, catalog: Catalog, reads: Reads, aim: Aim, scope: Scope) -> Outcome:
        return await Investigation(
            self._sources, catalog, reads, aim, scope, self._deep_slots
        ).run()

    async def _report(self, outcome: Outcome, catalog: Catalog, reads: Reads) -> Sweep:
        return await asyncio.to_thread(report, outcome, catalog, self._sources, reads)

    def _reads(self) -> Reads:
        return Reads(self._queries, self._deadlines)
