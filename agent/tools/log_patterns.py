"""Summarises a log search: its patterns, each with the store's own count and an example."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from agent.detect.log_events import entries_of
from agent.detect.log_patterns import Group, group_lines
from agent.scope import Scope
from agent.sweep.log_events import whole_events
from agent.tools.bounds import fit
from agent.tools.log_rows import describe_group, describe_rest
from agent.topology.labels import identity, service_of
from agent.wording import counted, excerpt, listing, period
from stores.errors import StoreError
from stores.logs.store import Counts, Lines, LogSearch, LogStore, matches_of
from stores.types.evidence import Reading, Trouble
from stores.types.telemetry import Entity, LogLine, Query, Window

SAMPLE = 500

_PATTERNS = 6
_OLDER_ERRORS = 200
# Each count scans the window again, so counts are skipped if the store is slow or there are too
# many lines.
_COUNTING_SECONDS = 6
_MOST_LINES_TO_RESCAN = 2_000_000


@dataclass(slots=True)
class _Pattern:
    service: Entity | None
    group: Group
    # These two come from the store, and stay None if it did not answer in time.
    count: int | None = None
    since: float | None = None
    is_estimate: bool = False


async def summarise(
    store: LogStore, search: LogSearch, window: Window, sample: Lines, scope: Scope
) -> Reading:
    """Returns a reading of the search's log patterns. `sample` holds its newest lines."""
    query = store.query(search, window)
    lines, totals = sample.lines, None
    errors: list[LogLine] | None = []
    if sample.truncated and search.errors:
        totals = await _count(store, search, window, lines)
    elif sample.truncated:
        totals, errors = await asyncio.gather(
            _count(store, search, window, lines), _older_errors(store, search, window, lines[0])
        )
    lines = [*(errors or ()), *lines]
    events = await whole_events(partial(_read, store), store.streams_of(search), lines)
    patterns = await asyncio.to_thread(_patterns, events)
    shown = patterns[:_PATTERNS]
    is_whole = not sample.truncated and _cover(events, lines)
    if not sample.truncated:
        totals = Counts([(line.labels, 1) for line in lines])
    if is_whole:
        for pattern in shown:
            pattern.count = len(pattern.group.lines)
    elif totals and totals.total <= _MOST_LINES_TO_RESCAN:
        with suppress(TimeoutError):
            async with asyncio.timeout(_COUNTING_SECONDS):
                await asyncio.gather(*(_complete(store, search, window, p) for p in shown))

    several = len({pattern.service for pattern in patterns}) > 1
    rows = [
        _heading(query, totals, sample, scope),
        "Older errors could not be read, so some may be missing." if errors is None else "",
        _parser_warning(lines),
        *(_row(pattern, scope, 1800 // len(shown), several) for pattern in shown),
        *describe_rest([pattern.group for pattern in patterns[_PATTERNS:]]),
    ]
    is_whole = is_whole and len(patterns) <= _PATTERNS
    return Reading(
        query, "observed" if is_whole else "truncated", "logs", fit(rows), _faults(shown)
    )


def _cover(events: Sequence[LogLine], lines: Sequence[LogLine]) -> bool:
    """Whether every line is in an event. Old stack traces are left out when there are many."""
    kept = {(entry.time, entry.text) for event in events for entry in entries_of(event)}
    return all((line.time, line.text) in kept for line in lines)


def _patterns(lines: Sequence[LogLine]) -> list[_Pattern]:
    by_service: dict[Entity | None, list[LogLine]] = defaultdict(list)
    for line in lines:
        by_service[service_of(line.labels)].append(line)
    found = [_Pattern(who, group) for who, own in by_service.items() for group in group_lines(own)]
    return sorted(found, key=lambda each: each.group.rank)


async def _count(
    store: LogStore, search: LogSearch, window: Window, lines: Sequence[LogLine]
) -> Counts | None:
    """The store's counts, by the labels that name the services of `lines`."""
    by = tuple(sorted({name for line in lines for name in identity(line.labels)}))
    with suppress(StoreError, TimeoutError):
        async with asyncio.timeout(_COUNTING_SECONDS):
            counts = await store.count(search, window, by)
            return counts if counts.groups and not counts.truncated else None
    return None


async def _older_errors(
    store: LogStore, search: LogSearch, window: Window, oldest: LogLine
) -> list[LogLine] | None:
    """Returns the errors before the sample, which for a busy service may span only seconds."""
    before = Window(window.start, min(oldest.time + 0.001, window.end))
    found = await _read(store, replace(search, errors=True), before, _OLDER_ERRORS)
    if found is None or (found.truncated and not found.lines):
        return None
    return [line for line in found.lines if line.time < oldest.time]


async def _read(store: LogStore, search: LogSearch, window: Window, limit: int) -> Lines | None:
    with suppress(StoreError, TimeoutError):
        async with asyncio.timeout(_COUNTING_SECONDS):
            return await store.search(search, window, limit=limit)
    return None


async def _complete(store: LogStore, search: LogSearch, window: Window, pattern: _Pattern) -> None:
    """Asks the store for the pattern's true count and its first time."""
    lines = pattern.group.lines
    if len(entries_of(lines[0])) > 1:
        # A stack trace is counted by one of its lines, which may not be one that the search
        # matched.
        search = store.streams_of(search)
    streams = tuple(dict.fromkeys((*search.streams, *matches_of(identity(lines[0].labels)))))
    search = replace(search, streams=streams, patterns=(*search.patterns, *pattern.group.patterns))
    counts = await _count(store, search, window, lines)
    # A count below the number of lines read means that the pattern misses some, so it is not used.
    if counts and counts.total >= len(lines):
        pattern.count, pattern.is_estimate = counts.total, counts.estimated
        with suppress(StoreError):
            first = await store.search(search, window, limit=1, oldest=True)
            pattern.since = min(line.time for line in (*first.lines, lines[0]))


def _heading(query: Query, counts: Counts | None, sample: Lines, scope: Scope) -> str:
    when = period(query.window, scope)
    if not counts:
        return f"At least {counted(len(sample.lines), 'line')}, {when}; the store gave no total."
    totals: Counter[Entity | None] = Counter()
    for labels, count in counts.groups:
        totals[service_of(labels)] += count
    services = [f"{_name(who)} {count:,}" for who, count in totals.most_common() if who]
    shares = excerpt(f"({listing(services, 8)})", 400) if len(services) > 1 else ""
    only = _name(next(iter(totals))) if len(totals) == 1 else ""
    heading = f"{counted(totals.total(), 'line')} {f'from {only}' if only else shares}".strip()
    heading = f"About {heading}" if counts.estimated else heading
    if not sample.truncated:
        return f"{heading}, {when}."
    sampled = f"{len(sample.lines):,} of the newest, and from recent errors"
    return f"{heading}, {when}. Patterns and their fields' counts come from {sampled}."


def _row(pattern: _Pattern, scope: Scope, width: int, name_service: bool) -> str:
    count = f"{pattern.count:,}×" if pattern.count else f"at least {len(pattern.group.lines):,}×"
    count = f"about {count}" if pattern.is_estimate else count
    service = _name(pattern.service) if name_service else ""
    described = describe_group(pattern.group, scope, width, pattern.since)
    return " ".join(filter(None, (count, service, described)))


def _parser_warning(lines: Sequence[LogLine]) -> str:
    unread = any("__error__" in line.fields or "__error__" in line.labels for line in lines)
    return "The parser could not read some lines, so field filters did not apply." if unread else ""


def _name(service: Entity | None) -> str:
    parts = (service.namespace, service.name) if service else ()
    return excerpt("/".join(filter(None, parts)), 80)


def _faults(patterns: Sequence[_Pattern]) -> tuple[Trouble, ...]:
    return tuple(
        Trouble(each.service, Window(since or errors[0].time, errors[-1].time))
        for each in patterns
        if each.service and (errors := each.group.errors)
        for since in [each.since if len(errors) == len(each.group.lines) else None]
    )
