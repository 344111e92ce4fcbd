"""Checks that versions, pod names, quoted log lines and clock times appear in the evidence."""

import re
from collections.abc import Iterator
from functools import lru_cache

from guards.answers import values
from guards.answers.commands import is_command
from guards.answers.draft import MARKER, Code, Draft
from guards.answers.quantities import ABOUT, CLOCK
from guards.answers.review import CheckContext, Edit, supporting_text
from guards.answers.versions import VERSION, check_current_versions
from stores.types.telemetry import HOUR, MINUTE

_POD = re.compile(
    r"(?<![\w-])(?P<name>(?P<workload>[a-z][a-z0-9-]{0,62}?)-"
    r"(?:(?=[a-z]{0,9}\d)[a-z0-9]{6,10}-[a-z0-9]{5}|(?=[a-z]{0,4}\d)(?=\d{0,4}[a-z])[a-z0-9]{5}"
    r"|(?P<ordinal>\d{1,2})))(?![\w-])",
    re.ASCII,
)
_QUOTE = re.compile(
    r'"([^"\n]++)"|“([^“”\n]++)”|„([^„“\n]++)“|«([^«»\n]++)»|「([^「」\n]++)」|^> ?(.+)',
    re.MULTILINE,
)
_QUERY = re.compile(
    r"\s*@|.*(?:\{.*[\w\"](?:=~?|!=|!~) ?\"|\|[=~]"
    r"|\[\d+[smh]\]|\b(?:sum|rate|by|topk|count|avg|max) ?\(|\{ ?(?:resource|span|status)\b.*[=<>])"
)
_PERCENTILE = re.compile(r"(?<![a-z\d])p(\d\d)(?![a-z\d])|quantile\(0\.(\d\d)", re.IGNORECASE)
_LEFT_OUT = re.compile(r"…|\.\.\.|<[^<>]{0,20}>|\[e\d+\]|\b[NX]\b|\*|\{\w*\}")
_REPORTED = re.compile(r"^>|log|err|fail|fehl|messag|event|warn|say|show|report|ログ|日志", re.I)
_FEWEST_QUOTED_WORDS = 3
# How far a clock time may be from one in the evidence: normally, and after "about".
_ROUNDED, _HEDGED = MINUTE, 5 * MINUTE


def check_literals(draft: Draft, context: CheckContext) -> Iterator[Edit]:
    """Yields an edit for each version, pod name, quotation or time that the evidence lacks."""
    messages = "\n".join([*context.said, context.brief])

    def source(position: int) -> str:
        return "\n".join(
            [*(supporting_text(e.reading) for e in draft.evidence_at(position, context)), messages]
        )

    for found in VERSION.finditer(draft.text):
        if not _appears_in(found["name"], source(found.start()), r"\d|\d\."):
            yield draft.unverified(*found.span())
    for found in _POD.finditer(draft.text):
        text = source(found.start())
        # A name such as top-3 or utf-8 is a pod only if the evidence has a pod named like it.
        is_pod = not found["ordinal"] or re.search(rf"{found['workload']}-\d\d?\b", text)
        if is_pod and not _appears_in(found["name"], text, "[a-z]"):
            yield draft.unverified(*found.span())
    for start, end in quotations(draft):
        words = _words(source(start))
        parts = _LEFT_OUT.split(draft.text[start:end])
        if not all(_words(part) in words for part in parts) and not draft.is_advice(start):
            yield draft.unverified(start, end)
    yield from check_current_versions(draft, context)
    yield from _wrong_times(draft, context)
    yield from _wrong_percentiles(draft, context)


def _wrong_times(draft: Draft, context: CheckContext) -> Iterator[Edit]:
    """Yields an edit for each clock time that is in no message and no relevant evidence."""
    for found in CLOCK.finditer(draft.text):
        start = found.start()
        if draft.code_at(start) or draft.is_advice(start):
            continue
        named = context.services_in(draft.line_at(start))
        rows = [*context.said, context.brief]
        for item in draft.evidence_at(start, context):
            for row in item.reading.text.splitlines():
                about = context.services_in(row) if item.reading.levels else set()
                rows += [row] if not (named and about) or named & about else []
        (time,) = values.clock_times(found[0])
        slack = _HEDGED if ABOUT.search(draft.lead_in(start, 24)) else _ROUNDED
        slack = 1 if found[3] and slack == _ROUNDED and draft.citations_at(start) else slack
        known = values.clock_times("\n".join(rows))
        gaps = (values.time_between(time + half, each) for each in known for half in (0, 12 * HOUR))
        if all(gap > slack for gap in gaps):
            yield draft.unverified(*found.span())


def _wrong_percentiles(draft: Draft, context: CheckContext) -> Iterator[Edit]:
    """Yields an edit for a cited sentence whose only percentile is not the one that was read."""
    for found in _PERCENTILE.finditer(draft.text):
        start = found.start()
        if draft.citations_at(start) and draft.asserts(*found.span()):
            readings = (item.reading for item in draft.evidence_at(start, context))
            read = _percentiles("\n".join(f"{each.text}\n{each.query.text}" for each in readings))
            if read and read.isdisjoint(_percentiles(draft.text[slice(*draft.sentence_at(start))])):
                yield draft.unverified(*found.span())


def _percentiles(text: str) -> set[str]:
    return set(map("".join, _PERCENTILE.findall(text)))


def quotations(draft: Draft) -> Iterator[tuple[int, int]]:
    """The spans that seem to quote a log line: several words, and no query or command."""
    spans = [found.span() for found in _QUOTE.finditer(draft.text)]
    spans = [span for span in spans if not draft.code_at(span[0]) and "`" not in _cut(draft, span)]
    spans = [span for span in spans if _is_attributed(draft, span)]
    for code in draft.code:
        if _may_quote_logs(draft, code):
            lines = re.finditer(r".+", code.text)
            spans += [(code.text_start + s.start(), code.text_start + s.end()) for s in lines]
    for span in spans:
        text = _cut(draft, span)
        worded = sum(bool(re.search(r"[^\W\d]{2}", word)) for word in text.split())
        worded += bool(VERSION.search(text))
        if worded >= _FEWEST_QUOTED_WORDS and not _QUERY.match(text):
            yield span


def _may_quote_logs(draft: Draft, code: Code) -> bool:
    """Whether the code span may quote logs, judged by its language and the words before it."""
    if is_command(code.text):
        return False
    if code.language is None:
        return _is_attributed(draft, (code.start, code.end))
    lead_in = draft.text[: code.start].rstrip().rpartition("\n")[2]
    is_introduced = not lead_in or _REPORTED.search(lead_in) or MARKER.search(lead_in)
    return code.language in ("log", "logs") or (
        code.language in ("", "text", "json") and bool(is_introduced)
    )


def _is_attributed(draft: Draft, span: tuple[int, int]) -> bool:
    """Whether the quotation has a citation, or its sentence mentions logs or messages.

    Quotation marks are also put around figures of speech.
    """
    reported = _REPORTED.search(draft.lead_in(span[0]) + _cut(draft, span))
    return bool(reported or draft.citations_at(span[0]))


def _cut(draft: Draft, span: tuple[int, int]) -> str:
    return draft.text[span[0] : span[1]]


def _appears_in(name: str, text: str, not_after: str) -> bool:
    for found in re.finditer(re.escape(name) + r"(?![0-9a-z])", text):
        if not re.search(f"(?:{not_after})$", text[max(0, found.start() - 2) : found.start()]):
            return True
    return False


@lru_cache(maxsize=8)
def _words(text: str) -> str:
    """Returns the text without case and punctuation, which a quotation need not copy exactly."""
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))
