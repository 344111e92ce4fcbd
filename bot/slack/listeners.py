"""The Bolt listeners. They only store each event in the inbox, and then acknowledge it."""

from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.slack import feedback
from bot.slack.blocks import notice
from bot.slack.inbound import Inbound
from bot.slack.place import Place
from bot.slack.progress import STOP_ACTION
from bot.slack.show_work import SHOW_WORK_ACTION, work_messages
from bot.slack.workspace import Workspace
from bot.wiring import Core


class Listeners:
    def __init__(self, core: Core, slack: Workspace) -> None:
        self._core = core
        self._slack = slack

    def register(self, app: AsyncApp) -> None:
        app.event("app_mention")(self._on_message)
        app.event("message")(self._on_message)
        app.action(STOP_ACTION)(self._on_stop)
        app.action(SHOW_WORK_ACTION)(self._on_show_work)
        for action in feedback.WORDS:
            app.action(action)(self._on_feedback)

    async def admit(self, message: Inbound) -> None:
        """Stores a message that mentions us, is an alert, or is in a thread that we are part of."""
        slack, inbox = self._slack, self._core.inbox
        if self._is_alert(message):
            if notification := message.notification:
                await inbox.add(notification.item(message.channel, message.ts))
            return
        item = message.item(slack.us.team)
        if not message.mentions_us and (
            message.ts == message.root_ts or not await inbox.knows(item.lane)
        ):
            return
        # A "stop" interrupts the running turn before it is triaged, so check its sender here.
        if message.command == "stop" and not await slack.access.refusal(message):
            item = message.item(slack.us.team, stops=True)
        if await inbox.add(item) and message.mentions_us:
            slack.background.start(slack.poster.react(message.channel, message.ts, "eyes"))

    def _is_alert(self, message: Inbound) -> bool:
        return (
            message.from_bot
            and message.ts == message.root_ts
            and not message.mentions_us
            and self._core.config.channel(message.channel).alerts
        )

    async def _on_feedback(
        self, ack: AsyncAck, body: dict[str, Any], action: dict[str, Any]
    ) -> None:
        await self._core.inbox.add(feedback.clicked(body, action).item(self._slack.us.team))
        await ack()

    async def _on_message(self, event: dict[str, Any], body: dict[str, Any]) -> None:
        shared = bool(body.get("is_ext_shared_channel"))
        if message := Inbound.read(event, event["channel"], self._slack.us, shared=shared):
            await self.admit(message)

    async def _on_stop(self, ack: AsyncAck, body: dict[str, Any], action: dict[str, Any]) -> None:
        await self.admit(
            Inbound(
                channel=body["channel"]["id"],
                ts=action["action_ts"],
                root_ts=action["value"],
                user=body["user"]["id"],
                from_bot=False,
                text="stop",
            )
        )
        await ack()

    async def _on_show_work(
        self, ack: AsyncAck, body: dict[str, Any], action: dict[str, Any]
    ) -> None:
        root_ts, _, turn = action["value"].partition(" ")
        place = Place(self._slack.us.team, body["channel"]["id"], root_ts)
        self._slack.background.start(self._show_work(place, turn, body["user"]["id"]))
        await ack()

    async def _show_work(self, place: Place, turn: str, user: str) -> None:
        refusal = await self._slack.access.person_refusal(user)
        messages = [notice(refusal)] if refusal else await work_messages(self._core, place, turn)
        for message in messages:
            await self._slack.poster.post_ephemeral(place, user, message)
