"""Builds only the sweeper, for commands that do not need the graph and its slow imports."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from agent.sweeper import Sweeper
from bot.config.file import Config
from bot.config.settings import Settings
from bot.sources import connect
from stores.db.database import open_database


@asynccontextmanager
async def open_sweeper(settings: Settings, config: Config) -> AsyncIterator[Sweeper]:
    async with open_database(settings.database_url) as database, AsyncExitStack() as stack:
        sources = (await connect(settings, config, database, stack)).sources()
        sweeper = Sweeper(sources, config.services, settings.oncall.deadlines)
        stack.push_async_callback(sweeper.aclose)
        yield sweeper
