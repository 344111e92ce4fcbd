"""The node that runs the model's tool calls. Every call gets a reply, even if it is refused."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import structlog
from langchain_core.messages import AIMessage, ToolCall, ToolMessage

from agent.actions import DESCRIPTION, Request
from agent.llm import prompts
from agent.tools.calls import (
    HistoryArguments,
    SweepArguments,
    check_place,
    has_history,
    not_run,
    readings_of,
)
from agent.tools.tool import UNREADABLE, AnyTool, Arguments, schema
from agent.turn.context import Dependencies, Turn
from agent.turn.overview import history
from agent.turn.proposing import propose
from agent.turn.state import State
from agent.turn.sweeping import run_sweep
from agent.wording import sanitised
from guards.budget import Ruling, decide_calls, signature
from stores.errors import StoreError
from stores.types.evidence import Reading

log = structlog.get_logger()

_SWEEP = "Rank suspects across all sources again, for now or another time or service."
_HISTORY = "List episodes of trouble, and deploys and other changes, beyond the day in the brief."
_schema: Callable[[str, str, type[Arguments]], dict[str, Any]] = cache(schema)


def schemas(deps: Dependencies) -> list[dict[str, Any]]:
    offered = [(tool.name, tool.description, tool.arguments) for tool in deps.tools]
    offered.append(("sweep", _SWEEP, SweepArguments))
    if has_history(deps.sources):
        offered.append(("history", _HISTORY, HistoryArguments))
    if deps.proposer:
        offered.append(("propose", DESCRIPTION, Request))
    return [_schema(*each) for each in offered]


async def tools(state: State, turn: Turn) -> State:
    reply = state["messages"][-1]
    assert isinstance(reply, AIMessage)
    calls = reply.tool_calls
    signatures = [signature(call["name"], call["args"]) for call in calls]
    remaining = state["budget"] - state["tool_calls_used"]
    rulings = decide_calls(signatures, state["calls_made"], remaining)
    # A sweep adds its incident to this, and a proposal its id.
    update = State(
        tool_calls_used=state["tool_calls_used"] + min(len(calls), remaining),
        calls_made=state["calls_made"] + signatures[:remaining],
        proposals=list(state["proposals"]),
    )
    update["messages"] = await asyncio.gather(
        *(
            _answer(call, ruling, state, turn, update)
            for call, ruling in zip(calls, rulings, strict=True)
        )
    )
    return update


async def _answer(
    call: ToolCall, ruling: Ruling, state: State, turn: Turn, update: State
) -> ToolMessage:
    def refusal(text: str) -> ToolMessage:
        return ToolMessage(sanitised(text), tool_call_id=call["id"])

    if ruling != "run":
        return refusal(prompts.REPEATED if ruling == "repeat" else prompts.OVER_BUDGET)
    names = [each["function"]["name"] for each in schemas(turn.deps)]
    if call["name"] not in names:
        return refusal(f"Not run: no such tool. There are: {', '.join(names)}.")
    if UNREADABLE in call["args"]:
        return refusal("Not run: the arguments were not a JSON object.")
    try:
        async with asyncio.timeout(turn.deadline - time.monotonic()):
            return await _run(call, state, turn, update)
    except TimeoutError:
        return refusal(prompts.OVER_BUDGET)
    except (StoreError, ValueError) as error:
        log.info("a call could not be run", tool=call["name"], error=not_run(error))
        return refusal(not_run(error))


async def _run(call: ToolCall, state: State, turn: Turn, update: State) -> ToolMessage:
    name, given = call["name"], call["args"]
    if name == "sweep":
        text = await _sweep(SweepArguments.model_validate(given), state, turn, update)
    elif name == "history":
        text = await _history(HistoryArguments.model_validate(given), turn)
    elif name == "propose":
        turn.progress("Preparing a proposal")
        offer = await propose(Request.model_validate(given), state, turn)
        update["proposals"] += offer.ids
        text = sanitised(offer.text)
    else:
        tool = next(tool for tool in turn.deps.tools if tool.name == name)
        ids = [turn.evidence_log.cite(reading) for reading in await _read(tool, given, turn)]
        return ToolMessage("", tool_call_id=call["id"], artifact=ids)
    return ToolMessage(text, tool_call_id=call["id"], name=name)


async def _sweep(given: SweepArguments, state: State, turn: Turn, update: State) -> str:
    inquiry = given.inquiry(turn.scope)
    await check_place(inquiry.place, turn.deps.sources, turn.deps.sweeper)
    findings, found = await run_sweep(inquiry, state, turn)
    update.update(found)
    return findings.text


async def _history(given: HistoryArguments, turn: Turn) -> str:
    turn.progress("Listing episodes and changes")
    overview, about = await given.read(turn.deps.sweeper, turn.scope)
    return history(overview, turn.scope, turn.evidence_log, about)


async def _read(tool: AnyTool, given: dict[str, Any], turn: Turn) -> Sequence[Reading]:
    arguments = tool.arguments.model_validate(given)
    turn.progress(tool.progress)
    return await _with_known_names(await readings_of(tool, arguments, turn.scope), turn)


async def _with_known_names(readings: Sequence[Reading], turn: Turn) -> Sequence[Reading]:
    """Maps each reading's faulty service to its known entity.

    Two stores may spell one service differently, and could otherwise not confirm each other.
    """
    if not any(reading.faults for reading in readings):
        return readings
    resolve = (await turn.deps.sweeper.topology()).resolve
    return [
        replace(each, faults=tuple(replace(f, service=resolve(f.service)) for f in each.faults))
        for each in readings
    ]
