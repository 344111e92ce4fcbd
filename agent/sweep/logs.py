"""Reads logs: error counts for every service, then the lines and pattern changes of a few."""

import asyncio
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from agent.detect.log_events import events_of, is_trace_part
from agent.detect.log_patterns import Group, group_lines, trace_id_of
from agent.detect.period import UNSURE_SECONDS, latest_calm
from agent.signals.measurement import Grid, Measurement
from agent.sweep.discovery import LogCatalog
from agent.sweep.log_events import whole_events
from agent.sweep.log_rates import count_errors
from agent.sweep.reads import Reads
from agent.sweep.series_cache import SeriesCache
from agent.topology.labels import place_of, service_of
from agent.topology.names import Topology
from stores.http import MEGABYTE
from stores.logs.error_lines import has_failure_word, is_error_line
from stores.logs.store import LabelMatch, Lines, LogSearch, LogStore
from stores.types.environments import ENVIRONMENT_LABELS, PRODUCTION, spellings_of
from stores.types.gaps import Gap
from stores.types.telemetry import Entity, LogLine, Query, Trace, Window

MAX_SERVICES = 3
MAX_ERROR_SERVICES = 8
MAX_TRACES = 240
MAX_BYTES = 2 * MEGABYTE
# How many times more often a line must come to count as surging.
SURGE = 3.0
FEWEST_LINES = 3
# A line that reports a deploy. A start-up banner does not: a crash or an autoscaler writes it too.
DEPLOYED = (
    r"(?i)\b(deploy(ed|ing)|deploy(ment)? (of|started|finished|complete)|roll(ed|ing) out"
    r"|(released|upgraded)\b[^/]{0,40}\b(version|release|v?\d+\.\d+\.\d+|v\d)"
    r"|config(uration)? (reloaded|changed|updated)|feature flag\b.{0,60}\b(enabled|changed))"
)
# Every such line has one of these, which a store finds many times faster.
DEPLOY_WORDS = ("deploy", "rolled", "rolling", "released", "upgraded", "config", "feature flag")

_SAMPLE_LINES = 150
_TRACES_A_QUERY = 30
_TRACED_LINES = 2000
_COUNTED_GROUPS = 3
# Counting further back than this costs much and says no more.
_COUNTED_SECONDS = 1800.0
_DEPLOY_LINES = 50


@dataclass(frozen=True, slots=True)
class PatternCounts:
    """A log pattern, with its counts in two equally long windows: before and during an incident."""

    example: LogLine
    is_error: bool
    before: int
    during: int
    query: Query
    # The counts were scaled up from a random sample.
    estimated: bool = False

    @property
    def is_news(self) -> bool:
        """Whether it is new, surging or gone. One line is enough only for a new error."""
        fewest = 1 if self.is_error and not self.before else FEWEST_LINES
        gone = not self.during and self.before >= SURGE * FEWEST_LINES
        return gone or self.during >= max(SURGE * self.before, fewest)


@dataclass(frozen=True, slots=True)
class LogChanges:
    """How one service's log patterns changed with an incident."""

    query: Query
    has_lines: bool
    # Whether it has lines from before. Without them, no pattern can be called new.
    has_past: bool
    shifts: Sequence[PatternCounts]


