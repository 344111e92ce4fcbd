"""Reads the messages that were sent while the bot was disconnected, up to a day back.

Slack does not keep events for an app that is disconnected. Missed clicks cannot be recovered.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import structlog
from slack_sdk.errors import SlackApiError

from bot.slack.api import SlackRefused, is_rate_limit, read_channel, read_thread, with_retries
from bot.slack.inbound import Inbound
from bot.slack.listeners import Listeners
from bot.slack.place import Place
from bot.slack.workspace import Workspace
from bot.wiring import Core
from stores.db.memos import Memo
from stores.errors import DatabaseDown
from stores.types.telemetry import DAY

log = structlog.get_logger()

HEARTBEAT_SECONDS = 15
# A dead connection takes a while to be noticed, and clocks differ.
MARGIN_SECONDS = 120
HOLD_SECONDS = 3
# Slack's last retry of an event comes six minutes after its first try.
RETRY_SECONDS = 400
# A bot cannot search, so a missed reply is found only through its thread's first message.
THREADS_SECONDS = 7 * DAY
CHANNELS_AT_ONCE = 4


class CatchUp:
    """Finds missed messages. Finding one again does no harm, since the inbox knows its key."""

    def __init__(self, core: Core, slack: Workspace, listeners: Listeners) -> None:
        self._core = core
        self._slack = slack
        self._listeners = listeners
        self._listening_at = Memo(core.database, "listening_at")
        self._due = asyncio.Event()
        self._hold_until = 0.0
        self.reconnected()

    def reconnected(self) -> None:
        self._due.set()
        self._hold_until = time.monotonic() + HOLD_SECONDS

    def holds_work(self) -> bool:
        """Whether the worker should wait, as a missed question may precede those stored."""
        return time.monotonic() < self._hold_until

    async def thread(self, thread_id: str) -> None:
        """Adds a thread's missed messages to the inbox, just before its batch is taken.

        This is for replicas. Slack resends a dead replica's events only later, by when another may
        have taken a newer question. On a rate limit this gives up instead of waiting.
        """
        place, thread = Place.of(thread_id), await self._core.threads.get(thread_id)
        since = max(thread.last_ts, f"{time.time() - RETRY_SECONDS:.6f}")

        async def read() -> list[dict[str, Any]]:
            try:
                return await read_thread(self._slack.client, place.channel, place.root_ts, since)
            except SlackApiError as error:
                if not is_rate_limit(error):
                    raise
                return []

        with suppress(SlackRefused):
            await self._admit(place.channel, await with_retries(read), since)

    async def run(self, connected: Callable[[], Awaitable[bool]]) -> None:
        while True:
            try:
                await self._step(connected)
            except DatabaseDown:
                # Events that came meanwhile could not be stored, and Slack retries only briefly.
                self._due.set()
                await asyncio.sleep(1)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._due.wait(), HEARTBEAT_SECONDS)

    async def _step(self, connected: Callable[[], Awaitable[bool]]) -> None:
        now = time.time()
        if self._due.is_set():
            self._due.clear()
            # Try a write first. If the database is full, there is no point in reading every
            # channel.
            await Memo(self._core.database, "catching_up_at").set(now)
            if since := await self._listening_at.get():
                if now - since > DAY:
                    log.warning("messages that were missed over a day ago are not answered")
                await self._catch_up(f"{max(since - MARGIN_SECONDS, now - DAY):.6f}")
            if not self._due.is_set():
                self._hold_until = 0
                self._core.inbox.on_add()
        if await connected() and not self._due.is_set():
            await self._listening_at.set(now)

    async def _catch_up(self, since: str) -> None:
        roots: dict[str, set[str]] = defaultdict(set)
        for thread_id, active_at in (await self._core.threads.activity()).items():
            is_recent = active_at > time.time() - THREADS_SECONDS
            if is_recent and thread_id.startswith(f"{self._slack.us.team}:"):
                place = Place.of(thread_id)
                roots[place.channel].add(place.root_ts)
        slots = asyncio.Semaphore(CHANNELS_AT_ONCE)

        async def read(channel: str) -> None:
            async with slots:
                with _logging_refusal(channel):
                    await self._channel(channel, roots[channel], since)

        # Slack's rate limit may make this long, so the channels with recent threads come first.
        await asyncio.gather(*map(read, dict.fromkeys([*roots, *await self._channels()])))

    async def _channels(self) -> Collection[str]:
        """The channels that the bot is in and may work in."""
        settings = self._core.settings.oncall
        types = [] if settings.channels else ["public_channel", "private_channel"]
        types += ["im"] if "direct_messages" in settings.allow else []
        found = list(settings.channels)

        async def listed() -> list[str]:
            pages = await self._slack.client.users_conversations(
                types=types, exclude_archived=True, limit=999
            )
            return [channel["id"] async for page in pages for channel in page["channels"]]

        with _logging_refusal("all"):
            found += await with_retries(listed) if types else []
        return found

    async def _channel(self, channel: str, known_roots: Collection[str], since: str) -> None:
        """Admits a channel's missed messages. Its newest ones show which threads have replies."""
        client = self._slack.client
        recent = await read_channel(client, channel, time.time() - THREADS_SECONDS)
        await self._admit(channel, recent, since)
        changed = {each["ts"] for each in recent if each.get("latest_reply", "") > since}
        older = set(known_roots) - {each["ts"] for each in recent}
        for root_ts in sorted(changed | older, reverse=True):
            with _logging_refusal(channel):
                replies = await with_retries(partial(read_thread, client, channel, root_ts, since))
                await self._admit(channel, replies, since)

    async def _admit(self, channel: str, found: list[dict[str, Any]], since: str) -> None:
        for each in sorted(found, key=lambda message: message["ts"]):
            if each["ts"] > since and (message := Inbound.read(each, channel, self._slack.us)):
                await self._listeners.admit(message)


@contextmanager
def _logging_refusal(channel: str) -> Iterator[None]:
    try:
        yield
    except SlackRefused as refusal:
        log.warning("could not catch up", channel=channel, error=refusal.code)
