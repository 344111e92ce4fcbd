"""`oncall serve`: runs the bot."""

import asyncio
import os
import signal
from contextlib import nullcontext, suppress

from bot.logs import configure_logs
from bot.mistakes import Mistake, named_mistakes
from bot.server import serve
from bot.settings import Settings
from bot.slack.connection import check_tokens
from bot.wiring import open_core, read_settings
from stores.db.sole_server import sole_server

# A variable that each of these platforms sets. Their disks are emptied at every restart.
_DISKLESS = {"DYNO": "Heroku", "K_SERVICE": "Cloud Run"}


def run() -> None:
    with named_mistakes():
        settings = read_settings()
        check_tokens(settings)
        _check_disk(settings)
        configure_logs(settings.oncall.log_level)
        with suppress(asyncio.CancelledError, KeyboardInterrupt):
            asyncio.run(_serve(settings))


def _check_disk(settings: Settings) -> None:
    for variable, platform in _DISKLESS.items():
        if variable in os.environ and settings.database_url.startswith("sqlite"):
            raise Mistake(
                f"{platform} empties its disk at every restart, so SQLite would lose every thread. "
                "Set DATABASE_URL to a PostgreSQL database."
            )


async def _serve(settings: Settings) -> None:
    task = asyncio.current_task()
    assert task is not None
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    async with open_core(settings) as core:
        alone = core.database.is_sqlite
        with sole_server(core.database.path) if alone else nullcontext():
            if alone:
                await core.inbox.release_all()
            await serve(core)