class LogReader:
    """The sweep's log queries. Each gives nothing if the store is missing, down or empty."""

    def __init__(
        self,
        store: LogStore | None,
        catalog: LogCatalog,
        reads: Reads,
        named: Iterable[tuple[LabelMatch, ...]] = (),
    ) -> None:
        """`named` has the streams of each service that was asked about."""
        self._store = store if catalog else None
        self._catalog = catalog
        self._reads = reads
        # Scans of all logs get their own deadline, so that they cannot use up that of the other
        # queries.
        self._scans = reads.apart()
        in_metadata = (name for name, parser in catalog.fields.items() if not parser)
        known = frozenset({*catalog.labels, *in_metadata})
        self._anything = LogSearch((LabelMatch(catalog.label),), known_labels=known)
        self._named = [replace(self._anything, streams=s) for s in named if s][:MAX_SERVICES]

    def holds(self, service: Entity, topology: Topology) -> bool:
        """Whether the store has the service's lines, and is answering."""
        is_up = self._store is not None and not self._reads.is_down(self._store.source)
        return is_up and bool(self._lines_of(service, topology))

    async def error_rates(self, grid: Grid) -> tuple[list[Measurement], Query | None]:
        """Returns each service's error lines a second, and the query, which ends at the last line.

        If counting all services fails, it returns only those that were named, and no query.
        """
        if (store := self._store) is None:
            return [], None
        count = partial(count_errors, store, grid, self._catalog.identity)
        last_step = Window(grid.window.end - grid.step, grid.window.end)
        # Fetching a single line distinguishes a store that is down from one that is too slow to
        # scan.
        _, (measures, query), own = await asyncio.gather(
            self._lines(self._anything, last_step, 1),
            count(self._anything, self._scans, self._reads.series),
            asyncio.gather(*(count(s, self._reads, SeriesCache(0)) for s in self._named)),
        )
        self._note_unscanned(store, "the errors of all services")
        self._reads.skips |= self._scans.skips
        counted = {measure.service for measure in measures}
        return [*measures, *(m for each, _ in own for m in each if m.service not in counted)], query

    async def sample(
        self, services: Sequence[Entity], topology: Topology, windows: Sequence[Window]
    ) -> list[LogLine]:
        """The newest events of any level in each window, for the first services."""
        searches = [s for each in services if (s := self._lines_of(each, topology))]
        lines = await self._all(
            (search, window, _SAMPLE_LINES)
            for search in searches[:MAX_SERVICES]
            for window in windows
        )
        return await asyncio.to_thread(_whole_only, lines)

    async def errors(
        self, services: Sequence[Entity], topology: Topology, window: Window
    ) -> list[LogLine]:
        """The newest error events of the first services. Their number says nothing about rates.

        Each service has a query of its own, so that a noisy one cannot crowd out the others.
        """
        searches = [s for each in services if (s := self._lines_of(each, topology))]
        found = await asyncio.gather(
            *(self._errors(search, window) for search in searches[:MAX_ERROR_SERVICES])
        )
        return [event for events in found for event in events or ()]

    async def of_traces(self, traces: Sequence[Trace], topology: Topology) -> list[LogLine]:
        """Returns the log lines of up to 240 traces. A trace's lines are all read, or none."""
        if self._store is None:
            return []
        some = sorted(traces[:MAX_TRACES], key=lambda trace: trace.spans[0].start)
        names = {span.service for trace in some for span in trace.spans}
        values = _values(
            {s for name in names for s in topology.alike(Entity(name))}, self._catalog, topology
        )
        search = replace(self._anything, streams=(LabelMatch(self._catalog.label, values),))
        batches = (some[at : at + _TRACES_A_QUERY] for at in range(0, len(some), _TRACES_A_QUERY))
        found = await asyncio.gather(*(self._of_traces(search, b) for b in batches if values))
        return [line for lines in found for line in lines]

    async def deploy_lines(self, window: Window) -> list[LogLine]:
        if (store := self._store) is None:
            return []
        search = replace(self._anything, texts=DEPLOY_WORDS, patterns=(DEPLOYED,))
        found = await self._scans.ask(
            store.source, store.search, search, window, limit=_DEPLOY_LINES, max_bytes=MAX_BYTES
        )
        self._note_unscanned(store, "deploy lines")
        return found.lines if found else []

    async def log_changes(
        self, service: Entity, topology: Topology, trouble: Window, episodes: Sequence[Window] = ()
    ) -> LogChanges | None:
        """Returns how the service's logs changed with the incident, or None if reading failed.

        It compares with the latest normal time, which is outside the earlier `episodes`.
        """
        store, search = self._store, self._lines_of(service, topology)
        if not (store and search):
            return None
        seconds = math.ceil(min(max(trouble.seconds, 30), _COUNTED_SECONDS))
        before, during = _compared(trouble, seconds, episodes)
        earlier, later, errors = await asyncio.gather(
            self._lines(search, before, _SAMPLE_LINES),
            self._lines(search, during, _SAMPLE_LINES),
            self._errors(search, during),
        )
        if earlier is None or later is None or errors is None:
            return None
        groups = await asyncio.to_thread(_candidates, earlier.lines, later.lines, errors)
        # Onsets are found late, so a new pattern's first lines come before the trouble's start.
        lead = _lead_seconds(during.start, episodes) if during.start <= trouble.start else 0
        widened = _compared(trouble, seconds, episodes, lead)
        windows = (widened if g.lines[0].time > before.end else (before, during) for g in groups)
        counted = await asyncio.gather(
            *(self._shift(store, search, g, *w) for g, w in zip(groups, windows, strict=True))
        )
        shifts = [shift for shift in counted if shift and shift.is_news]
        if not shifts and not all(counted):
            return None
        return LogChanges(
            store.query(search, during), bool(later.lines), bool(earlier.lines), shifts
        )

    def _lines_of(self, service: Entity, topology: Topology) -> LogSearch | None:
        streams = streams_of(service, self._catalog, topology)
        return replace(self._anything, streams=streams) if streams else None

    def _note_unscanned(self, store: LogStore, part: str) -> None:
        """Records `part` as unread in each store whose scan failed, unless that store is down."""
        error, down = self._scans.failures.get(store.source), {g.name for g in self._reads.gaps}
        if error and not self._reads.is_down(store.source):
            self._reads.note(Gap(store.source, "", "", error.reason, is_down=False, part=part))
        for gap in self._scans.gaps:
            if gap.part:
                self._reads.note(gap)
            elif gap.name not in down:
                self._reads.note(replace(gap, is_down=False, part=f"{part} of {gap.name}"))

    async def _errors(self, search: LogSearch, window: Window) -> list[LogLine] | None:
        found = await self._lines(replace(search, errors=True), window, _SAMPLE_LINES)
        if found is None or (found.truncated and not found.lines):
            return None
        return await whole_events(self._lines, search, found.lines)

    async def _of_traces(self, search: LogSearch, traces: Sequence[Trace]) -> list[LogLine]:
        starts = {trace.trace_id: trace.window.start for trace in traces}
        window = Window(min(starts.values()) - 1, max(t.window.end for t in traces) + 1)
        found = await self._lines(replace(search, trace_ids=tuple(starts)), window, _TRACED_LINES)
        # The line limit drops the oldest lines, but the byte limit may drop whole streams.
        if not found or (found.truncated and len(found.lines) < _TRACED_LINES):
            return []
        whole_from = found.lines[0].time if found.truncated else 0
        return [line for line in found.lines if starts.get(trace_id_of(line), -1) >= whole_from]

    async def _all(self, wanted: Iterable[tuple[LogSearch, Window, int]]) -> list[LogLine]:
        found = await asyncio.gather(*(self._lines(*each) for each in wanted))
        return [line for each in found if each for line in each.lines]

    async def _lines(self, search: LogSearch, window: Window, limit: int) -> Lines | None:
        if (store := self._store) is None:
            return None
        return await self._reads.ask(
            store.source, store.search, search, window, limit=limit, max_bytes=MAX_BYTES
        )

    async def _shift(
        self, store: LogStore, search: LogSearch, group: Group, before: Window, during: Window
    ) -> PatternCounts | None:
        search = replace(search, patterns=tuple(group.patterns))
        was, now = await asyncio.gather(
            *(self._reads.ask(store.source, store.count, search, w) for w in (before, during))
        )
        if was is None or now is None:
            return None
        query = store.query(search, Window(before.start, during.end))
        # An estimate may miss a rare line, so it must be at least the number actually read.
        times = [line.time for line in group.lines]
        was_total, now_total = (
            max(counts.total, sum(w.start < t <= w.end for t in times) * counts.estimated)
            for counts, w in ((was, before), (now, during))
        )
        estimated = was.estimated or now.estimated
        return PatternCounts(
            group.example, bool(group.errors), was_total, now_total, query, estimated
        )


