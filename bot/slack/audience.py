"""Decides whether a past incident from one channel may be shown in another.

An incident in a private channel or a direct message is shown only there. A channel that another
organisation can read is shown only its own incidents.
"""

from bot.config.file import Config
from bot.slack.api import SlackRefused
from bot.slack.inbound import is_direct
from bot.slack.place import Place
from bot.slack.workspace import Workspace


async def may_recall(slack: Workspace, config: Config, channel: str, thread: str) -> bool:
    """Whether the thread's incident may be shown in this channel.

    It is checked at each recall, because a channel may since have been made private, or shared.
    """
    if not thread.startswith(f"{slack.us.team}:"):
        return False
    source = Place.of(thread).channel
    if source == channel:
        return True
    limits, theirs = config.channel(channel).confinement, config.channel(source).confinement
    if is_direct(source) or not limits.contains(theirs):
        return False
    try:
        here, there = await slack.directory.channel(channel), await slack.directory.channel(source)
    except SlackRefused:
        return False
    return not here.shared and not there.private
