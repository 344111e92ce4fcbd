"""Checks an answer against what the thread has seen, and mends what it can."""

from dataclasses import replace

from guards.certainty import check_certainty, claimed_cause, resolved, without_cause_line
from guards.citations import check_citations
from guards.deeds import check_deeds
from guards.draft import Draft
from guards.figures import check_figures
from guards.literals import check_literals
from guards.review import Edit, Grounds, Review, edited
from guards.sufficiency import assess
from guards.trace_ids import check_trace_ids

MOST_PROBLEMS = 12


async def review(draft: str, grounds: Grounds) -> Review:
    """Every check, for an answer that the model wrote."""
    cited, problems = _with_markers(draft, grounds)
    text, cause = without_cause_line(cited.text)
    answer = Draft(text.rstrip())
    checks = (check_deeds, check_figures, check_literals)
    edits = [edit for check in checks for edit in check(answer, grounds)]
    if not (cause := cause or claimed_cause(answer, grounds)):
        return await _concluded(answer, edits, problems, grounds)

    cause = resolved(cause, grounds)
    support = assess(cause, [item.reading for item in grounds.evidence], grounds.origins)
    certainty = list(check_certainty(answer, cause, support, grounds))
    # The missing piece comes first: reading it may change everything else.
    problems = [edit.problem for edit in reversed(certainty)] + problems
    result = await _concluded(answer, edits + certainty, problems, grounds)
    return replace(result, cause=cause.name, confidence=support.confidence)


async def review_findings(text: str, grounds: Grounds) -> Review:
    """Markers and trace IDs alone, for text that code wrote."""
    findings, problems = _with_markers(text, grounds)
    return await _concluded(findings, [], problems, grounds)


def _with_markers(text: str, grounds: Grounds) -> tuple[Draft, list[str]]:
    edits = list(check_citations(Draft(text), grounds.by_id))
    return Draft(edited(text, edits)), [edit.problem for edit in edits]


async def _concluded(
    draft: Draft, edits: list[Edit], problems: list[str], grounds: Grounds
) -> Review:
    trace_edits, traces = await check_trace_ids(draft, grounds)
    edits = trace_edits + edits
    distinct = dict.fromkeys(filter(None, [*problems, *(edit.problem for edit in edits)]))
    cited = (grounds.by_id[name] for name in draft.cited if name in grounds.by_id)
    return Review(
        text=edited(draft.text, edits),
        problems=tuple(distinct)[:MOST_PROBLEMS],
        traces=traces,
        evidence={item.id: item.reading.query for item in cited},
    )
