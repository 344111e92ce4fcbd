"""Adds a runbook name, a note or a chart to the model's answer after it has been checked."""

from contextlib import suppress

from agent.events import Answer, Chart
from agent.incidents.runbooks import Part
from agent.shortcuts.charts import asks_for_chart
from agent.shortcuts.verdicts import noted
from agent.tools.metrics import chart_metrics
from agent.turn.context import Turn
from agent.turn.state import State
from stores.errors import StoreError


async def with_attachments(answer: Answer, state: State, turn: Turn) -> Answer:
    if not state["model_wrote"]:
        return answer
    if (runbook := state.get("runbook")) and state["brief_turn"] == state["turn"]:
        text = f"{answer.text}\n\nRunbook: {Part.model_validate(runbook).name}"
        answer = answer.model_copy(update={"text": text})
    if state["correction"]:
        answer = answer.model_copy(update={"text": f"{answer.text}\n\n{await noted(turn)}"})
    if asks_for_chart(turn.question.text):
        answer = answer.model_copy(update={"chart": await _chart(answer, turn)})
    return answer


async def _chart(answer: Answer, turn: Turn) -> Chart | None:
    """Returns a chart of the first metric that the answer cites, so the model needs no tool."""
    queries = (each for each in answer.evidence.values() if each.source == "prometheus")
    if (query := next(queries, None)) and query.text and (metrics := turn.deps.sources.metrics):
        with suppress(StoreError):
            return (await chart_metrics(metrics, query.text, query.window, turn.scope))[0]
    return None
