"""Handles clicks on action cards, and runs each proposal's lane."""

import asyncio
import re
import time
from collections.abc import Awaitable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, get_args

import structlog
from slack_bolt.async_app import AsyncAck, AsyncApp

from agent.actions import (
    Actions,
    Button,
    Click,
    NotAllowed,
    Proposal,
    Status,
    action_lane,
    out_of_bounds,
    outcome,
)
from bot.config.file import Config
from bot.slack.api import SlackRefused
from bot.slack.approvers import Approvers, Unverified
from bot.slack.blocks import Message, fallback, notice, section
from bot.slack.cards import ACTION_PREFIX, Cards
from bot.slack.place import Place
from bot.slack.poster import Poster
from bot.worker import Handler
from stores.db.audit import AuditEntry
from stores.db.inbox import Batch, Inbox, Item
from stores.db.threads import thread_lane
from stores.types.confinement import Confinement

log = structlog.get_logger()

_PROPOSAL_ID = re.compile(r"[0-9a-f]{16}")
_FORGED = "That button does not belong to a proposal on this card. Nothing was changed."
_UNDECIDED = (Status.MANUAL, Status.PENDING, Status.CLAIMED, Status.WRITING)


@dataclass(frozen=True, slots=True)
class Press:
    """A click as Slack reported it. Nothing in it has been checked."""

    button: Button
    user: str
    channel: str
    message_ts: str
    thread_ts: str


