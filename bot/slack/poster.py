"""Sends messages to Slack, each exactly once.

A post has a key, which is stored before it is sent and carried in the message's metadata. If an
earlier attempt may have succeeded, the thread is searched for that key first.
"""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

import structlog
from slack_sdk.errors import SlackApiError, SlackRequestError
from slack_sdk.web.async_client import AsyncWebClient

from bot.slack.api import SlackRefused, is_rate_limit, once, read_channel, read_thread, with_retries
from bot.slack.blocks import Message, simplified
from bot.slack.place import Place
from stores.db.posts import Posts

log = structlog.get_logger()
T = TypeVar("T")

# Slack allows about 50 edits a minute across all threads. Progress gets 30, so that the edits
# that matter, those of cards, always have room.
PROGRESS_INTERVAL = 2.0


class Poster:
    def __init__(self, client: AsyncWebClient, posts: Posts, bot_id: str) -> None:
        self._client = client
        self._posts = posts
        self._bot_id = bot_id
        self._next_progress_edit = 0.0
        self._next_progress_post: defaultdict[str, float] = defaultdict(float)
        self._waiting: Counter[str] = Counter()
        self._answering: defaultdict[str, set[asyncio.Event]] = defaultdict(set)

    async def post(self, place: Place, key: str, message: Message, *, unasked: bool = False) -> str:
        """Posts the message unless the thread has one with this key, and returns its timestamp.

        An `unasked` message waits for answers to people, as a channel takes about one post a
        second.
        """
        send = self._post_unasked if unasked else self._post_answer
        self._waiting[place.channel] += 1
        try:
            return await _with_fallback(message, lambda each: send(place, key, each))
        finally:
            self._waiting[place.channel] -= 1

    async def post_progress(self, place: Place, key: str, message: Message) -> str:
        """Posts a progress message, and returns its timestamp, or "" if it was dropped.

        It gives way to answers that are waiting for Slack.
        """
        if (
            self._waiting[place.channel]
            or time.monotonic() < self._next_progress_post[place.channel]
        ):
            return ""
        self._next_progress_post[place.channel] = time.monotonic() + PROGRESS_INTERVAL / 2
        return await once((await self._attempts(place, key, message))()) or ""

    async def update(self, place: Place, ts: str, message: Message) -> None:
        await _with_fallback(
            message, lambda each: with_retries(lambda: self._edit(place, ts, each))
        )

    async def update_progress(self, place: Place, ts: str, message: Message) -> bool:
        """Edits a progress message, and returns False if the edit was dropped."""
        if time.monotonic() < self._next_progress_edit:
            return False
        self._next_progress_edit = time.monotonic() + PROGRESS_INTERVAL
        return await once(self._edit(place, ts, message)) is not None

    async def delete(self, place: Place, key: str) -> None:
        if not await self._posts.begun(place.thread_id, key):
            return
        # It may have been deleted already, before a crash.
        with suppress(SlackRefused):
            if ts := await with_retries(lambda: self._find(place, key)):
                await with_retries(lambda: self._client.chat_delete(channel=place.channel, ts=ts))

    async def post_ephemeral(self, place: Place, user: str, message: Message) -> None:
        """Posts a message that only `user` sees. It cannot be found later, so it has no key."""

        async def send(each: Message) -> None:
            await self._client.chat_postEphemeral(
                channel=place.channel,
                thread_ts=place.root_ts or None,
                user=user,
                text=each.text,
                blocks=each.blocks,
                parse="none",
            )

        try:
            await _with_fallback(message, lambda each: with_retries(lambda: send(each)))
        except SlackRefused as refusal:
            # They may have left the channel. That must not fail the rest of the batch.
            log.warning("Slack refused a private reply", error=refusal.code)

    async def upload(self, place: Place, key: str, name: str, title: str, content: bytes) -> None:
        """Uploads a file once. It cannot carry a key, so it is known by its name and size."""
        may_be_posted = not await self._posts.begin(place.thread_id, key)
        if await self._posts.timestamp(place.thread_id, key):
            return

        async def attempt() -> None:
            nonlocal may_be_posted
            if may_be_posted and await self._has_file(place, name, len(content)):
                return
            may_be_posted = True
            await self._client.files_upload_v2(
                channel=place.channel,
                thread_ts=place.root_ts,
                filename=name,
                title=title,
                content=content,
            )

        try:
            await with_retries(attempt)
        except SlackRequestError as error:
            # The bytes go to another host than the API's, and the SDK has its own error for that.
            raise SlackRefused("upload_failed") from error
        await self._posts.sent(place.thread_id, key, f"{time.time():.6f}")

    async def react(self, channel: str, ts: str, emoji: str) -> None:
        await once(self._client.reactions_add(channel=channel, timestamp=ts, name=emoji))

    async def _post_answer(self, place: Place, key: str, message: Message) -> str:
        self._answering[place.channel].add(done := asyncio.Event())
        try:
            return await with_retries(await self._attempts(place, key, message))
        finally:
            self._answering[place.channel].remove(done)
            done.set()

    async def _post_unasked(self, place: Place, key: str, message: Message) -> str:
        attempt = await self._attempts(place, key, message)

        async def after_answers() -> str:
            for done in list(self._answering[place.channel]):
                await done.wait()
            return await attempt()

        return await with_retries(after_answers)

    async def _attempts(
        self, place: Place, key: str, message: Message
    ) -> Callable[[], Awaitable[str]]:
        """A function that posts the message, and is safe to repeat.

        If an earlier attempt may have succeeded, it looks for the post first.
        """
        may_be_posted = not await self._posts.begin(place.thread_id, key)

        async def attempt() -> str:
            nonlocal may_be_posted
            if may_be_posted and (ts := await self._find(place, key)):
                return ts
            may_be_posted = True
            try:
                return await self._send(place, key, message)
            except SlackApiError as error:
                # Only a rate limit says for certain that nothing was posted.
                may_be_posted = not is_rate_limit(error)
                raise

        return attempt

    async def _send(self, place: Place, key: str, message: Message) -> str:
        response = await self._client.chat_postMessage(
            channel=place.channel,
            thread_ts=place.root_ts or None,
            text=message.text,
            blocks=message.blocks,
            metadata={"event_type": "oncall_post", "event_payload": {"key": key}},
            parse="none",
            unfurl_links=False,
            unfurl_media=False,
        )
        await self._posts.sent(place.thread_id, key, response["ts"])
        return str(response["ts"])

    async def _find(self, place: Place, key: str) -> str | None:
        if ts := await self._posts.timestamp(place.thread_id, key):
            return ts
        for message in await self._read(place):
            payload = message.get("metadata", {}).get("event_payload", {})
            if message.get("bot_id") == self._bot_id and payload.get("key") == key:
                await self._posts.sent(place.thread_id, key, message["ts"])
                return str(message["ts"])
        return None

    async def _has_file(self, place: Place, name: str, size: int) -> bool:
        files = (file for message in await self._read(place) for file in message.get("files", ()))
        return any((file.get("name"), file.get("size")) == (name, size) for file in files)

    async def _read(self, place: Place) -> list[dict[str, Any]]:
        if place.root_ts:
            return await read_thread(self._client, place.channel, place.root_ts)
        return await read_channel(self._client, place.channel, time.time())

    async def _edit(self, place: Place, ts: str, message: Message) -> str:
        await self._client.chat_update(
            channel=place.channel, ts=ts, text=message.text, blocks=message.blocks, parse="none"
        )
        return ts


async def _with_fallback(message: Message, send: Callable[[Message], Awaitable[T]]) -> T:
    """Sends the message, and falls back to simpler forms if Slack refuses its blocks."""
    for form in (message, simplified(message)):
        try:
            return await send(form)
        except SlackRefused as refusal:
            if refusal.code not in ("invalid_blocks", "msg_blocks_too_long"):
                raise
            log.warning("Slack refused a message's blocks", error=refusal.code)
    return await send(Message(message.text, []))
