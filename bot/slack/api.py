"""Decides which Slack failures are transient, and how long to wait before a retry."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count
from typing import Any, TypeVar

import aiohttp
import structlog
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

log = structlog.get_logger()
T = TypeVar("T")

FAILURES = (SlackApiError, aiohttp.ClientError, TimeoutError)
LONGEST_PAUSE = 15

# Token errors count as transient, so that waiting posts go out once the token is replaced.
_TRANSIENT = frozenset(
    {
        "fatal_error",
        "internal_error",
        "invalid_auth",
        "message_limit_exceeded",
        "org_login_required",
        "rate_limited",
        "ratelimited",
        "request_timeout",
        "service_unavailable",
        "team_added_to_org",
        "token_expired",
        "token_revoked",
    }
)


class SlackRefused(Exception):
    """A permanent refusal from Slack, such as a missing scope or an archived channel."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


def error_code(error: Exception) -> str:
    if not isinstance(error, SlackApiError):
        return type(error).__name__
    body = getattr(error.response, "data", None)
    return str(body.get("error", "")) if isinstance(body, dict) else ""


def is_rate_limit(error: SlackApiError) -> bool:
    """Whether Slack answered 429. The error code that comes with it varies."""
    return getattr(error.response, "status_code", None) == 429


async def with_retries(call: Callable[[], Awaitable[T]]) -> T:
    """Repeats the call through rate limits and outages, however long they last."""
    attempts = count()
    while True:
        try:
            return await call()
        except FAILURES as error:
            pause = _pause(error, next(attempts))
            log.warning("waiting for Slack", error=error_code(error), seconds=pause)
            await asyncio.sleep(pause)


async def once(call: Awaitable[T]) -> T | None:
    """Makes the call once, and returns None if it fails.

    Use it for calls that are useless when late, such as a reaction or a progress edit.
    """
    try:
        return await call
    except FAILURES as error:
        log.info("dropped a Slack call", error=error_code(error))
        return None


def _pause(error: Exception, attempt: int) -> float:
    """The seconds to wait before a retry. Raises `SlackRefused` if a retry would not help."""
    if isinstance(error, SlackApiError):
        code = error_code(error)
        if code and code not in _TRANSIENT and not is_rate_limit(error):
            raise SlackRefused(code) from error
        headers = {name.lower(): value for name, value in error.response.headers.items()}
        if headers.get("retry-after", "").isdecimal():
            return float(headers["retry-after"])
    return min(0.25 * 2.0 ** min(attempt, 10), LONGEST_PAUSE)


async def read_thread(
    client: AsyncWebClient, channel: str, root_ts: str, oldest: str = "0"
) -> list[dict[str, Any]]:
    """The root and the replies after `oldest`."""
    pages = await client.conversations_replies(
        channel=channel, ts=root_ts, oldest=oldest, limit=1000, include_all_metadata=True
    )
    return [message async for page in pages for message in page["messages"]]


async def read_channel(client: AsyncWebClient, channel: str, since: float) -> list[dict[str, Any]]:
    """The channel's newest 200 messages, and earlier ones back to `since`. Replies are left out."""
    found: list[dict[str, Any]] = []
    cursor = None
    while True:
        # Retry each page separately. Restarting the whole read would hit the same rate limit.
        page = await with_retries(
            partial(
                client.conversations_history,
                channel=channel,
                cursor=cursor,
                limit=200,
                include_all_metadata=True,
            )
        )
        found += page["messages"]
        cursor = (page["response_metadata"] or {}).get("next_cursor")
        if not cursor or (found and float(found[-1]["ts"]) < since):
            return found
