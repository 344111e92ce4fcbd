"""Groups of log lines as rows of text for the model."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from agent.detect.log_events import LogEvent
from agent.detect.log_fields import fields_of, level_key, message_keys, other_fields
from agent.detect.log_patterns import Group, gist, group_lines, trace_id_of
from agent.scope import Scope
from agent.wording import clock, counted, excerpt
from stores.types.telemetry import LogLine

_MAX_WIDTH = 700
_FIELDS_SHOWN = 8
# A field with no more values than this has them all counted. One with more shows the top three.
_FEW_VALUES = 5
_VALUE_CHARACTERS = 60
_QUANTITY = re.compile(r"(-?\d{1,15}(?:\.\d+)?)([a-zµ%]{0,3})", re.IGNORECASE)


def describe_lines(lines: Sequence[LogLine], scope: Scope, limit: int = 8) -> list[str]:
    """A row for each group: its count among `lines`, its times and what it says."""
    groups = group_lines(lines)
    rows = [
        f"{len(group.lines):,}× {describe_group(group, scope, 1900 // min(len(groups), limit))}"
        for group in groups[:limit]
    ]
    return rows + describe_rest(groups[limit:])


def describe_group(group: Group, scope: Scope, width: int, since: float | None = None) -> str:
    """The group's first and last times, what it says in `width` characters, and a trace ID."""
    ends = (since or group.lines[0].time, group.lines[-1].time)
    times = dict.fromkeys(clock(time, scope, seconds=True) for time in ends)
    said = _text(group, min(width, _MAX_WIDTH))
    trace_id = trace_id_of(group.example)
    trace = f" (trace {trace_id})" if trace_id and trace_id not in said else ""
    return f"{'–'.join(times)}: {said}{trace}"


def describe_rest(groups: Sequence[Group]) -> list[str]:
    lines = counted(sum(len(group.lines) for group in groups), "line")
    return [f"Not shown: {counted(len(groups), 'more pattern')} ({lines} read)."] if groups else []


def _text(group: Group, width: int) -> str:
    """Returns the group's text. A plain line is kept as written, so that it can be quoted."""
    example = group.example
    if isinstance(example, LogEvent):
        return gist(example.text, width)
    fields = fields_of(example.text)
    if not fields:
        return excerpt(example.text, width)
    message = gist(example.text, width * 2 // 3) if message_keys(fields) else ""
    lead = " ".join(filter(None, (fields.get(level_key(fields)), message)))
    summary = "; ".join(_field_summaries(group.lines))
    return excerpt(f"{lead} ({summary})" if lead and summary else lead or summary, width)


def _field_summaries(lines: Sequence[LogLine]) -> list[str]:
    """The counts or the range of each field's values. Fields with a few values come first."""
    values: dict[str, Counter[str]] = defaultdict(Counter)
    written_in: dict[tuple[str, str], LogLine] = {}
    for line in reversed(lines):
        for key, value in other_fields(fields_of(line.text)).items():
            values[key][value] += 1
            written_in.setdefault((key, value), line)

    def shown(key: str, value: str) -> str:
        # Redaction depends on the text around a value, so take the value from the redacted line.
        text = written_in[key, value].text
        redacted = fields_of(excerpt(text, len(text))).get(key, "…")
        return excerpt(redacted, _VALUE_CHARACTERS)

    summaries = []
    for key in sorted(values, key=lambda key: not 1 < len(values[key]) <= _FEW_VALUES):
        counts = values[key]
        if len(counts) == 1:
            text = shown(key, next(iter(counts)))
        elif ends := _range(key, counts):
            text = "–".join(shown(key, end) for end in ends)
        else:
            top = counts.most_common(3 if len(counts) > _FEW_VALUES else None)
            top = top if len(counts) <= _FEW_VALUES or top[0][1] > 1 else top[:1]
            text = ", ".join(f"{shown(key, value)} ×{count:,}" for value, count in top)
            if rest := len(counts) - len(top):
                text += f" and {rest:,} more"
        summaries.append(f"{key}={text}")
        if len(summaries) == _FIELDS_SHOWN:
            break
    return summaries


def _range(key: str, counts: Counter[str]) -> tuple[str, str] | None:
    """The least and the greatest of many numbers with one unit. Statuses are counted instead."""
    if len(counts) <= _FEW_VALUES or re.search("status|code", key, re.IGNORECASE):
        return None
    numbers = [found for value in counts if (found := _QUANTITY.fullmatch(value))]
    if len(numbers) < len(counts) or len({found[2] for found in numbers}) > 1:
        return None
    numbers.sort(key=lambda found: float(found[1]))
    return numbers[0][0], numbers[-1][0]
