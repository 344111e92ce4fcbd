"""Lets bots that only talk about the shared shop share one `Sweeper`, as a bot's threads do.

Its own caches then spare most of those tests a second of CPU for the same first sweep.
"""

import copy
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from pathlib import Path
from unittest import mock

from agent.sweeper import Sweeper
from bot.config.file import Config
from bot.config.settings import load_settings
from bot.sources import connect
from lab.sweeping import PATIENT

# Settings that change nothing in a sweep. A bot with any other gets a `Sweeper` of its own.
_UNRELATED = (
    *("OPENAI_", "SLACK_", "ONCALL_ALLOW", "ONCALL_APPROVERS", "ONCALL_HOST", "ONCALL_MODEL"),
    *("ONCALL_TOOL_BUDGET", "ONCALL_TURNS_PER_HOUR"),
)


class SharedSweepers:
    def __init__(self):
        self._by_settings = {}

    @asynccontextmanager
    async def offering(self, env):
        """Keeps a `Sweeper` for the world with these settings, which nothing may change."""
        async with AsyncExitStack() as stack:
            connections = await connect(load_settings(env), Config(), None, stack)
            self._by_settings[_key(env)] = Sweeper(connections.sources(), {}, PATIENT)
            stack.callback(self._by_settings.pop, _key(env))
            yield

    def lending(self, env):
        """A bot that is built in this block gets the `Sweeper` for its settings, if any."""
        shared = self._by_settings.get(_key(env))
        if shared is None or Path("oncall.toml").exists():
            return nullcontext()
        # A test may patch its copy.
        own = copy.copy(shared)
        own.sweep = shared.sweep
        return mock.patch("bot.wiring.Sweeper", return_value=own)


def _key(env):
    return frozenset(pair for pair in env.items() if not pair[0].startswith(_UNRELATED))
