"""`oncall mcp`: serves the sweep and the read-only tools over stdio."""

import asyncio
import os
import signal
from importlib.util import find_spec
from pathlib import Path

from bot import heap
from bot.config.errors import ConfigError, exit_on_config_error
from bot.config.file import load_config
from bot.config.settings import read_settings
from bot.logs import configure_logs


def run(folder: Path) -> None:
    with exit_on_config_error():
        if find_spec("mcp") is None:
            raise ConfigError("`oncall mcp` needs oncall-bot's `mcp` extra.")
        with heap.loading():
            from bot.mcp.serving import serve

        os.chdir(folder)
        settings = read_settings()
        configure_logs(settings.oncall.log_level)
        # Nothing needs saving, and Python's own handler would wait for the next line of input.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        asyncio.run(serve(settings, load_config(settings)))
