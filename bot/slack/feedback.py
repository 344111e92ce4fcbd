"""The Right, Wrong and Forget buttons. A click is handled as if its words had been typed."""

from collections.abc import Iterable
from typing import Any

from agent.shortcuts.verdicts import FORGET_HINT, RIGHT, WRONG
from bot.slack.blocks import Block, button, section
from bot.slack.inbound import Inbound
from bot.slack.mrkdwn import Link, link
from bot.slack.place import Place
from bot.slack.workspace import Workspace

WORDS = {"feedback_right": RIGHT, "feedback_wrong": WRONG, "feedback_forget": FORGET_HINT}


def verdict_buttons(place: Place, key: str) -> list[Block]:
    """The Right and Wrong buttons. `key` is that of the conclusion's journal entry."""
    value = f"{place.root_ts} {key}"
    return [button("Right", "feedback_right", value), button("Wrong", "feedback_wrong", value)]


def earlier_threads(slack: Workspace, place: Place, threads: Iterable[str]) -> list[Block]:
    blocks = []
    for thread in threads:
        old = Place.of(thread)
        url = f"{slack.us.url}archives/{old.channel}/p{old.root_ts.replace('.', '')}"
        forget = button("Forget", "feedback_forget", f"{place.root_ts} {thread}")
        blocks.append(section(link(Link(url, "The earlier thread"))) | {"accessory": forget})
    return blocks


def clicked(body: dict[str, Any], action: dict[str, Any]) -> Inbound:
    root_ts, _, refers_to = action["value"].partition(" ")
    return Inbound(
        channel=body["channel"]["id"],
        ts=action["action_ts"],
        root_ts=root_ts,
        user=body["user"]["id"],
        from_bot=False,
        text=WORDS[action["action_id"]],
        mentions_us=True,
        refers_to=refers_to,
    )
