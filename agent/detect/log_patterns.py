"""Groups log lines into patterns, by replacing their variable parts with `<*>`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from agent.detect.log_events import CAUSED_BY, LogEvent
from agent.detect.log_fields import Fields, fields_of, level_key, message_keys, other_fields
from agent.detect.stack_traces import EXCEPTION
from agent.wording import excerpt
from guards.redaction import ANY_MASK, redact
from stores.logs.error_lines import AFTER_STATUS, BEFORE_STATUS, is_error_line, status_of
from stores.selectors import escape
from stores.types.telemetry import LogLine, full_trace_id

HOLE = "<*>"

_HEAD = 600
_FIELD_HEAD = 250
_MASK = re.compile(
    r"""(?P<kept> (?:status|[cC]ode|HTTP/[\d.]+(?:\x1b\[0m)?)\\?["']?[ =:]{1,3}["']? [1-5]\d\d \b
        | "level":\ ?\d+ )
    | (?<![\w/-]) -?\d+ (?:/[-+]?\d+){4} (?P<haproxy_status> \ [1-5]\d\d ) \b
    | \b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b
    | (?<![\w.@+-]) (?=[\w.@+-]*?[\d@]) [\w.@+-]++ (?:[:,]\d[\w.+-]*+)*+
    | \b[a-f]{8,}\b""",
    re.VERBOSE,
)
_HOLES = re.compile(r"<\*>(?:[ /:,-]+<\*>)+")
# What `<*>` may stand for: one word, then more that hold a digit or name a month or a day.
_ANY_VALUE = r"\S+(?: +(?:\S*[\d@]\S*|[A-Z][a-z]{2},?|-))*"
# Runs of the characters that one JSON or logfmt writer escapes and another does not.
_ESCAPABLE = re.compile(r"""(?:[^ -~]|["'<>&/]|\\\\)+""")
_WORD = re.compile(r"""([\s"',=:;(){}\[\]/]+)""")
_TRACE_ID = re.compile(
    r"""trace[_.-]?id["']?\s?[=: ]\s?["']?([0-9a-f]{16,32})\b|\b00-([0-9a-f]{32})-""", re.IGNORECASE
)
# For a structured line that cannot be parsed, because it was cut or is a template.
_MESSAGE = re.compile(
    r"""\b(?:msg|message|err|error|exception)(?:"?[=:] ?"((?:[^"\\]|\\.)+)"|=(\S+))"""
)
_STRUCTURED = re.compile(r"\{|[\w.]+=")
_CLUTTER = re.compile(
    r"^\[?(?:<\*>|\d[\d/:.,TZ+ -]{7,}\]?) (?:UTC )?(?:\[\d+\] )?"
    r"|\b(?:trace|span)[_.-]?id ?[=:] ?\S+ ?",
    re.IGNORECASE,
)
_RAISED = re.compile(EXCEPTION)
_FRAME = re.compile(r" \(at \S+:\d+(?: in \S+)?\)$")
# What nginx, and the gateways built on it, append to a message: which request it happened in.
_REQUEST_CONTEXT = re.compile(r'(?<=, request: )"[A-Z]+ [^"]*"(?:, \w+: "[^"]*")*\s*$')
# If otherwise equal lines have this many different words at one position, that word is a variable,
# such as a user name.
_VARIANTS = 5


class _Form(NamedTuple):
    """What the lines of a group share besides their template."""

    # Whether the template covers the whole stored entry.
    is_whole: bool = False
    # For a structured line: the field that each line of the template comes from.
    keys: tuple[str, ...] = ()
    # RE2 expressions that the stored entries also match.
    conditions: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Group:
    """The log lines that share one pattern."""

    template: str
    form: _Form
    # Oldest first.
    lines: list[LogLine]
    # Those of `lines` that are errors. One message may be written with many statuses.
    errors: list[LogLine]

    @property
    def example(self) -> LogLine:
        """Its newest error, or else its newest line."""
        return (self.errors or self.lines)[-1]

    @property
    def rank(self) -> tuple[bool, bool, int]:
        """Sorts stack traces first, then other errors, then the rest, each by size.

        A stack trace says more than the many access lines that report its outcome.
        """
        return not isinstance(self.example, LogEvent), not self.errors, -len(self.lines)

    @property
    def patterns(self) -> list[str]:
        """RE2 expressions with which a log store can find this group's lines.

        All of them must match. They are built from the redacted template, so they hold no secret.
        """
        form, text = self.form, redact(self.template)
        if form.is_whole:
            return [rf"(?s)^\s*{_pattern(text, escapes=False)}" + _ending(text, r"\s*$")]
        if not form.keys:
            return [*([_pattern(text, escapes=True)] if text else []), *form.conditions]
        values = zip(form.keys, text.split("\n"), strict=False)
        found = [*(_field_pattern(key, value) for key, value in values), *form.conditions]
        if all(status_of(line.text).startswith("5") for line in self.lines):
            found.append(_status_pattern(r"5\d\d"))
        return found


def template(text: str) -> str:
    """The text with numbers, IDs and times replaced by `<*>`. HTTP statuses are kept.

    It is not redacted: pass it through `excerpt` before showing it.
    """
    return _template(text, _HEAD).removesuffix("…" if len(text) > _HEAD else "")


def gist(line: str, width: int = 160) -> str:
    """Returns a short, redacted form of a log line, without its timestamp and IDs."""
    first = line.partition("\n")[0]
    if first != line and (CAUSED_BY in first or _FRAME.search(first) or _RAISED.match(first[:600])):
        return _trace_gist(first, width)
    if said := _structured_gist(line):
        return excerpt(said, width)
    text = excerpt(line, 4000)
    found = _MESSAGE.findall(text) if _STRUCTURED.match(text) else []
    message = ": ".join(dict.fromkeys(quoted or bare for quoted, bare in found))
    return excerpt(message or _CLUTTER.sub("", text) or text, width)


def trace_id_of(line: LogLine) -> str:
    """Returns the trace ID in the line, padded to its full length, or ""."""
    stated = line.fields.get("trace_id") or line.fields.get("traceID")
    found = _TRACE_ID.search(f"trace_id={stated}" if stated else line.text, 0, 8 * _HEAD)
    return full_trace_id(found[1] or found[2]) if found else ""


def group_lines(lines: Iterable[LogLine]) -> list[Group]:
    """Groups similar lines, and sorts the groups by `Group.rank`.

    A stack trace is grouped by its deepest cause, a structured line by its level, message and
    error, an access line by its status, and any other line by its whole text, apart from the
    request that it happened in.
    """
    alike: dict[_Form, dict[str, list[LogLine]]] = defaultdict(lambda: defaultdict(list))
    for line in lines:
        form, text = _form_and_template(line)
        alike[form][text].append(line)
    merged: dict[tuple[str, _Form], list[LogLine]] = defaultdict(list)
    for form, by_template in alike.items():
        for specific, general in _generalise(list(by_template)).items():
            merged[general, form] += by_template[specific]
    groups = []
    for (text, form), same in merged.items():
        same.sort(key=lambda line: line.time)
        groups.append(Group(text, form, same, list(filter(is_error_line, same))))
    return sorted(groups, key=lambda group: group.rank)


def _form_and_template(line: LogLine) -> tuple[_Form, str]:
    if isinstance(line, LogEvent):
        return _Form(is_whole=len(line.entries) > 1), _template(line.key_line, _HEAD)
    fields = fields_of(line.text)
    if keys := message_keys(fields):
        values = (fields[key].strip().partition("\n")[0] for key in keys)
        text = "\n".join(_template(value, _FIELD_HEAD) for value in values)
        return _Form(keys=tuple(keys), conditions=_level_conditions(fields)), text
    if fields and (status := status_of(line.text)):
        # The status comes first as plain text, which a store finds much faster.
        return _Form(conditions=(status, _status_pattern(status), *_level_conditions(fields))), ""
    context = _REQUEST_CONTEXT.search(line.text, 0, 8 * _HEAD)
    if context and context.start() <= _HEAD:
        return _Form(is_whole=True), f"{_template(line.text[: context.start()], _HEAD)} {HOLE}…"
    return _Form(is_whole=True), _template(line.text, _HEAD)


def _template(text: str, limit: int) -> str:
    if len(text) <= limit:
        return _masked(text).strip()
    # Cut between words: redaction would not recognise half a secret.
    return _masked(text[:limit].rpartition(" ")[0] + f" {HOLE}").strip() + "…"


@lru_cache(maxsize=4096)
def _masked(head: str) -> str:
    masked = _MASK.sub(lambda match: match["kept"] or HOLE + (match["haproxy_status"] or ""), head)
    return _HOLES.sub(HOLE, masked)


def _pattern(text: str, *, escapes: bool) -> str:
    """Returns a regular expression that matches a redacted template.

    With `escapes`, it also matches the text as escaped inside a JSON or logfmt string.
    """

    def literal(part: str) -> str:
        return _ESCAPABLE.sub(".+", escape(part)) if escapes else escape(part)

    parts = ANY_MASK.split(text.removesuffix("…"))
    return ".*".join(_ANY_VALUE.join(map(literal, part.split(HOLE))) for part in parts)


def _ending(text: str, pattern: str) -> str:
    """`pattern`, or nothing if the template is of a text that was cut."""
    return "" if text.endswith(f"{HOLE}…") else pattern


def _field_pattern(key: str, text: str) -> str:
    end = r'\s*(?:"|\\[nrt]|$| [\w.@-]+=)'
    return rf"{_key_pattern(key)}(?:\s|\\[nrt])*{_pattern(text, escapes=True)}{_ending(text, end)}"


def _key_pattern(key: str) -> str:
    return rf'{escape(key.rpartition(".")[2])}"?[=:] ?"?'


def _level_conditions(fields: Fields) -> tuple[str, ...]:
    key = level_key(fields)
    return (rf"{_key_pattern(key)}{fields[key]}\b",) if key and fields[key].isalnum() else ()


def _status_pattern(status: str) -> str:
    return f"{BEFORE_STATUS}{status}{AFTER_STATUS}"


def _trace_gist(summary: str, width: int) -> str:
    """Shortens a stack trace's summary to `width`.

    Drops the outer message first and keeps the frame.
    """
    summary = excerpt(summary, 12_000)
    frame = found[0] if (found := _FRAME.search(summary)) and len(found[0]) < width / 2 else ""
    text = summary.removesuffix(frame)
    exception, caused_by, cause = text.partition(CAUSED_BY)
    if len(summary) > width and cause:
        text = exception.partition(": ")[0].rpartition(".")[2] + caused_by + cause
    return excerpt(text, width - len(frame)) + frame


def _structured_gist(line: str) -> str:
    """The message and error of a structured line, or else its other fields. "" for plain text."""
    fields = fields_of(line)
    if keys := message_keys(fields):
        return ": ".join(dict.fromkeys(fields[key] for key in keys))
    if fields and not line.lstrip().startswith("{"):
        return " ".join(fields.values())
    status = status_of(line)
    shown = other_fields(fields_of(redact(line))) if fields else {}
    # The status and the path say most about a request, wherever the line puts them.
    pairs = sorted(shown.items(), key=lambda pair: (pair[1] != status, "/" not in pair[1][:8]))
    return " ".join(f"{key}={value}" for key, value in pairs)


def _generalise(templates: Sequence[str]) -> dict[str, str]:
    """Maps each template to a more general one, where many differ only in one word."""
    family: dict[tuple[int, int], list[str]] = defaultdict(list)
    for each in templates[:2000]:
        parts = _WORD.split(each)[:80]
        for at in range(2, len(parts), 2):
            family[at, hash((*parts[:at], *parts[at + 1 :], each[len("".join(parts)) :]))] += [each]
    general = {each: each for each in templates}
    for (at, _), members in sorted(family.items(), key=lambda item: len(item[1])):
        if len(members) >= _VARIANTS:
            parts = _WORD.split(members[0])
            general |= dict.fromkeys(members, "".join((*parts[:at], HOLE, *parts[at + 1 :])))
    return general
