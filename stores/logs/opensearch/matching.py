"""Tests the conditions that an index cannot run, and finds words to narrow the search by."""

import re
from collections.abc import Callable, Iterable

import re2  # type: ignore[import-untyped]

from stores.logs.error_lines import is_error_line
from stores.logs.store import LogSearch, short_trace_id
from stores.types.telemetry import LogLine, full_trace_id

_TOKEN = re.compile(
    r"""(?P<literal> \\\W | [^\\\[(){|.^$*+?] ) (?P<repeat> [*+?{] )?
    | \\. | \[\^?\]?(?:\\.|[^\]\\])*\] | \{[^}]*\} | .""",
    re.VERBOSE | re.DOTALL,
)


def needs_reading(search: LogSearch) -> bool:
    """Whether the index only finds candidates, which must be read to be sure."""
    return bool(search.errors or search.texts or search.patterns or search.trace_ids)


def matcher(search: LogSearch) -> Callable[[LogLine], bool]:
    """Returns a test for candidates. Patterns come from log lines, so RE2 runs them safely."""
    patterns = [re2.compile(pattern.encode(errors="replace")) for pattern in search.patterns]
    texts = [text.lower() for text in search.texts]
    ids = [short_trace_id(trace_id) for trace_id in search.trace_ids]

    def matches(line: LogLine) -> bool:
        named = line.fields.get("trace_id", "")
        return (
            (not texts or any(map(line.text.lower().__contains__, texts)))
            and (not ids or any(each in line.text or named.endswith(each) for each in ids))
            and all(each.search(line.text.encode(errors="replace")) for each in patterns)
            and (not search.errors or is_error_line(line))
        )

    return matches


def literals(pattern: str) -> list[str]:
    """Returns texts that every match of the regex contains: its literal runs outside groups."""
    runs, depth = [""], 0
    for token in _TOKEN.finditer(re.sub(r"(?<!\\)(\{\d*,?\d*\})", "*", pattern)):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] == "|" and not depth:
            return []
        if token["literal"] and not (depth or token["repeat"]):
            runs[-1] += token["literal"][-1]
        else:
            runs.append("")
    return [run for run in runs if run]


def trace_id_forms(trace_ids: Iterable[str]) -> list[str]:
    """Each ID at its full width, at half of it, and without leading zeros."""
    full = map(full_trace_id, trace_ids)
    return sorted({form for each in full for form in (each, each[16:], each.lstrip("0") or "0")})


def whole_words(text: str) -> list[str]:
    """Returns the words that are surely indexed whole: those with a space on both sides."""
    return re.findall(r"(?<= )[A-Za-z]{2,40}(?= )", text)


def longest_piece(text: str) -> str:
    """The longest run that an index cannot have split between words, in lower case, or ""."""
    return max(re.findall(r"[a-z0-9]{2,40}", text.lower()), key=len, default="")
