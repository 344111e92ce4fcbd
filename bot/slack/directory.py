"""Who a person is, and what kind of channel a channel is."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.slack.api import SlackRefused, with_retries

CACHE_SECONDS = 300
NAMES_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class Identity:
    """The bot itself, as `auth.test` gives it."""

    user_id: str
    bot_id: str
    team: str
    enterprise: str
    # The workspace's address, ending in a slash.
    url: str


@dataclass(frozen=True, slots=True)
class SlackUser:
    name: str
    zone: ZoneInfo | None
    guest: bool
    # Belongs to another organisation.
    outsider: bool


@dataclass(frozen=True, slots=True)
class Channel:
    private: bool
    # Another organisation can read it.
    shared: bool


class Directory:
    """Looks up people and channels, with a cache. A failed look-up raises `SlackRefused`."""

    def __init__(self, client: AsyncWebClient, identity: Identity) -> None:
        self._client = client
        self._identity = identity
        self._cache: dict[str, tuple[float, dict[str, Any]]] = {}
        self._names: tuple[float, list[list[str]]] = (0, [])

    async def person(self, user_id: str) -> SlackUser:
        user = await self._cached(user_id, "user", lambda: self._client.users_info(user=user_id))
        enterprise = user.get("enterprise_user", {}).get("enterprise_id")
        ours = user.get("team_id") == self._identity.team or (
            bool(enterprise) and enterprise == self._identity.enterprise
        )
        return SlackUser(
            name=user.get("name") or user_id,
            zone=_zone(user.get("tz")),
            guest=bool(user.get("is_restricted") or user.get("is_ultra_restricted")),
            outsider=bool(user.get("is_stranger")) or not ours,
        )

    async def channel(self, channel_id: str) -> Channel:
        info = await self._cached(
            channel_id, "channel", lambda: self._client.conversations_info(channel=channel_id)
        )
        return Channel(
            private=bool(info.get("is_private") or info.get("is_im") or info.get("is_mpim")),
            shared=bool(info.get("is_ext_shared") or info.get("is_pending_ext_shared")),
        )

    async def names(self) -> list[list[str]] | None:
        """The handle and the names of each person in the workspace, or None if Slack refuses."""
        if self._names[0] < time.monotonic():
            try:
                self._names = time.monotonic() + NAMES_SECONDS, await self._listed_names()
            except SlackRefused:
                return None
        return self._names[1]

    async def _listed_names(self) -> list[list[str]]:
        found, cursor = [], None
        while True:
            page = await with_retries(partial(self._client.users_list, cursor=cursor, limit=1000))
            for user in (each for each in page["members"] if not each.get("is_bot")):
                names = (user.get("profile", {}).get(key) for key in ("real_name", "display_name"))
                found.append([user["name"], *filter(None, names)])
            if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
                return found

    async def _cached(
        self, name: str, field: str, fetch: Callable[[], Awaitable[AsyncSlackResponse]]
    ) -> dict[str, Any]:
        if name not in self._cache or self._cache[name][0] < time.monotonic():
            response = await with_retries(fetch)
            self._cache[name] = (time.monotonic() + CACHE_SECONDS, response[field])
        return self._cache[name][1]


def _zone(name: str | None) -> ZoneInfo | None:
    try:
        return ZoneInfo(name) if name else None
    except ZoneInfoNotFoundError:
        return None
