"""Checks trace IDs. One is linked only if the thread saw it and the trace store has it."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass

from guards.answers.draft import Draft
from guards.answers.review import CheckContext, Edit
from stores.errors import StoreError, TooLarge
from stores.traces.store import TraceStore
from stores.types.telemetry import Query, Window, full_trace_id

MAX_LOOKUPS = 10
LOOKUP_SECONDS = 5.0

_REMOVED = "(unverified trace ID removed)"
_NOT_STORED = "seen, but not in the trace store"
_UNREACHABLE = "not verified: the trace store could not be read"
_TOO_LARGE = "not verified: the trace is too large to read"
_NO_STORE = "not verified: no trace store is configured"
_TOO_MANY = "not verified: too many traces in one answer"

_LINK_MARGIN = 300.0
# The stores drop leading zeros, so an ID can be a few digits short of 32 and still be whole.
_WHOLE = range(28, 40)

_HEX = re.compile(
    r"(?<![0-9a-z])(?=[0-9a-f…]|\.\.\.)(?:0x)?(?P<head>[0-9a-f]*+)"
    r"(?:(?P<dots>…|\.\.\.)(?P<tail>[0-9a-f]{2,16}+(?![g-z]))?+|(?![g-z]))",
    re.ASCII | re.IGNORECASE,
)
_LABEL = re.compile(
    r"(?P<trace>trac[eci]|traza|rastr|трейс|трасс|トレース|追踪|跟踪|链路|트레이스)"
    r"|(?P<hash>commit|digest|sha\d*\b|md5|hash|checksum|etag|uu?id\b|span)"
    r"|request|session|order|user|image|version|revision|container|pod|build|tag\b",
    re.IGNORECASE,
)
_CALLED_A_HASH = re.compile(
    r"(?<!trace )(?:commit|digest|sha\d*|md5|hash|checksum|etag|uuid)\W{1,4}$", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class _Mention:
    start: int
    end: int
    # None when the thread never saw it.
    trace_id: str | None
    # False if it may be another kind of ID. It is then left unchanged unless the store has it.
    is_trace: bool = True


async def check_trace_ids(
    draft: Draft, context: CheckContext
) -> tuple[list[Edit], dict[str, Query]]:
    """The edits to the draft's trace IDs, and the query that opens each verified one."""
    mentions = list(_mentions(draft, context))
    ids = list(dict.fromkeys(mention.trace_id for mention in mentions if mention.trace_id))
    lookups = (_look_up(trace_id, context.trace_store) for trace_id in ids[:MAX_LOOKUPS])
    outcomes = dict(zip(ids, await asyncio.gather(*lookups), strict=False))

    edits: list[Edit] = []
    for mention in mentions:
        if mention.trace_id is None:
            edits.append(_removal(draft, mention))
            continue
        outcome = outcomes.get(mention.trace_id, _TOO_MANY)
        if isinstance(outcome, Query) or mention.is_trace:
            edits.append(Edit(mention.start, mention.end, mention.trace_id))
        if isinstance(outcome, str) and mention.is_trace:
            edits.append(draft.remark(mention.end, outcome))
    return edits, {name: query for name, query in outcomes.items() if isinstance(query, Query)}


async def _look_up(trace_id: str, store: TraceStore | None) -> Query | str:
    """The query that opens the trace, or why there is none."""
    if store is None:
        return _NO_STORE
    try:
        async with asyncio.timeout(LOOKUP_SECONDS):
            trace = await store.get(trace_id)
    except TooLarge:
        return _TOO_LARGE
    except (StoreError, TimeoutError):
        return _UNREACHABLE
    if trace is None or not trace.spans:
        return _NOT_STORED
    window = Window(trace.window.start - _LINK_MARGIN, trace.window.end + _LINK_MARGIN)
    return Query(store.source, trace_id, window)


def _removal(draft: Draft, mention: _Mention) -> Edit:
    start, end = mention.start, mention.end
    written = draft.text[start:end]
    if (code := draft.code_at(start)) and code.text == written:
        start, end = code.start, code.end
    problem = (
        f"Trace ID {written} matches no single trace that this thread has seen. "
        "Copy an ID exactly from a result, or leave it out."
    )
    return Edit(start, end, _REMOVED, problem)


def _mentions(draft: Draft, context: CheckContext) -> Iterator[_Mention]:
    candidates = [found for found in _HEX.finditer(draft.text) if _may_be_an_id(found)]
    seen = _seen(context) if candidates else ""
    for found in candidates:
        label = _label(draft.lead_in(found.start(), 200))
        whole = len(found["head"]) in _WHOLE
        if mention := (_whole_id if whole else _other_id)(found, label, seen):
            yield mention


