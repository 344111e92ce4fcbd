"""Identifies who clicked. If that cannot be confirmed, the click does not count."""

from slack_sdk.web.async_client import AsyncWebClient

from agent.actions import Person
from agent.actions.targets import Target
from agent.wording import listing
from bot.slack.api import FAILURES, SlackRefused, error_code
from bot.slack.blocks import Message, notice, section
from bot.slack.directory import Directory
from guards.policy import Policy

NAMED_AT_MOST = 30


class Unverified(Exception):
    """Why this person's click cannot count, as a plain sentence."""


class Approvers:
    def __init__(self, policy: Policy, client: AsyncWebClient, directory: Directory) -> None:
        self._policy = policy
        self._client = client
        self._directory = directory

    async def identify(
        self, user: str, target: Target, members: dict[str, frozenset[str]]
    ) -> Person:
        """The person, with the approver group that they are in, if any.

        `members` caches groups for the clicks of one batch, and no longer than that.
        """
        try:
            known = await self._directory.person(user)
        except SlackRefused as refusal:
            raise Unverified(f"I could not look you up in Slack ({refusal.code}).") from refusal
        if known.outsider:
            raise Unverified("Members of other organisations cannot decide on actions.")
        allowed = self._allowed(target)
        if user in allowed:
            return Person(id=user, name=known.name)
        failed = ""
        for group in sorted(filter(_is_group, allowed)):
            try:
                if group not in members:
                    listed = await self._client.usergroups_users_list(usergroup=group)
                    members[group] = frozenset(listed["users"])
            except FAILURES as error:
                failed = f"I could not look up the group {group} ({error_code(error)})."
                continue
            if user in members[group]:
                return Person(id=user, name=known.name, groups=frozenset({group}))
        if failed:
            raise Unverified(failed)
        return Person(id=user, name=known.name)

    def who_may(self, target: Target) -> Message:
        """A message that lists the approvers.

        Post it only as ephemeral, or it notifies them all.
        """
        allowed = sorted(self._allowed(target))
        if not allowed:
            return notice("No approvers are set, so nobody can decide on this.")
        names = [f"<!subteam^{id_}>" if _is_group(id_) else f"<@{id_}>" for id_ in allowed]
        text = (
            f"You may not decide on this action. These people may: {listing(names, NAMED_AT_MOST)}."
        )
        return Message(text, [section(text)])

    def _allowed(self, target: Target) -> frozenset[str]:
        return self._policy.in_cluster(target.cluster).approvers_in(target.namespace)


def _is_group(slack_id: str) -> bool:
    return slack_id.startswith("S")
