"""A proposal's card in Slack: posted once, and edited as the proposal's status changes."""

from collections.abc import Sequence

from agent.actions import Button, Ledger, Proposal, Status, action_lane, describe, news
from agent.actions.report import undo_warning
from agent.events import Prose
from agent.incidents.timeline import Timelines
from agent.incidents.watches import ending_note
from bot.render.links import Links
from bot.slack.blocks import Block, Message, button, buttons, context, prose_message
from bot.slack.place import Place
from bot.slack.poster import Poster
from stores.db.inbox import Inbox, Item
from stores.db.posts import Posts

ACTION_PREFIX = "proposal_"
_ANNOUNCED = (
    Status.RECOVERED,
    Status.NOT_RECOVERED,
    Status.UNKNOWN,
    Status.DONE,
    Status.FAILED,
)


class Cards:
    def __init__(
        self,
        ledger: Ledger,
        timelines: Timelines,
        inbox: Inbox,
        poster: Poster,
        posts: Posts,
        links: Links,
    ) -> None:
        self._ledger = ledger
        self._timelines = timelines
        self._inbox = inbox
        self._poster = poster
        self._posts = posts
        self._links = links

    async def post(self, proposal_id: str) -> None:
        """Posts the card, unless it is out already, and sets the timer for its expiry."""
        if proposal := await self._ledger.get(proposal_id):
            timer = Item(action_lane(proposal.id), f"{proposal.id}:expiry", "step")
            await self._inbox.add(timer, proposal.expires_at - self._ledger.clock())
            await self._send(proposal, await self._card(proposal))

    async def refresh(self, proposal: Proposal) -> None:
        card, ts = await self._card(proposal), await self.timestamp(proposal)
        if ts:
            await self._poster.update(Place.of(proposal.thread), ts, card)
        else:
            await self._send(proposal, card)

    async def announce(self, proposal: Proposal) -> None:
        """Posts any news of the proposal as a new message, since an edit notifies nobody."""
        if proposal.announces_recovery:
            await self._announce_recovery(proposal)
        elif key := _news_key(proposal):
            message = prose_message(news(proposal), self._links)
            await self._poster.post(Place.of(proposal.thread), key, message)

    async def _announce_recovery(self, proposal: Proposal) -> None:
        """Announces the recovery, and ends any watch on the same symptom.

        The action and the watch post with the same key, so only one message goes out.
        """
        prose, thread = news(proposal), proposal.thread
        watched = (await self._timelines.of(thread)).watch_on(proposal)
        key = watched.watch.ending_key if watched else f"outcome:{proposal.id}"
        message = mentioning(watched.users if watched else [], prose, self._links)
        await self._poster.post(Place.of(thread), key, message)
        if watched:
            text = f"The watch on {watched.watch.name} has ended with its recovery."
            note = ending_note(watched.watch, text, self._ledger.clock(), recovered=True)
            await self._timelines.add(thread, note)

    async def timestamp(self, proposal: Proposal) -> str | None:
        """The timestamp of the card's message, or None if posting it has not begun.

        A click can arrive before Slack's answer to the post, so this goes through the poster.
        """
        if not await self._posts.begun(proposal.thread, _key(proposal)):
            return None
        return await self._send(proposal, await self._card(proposal))

    async def _send(self, proposal: Proposal, card: Message) -> str:
        return await self._poster.post(Place.of(proposal.thread), _key(proposal), card)

    async def _card(self, proposal: Proposal) -> Message:
        undone = proposal.can_undo and (await self._timelines.of(proposal.thread)).was_undone(
            proposal
        )
        return card(proposal, self._links, undone=undone)


def card(proposal: Proposal, links: Links, *, undone: bool = False) -> Message:
    footer = []
    if undone:
        footer.append(context("This has since been undone."))
    elif offered := _buttons(proposal):
        footer.append(buttons(*offered))
    return prose_message(describe(proposal), links, *footer)


def mentioning(users: Sequence[str], prose: Prose, links: Links) -> Message:
    """The text as a message that notifies the users."""
    if not users:
        return prose_message(prose, links)
    pings = " ".join(f"<@{user}>" for user in users)
    message = prose_message(prose, links, context(pings))
    return Message(f"{pings} {message.text}", message.blocks)


def _buttons(proposal: Proposal) -> list[Block]:
    """The card's buttons. Each carries only the proposal's id; the action is in the database."""

    def action_id(name: Button) -> str:
        return ACTION_PREFIX + name

    if proposal.status is Status.PENDING:
        return [
            button("Approve", action_id("approve"), proposal.id, "primary"),
            button("Reject", action_id("reject"), proposal.id),
        ]
    if proposal.status is Status.EXPIRED:
        return [button("Propose again", action_id("again"), proposal.id)]
    if not proposal.can_undo:
        return []
    undo, warning = button("Undo", action_id("undo"), proposal.id), undo_warning(proposal)
    return [undo | {"confirm": _confirmation(warning)} if warning else undo]


def _confirmation(warning: str) -> Block:
    """The dialog that Slack shows before it sends the click."""
    texts = {"title": "Undo this?", "text": warning, "confirm": "Undo it", "deny": "Cancel"}
    parts = {name: {"type": "plain_text", "text": text} for name, text in texts.items()}
    return parts | {"style": "danger"}


def _news_key(proposal: Proposal) -> str:
    """Returns the key of the message for the proposal's status, or "" if it needs none."""
    if proposal.bad_news and (proposal.is_under_way or proposal.status is Status.NOT_RECOVERED):
        return f"bad-news:{proposal.id}"
    was_stopped = proposal.status is Status.STALE and proposal.claimed_at
    # With `cleared_at`, another action announces the recovery.
    is_news = was_stopped or (proposal.status in _ANNOUNCED and not proposal.cleared_at)
    return f"outcome:{proposal.id}" if is_news else ""


def _key(proposal: Proposal) -> str:
    return f"card:{proposal.id}"