def streams_of(service: Entity, catalog: LogCatalog, topology: Topology) -> tuple[LabelMatch, ...]:
    """Returns matchers for the service's log streams, or none if no labels identify them."""
    values = _values({service}, catalog, topology)
    if not values:
        return ()
    places = []
    if topology.has_namesakes(service):
        places = _environment_matches(service.environment, catalog)
        if not places and topology.environments.is_shared(service):
            return ()
        for label in catalog.identity[:-1]:
            kind = place_of({label: "x"})
            if place := (kind.namespace and service.namespace) or (
                kind.cluster and service.cluster
            ):
                places.append(LabelMatch(label, (place, "")))
        if not places and not all("/" in value for value in values):
            return ()
    return (LabelMatch(catalog.label, values), *places)


def _environment_matches(environment: str, catalog: LogCatalog) -> list[LabelMatch]:
    labels = [label for label in ENVIRONMENT_LABELS if environment and label in catalog.labels]
    # Production often goes unlabelled, and a stream has just one of several labels.
    unlabelled = [""] * (environment == PRODUCTION or len(labels) > 1)
    spellings = (*spellings_of(environment), *unlabelled)
    return [LabelMatch(label, spellings, ignore_case=True) for label in labels]


def _values(services: set[Entity], catalog: LogCatalog, topology: Topology) -> tuple[str, ...]:
    """Returns the values of the log store's service label that stand for these services."""
    spelled = {value: service_of({catalog.label: value}) for value in catalog.names}
    return tuple(value for value, s in spelled.items() if s and services & {*topology.alike(s)})


