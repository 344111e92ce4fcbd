"""`oncall demo`: the lab with an incident under way, and the bot on it."""

import asyncio
import os
import signal
import sys
from contextlib import suppress
from importlib.util import find_spec

from bot.config.errors import ConfigError, exit_on_config_error
from bot.config.settings import environment
from lab.errors import LabError

_EXTRA = ("cramjam", "rattler")


def run(scenario: str, headless: bool) -> None:
    with exit_on_config_error():
        if os.name != "posix":
            raise ConfigError("The demo needs Linux or macOS. On Windows, run it in WSL.")
        if not all(map(find_spec, _EXTRA)):
            raise ConfigError(
                "The demo needs the `demo` extra. In a clone, run `uv run oncall demo`, "
                "or install it with `pip install '.[demo]'`."
            )
        try:
            asyncio.run(_demo(scenario, headless))
        except LabError as error:
            sys.exit(f"oncall: {error}")
        except asyncio.CancelledError:
            sys.exit("oncall: Stopped.")


async def _demo(name: str, headless: bool) -> None:
    # Only now is it known that the lab's dependencies are there.
    from lab.demo import OFFERED, can_be_fixed, demo, other_demos

    if not (scenario := OFFERED.get(name.strip().lower())):
        choices = "".join(f"\n  {key:18}{each.description}" for key, each in OFFERED.items())
        raise ConfigError(f"There is no scenario {name!r}. Choose one of:{choices}")
    if headless and not can_be_fixed(scenario):
        raise ConfigError(f"No action fixes {scenario.name}, so run it without --headless.")

    _cancel_on_signals()
    async with demo(scenario, environment(), _progress) as running:
        if headless:
            try:
                await running.play(_progress)
            finally:
                print(running.slack.transcript())
        else:
            print(f"\n{scenario.description}\n\n    Open {running.address}\n", flush=True)
            others = (f"\n    {run:28}{shows}" for run, shows in other_demos(scenario).items())
            print(f"Ctrl+C stops the demo. Then try:\n{''.join(others)}\n", file=sys.stderr)
            with suppress(asyncio.CancelledError):
                await asyncio.Event().wait()


def _cancel_on_signals() -> None:
    """Cancels the demo on SIGINT, SIGTERM or SIGHUP, so that closing the terminal cleans up."""
    task = asyncio.current_task()
    assert task is not None
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        task.get_loop().add_signal_handler(number, task.cancel)


def _progress(step: str) -> None:
    print(f"{step}…", file=sys.stderr, flush=True)
