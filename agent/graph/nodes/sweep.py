"""The first node of a thread: runs the sweep, posts the findings and writes the model's brief."""

from agent.llm import prompts
from agent.turn.commits import commits_if_quick
from agent.turn.context import Turn
from agent.turn.correcting import correction_of
from agent.turn.overview import history
from agent.turn.state import NO_MODEL, State
from agent.turn.sweeping import post_findings, run_sweep
from agent.wording import sanitised


async def sweep(state: State, turn: Turn) -> State:
    findings, update = await run_sweep(turn.inquiry, state, turn)
    related = await post_findings(findings, update, turn)
    if turn.deps.model and not state["no_model"]:
        # It loads while the stores are read for the brief.
        turn.deps.model.load()
    if correction := await correction_of(findings, update, state, turn):
        findings, update = correction
        related = await post_findings(findings, update, turn)
    inventory = await turn.deps.sweeper.inventory(turn.scope, findings.suspects)
    brief = prompts.brief(findings.text, await _day(state, turn), sanitised(inventory))
    if not state["no_model"] and (commits := await commits_if_quick(turn)):
        brief += prompts.commits(commits.text)
    if related.runbook:
        brief += prompts.runbook(related.runbook.name, related.runbook.text)
        update["runbook"] = related.runbook.model_dump()
    return update | State(
        brief=brief,
        brief_conclusion=findings.lead().text,
        brief_turn=state["turn"],
        hints=related.hints,
    )


async def _day(state: State, turn: Turn) -> str:
    """Returns the last day's episodes and changes. They are read only if a model may need them."""
    if state["no_model"] == NO_MODEL:
        return ""
    return history(await turn.deps.sweeper.overview(turn.scope), turn.scope, turn.evidence_log)