class Approvals:
    def __init__(
        self,
        actions: Actions,
        confined: Mapping[Confinement, Actions],
        inbox: Inbox,
        cards: Cards,
        poster: Poster,
        approvers: Approvers,
        config: Config,
    ) -> None:
        self._actions = actions
        self._confined = confined
        self._inbox = inbox
        self._cards = cards
        self._poster = poster
        self._approvers = approvers
        self._config = config
        self.handler = Handler(self._handle, self._give_up)

    def register(self, app: AsyncApp) -> None:
        for name in get_args(Button):
            app.action(ACTION_PREFIX + name)(self._on_click)

    async def _on_click(self, ack: AsyncAck, body: dict[str, Any], action: dict[str, Any]) -> None:
        press = Press(
            button=action["action_id"].removeprefix(ACTION_PREFIX),
            user=body["user"]["id"],
            channel=body["channel"]["id"],
            message_ts=body["container"]["message_ts"],
            thread_ts=body.get("message", {}).get("thread_ts", ""),
        )
        value = action.get("value", "")
        lane = action_lane(value if _PROPOSAL_ID.fullmatch(value) else "unknown")
        # Slack's retries repeat the timestamp, and a second click does not.
        key = f"click:{press.user}:{action['action_ts']}"
        await self._inbox.add(Item(lane, key, "click", asdict(press)))
        await ack()

    async def _handle(self, batch: Batch, stop: asyncio.Event) -> None:
        """Decides each click, advances the proposal, and then replies to the clicks.

        Replies go last, so that Slack's rate limits never hold up the write.
        """
        proposal = await self._actions.ledger.get(batch.name)
        replies: list[tuple[Press, Message]] = []
        members: dict[str, frozenset[str]] = {}
        genuine = {item.kind for item in batch.items} - {"click"}
        for item in (item for item in batch.items if item.kind == "click"):
            press = Press(**item.payload)
            if proposal and await self._is_on_card(press, proposal):
                genuine.add("click")
                replies.append((press, await self._decide(proposal, item.key, press, members)))
            else:
                entry = AuditEntry(item.key, press.user, "refused", batch.name, detail=_FORGED)
                await self._actions.ledger.audit.record(entry)
                replies.append((press, notice(_FORGED)))
        if proposal and genuine:
            # An earlier attempt may have advanced the proposal without updating its card.
            await self._advance(proposal, show="show" in genuine or batch.attempts > 1)
        for press, reply in replies:
            await self._reply_privately(press, reply)

    async def _advance(self, before: Proposal, *, show: bool) -> None:
        chain = self._actions_for(before).chain
        proposal = await chain.advance(await self._actions.ledger.latest(before))
        if (wait := chain.wait(proposal)) is not None:
            # One timer a second at most, however many clicks set one.
            key = f"{proposal.id}:step:{int(time.time() + wait)}"
            await self._inbox.add(Item(action_lane(proposal.id), key, "step"), wait)
        if show or proposal.version != before.version:
            await self._show(proposal)
        await self._refresh_related(proposal)

    async def _decide(
        self, proposal: Proposal, key: str, press: Press, members: dict[str, frozenset[str]]
    ) -> Message:
        target = proposal.plan.target
        try:
            # The channel may have been confined since the card was posted.
            if why := out_of_bounds(self._config.channel(press.channel).confinement, proposal.plan):
                raise Unverified(why)
            person = await self._approvers.identify(press.user, target, members)
            decisions = self._actions_for(proposal).decisions
            reply = await decisions.decide(proposal, Click(key, press.button, person))
        except Unverified as error:
            await self._actions.ledger.refuse(proposal, key, press.user, str(error))
            return notice(f"{error} Nothing was changed.")
        except NotAllowed:
            return self._approvers.who_may(target)
        text = fallback(reply)
        return Message(text, [section(text)])

    def _actions_for(self, proposal: Proposal) -> Actions:
        """Returns those of its channel, so that its previews and measurements stay inside it."""
        channel = self._config.channel(Place.of(proposal.thread).channel)
        return self._confined.get(channel.confinement, self._actions)

    async def _is_on_card(self, press: Press, proposal: Proposal) -> bool:
        """Whether the click was on the proposal's own card.

        A value copied onto another message would let people approve what they cannot see.
        """
        on_card = press.message_ts == await self._cards.timestamp(proposal)
        return on_card and press.channel == Place.of(proposal.thread).channel

    async def _show(self, proposal: Proposal) -> None:
        if proposal.status not in _UNDECIDED:
            stage = f"{proposal.status}{':bad' if proposal.bad_news else ''}"
            key, text = f"{proposal.id}:{stage}", outcome(proposal)
            await self._inbox.add(Item(thread_lane(proposal.thread), key, "note", {"text": text}))
        await _unless_refused(self._cards.refresh(proposal))
        await _unless_refused(self._cards.announce(proposal))

    async def _refresh_related(self, proposal: Proposal) -> None:
        """Queues a refresh of each card that undoes or replaces this one, or that it undoes.

        Each has a lane of its own, and only that lane edits its card.
        """
        for other in await self._actions.ledger.in_thread(proposal.thread):
            if proposal.id in (other.undoes, other.replaces):
                key = f"{other.id}:show:{len(other.approvers)}"
                await self._inbox.add(Item(action_lane(other.id), key, "show"))
        if proposal.undoes and proposal.written_at:
            key = f"{proposal.undoes}:undone"
            await self._inbox.add(Item(action_lane(proposal.undoes), key, "show"))

    async def _give_up(self, batch: Batch) -> None:
        if proposal := await self._actions.ledger.get(batch.name):
            await self._show(await self._actions.chain.abandon(proposal))
        for item in batch.items:
            if item.kind == "click":
                reply = notice("The bot could not handle this click. The card shows the status.")
                await self._reply_privately(Press(**item.payload), reply)

    async def _reply_privately(self, press: Press, reply: Message) -> None:
        place = Place("", press.channel, press.thread_ts)
        await self._poster.post_ephemeral(place, press.user, reply)


async def _unless_refused(call: Awaitable[None]) -> None:
    """Makes the call, and only logs a refusal.

    A deleted card or an archived channel must not stop an action that is under way.
    """
    try:
        await call
    except SlackRefused as refusal:
        log.warning("Slack refused a message about an action", error=refusal.code)
