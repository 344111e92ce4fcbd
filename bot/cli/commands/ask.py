"""`oncall ask`: one turn in the terminal."""

import asyncio
import getpass
import sys
import uuid

from agent.api import Question
from agent.events import Event
from bot.config.errors import ConfigError, exit_on_config_error
from bot.config.settings import Settings, read_settings
from bot.logs import configure_logs
from bot.render.terminal import Terminal, as_json, exit_code
from bot.wiring import open_core
from stores.db.threads import TERMINAL


def run(text: str, thread: str, json: bool) -> None:
    with exit_on_config_error():
        settings = read_settings()
        if not text.strip():
            raise ConfigError("The question is empty.")
        if len(text) > (limit := settings.oncall.question_size):
            raise ConfigError(f"The question has {len(text):,} characters; the limit is {limit:,}.")
        configure_logs("error")
        name = thread or uuid.uuid4().hex[:8]
        sys.exit(asyncio.run(_ask(settings, text.strip(), name, json)))


async def _ask(settings: Settings, text: str, name: str, json: bool) -> int:
    question = Question(
        thread=TERMINAL + name,
        turn=uuid.uuid4().hex,
        text=text,
        asker=getpass.getuser(),
        zone=settings.oncall.timezone,
    )
    events: list[Event] = []
    async with open_core(settings, load_model=False) as core:
        with Terminal(core.links, quiet=json) as terminal:

            def send(event: Event) -> None:
                events.append(event)
                terminal.show(event)

            await core.agent.ask(question, send)
            cards = await core.agent.cards(events)
            terminal.finish(cards, name)
        if json:
            print(as_json(name, events, cards, core.links))
    return exit_code(events)
