"""The Block Kit pieces that every message is made of."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from agent.events import Answer, Prose
from bot.render.links import Links
from bot.slack.mrkdwn import Link, escape, sections

Block = dict[str, Any]

# Slack does not document its limit on a message's blocks. It has refused 11,341 characters.
MESSAGE_LIMIT = 10_000
# In bytes, as Slack counts an edit's text. It also fits a section.
FALLBACK_LIMIT = 2900

_LINK = re.compile(r" ?<[^<>|]*\|\[[\w ]+\]>|<[^<>|]*\|([^<>]*)>")
_MARKERS = re.compile(r"\[e\d+\](?: \[e\d+\])+")
_CITED_AS = {
    "prometheus": "metrics",
    "loki": "logs",
    "opensearch": "logs",
    "tempo": "traces",
    "jaeger": "traces",
    "github": "diff",
    "gitlab": "diff",
}


@dataclass(frozen=True, slots=True)
class Message:
    # Escaped mrkdwn: what a notification shows, and what is posted if Slack refuses the blocks.
    text: str
    blocks: Sequence[Block]


def section(mrkdwn: str) -> Block:
    # Without `expand`, Slack may fold the text behind "Show more".
    return {"type": "section", "text": _mrkdwn(mrkdwn), "expand": True}


def context(mrkdwn: str) -> Block:
    return {"type": "context", "elements": [_mrkdwn(mrkdwn)]}


def button(
    label: str, action_id: str, value: str, style: Literal["primary", "danger"] | None = None
) -> Block:
    text = {"type": "plain_text", "text": label}
    styled = {"style": style} if style else {}
    return {"type": "button", "text": text, "action_id": action_id, "value": value, **styled}


def buttons(*elements: Block) -> Block:
    return {"type": "actions", "elements": list(elements)}


def fallback(markdown: str) -> str:
    return _unlinked(sections(markdown, {}))


def prose_messages(prose: Prose, links: Links, *footer: Block) -> list[Message]:
    """The whole text, in as many messages as Slack's limit makes necessary."""
    *earlier, last = _pages(prose, links)
    if isinstance(prose, Answer) and prose.measured:
        footer = (context(fallback(prose.measured)), *footer)
    return [*map(_message, earlier), _message(last, *footer)]


def prose_message(prose: Prose, links: Links, *footer: Block) -> Message:
    """Returns the text as one message, so that it can be edited. If too long, links are dropped."""
    pages = _pages(prose, links)
    if len(pages) == 1:
        return _message(pages[0], *footer)
    first, *rest = _pages(prose, Links())
    lost = "The rest was" if rest else "With its links, this was"
    return _message(first, context(f"{lost} too long for Slack."), *footer)


def simplified(message: Message) -> Message:
    """The message's plain text and its buttons, for when Slack has refused its blocks."""
    note = context("Slack refused the full message, so this one has no links and may be cut.")
    offered = (block for block in message.blocks if block["type"] == "actions")
    return Message(message.text, [section(message.text), note, *offered])


def notice(text: str) -> Message:
    """A message of one or two plain sentences that the bot's code wrote."""
    escaped = escape(textwrap.shorten(text, 500, placeholder="…"))
    return Message(escaped, [section(escaped)])


def _pages(prose: Prose, links: Links) -> list[list[str]]:
    """The texts of the sections, in groups that each fit a message."""
    pages: list[list[str]] = [[]]
    for text in sections(prose.text, _links(prose, links)):
        if sum(map(len, pages[-1])) + len(text) > MESSAGE_LIMIT:
            pages.append([])
        pages[-1].append(text)
    return pages


def _message(texts: Sequence[str], *footer: Block) -> Message:
    return Message(_unlinked(texts), [*map(section, texts), *footer])


def _unlinked(texts: Sequence[str]) -> str:
    """The start of the sections, without their links."""
    text = _LINK.sub(r"\1", "\n\n".join(texts))
    start = text.encode(errors="replace")[:FALLBACK_LIMIT].decode(errors="ignore")
    return text if len(start) == len(text) else re.sub(r"&\w*$", "", start) + "…"


def _links(prose: Prose, links: Links) -> dict[str, Link]:
    """Returns the link for each citation, numbered within a run: "[metrics] [metrics 2] [logs]"."""
    kinds = {f"[{name}]": _CITED_AS.get(query.source) for name, query in prose.evidence.items()}
    labels = {marker: f"[{kind}]" for marker, kind in kinds.items()}
    for run in _MARKERS.findall(prose.text):
        counts: Counter[str | None] = Counter()
        for marker in run.split():
            kind = kinds.get(marker)
            counts[kind] += 1
            if counts[kind] > 1:
                labels[marker] = f"[{kind} {counts[kind]}]"
    return {name: Link(url, labels.get(name, name)) for name, url in links.of(prose).items()}


def _mrkdwn(text: str) -> Block:
    # Without `verbatim`, Slack itself turns bare URLs and names into links and mentions.
    return {"type": "mrkdwn", "text": text, "verbatim": True}
