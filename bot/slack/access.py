"""Who may use the bot, and where. Whoever can read an answer can read production's logs."""

import asyncio

from bot.config.settings import Oncall
from bot.slack.api import SlackRefused
from bot.slack.directory import Directory
from bot.slack.inbound import Inbound, is_direct


class Access:
    """Each check returns why it refuses, or None. If a look-up fails, the check refuses."""

    def __init__(self, settings: Oncall, directory: Directory) -> None:
        self._allowed = settings.allow
        self._channels = settings.channels
        self._directory = directory

    async def refusal(self, message: Inbound) -> str | None:
        checks = [self.channel_refusal(message.channel, shared=message.shared)]
        # An app can post as a person, so only a bot with no user ID skips the check of the person.
        if not message.user.startswith("B"):
            checks.append(self.person_refusal(message.user))
        return next(filter(None, await asyncio.gather(*checks)), None)

    async def channel_refusal(self, channel: str, *, shared: bool = False) -> str | None:
        if is_direct(channel):
            allowed = "direct_messages" in self._allowed
            return None if allowed else _unless("in direct messages", "direct_messages")
        if self._channels and channel not in self._channels:
            return "I do not work in this channel. An operator can add it to `ONCALL_CHANNELS`."
        if "other_organisations" in self._allowed:
            return None
        try:
            shared = shared or (await self._directory.channel(channel)).shared
        except SlackRefused as error:
            return _unchecked("who can read this channel", error)
        where = "in channels that another organisation can read"
        return _unless(where, "other_organisations") if shared else None

    async def person_refusal(self, user: str) -> str | None:
        try:
            person = await self._directory.person(user)
        except SlackRefused as error:
            return _unchecked("who you are", error)
        if person.outsider and "other_organisations" not in self._allowed:
            return _unless("people from other organisations", "other_organisations")
        if person.guest and "guests" not in self._allowed:
            return _unless("guests", "guests")
        return None


def _unless(whom: str, allowance: str) -> str:
    return f"I do not answer {whom}. An operator can add `{allowance}` to `ONCALL_ALLOW`."


def _unchecked(what: str, error: SlackRefused) -> str:
    return f"I could not check {what} (Slack said {error.code}). `oncall doctor` shows the fix."
