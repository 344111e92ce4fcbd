"""Checks an answer against the thread's evidence, and corrects what it can."""

from dataclasses import replace

from guards.answers.action_claims import check_action_claims
from guards.answers.certainty import check_certainty, claimed_cause, resolved, without_cause_line
from guards.answers.citations import check_citations
from guards.answers.commit_ids import check_commit_ids
from guards.answers.draft import Draft
from guards.answers.figures import check_figures
from guards.answers.health_claims import check_health_claims
from guards.answers.literals import check_literals
from guards.answers.review import CheckContext, Edit, Review, edited
from guards.answers.sufficiency import assess
from guards.answers.tags import without_tags
from guards.answers.trace_ids import check_trace_ids

MAX_PROBLEMS = 12


async def review(draft: str, context: CheckContext) -> Review:
    """Runs every check on an answer that the model wrote."""
    cited, problems = _with_markers(draft, context)
    text, name = without_cause_line(cited.text, context)
    text, tags = without_tags(text)
    answer = Draft(text.rstrip())
    edits = [
        *await check_health_claims(answer, tags, context),
        *check_action_claims(answer, tags, context),
        *check_figures(answer, context),
        *check_literals(answer, context),
        *check_commit_ids(answer, context),
    ]
    if not (name := name or claimed_cause(answer, context)):
        return await _finished_review(answer, edits, problems, context)

    cause = resolved(name, context)
    support = assess(cause, [item.reading for item in context.evidence], context.origins)
    certainty = list(check_certainty(answer, cause, support, context))
    # The request for missing evidence comes first: reading that may change everything else.
    problems = [edit.problem for edit in reversed(certainty)] + problems
    result = await _finished_review(answer, edits + certainty, problems, context)
    return replace(result, cause=cause.name, confidence=support.confidence)


async def review_findings(text: str, context: CheckContext) -> Review:
    """Checks only the citations and trace IDs, for text that code wrote."""
    findings, problems = _with_markers(text, context)
    return await _finished_review(findings, [], problems, context)


def _with_markers(text: str, context: CheckContext) -> tuple[Draft, list[str]]:
    edits = list(check_citations(Draft(text), context.by_id))
    return Draft(edited(text, edits)), [edit.problem for edit in edits]


async def _finished_review(
    draft: Draft, edits: list[Edit], problems: list[str], context: CheckContext
) -> Review:
    """Checks the trace IDs, applies all the edits, and collects the problems."""
    trace_edits, traces = await check_trace_ids(draft, context)
    edits = trace_edits + edits
    distinct = dict.fromkeys(filter(None, [*problems, *(edit.problem for edit in edits)]))
    cited = (context.by_id[name] for name in draft.cited if name in context.by_id)
    return Review(
        text=edited(draft.text, edits),
        problems=tuple(distinct)[:MAX_PROBLEMS],
        traces=traces,
        evidence={item.id: item.reading.query for item in cited},
    )