def _may_be_an_id(found: re.Match[str]) -> bool:
    digits = found["head"] + (found["tail"] or "")
    if len(digits) in _WHOLE:
        return True
    around = found.string[max(0, found.start() - 2) : found.end() + 2]
    in_a_name = re.match(r"\w[-.]", around, re.ASCII) or re.search(r"-\w$", around, re.ASCII)
    shortest = 4 if found["dots"] else 7
    is_a_word = digits.isalpha() and len(digits) < 8
    return len(digits) >= shortest and not in_a_name and not is_a_word


def _seen(context: CheckContext) -> str:
    """The text of all results and messages, in lower case.

    A query that a result repeats is left out, since the model wrote it.
    """
    readings = (item.reading for item in context.evidence)
    shown = [
        f"{reading.query.text} {reading.text}"
        if reading.query.text.isalnum()
        else reading.text.replace(reading.query.text, "")
        for reading in readings
        if reading.status in ("observed", "truncated")
    ]
    return "\n".join([*shown, *context.said, context.brief]).lower()


def _label(lead_in: str) -> str | None:
    """What the nearest naming word calls an ID: "trace", "hash", "other", or nothing."""
    labels = [found.lastgroup or "other" for found in _LABEL.finditer(lead_in)]
    return labels[-1] if labels else None


def _occurrences(digits: str, seen: str) -> dict[str, str | None]:
    """Maps each hex run in `seen` that contains `digits` to its label, such as "trace"."""
    runs: dict[str, str | None] = {}
    position = seen.rfind(digits)
    for _ in range(200):
        if position < 0:
            break
        before = seen[max(0, position - 64) : position].rstrip("0123456789abcdef")
        start = max(0, position - 64) + len(before)
        after = seen[start : start + 128]
        run = after[: len(after) - len(after.lstrip("0123456789abcdef"))]
        if runs.get(run) != "trace":
            runs[run] = _label(before[-24:].rpartition("\n")[2])
        position = seen.rfind(digits, 0, start)
    return runs


def _whole_id(found: re.Match[str], label: str | None, seen: str) -> _Mention | None:
    trace_id = full_trace_id(found["head"])
    occurrences = _occurrences(trace_id.lstrip("0") or trace_id, seen)
    called = {name for run, name in occurrences.items() if full_trace_id(run) == trace_id}
    if called:
        is_trace = "trace" in {label, *called} or {label, *called} == {None}
        return _Mention(*found.span(), trace_id, is_trace)
    if _CALLED_A_HASH.search(found.string, max(0, found.start() - 24), found.start()):
        return None
    return _Mention(*found.span(), _completed(found, occurrences))


def _other_id(found: re.Match[str], label: str | None, seen: str) -> _Mention | None:
    """The mention of a shortened or 64-bit trace ID, or None for other hexadecimal text."""
    head = found["head"].lower()
    occurrences = _occurrences(head.lstrip("0") or (found["tail"] or head).lower(), seen)
    if head in occurrences and not found["dots"]:
        is_short_trace = len(head) in (15, 16) and occurrences[head] != "hash"
        is_short_trace &= "trace" in (label, occurrences[head]) and label != "hash"
        return _Mention(*found.span(), full_trace_id(head)) if is_short_trace else None
    if head.isdigit() and label != "trace" and len(head) < (8 if found["dots"] else 12):
        return None
    if trace_id := _completed(found, occurrences):
        return _Mention(*found.span(), trace_id, is_trace=label in ("trace", None))
    shortens_another = any(run.startswith(head) and len(run) != 32 for run in occurrences)
    is_figure = head.isdigit() and len(head) < 16 and not found["dots"]
    claims_a_trace = label == "trace" or (label is None and found["dots"])
    if claims_a_trace and not shortens_another and not is_figure:
        return _Mention(*found.span(), None)
    return None


def _completed(found: re.Match[str], occurrences: dict[str, str | None]) -> str | None:
    """The one whole trace ID that a shortened one fits, or None."""
    head, tail = found["head"].lower(), (found["tail"] or "").lower()
    matches = {
        full_trace_id(run)
        for run, called in occurrences.items()
        if _WHOLE.start <= len(run) <= 32
        and called != "hash"
        and run.endswith(tail)
        and run.lstrip("0").startswith(head.lstrip("0"))
    }
    return matches.pop() if len(matches) == 1 else None
