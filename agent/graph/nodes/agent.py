"""The two nodes that ask the model."""

import asyncio
import re
import time
from collections.abc import Callable, Sequence
from typing import Any

import structlog
from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from agent.events import Answer
from agent.graph.nodes.tools import schemas
from agent.graph.transcript import flattened, transcript
from agent.llm import prompts
from agent.llm.errors import ModelFailed, Overflow
from agent.parsing.trace_ids import trace_id_in
from agent.turn.context import Turn
from agent.turn.health import measure_present
from agent.turn.state import State, drafted
from agent.wording import code

log = structlog.get_logger()

# Each time the provider says that the request does not fit, a smaller one is sent.
OVERFLOW_TRIES = 4

_ASKS_HOW_IT_IS = re.compile(
    r"(?i)\W*(is|are|has|have)\b.{1,80}?\b"
    r"((?P<since>still \w+|recovered)|ok(ay)?|fine|healthy|down|failing|slow)"
    r"( (now|again|yet|too))?\W*$"
)


async def agent(state: State, turn: Turn) -> State:
    turn.progress("Checking the answer" if state["rubric_feedback"] else "Thinking")
    measure_present(state, turn)
    try:
        reply, tokens = await _ask(state, turn, list, schemas(turn.deps))
    except ModelFailed as failure:
        return State(no_model=f"The model {failure.reason}")
    update = State(tokens=state["tokens"] + tokens)
    if reply.tool_calls or not reply.text.strip():
        return update | State(messages=[reply])
    has_read = any(each.reading.status != "failed" for each in turn.evidence_log.of_this_turn)
    if not (has_read or state["draft"]) and await _code_can_look(state, turn):
        return update | State(no_model="The model answered without looking")
    return update | State(messages=[reply]) | _draft(reply)


async def force_answer(state: State, turn: Turn) -> State:
    turn.progress("Writing the answer")
    wanted = state["messages"][-1]
    refusals: list[AnyMessage] = [
        ToolMessage(prompts.OVER_BUDGET, tool_call_id=call["id"])
        for call in (wanted.tool_calls if isinstance(wanted, AIMessage) else [])
    ]
    update = State(messages=refusals, tool_calls_used=state["budget"])
    try:
        reply, tokens = await _ask(state, turn, flattened)
    except ModelFailed as failure:
        return update | await _fallback(f"The model {failure.reason}", state, turn)
    update["tokens"] = state["tokens"] + tokens
    if not reply.text.strip():
        why = "gave no answer within its budget" if refusals else "sent an empty reply"
        return update | await _fallback(f"The model {why}", state, turn)
    # Any calls in this reply are dropped with it: only its text is kept.
    update["messages"] = [*refusals, AIMessage(reply.text)]
    return update | _draft(reply)


def _draft(reply: AIMessage) -> State:
    ending = reply.response_metadata
    # Chat Completions reports a cut reply in the first way, and the Responses API in the second.
    cut = ending.get("finish_reason") == "length" or ending.get("status") == "incomplete"
    note = " …\n\n_The model's reply was cut off here._" if cut else ""
    return drafted(Answer(text=reply.text + note), model_wrote=True)


async def _code_can_look(state: State, turn: Turn) -> bool:
    """Whether code should answer this follow-up with a new read, since the model made none.

    That applies to a trace ID, and to a question about whether something is healthy.
    """
    text, sweeper = turn.question.text, turn.deps.sweeper
    if state["brief_turn"] == state["turn"] or state["correction"] or state["proposals"]:
        return False
    if trace_id_in(text) and turn.deps.sources.traces:
        return True
    if not (asked := _ASKS_HOW_IT_IS.match(text)):
        return False
    return bool((asked["since"] and state.get("incident")) or await sweeper.named(text, turn.scope))


async def _fallback(why: str, state: State, turn: Turn) -> State:
    """Returns an answer that code writes when the model gives none.

    If the rubric sent an earlier draft back, that draft is kept instead.
    """
    if state["draft"]:
        return State()
    if await _code_can_look(state, turn):
        return State(no_model=why)
    read = [
        f"- {code(each.reading.query.text[:80])}: {each.reading.status} [{each.id}]"
        for each in turn.evidence_log.of_this_turn[-state["tool_calls_used"] :]
        if state["tool_calls_used"]
    ]
    lines = [state["brief_conclusion"], "", f"{why}. That is from my first sweep."]
    text = "\n".join([*lines, "Since then I read:", *read] if read else lines)
    return drafted(Answer(text=text))


async def _ask(
    state: State,
    turn: Turn,
    shape: Callable[[Sequence[AnyMessage]], list[AnyMessage]],
    tools: Sequence[dict[str, Any]] = (),
) -> tuple[AIMessage, int]:
    """Returns the model's reply and the tokens that it cost. Raises `ModelFailed`."""
    limits = turn.deps.limits
    try:
        async with asyncio.timeout(turn.deadline + limits.model_seconds - time.monotonic()):
            reply, size = await _ask_within_context(state, turn, shape, tools)
    except TimeoutError as error:
        raise ModelFailed("did not answer in time") from error
    except ModelFailed as failure:
        log.warning("the model failed", error=str(failure))
        raise
    # Some servers report no usage, and their spend has to be capped too.
    tokens = reply.usage_metadata["total_tokens"] if reply.usage_metadata else size // 4
    await turn.deps.tokens_today.add(tokens)
    return reply, tokens


async def _ask_within_context(
    state: State,
    turn: Turn,
    shape: Callable[[Sequence[AnyMessage]], list[AnyMessage]],
    tools: Sequence[dict[str, Any]],
) -> tuple[AIMessage, int]:
    assert turn.deps.model is not None
    room, tries = turn.deps.limits.context_size, OVERFLOW_TRIES
    system = prompts.system(turn.deps.limits, can_propose=turn.deps.proposer is not None)
    while True:
        messages = shape(transcript(system, state, turn.evidence_log.by_id, room))
        size = sum(len(message.text) for message in messages)
        try:
            return await turn.deps.model.reply(messages, tools), size
        except Overflow:
            room, tries = size * 3 // 5, tries - 1
            if not tries:
                raise
