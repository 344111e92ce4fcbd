"""Turns a Slack message into plain, redacted text. Every incoming message passes through here."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from agent.shortcuts import words
from agent.wording import excerpt, sanitised
from bot.alerts.messages import BotPost, notification_in
from bot.alerts.notification import Notification
from bot.slack.directory import Identity
from bot.slack.place import Place
from bot.worker import STOP
from stores.db.inbox import Item
from stores.db.threads import thread_lane

Command = Literal["stop", "mute", "unmute"]

# Slack's own limit on a message's text. Blocks and attachments can hold more, which is not kept.
LONGEST = 40_000

_REAL_SUBTYPES = (None, "bot_message", "thread_broadcast", "file_share")
_MARKUP = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_MENTIONED = re.compile(r"<(?:@|!(?!date))([^<>|]+)")
_QUESTION_MARK = re.compile("[?？¿؟\u037e՞፧⁇⁈⁉‽﹖❓❔⸮꘏᥅]|:(grey_)?question:")
_NOT_PROSE = re.compile(r"```.*?```|`[^`]*`|https?://\S+", re.DOTALL)
_TEXT_KEYS = ("pretext", "title", "text", "value", "fields", "blocks", "elements", "footer")
_COMMANDS: dict[Command, Any] = {name: words(name) for name in ("stop", "mute", "unmute")}


@dataclass(frozen=True, slots=True, kw_only=True)
class Inbound:
    """An incoming Slack message or click, as redacted plain text."""

    channel: str
    ts: str
    root_ts: str
    # The sender's user ID, or a bot's own ID if it has no user.
    user: str
    from_bot: bool
    text: str
    mentions_us: bool = False
    mentions_others: bool = False
    # The event said that another organisation can read the channel.
    shared: bool = False
    # For a click: the key of the conclusion or incident that its button was on.
    refers_to: str = ""
    # The `id` and `name` of each file that a person attached.
    files: list[dict[str, str]] = field(default_factory=list)
    # For another bot's message: the message read as an alert, as a dump of a `Notification`.
    as_alert: dict[str, Any] | None = None

    @classmethod
    def read(
        cls, message: Mapping[str, Any], channel: str, us: Identity, *, shared: bool = False
    ) -> Self | None:
        """Parses a message. Returns None for our own, and for joins, deletions and the like."""
        if message.get("subtype") == "message_changed":
            return cls._read_edit(message, channel, us)
        user = message.get("user") or message.get("bot_id")
        ours = user == us.user_id or message.get("bot_id") == us.bot_id
        if ours or not user or message.get("subtype") not in _REAL_SUBTYPES:
            return None
        raw = "\n".join(dict.fromkeys(_texts(message)))
        mentioned = set(_MENTIONED.findall(raw))
        unaddressed = re.sub(rf"<@{us.user_id}(\|[^>]*)?>[:,]? ?", "", raw)
        notification = _notification(message, raw) if "bot_id" in message else None
        return cls(
            channel=channel,
            ts=message["ts"],
            root_ts=message.get("thread_ts") or message["ts"],
            user=user,
            from_bot="bot_id" in message,
            text=sanitised(plain_text(unaddressed)).strip()[:LONGEST],
            mentions_us=us.user_id in mentioned or is_direct(channel),
            mentions_others=bool(mentioned - {us.user_id}),
            shared=shared,
            files=[] if "bot_id" in message else _files(message),
            as_alert=notification.model_dump() if notification else None,
        )

    @classmethod
    def _read_edit(cls, event: Mapping[str, Any], channel: str, us: Identity) -> Self | None:
        """Returns an edit as a new message if it is a bot resolving its own alert, or else None.

        PagerDuty resolves this way, and so does Alertmanager with `update_message`.
        """
        versions = [event.get(key) or {} for key in ("previous_message", "message")]
        if not all("bot_id" in v and v.get("thread_ts") in (None, v["ts"]) for v in versions):
            return None
        moment = {"ts": event["ts"], "thread_ts": None}
        before, after = (cls.read({**each, **moment}, channel, us) for each in versions)
        resolves = before and after and before._is_firing and not after._is_firing
        return after if resolves and after and not after.mentions_us else None

    @property
    def notification(self) -> Notification | None:
        return Notification.model_validate(self.as_alert) if self.as_alert else None

    @property
    def _is_firing(self) -> bool:
        notification = self.notification
        return bool(notification and notification.lead.firing)

    @property
    def command(self) -> Command | None:
        if self.from_bot or self.mentions_others:
            return None
        return next((name for name, matches in _COMMANDS.items() if matches(self.text)), None)

    @property
    def has_question_mark(self) -> bool:
        prose = _NOT_PROSE.sub("", self.text)
        # Greek keyboards write their question mark as a semicolon.
        return bool(_QUESTION_MARK.search(prose) or re.search(r"[ά-ώ]\s?;", prose))

    def place(self, team: str) -> Place:
        return Place(team, self.channel, self.root_ts)

    def item(self, team: str, *, stops: bool = False) -> Item:
        """The message as an item for its thread's lane.

        A mention keeps one key across both of its events and across edits. A message without a
        mention has another key, so that editing a mention into it gets an answer.
        """
        key = f"{'mention' if self.mentions_us else 'talk'}:{self.channel}:{self.ts}"
        lane = thread_lane(self.place(team).thread_id)
        return Item(lane, key, STOP if stops else "message", asdict(self))


def is_direct(channel: str) -> bool:
    return channel.startswith("D")


def plain_text(mrkdwn: str) -> str:
    """The text as the person typed it. Pasted PromQL needs its `>` and its host names back."""
    text = _MARKUP.sub(_typed, mrkdwn)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _typed(markup: re.Match[str]) -> str:
    target, label = markup[1], markup[2]
    if target.startswith(("@", "#")):
        return target[0] + (label or target[1:])
    if target.startswith("!"):
        return label or f"@{target[1:]}"
    # A link to a trace or a dashboard says more than its label. A bare host name does not.
    return label if label and target.endswith(label) else f"{label} ({target})" if label else target


def _notification(message: Mapping[str, Any], raw: str) -> Notification | None:
    """Parses the message as an alert, before redaction, which would damage a query in a link."""
    attachments = message.get("attachments") or []
    titles = [plain_text(each["title"]) for each in attachments if each.get("title")]
    links = list(_links([attachments, message.get("blocks")]))
    return notification_in(BotPost(message["ts"], plain_text(raw)[:LONGEST], titles, links))


def _links(part: object) -> Iterator[str]:
    """Yields the label and address of each button and linked title."""
    if isinstance(part, dict):
        if url := part.get("title_link"):
            yield plain_text(str(url))
        if url := part.get("url"):
            yield plain_text(" ".join([*_nested(part.get("text")), str(url)]))
        part = list(part.values())
    if isinstance(part, list):
        for each in part:
            yield from _links(each)


def _files(message: Mapping[str, Any]) -> list[dict[str, str]]:
    attached = (each for each in message.get("files") or [] if each.get("id"))
    return [{"id": f["id"], "name": excerpt(f.get("name") or "a file", 80)} for f in attached]


def _texts(message: Mapping[str, Any]) -> Iterator[str]:
    """The message's texts. Alerts often have theirs only in attachments and blocks."""
    if text := message.get("text") or "":
        yield text
    # A person's blocks only repeat their text. A workflow's or an app's rich text often does.
    typed = f"{text}\n{plain_text(text)}"
    for block in message.get("blocks") or [] if "bot_id" in message else []:
        pieces = list(_nested(block))
        if block.get("type") != "rich_text" or any(each.strip() not in typed for each in pieces):
            yield from pieces
    for attachment in message.get("attachments") or []:
        yield from list(_nested(attachment)) or _nested(attachment.get("fallback"))


def _nested(part: object) -> Iterator[str]:
    if isinstance(part, str) and part:
        yield part
    elif isinstance(part, list):
        for each in part:
            yield from _nested(each)
    elif isinstance(part, dict) and part.get("type") != "actions":
        for key in _TEXT_KEYS:
            yield from _nested(part.get(key))
