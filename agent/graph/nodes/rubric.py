"""The last node: checks the draft answer, and then publishes it or sends it back."""

from langchain_core.messages import HumanMessage

from agent.events import Answer, Read, Step, Work
from agent.graph.attachments import with_attachments
from agent.llm import history, prompts
from agent.turn.check_context import check_context
from agent.turn.commits import finish_commits
from agent.turn.context import Turn
from agent.turn.health import measured_line
from agent.turn.proposing import offer_cards, suggested_action
from agent.turn.redaction import redacted_chart
from agent.turn.state import State
from agent.turn.superseding import superseding
from agent.wording import excerpt, plain, urls_in
from guards.answers.rubric import review, review_findings
from guards.redaction import redact
from stores.types.telemetry import source_title

LONGEST_DRAFT = 12_000


async def rubric(state: State, turn: Turn) -> State:
    if state["draft"] is None:
        return await _finish(None, state, turn, corrected=False)
    draft = Answer.model_validate(state["draft"])
    text = redact(draft.text)
    if state["model_wrote"] and len(text) > LONGEST_DRAFT:
        text = text[:LONGEST_DRAFT].rpartition(" ")[0] + " … (cut for length)"
    check = review if state["model_wrote"] else review_findings
    checked = await check(text, await check_context(text, state, turn))
    if checked.problems and state["model_wrote"] and not state["rubric_revision_count"]:
        feedback = prompts.feedback(checked.problems)
        return State(
            messages=[HumanMessage(feedback)], rubric_feedback=feedback, rubric_revision_count=1
        )
    answer = draft.model_copy(
        update={
            "text": "\n\n".join([checked.text, *_failed_sources(turn)]),
            "evidence": checked.evidence,
            "traces": checked.traces,
            "urls": draft.urls or _runbook_urls(checked.text, state),
            "measured": await measured_line(turn) if state["model_wrote"] else "",
            "cause": checked.cause,
            "confidence": checked.confidence,
        }
    )
    return await _finish(answer, state, turn, corrected=bool(checked.problems))


def _runbook_urls(text: str, state: State) -> list[str]:
    given = urls_in((state.get("runbook") or {}).get("text", ""))
    return [url for url in urls_in(text) if url in given]


def _failed_sources(turn: Turn) -> list[str]:
    """Returns a line for each source whose every read failed in this turn.

    Code adds them, because a model may answer as though the source had shown nothing wrong.
    """
    readings = [each.reading for each in turn.evidence_log.of_this_turn]
    answered = {each.query.source for each in readings if each.status != "failed"}
    down = {each.query.source: each for each in readings if each.query.source not in answered}
    reasons = {name: each.text.removeprefix(f"{name}: ") for name, each in down.items()}
    return [
        f"_Could not check {source_title(name)}: {plain(excerpt(why, 200))}_"
        for name, why in reasons.items()
    ]


async def _finish(answer: Answer | None, state: State, turn: Turn, *, corrected: bool) -> State:
    """Publishes the answer, the cards and the work. With no answer, the findings stand alone."""
    offer = await suggested_action(answer, state, turn)
    if offer and not offer.ids:
        why = offer.text
        answer = (
            answer.model_copy(update={"text": f"{answer.text}\n\n{why}"})
            if answer
            else Answer(text=why)
        )
    update = State()
    if answer:
        shown, update = await superseding(await with_attachments(answer, state, turn), state, turn)
        chart, *more = map(redacted_chart, (shown.chart, *shown.more_charts))
        await turn.publish(shown.model_copy(update={"chart": chart, "more_charts": more}))
    await offer_cards([*state["proposals"], *(offer.ids if offer else ())], answer, turn)
    commits = await finish_commits(state, turn)
    if commits and commits.text not in (brief := update.get("brief", state.get("brief", ""))):
        update["brief"] = brief and brief + prompts.commits(commits.text)
    outcome = "mended" if corrected else "rewritten" if state["rubric_revision_count"] else "passed"
    reads = {
        each.id: Read(query=each.reading.query, status=each.reading.status)
        for each in turn.evidence_log.of_this_turn
    }
    steps = [Step(**step) for step in state["steps"]]
    await turn.publish(Work(steps=steps, reads=reads, tokens=state["tokens"], rubric=outcome))
    said = answer.text if answer else "(Code answered, with findings or a card.)"
    return update | State(
        messages=[history.answer_message(state["turn"], said)], rubric_feedback="", draft=None
    )
