"""Collects what the rubric checks a draft against."""

import re
from functools import partial

from langchain_core.messages import ToolMessage

from agent.llm import history
from agent.topology.names import Topology
from agent.turn.context import Turn
from agent.turn.health import actions_run, proven_healthy
from agent.turn.state import State, budget_remains
from guards.answers.review import CheckContext
from stores.sources import Sources
from stores.types.evidence import Origin

MOST_RECALLED = 50
# Code writes these tools' results, so an answer may repeat them without a citation.
_TRUSTED_TOOLS = ("sweep", "history", "propose")


async def check_context(draft: str, state: State, turn: Turn) -> CheckContext:
    """Returns the context for `draft`. Of older turns it loads only what the draft cites."""
    deps, thread = turn.deps, turn.question.thread
    cited = {marker.lower() for marker in re.findall(r"(?i)\be\d{1,6}\b", draft, re.ASCII)}
    runs = (run.lstrip("0") for run in re.findall(r"[0-9a-fA-F]{8,32}", draft))
    fragments = list(dict.fromkeys(run for run in runs if len(run) >= 6))[:MOST_RECALLED]
    await turn.evidence_log.recall(cited, fragments)
    said = [entry.text for entry in await deps.journal.mentioning(thread, fragments)]
    said += [messages[0].text for messages in history.turns(state["messages"])]
    told = [
        message.text
        for message in state["messages"]
        if isinstance(message, ToolMessage) and message.name in _TRUSTED_TOOLS
    ]
    # Only the model's names are checked, so code's answers need not wait for a slow store.
    topology = await deps.sweeper.topology() if state["model_wrote"] else Topology([], {})
    return CheckContext(
        evidence=turn.evidence_log.evidence,
        turn=turn.question.turn,
        said=said,
        brief="\n".join([state.get("brief", ""), *told]),
        trace_store=deps.sources.traces,
        services=topology.entities,
        meant=topology.meant,
        origins=_origins(deps.sources),
        budget_remains=budget_remains(state),
        actions_run=await actions_run(turn),
        proven_healthy=partial(proven_healthy, turn=turn),
    )


def _origins(sources: Sources) -> list[Origin]:
    stores: dict[Origin, object] = {
        "metrics": sources.metrics,
        "traces": sources.traces,
        "logs": sources.logs,
        "cluster": sources.clusters,
    }
    return [origin for origin, store in stores.items() if store]