def _compared(
    trouble: Window, seconds: float, episodes: Sequence[Window], lead: float = 0
) -> tuple[Window, Window]:
    """Returns two equal windows: a normal one, and the trouble's last `seconds` plus `lead`."""
    start = trouble.end - seconds
    before = latest_calm(min(trouble.start, start) - UNSURE_SECONDS, seconds + lead, episodes)
    return before, Window(start - lead, trouble.end)


def _lead_seconds(start: float, episodes: Sequence[Window]) -> int:
    """Returns how long before `start` the trouble may have begun.

    That time never reaches back into an earlier episode.
    """
    gaps = (max(start - each.end, 0) for each in episodes if each.start < start)
    return math.floor(min([UNSURE_SECONDS, *gaps]))


def _whole_only(lines: Sequence[LogLine]) -> list[LogLine]:
    """Returns a sample's events, without stray frames of stack traces that began before it."""
    return [event for event in events_of(lines) if not is_trace_part(event)]


def _candidates(
    earlier: Sequence[LogLine], later: Sequence[LogLine], errors: Sequence[LogLine]
) -> list[Group]:
    """Returns the patterns worth counting: errors, new lines, and the commonest that stopped."""
    old, new = _whole_only(earlier), _whole_only(later)
    old_ids = set(map(id, old))
    # Errors come only from their own query, which has the whole of each stack trace.
    calm = [line for line in (*old, *new) if not is_error_line(line)]
    groups = [*group_lines((*filter(is_error_line, old), *errors)), *group_lines(calm)]
    seen_before, unseen, gone = [], [], []
    for group in groups:
        before = sum(id(line) in old_ids for line in group.lines)
        if before == len(group.lines):
            gone.append(group)
        elif before and group.errors:
            seen_before.append(group)
        # With no earlier lines, every pattern is new, so only those that report a failure count.
        elif not before and (group.errors or old or has_failure_word(group.example.text)):
            unseen.append(group)
    return [*(*unseen, *seen_before)[:_COUNTED_GROUPS], *gone[:1]]
