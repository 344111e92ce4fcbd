"""Joins the log entries of each stack trace into one event, however the log store split them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from agent.detect.log_fields import fields_of
from agent.detect.stack_traces import EXCEPTION, PYTHON_START, StackTrace, parse_stack_trace
from stores.logs.error_lines import CONTINUATION, is_error, is_error_line, states_level, status_of
from stores.types.telemetry import LogLine

# The entries of one stack trace are written at once, but a shipper may read them a little apart.
MAX_GAP = 1.0
# An unrecognised line continues the message above only if it was written within this many seconds.
_SAME_WRITE = 0.005

CAUSED_BY = "; caused by "
_PART = (
    rf"{CONTINUATION}|^(?:\s*$|[ }}]|caused by: |--- End of|goroutine \d+ |\[signal |created by )"
)
_GO_CALL = r"^\S+\(.*\)$"
# A filter for the log store that keeps every entry that may be part of a stack trace, and drops
# most others. The last alternative matches a custom exception: a word and a colon.
TRACE_ENTRIES = (
    rf"{_PART}|{_GO_CALL}|^(?:Traceback |Exception in |Unhandled |\[?[A-Za-z][\w.$]*(?::|$))"
)

_IS_PART = re.compile(_PART)
_IS_GO_CALL = re.compile(_GO_CALL)
_IS_EXCEPTION = re.compile(EXCEPTION)
_OPENS_TRACE = re.compile(rf"^(?:{EXCEPTION}|Traceback \(|fail: |crit: |fatal error: )|\bpanic\b")
_NEW_RECORD = re.compile(r"\W?\d|\{|[\w.]+=|[IWEF]\d{4} ")
_SHORT_FIELD = 300


@dataclass(frozen=True, slots=True, kw_only=True)
class LogEvent(LogLine):
    """A multi-line log record, treated as one line.

    For a stack trace, the first line of `text` has the exception, cause and frame, and the second
    has the logger's own message.
    """

    # One stored line of the record. The log store counts these events by searching for it.
    key_line: str
    # The stored entries that it was made from.
    entries: tuple[LogLine, ...]


def events_of(lines: Iterable[LogLine]) -> list[LogLine]:
    """The lines, oldest first, with the entries of each stack trace replaced by one event."""
    streams: dict[frozenset[tuple[str, str]], list[LogLine]] = defaultdict(list)
    for line in sorted(lines, key=lambda line: line.time):
        streams[frozenset(line.labels.items())].append(line)
    records = (record for stream in streams.values() for record in _records(stream))
    return sorted((line for record in records for line in _event(record)), key=lambda e: e.time)


def entries_of(line: LogLine) -> Sequence[LogLine]:
    """Returns the stored entries behind an event, or the line itself if it is not an event."""
    return line.entries if isinstance(line, LogEvent) else (line,)


def may_open_trace(line: LogLine) -> bool:
    """Whether the rest of a stack trace may be stored in the entries around this one."""
    return "\n" not in line.text.strip() and bool(_OPENS_TRACE.search(line.text, 0, 600))


def is_trace_part(line: LogLine) -> bool:
    """Whether the entry is a continuation line of a stack trace, such as a frame."""
    return bool(_IS_PART.match(line.text))


def _records(stream: Sequence[LogLine]) -> Iterator[list[LogLine]]:
    record: list[LogLine] = []
    for line in stream:
        if record and not _continues(record, line):
            yield record
            record = []
        record.append(line)
    yield record


def _continues(record: Sequence[LogLine], line: LogLine) -> bool:
    gap, text = line.time - record[-1].time, line.text[:600].rstrip()
    if gap > MAX_GAP or "\n" in record[0].text.strip():
        return False
    if _IS_PART.match(text):
        return True
    if _NEW_RECORD.match(text) and not record[-1].text.startswith(("\t", "goroutine ")):
        return False
    previous = next((each.text for each in reversed(record) if each.text.strip()), "")
    if previous.startswith(("\t", "goroutine ")) and _IS_GO_CALL.match(text):
        return True
    if text == PYTHON_START:
        return previous.startswith(("During handling", "The above exc")) or _is_heading(record)
    if previous.startswith("  ") and _awaits_exception(record):
        return True
    if _IS_EXCEPTION.match(text):
        return _is_heading(record)
    if gap > _SAME_WRITE or not _is_in_message(record):
        return False
    return not (_NEW_RECORD.match(text) or states_level(text) or status_of(text))


def _is_heading(record: Sequence[LogLine]) -> bool:
    """Whether the record is so far only a logger's error line, which a stack trace may follow."""
    first = record[0]
    is_short = len(record) <= 3 and not any(" at " in f" {e.text.strip()}"[:4] for e in record)
    is_own = first.text.startswith(PYTHON_START) or _IS_EXCEPTION.match(first.text[:600])
    return is_short and not is_own and not fields_of(first.text) and is_error_line(first)


def _awaits_exception(record: Sequence[LogLine]) -> bool:
    """Whether the record ends in the frames of a Python traceback."""
    last_unindented = next((e.text for e in reversed(record) if e.text[:1].strip()), "")
    return last_unindented.startswith(PYTHON_START)


def _is_in_message(record: Sequence[LogLine]) -> bool:
    """Whether the record ends in the first few lines of an exception's message."""
    for entry in reversed(record[-4:]):
        if entry.text.lstrip().startswith(("at ", "... ")):
            return False
        if _IS_EXCEPTION.match(entry.text[:600].removeprefix("Caused by: ")):
            return True
    return False


def _event(record: Sequence[LogLine]) -> Sequence[LogLine]:
    """Returns one event for a multi-line error, and any other record unchanged."""
    first = record[0]
    if not is_error_line(first):
        return record
    text = "\n".join(entry.text.rstrip("\n") for entry in record)
    fields = fields_of(first.text)
    trace = next(filter(None, map(parse_stack_trace, (*fields.values(), text))), None)
    if trace:
        short = (f"{key}={value}" for key, value in fields.items() if len(value) <= _SHORT_FIELD)
        heading = " ".join(short) or first.text.partition("\n")[0]
        key_line = trace.cause.partition("\n")[0]
        if trace.cause.startswith("panic: "):
            # Go's web server writes the client's address between the word and the message.
            key_line = key_line.removeprefix("panic: ")
        text = f"{_summary(trace)}\n{heading}"
        if len(record) > 1:
            stored = (entry.text for entry in record if key_line in entry.text)
            key_line = min(stored, key=len, default=first.text)
    elif len(record) > 1:
        key_line = max((entry.text for entry in record[:2]), key=len)
    else:
        return record
    entries = tuple(record)
    return [
        LogEvent(
            first.time,
            text,
            first.labels,
            first.fields,
            first.source,
            first.stream,
            key_line=key_line,
            entries=entries,
        )
    ]


def _summary(trace: StackTrace) -> str:
    # Two requests that fail at once may write the same line twice.
    parts = (dict.fromkeys(each.split("\n")) for each in (trace.exception, trace.cause))
    exception, cause = map(" ".join, parts)
    if cause != exception:
        # A wrapper often repeats its cause's message.
        repeats = (cause.partition(": ")[2] or cause) in exception
        exception = f"{exception.partition(': ')[0] if repeats else exception}{CAUSED_BY}{cause}"
    summary = f"{exception} (at {trace.frame})" if trace.frame else exception
    # Later code sees only the text, so it must read as an error even with a custom exception name.
    return summary if is_error(summary) else f"Exception {summary}"
