"""Reads complete stack traces from a log store that may keep each line as a separate entry."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from agent.detect.log_events import (
    MAX_GAP,
    TRACE_ENTRIES,
    LogEvent,
    entries_of,
    events_of,
    is_trace_part,
    may_open_trace,
)
from agent.detect.log_patterns import template
from stores.logs.store import Lines, LogSearch
from stores.types.telemetry import LogLine, Window

# Takes a search, a window and a limit. Gives None if the store did not answer.
ReadLines = Callable[[LogSearch, Window, int], Awaitable[Lines | None]]

# About thirty stack traces of a web framework.
_TRACE_ENTRIES_READ = 3000


async def whole_events(
    read: ReadLines, streams: LogSearch, lines: Sequence[LogLine]
) -> list[LogLine]:
    """Returns the complete events that these entries belong to, oldest first.

    A search for errors misses the frames of a stack trace, so one more query fetches them. If that
    hits its limit, older entries that resemble a completed event are dropped.
    """
    times = [line.time for line in lines if may_open_trace(line) or is_trace_part(line)]
    rest = None
    if times:
        window = Window(min(times) - MAX_GAP, max(times) + MAX_GAP)
        rest = await read(replace(streams, patterns=(TRACE_ENTRIES,)), window, _TRACE_ENTRIES_READ)
    return await asyncio.to_thread(_completed, lines, rest or Lines([], truncated=False))


def _completed(lines: Sequence[LogLine], rest: Lines) -> list[LogLine]:
    wanted, fetched = ({_key(line) for line in each} for each in (lines, rest.lines))
    # This order puts a logger's line before a stack trace with the same timestamp.
    entries = [*(line for line in lines if _key(line) not in fetched), *rest.lines]
    events = [e for e in events_of(entries) if not wanted.isdisjoint(map(_key, entries_of(e)))]
    if not (rest.truncated and rest.lines):
        return events
    # The limit may have cut the first event's beginning, and with it its deepest cause.
    whole_from = rest.lines[0].time
    whole = [event for event in events if isinstance(event, LogEvent) and event.time > whole_from]
    known = {template(entry.text) for event in whole for entry in event.entries}
    return [
        event
        for event in events
        if event.time > whole_from or template(entries_of(event)[0].text) not in known
    ]


def _key(line: LogLine) -> tuple[float, str, frozenset[tuple[str, str]]]:
    return line.time, line.text, frozenset(line.labels.items())
