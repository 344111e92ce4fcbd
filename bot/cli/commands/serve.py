"""`oncall serve`: runs the bot."""

import asyncio
import signal
from contextlib import AsyncExitStack, nullcontext, suppress

from bot import heap
from bot.config.errors import exit_on_config_error
from bot.config.settings import Settings, check_disk, read_settings
from bot.logs import configure_logs
from bot.server import serve
from bot.slack.connection import check_tokens
from bot.wiring import open_core
from stores.db.sole_server import sole_server


def run() -> None:
    with exit_on_config_error():
        settings = read_settings()
        check_tokens(settings)
        check_disk(settings)
        configure_logs(settings.oncall.log_level)
        with suppress(asyncio.CancelledError, KeyboardInterrupt):
            asyncio.run(_serve(settings))


async def _serve(settings: Settings) -> None:
    task = asyncio.current_task()
    assert task is not None
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    async with AsyncExitStack() as stack:
        with heap.loading():
            core = await stack.enter_async_context(open_core(settings))
        alone = core.database.is_sqlite
        with sole_server(core.database.path) if alone else nullcontext():
            if alone:
                await core.inbox.release_all()
            await serve(core)
