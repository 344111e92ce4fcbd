"""Ways to run the real bot inside a test."""

import asyncio
import itertools
import os
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from zoneinfo import ZoneInfo

import pytest

from agent.events import Answer, Findings, Work
from agent.turn.context import Question
from bot.config.settings import load_settings
from bot.server import serve
from bot.wiring import open_core
from lab.sweeping import PATIENT_ENV
from lab.tasks import background, until
from tests.forked import forked
from tests.sweeps import SharedSweepers

_turns = itertools.count(1)


@dataclass
class Outcome:
    events: list

    def only(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def answer(self):
        (answer,) = self.only(Answer)
        return answer

    @property
    def findings(self):
        (findings,) = self.only(Findings)
        return findings

    @property
    def work(self):
        return self.only(Work)[-1]

    @property
    def path(self):
        return [step.node for step in self.work.steps]


def question(text, thread="terminal:test"):
    turn = f"turn-{next(_turns)}"
    return Question(thread=thread, turn=turn, text=text, asker="responder", zone=ZoneInfo("UTC"))


async def ask(core, text, thread="terminal:test"):
    """One turn on the real graph."""
    events = []
    await core.agent.answer(question(text, thread), events.append)
    return Outcome(events)


async def oncall(*arguments, env=None):
    """Runs the command in a forked process. Returns its exit code, its output and its errors."""
    env = os.environ | PATIENT_ENV | (env or {})
    with NamedTemporaryFile() as out, NamedTemporaryFile() as errors:
        async with forked(arguments, env, Path.cwd(), out=out.name, errors=errors.name) as process:
            await asyncio.to_thread(process.join)
        return process.exitcode, out.read().decode(), errors.read().decode()


async def run_program(command, *arguments, env=None):
    """Starts a program afresh, such as the installed `oncall`. Returns what `oncall` does."""
    process = await asyncio.create_subprocess_exec(
        command,
        *arguments,
        env=os.environ | PATIENT_ENV | (env or {}),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    out, errors = await process.communicate()
    return process.returncode, out.decode(), errors.decode()


@pytest.fixture(scope="session")
def shared_sweepers():
    return SharedSweepers()


@pytest.fixture
async def new_core(shared_sweepers):
    """`await new_core(**env)`: the bot without Slack, on a database in the test's folder."""
    async with AsyncExitStack() as stack:

        async def start(**env):
            with shared_sweepers.lending(env):
                return await stack.enter_async_context(open_core(load_settings(PATIENT_ENV | env)))

        yield start


@pytest.fixture
async def start_bot(new_core, slack):
    """`await start_bot(**env)`: the whole bot, in this process, listening to the stand-in."""
    async with AsyncExitStack() as stack:

        async def start(**env):
            core = await new_core(**{"ONCALL_HOST": "127.0.0.1", **slack.env, **env})
            await stack.enter_async_context(background(serve(core)))
            if core.settings.slack.app_token.get_secret_value():
                await slack.connected()
            return core

        yield start


async def idle(core, slack, seconds=90):
    """Waits until everything that was said has been dealt with, so that silence can be checked."""

    async def done():
        return not await core.inbox.backlog()

    await slack.delivery.settled()
    await until(done, "the inbox to empty", seconds=seconds)
