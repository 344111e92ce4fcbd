"""A stand-in for Slack that the real Bolt app connects to. Start with `Slack`."""

from lab.slack.message import Message
from lab.slack.standin import Slack
from lab.slack.workspace import (
    APPROVER,
    APPROVERS_GROUP,
    BOT,
    CHANNEL,
    DIRECT_MESSAGE,
    GUEST,
    OUTSIDER,
    PRIVATE_CHANNEL,
    RESPONDER,
    SHARED_CHANNEL,
    TEAM,
    Channel,
    User,
)

__all__ = [
    "APPROVER",
    "APPROVERS_GROUP",
    "BOT",
    "CHANNEL",
    "DIRECT_MESSAGE",
    "GUEST",
    "OUTSIDER",
    "PRIVATE_CHANNEL",
    "RESPONDER",
    "SHARED_CHANNEL",
    "TEAM",
    "Channel",
    "Message",
    "Slack",
    "User",
]
