"""Measures the current health with sweeps, to check the model's claims against."""

import asyncio
import time
from collections.abc import Collection
from dataclasses import replace

from agent.parsing.inquiry import Inquiry
from agent.report.result import Report
from agent.turn.context import Turn
from agent.turn.unevaluated import with_unevaluated_rule
from agent.wording import clock, code, sanitised
from guards.answers.review import EVERYTHING
from stores.types.telemetry import MINUTE


async def proven_healthy(names: Collection[str], turn: Turn) -> set[str]:
    """Returns those of the names that a sweep of this moment proves healthy.

    The turn may have begun minutes ago, and good news must not be that old.
    """
    turn = replace(turn, scope=replace(turn.scope, now=turn.question.at or time.time()))
    named = sorted(set(names) - {EVERYTHING})
    proven = (
        {EVERYTHING} if EVERYTHING in names and not (await _of_the_thread(turn)).doubt else set()
    )
    if not named:
        return proven
    sweeps = (turn.deps.sweeper.sweep(Inquiry("", turn.scope, name=name)) for name in named)
    for name, report in zip(named, await asyncio.gather(*sweeps), strict=True):
        proven |= {name} if report.is_named_well else set()
    if turn.question.alert and (await _of_the_thread(turn)).doubt:
        # An alert that names nothing may be about any of them.
        alerted = await turn.deps.sweeper.subjects(_inquiry(turn))
        proven -= {each.name.lower() for each in alerted} or proven
    return proven


async def actions_run(turn: Turn) -> list[tuple[str, str]]:
    proposer = turn.deps.proposer
    return await proposer.carried_out(turn.question.thread) if proposer else []


async def measured_line(turn: Turn) -> str:
    """Returns the line under a model's answer: what is still wrong, and which actions ran.

    It contradicts a false claim of health or of an action, even one that `guards.answers` missed.
    """
    report = await with_unevaluated_rule(await measure_present(turn), _inquiry(turn), turn)
    doubt, ran = report.doubt, await actions_run(turn)
    actions = ", ".join(f"{verb.replace('_', ' ')} {code(target)}" for verb, target in ran)
    news = f"No all-clear at {clock(turn.scope.now, turn.scope)}: {doubt}. " if doubt else ""
    return sanitised(f"{news}Actions that the bot has run in this thread: {actions or 'none'}.")


def measure_present(turn: Turn) -> asyncio.Task[Report]:
    """Starts the sweep for `measured_line`, once a turn, so that it runs while the model works."""
    turn.present.task = turn.present.task or asyncio.create_task(_present(turn))
    return turn.present.task


async def _present(turn: Turn) -> Report:
    """Returns this turn's own sweep if it reaches the present, or else one that threads share."""
    if turn.sweeps and turn.sweeps[-1].window.end >= turn.scope.now - MINUTE:
        return turn.sweeps[-1]
    return await turn.deps.sweeper.sweep(_inquiry(turn))


async def _of_the_thread(turn: Turn) -> Report:
    inquiry = _inquiry(turn)
    return await with_unevaluated_rule(await turn.deps.sweeper.sweep(inquiry), inquiry, turn)


def _inquiry(turn: Turn) -> Inquiry:
    """Returns an inquiry about the present, and about the thread's alert if it has one."""
    alert = turn.question.alert
    return alert.inquiry("", turn.scope) if alert else Inquiry("", turn.scope)
