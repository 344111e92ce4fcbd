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
from agent.llm.non_answers import why_no_answer
from agent.parsing.trace_ids import trace_id_in
from agent.shortcuts.lookups import is_lookup
from agent.turn.context import Turn
from agent.turn.health import measure_present
from agent.turn.proposing import offer_cards, suggested_action
from agent.turn.state import State, drafted
from guards.answers.draft import MARKER

log = structlog.get_logger()

# Each time the provider says that the request does not fit, a smaller one is sent.
OVERFLOW_TRIES = 4
# The longest that the findings' card waits for the model, which may show another cause.
CARD_WAIT_SECONDS = 10

_ASKS_HOW_IT_IS = re.compile(
    r"(?i)\W*(is|are|has|have)\b.{1,80}?\b"
    r"((?P<since>still \w+|recovered)|ok(ay)?|fine|healthy|down|failing|slow)"
    r"( (now|again|yet|too))?\W*$"
)


async def agent(state: State, turn: Turn) -> State:
    turn.progress("Checking the answer" if state["rubric_feedback"] else "Thinking")
    measure_present(turn)
    try:
        reply, tokens = await _ask(state, turn, list, schemas(turn.deps))
    except ModelFailed as failure:
        return State(no_model=f"The model {failure.reason}")
    update = State(tokens=state["tokens"] + tokens)
    if reply.tool_calls or not reply.text.strip():
        return update | State(messages=[reply])
    if why := _why_no_answer(reply, turn):
        return update | State(no_model=f"The model {why}")
    has_read = any(each.reading.status != "failed" for each in turn.evidence_log.of_this_turn)
    if not (has_read or state["draft"]) and await _code_can_look(reply, state, turn):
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
        return update | _fallback(f"The model {failure.reason}", state)
    update["tokens"] = state["tokens"] + tokens
    if not reply.text.strip():
        why = "gave no answer within its budget" if refusals else "sent an empty reply"
        return update | _fallback(f"The model {why}", state)
    if why := _why_no_answer(reply, turn):
        return update | _fallback(f"The model {why}", state)
    # Any calls in this reply are dropped with it: only its text is kept.
    update["messages"] = [*refusals, AIMessage(reply.text)]
    return update | _draft(reply)


def _was_cut(reply: AIMessage) -> bool:
    ending = reply.response_metadata
    # Chat Completions reports a cut reply in the first way, and the Responses API in the second.
    return ending.get("finish_reason") == "length" or ending.get("status") == "incomplete"


def _draft(reply: AIMessage) -> State:
    note = " …\n\n_The model's reply was cut off here._" if _was_cut(reply) else ""
    return drafted(Answer(text=reply.text + note), model_wrote=True)


async def _code_can_look(reply: AIMessage, state: State, turn: Turn) -> bool:
    """Whether code should answer this follow-up with a new read, since the model made none.

    That applies to a trace ID, to a question about whether something is healthy, and to a request
    to see logs or the like if the reply cites nothing.
    """
    text, sweeper = turn.question.text, turn.deps.sweeper
    if state["brief_turn"] == state["turn"] or state["correction"] or state["proposals"]:
        return False
    if is_lookup(text) and not MARKER.search(reply.text):
        return True
    if trace_id_in(text) and turn.deps.sources.traces:
        return True
    if not (asked := _ASKS_HOW_IT_IS.match(text)):
        return False
    return bool((asked["since"] and state.get("incident")) or await sweeper.named(text, turn.scope))


def _fallback(why: str, state: State) -> State:
    """Leaves the answer to code, unless the rubric sent an earlier draft back. That one is kept."""
    return State() if state["draft"] else State(no_model=why)


def _why_no_answer(reply: AIMessage, turn: Turn) -> str:
    instructions = _system(turn), prompts.FORCE_ANSWER, prompts.feedback(())
    tools = [each["function"]["name"] for each in schemas(turn.deps)]
    return why_no_answer(
        reply.text, turn.question.text, instructions, tools, was_cut=_was_cut(reply)
    )


def _system(turn: Turn) -> str:
    return prompts.system(turn.deps.limits, can_propose=turn.deps.proposer is not None)


async def _ask(
    state: State,
    turn: Turn,
    shape: Callable[[Sequence[AnyMessage]], list[AnyMessage]],
    tools: Sequence[dict[str, Any]] = (),
) -> tuple[AIMessage, int]:
    """Returns the model's reply and the tokens that it cost. Raises `ModelFailed`."""
    limits = turn.deps.limits
    asking = asyncio.create_task(_ask_within_context(state, turn, shape, tools))
    try:
        async with asyncio.timeout(turn.deadline + limits.model_seconds - time.monotonic()):
            await _offer_card_if_slow(asking, state, turn)
            reply, size = await asking
    except TimeoutError as error:
        raise ModelFailed("did not answer in time") from error
    except ModelFailed as failure:
        log.warning("the model failed", error=str(failure))
        raise
    finally:
        asking.cancel()
    # Some servers report no usage, and their spend has to be capped too.
    tokens = reply.usage_metadata["total_tokens"] if reply.usage_metadata else size // 4
    await turn.deps.tokens_today.add(tokens)
    return reply, tokens


async def _offer_card_if_slow(asking: asyncio.Task[Any], state: State, turn: Turn) -> None:
    """Posts the card that the findings call for, once the model has kept it waiting too long."""
    if state["brief_turn"] != state["turn"]:
        return
    waited = sum(step["seconds"] for step in state["steps"] if step["node"] != "sweep")
    await asyncio.wait([asking], timeout=CARD_WAIT_SECONDS - waited)
    if not asking.done() and (offer := await suggested_action(None, state, turn)):
        await offer_cards(offer.ids, None, turn)


async def _ask_within_context(
    state: State,
    turn: Turn,
    shape: Callable[[Sequence[AnyMessage]], list[AnyMessage]],
    tools: Sequence[dict[str, Any]],
) -> tuple[AIMessage, int]:
    assert turn.deps.model is not None
    room, tries = turn.deps.limits.context_size, OVERFLOW_TRIES
    while True:
        messages = shape(transcript(_system(turn), state, turn.evidence_log.by_id, room))
        size = sum(len(message.text) for message in messages)
        try:
            return await turn.deps.model.reply(messages, tools), size
        except Overflow:
            room, tries = size * 3 // 5, tries - 1
            if not tries:
                raise
