"""Shows one turn in its Slack thread."""

import asyncio
from contextlib import suppress

from agent.api import Question
from agent.events import (
    Answer,
    Chart,
    Commits,
    Event,
    Findings,
    Progress,
    Proposed,
    Superseded,
    Work,
    key_of,
)
from bot.alerts.opening import OPENING
from bot.metrics import Metrics
from bot.render.charts import drawn
from bot.render.document import document
from bot.slack.api import SlackRefused
from bot.slack.blocks import Block, Message, buttons, notice, prose_message, prose_messages, section
from bot.slack.feedback import earlier_threads, verdict_buttons
from bot.slack.place import Place
from bot.slack.progress import ProgressMessage
from bot.slack.show_work import show_work_button
from bot.slack.workspace import Workspace
from bot.wiring import Core

_SUPERSEDED = "*Superseded.* A later answer in this thread names another cause."


class TurnView:
    """Posts a turn's events in order. They queue here, so the graph never waits for Slack."""

    def __init__(self, core: Core, slack: Workspace, metrics: Metrics, question: Question) -> None:
        self._core = core
        self._slack = slack
        self._metrics = metrics
        self._question = question
        self._place = Place.of(question.thread)
        self._agent = core.within(self._place.channel).agent
        self._progress = ProgressMessage(slack.poster, self._place, question.turn)
        self._events: asyncio.Queue[Event | None] = asyncio.Queue()

    async def run(self, stop: asyncio.Event) -> None:
        self._slack.background.start(self._progress.show())
        turn = asyncio.create_task(self._agent.answer(self._question, self._receive))
        turn.add_done_callback(lambda _: self._events.put_nowait(None))
        stopping = asyncio.create_task(stop.wait())
        stopping.add_done_callback(lambda _: turn.cancel())
        showing = asyncio.create_task(self._show_events())
        try:
            # Let the turn finish even if posting fails, so that its checkpoint shows which one
            # failed.
            await asyncio.wait([turn, showing])
            if not turn.cancelled():
                turn.result()
            showing.result()
        finally:
            self._progress.end()
            stopping.cancel()
            showing.cancel()
            await asyncio.gather(turn, showing, return_exceptions=True)

    async def _show_events(self) -> None:
        while event := await self._events.get():
            await self._show(event)

    def _receive(self, event: Event) -> None:
        if isinstance(event, Progress):
            self._progress.text = event.text
        else:
            self._events.put_nowait(event)

    async def _show(self, event: Event) -> None:
        if isinstance(event, Answer):
            self._progress.end()
        if isinstance(event, Findings | Answer):
            await self._post(event)
            if isinstance(event, Answer) and event.supersedes:
                await self._mark(event.supersedes)
        elif isinstance(event, Commits):
            turn, message = self._question.turn, prose_message(event, self._core.links)
            key = key_of(event, turn)
            await self._slack.poster.post(self._place, key, message, unasked=turn == OPENING)
        elif isinstance(event, Proposed):
            await self._slack.cards.post(event.proposal_id)
        elif isinstance(event, Work):
            self._metrics.observe(event)

    async def _post(self, event: Findings | Answer) -> None:
        turn, poster = self._question.turn, self._slack.poster
        key = key_of(event, turn)
        if isinstance(event, Answer) and event.filename:
            # Without the right to upload, the document is posted as a message.
            with suppress(SlackRefused):
                name, content = event.filename, document(event, self._core.links).encode()
                await poster.upload(self._place, f"{key}:file", name, name, content)
                return
        footer = await self._footer(event, key)
        *earlier, last = prose_messages(event, self._core.links, *footer)
        for number, message in enumerate(earlier):
            await poster.post(self._place, f"{key}:{number}", message, unasked=turn == OPENING)
        await poster.post(self._place, key, last, unasked=turn == OPENING)
        if event.chart:
            await self._upload(f"{key}:chart", event.chart)
        for number, chart in enumerate(event.more_charts if isinstance(event, Answer) else ()):
            await self._upload(f"{key}:chart:{number}", chart)

    async def _mark(self, superseded: Superseded) -> None:
        """Marks the posted findings as superseded, and refreshes their withdrawn cards."""
        place, poster, deps = self._place, self._slack.poster, self._core.deps
        for card in superseded.cards:
            if proposal := await deps.ledger.get(card):
                await self._slack.cards.refresh(proposal)
        for entry in await deps.journal.read(place.thread_id, ["findings"], turn=superseded.turn):
            footer = buttons(show_work_button(place, entry.turn))
            messages = prose_messages(Findings.model_validate(entry.data), self._core.links, footer)
            keys = [*(f"{entry.key}:{number}" for number in range(len(messages) - 1)), entry.key]
            for key, message in zip(keys, messages, strict=True):
                blocks = [section(_SUPERSEDED), *message.blocks]
                marked = Message(f"{_SUPERSEDED}\n{message.text}", blocks)
                # The message may have been deleted. That must not fail the turn.
                with suppress(SlackRefused):
                    await poster.update(place, await poster.post(place, key, marked), marked)

    async def _footer(self, event: Findings | Answer, key: str) -> list[Block]:
        place, turn = self._place, self._question.turn
        blocks, offered = [], []
        if isinstance(event, Findings):
            recalled = await self._core.deps.memory.store.recalled_in(place.thread_id)
            threads = (thread for thread, when in recalled.items() if when == turn)
            blocks = earlier_threads(self._slack, place, threads)
        if event.suspects if isinstance(event, Findings) else event.cause:
            offered = verdict_buttons(place, key)
        if event.evidence or not self._agent.is_shortcut(self._question.text):
            offered.append(show_work_button(place, turn))
        return [*blocks, buttons(*offered)] if offered else blocks

    async def _upload(self, key: str, chart: Chart) -> None:
        image = await drawn(chart, self._question.zone)
        try:
            await self._slack.poster.upload(self._place, key, "chart.png", chart.title, image)
        except SlackRefused as refusal:
            said = notice(f"Slack refused the chart ({refusal.code}). `oncall doctor` may say why.")
            await self._slack.poster.post(self._place, f"{key}:refused", said)
