"""Runs a watch's lane: measures the symptom, then schedules the next check or posts the result."""

import asyncio
import time

import structlog

from agent.actions.report import MEASUREMENT
from agent.events import Prose
from agent.incidents.watches import WATCH_SECONDS, Watch, ending_note
from agent.wording import duration
from bot.slack.api import SlackRefused
from bot.slack.cards import mentioning
from bot.slack.place import Place
from bot.slack.workspace import Workspace
from bot.wiring import Core
from bot.worker import Handler
from stores.db.inbox import Batch
from stores.types.telemetry import Query

log = structlog.get_logger()


class Watches:
    def __init__(self, core: Core, slack: Workspace) -> None:
        self._core = core
        self._slack = slack
        self.handler = Handler(self._handle, self._give_up)

    async def _handle(self, batch: Batch, stop: asyncio.Event) -> None:
        payload = batch.items[-1].payload
        watch, now = Watch.model_validate(payload["watch"]), time.time()
        deps = self._core.within(Place.of(watch.thread).channel).deps
        timeline = await deps.timelines.of(watch.thread)
        if deps.sources.metrics is None:
            await self._give_up(batch)
        elif timeline.watchers(watch):
            recovery = await watch.measure(deps.sources.metrics, deps.sweeper.confirm, now)
            # If an action is about to announce the recovery, it will mention the watchers.
            if recovery.verdict == "recovered" and not timeline.is_measured_by_card(watch, now):
                await deps.timelines.measured(watch.thread, deps.sources.metrics, now)
                text = f"{recovery.lead('**Back to normal.**')} {recovery.text}"
                await self._end(watch, text, recovery.query, recovered=True)
            elif now >= watch.until and recovery.verdict != "recovered":
                lead = f"**No recovery seen in {duration(WATCH_SECONDS)}**, so I stopped watching."
                await self._end(watch, f"{lead} {recovery.text}", recovery.query)
            else:
                await deps.inbox.add(watch.check(payload["number"] + 1), watch.interval)

    async def _give_up(self, batch: Batch) -> None:
        watch = Watch.model_validate(batch.items[-1].payload["watch"])
        await self._end(watch, f"I could not keep measuring {watch.name}, and have stopped.", None)

    async def _end(
        self, watch: Watch, text: str, query: Query | None, *, recovered: bool = False
    ) -> None:
        timelines, place = self._core.deps.timelines, Place.of(watch.thread)
        users = (await timelines.of(watch.thread)).watchers(watch)
        # In the hours since it was asked for, the channel may have been shared.
        if not users or await self._slack.access.channel_refusal(place.channel):
            return
        prose = Prose(
            text=f"{text} [{MEASUREMENT}]", evidence={MEASUREMENT: query} if query else {}
        )
        try:
            message = mentioning(users, prose, self._core.links)
            await self._slack.poster.post(place, watch.ending_key, message)
        except SlackRefused as refusal:
            log.error("Slack refused the end of a watch", error=refusal.code)
        await timelines.add(
            watch.thread, ending_note(watch, text, time.time(), recovered=recovered)
        )
