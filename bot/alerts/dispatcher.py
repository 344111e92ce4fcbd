"""Handles a channel's alert lane: assigns each alert to a thread, and posts updates there."""

import asyncio
import math
import time
from collections.abc import Sequence
from functools import cache

import structlog

from agent.events import Prose
from agent.scope import Scope
from agent.wording import counted
from bot.alerts import wording
from bot.alerts.alert_thread import SAME_THREAD_SECONDS, AlertCause, AlertThread
from bot.alerts.causes import Causes
from bot.alerts.fields import digest
from bot.alerts.notification import Notification, alerts_lane
from bot.alerts.opening import Opening
from bot.slack.api import SlackRefused
from bot.slack.blocks import Message, notice, prose_message
from bot.slack.place import Place
from bot.slack.workspace import Workspace
from bot.wiring import Core
from bot.worker import Handler
from stores.db.inbox import Batch, Item
from stores.db.permits import Permits
from stores.db.threads import thread_lane
from stores.types.telemetry import HOUR, Window

log = structlog.get_logger()

# How long a thread is kept after its last alert. Longer than any usual `repeat_interval`.
REMEMBERED_SECONDS = 50 * HOUR
STORM_SECONDS = 600
# The most model investigations that alerts start in `STORM_SECONDS`, across all channels. Past it,
# code answers alone until a person asks.
MODEL_INVESTIGATIONS = 3
# After `STORM_THREADS` new threads in a channel in `STORM_SECONDS`, alerts with no known cause join
# a thread of the same name. After `MAX_THREADS`, any new alert joins an existing thread.
STORM_THREADS = 5
MAX_THREADS = 15


class Dispatcher:
    def __init__(self, core: Core, slack: Workspace) -> None:
        self._core = core
        self._slack = slack
        self._causes = cache(Causes)
        self._permits = Permits(core.database, "alerts", MODEL_INVESTIGATIONS, STORM_SECONDS)
        self.handler = Handler(self._handle, self._give_up)

    async def _handle(self, batch: Batch, stop: asyncio.Event) -> None:
        try:
            if refusal := await self._slack.access.channel_refusal(batch.name):
                await self._divert(batch, refusal)
            else:
                await self._dispatch(batch)
        except SlackRefused as error:
            await self._divert(batch, f"Slack said {error.code}.")

    async def _dispatch(self, batch: Batch) -> None:
        rows = await self._core.deps.episodes.active(batch.name, time.time() - REMEMBERED_SECONDS)
        threads = [AlertThread.model_validate(row.body) for row in rows]
        threads.sort(key=lambda thread: thread.opened_at)
        touched = {item.payload["episode"] for item in batch.items if item.kind == "timer"}
        for key, received in _notifications(batch):
            notification = await self._without_hidden(batch.name, received)
            if notification.oversized:
                text = wording.oversized(notification)
                await self._slack.poster.post(self._channel(batch.name), key, self._message(text))
            else:
                touched |= await self._deliver(key, batch.name, notification, threads)
        changed = [each for each in threads if each.id in touched]
        # Saved before any post, so that a crash cannot undo a state that was already posted.
        await self._save(*changed)
        for thread in changed:
            await self._update_or_schedule(thread)

    async def _without_hidden(self, channel: str, notification: Notification) -> Notification:
        """Removes the alerts that a confined channel may not see, and posts only that some came.

        Another bot's message is already in the channel, so nothing is removed from it.
        """
        may_show = self._core.config.channel(channel).may_show
        if notification.message_ts:
            return notification
        if hidden := {a.name for a in notification.alerts if a.firing and not may_show(a.labels)}:
            log.error("no channel may read these alerts", channel=channel, names=sorted(hidden))
            key = f"hidden:{digest(notification.group)}:{notification.received_at // HOUR:.0f}"
            await self._slack.poster.post(self._channel(channel), key, notice(wording.HIDDEN))
        return notification.only(a for a in notification.alerts if may_show(a.labels))

    async def _deliver(
        self, key: str, channel: str, notification: Notification, threads: list[AlertThread]
    ) -> set[str]:
        """Adds each alert to a thread, and returns their IDs. A resolution alone opens none."""
        left = [alert for alert in notification.alerts if not alert.is_heartbeat]
        if len(left) < len(notification.alerts):
            log.info("a heartbeat opens no thread", count=len(notification.alerts) - len(left))
        given = []
        for thread in reversed(threads):
            own = thread.continuing(notification.only(left))
            taken = {alert.fingerprint for alert in own}
            left = [alert for alert in left if alert.fingerprint not in taken]
            if alerts := [*own, *thread.resolved_by(notification)]:
                thread.take(notification.only(alerts))
                given.append(thread)
        if any(alert.firing for alert in left):
            thread = await self._thread_for(key, channel, notification.only(left), threads)
            thread.take(notification.only(left))
            given.append(thread)
        for thread in given:
            if not thread.begun:
                await self._begin(thread)
        return {thread.id for thread in given}

    async def _thread_for(
        self, key: str, channel: str, notification: Notification, threads: list[AlertThread]
    ) -> AlertThread:
        """Returns the thread that new alerts join, or a new one, which it adds to `threads`."""
        new = AlertThread.opened_by(key, channel, notification)
        recent = [each for each in threads if new.opened_at - each.active_at < SAME_THREAD_SECONDS]
        # With no other alert to join, its thread need not wait for a sweep.
        alone = not any(each.is_firing for each in recent)
        cause = None if alone else await self._cause_of(new)
        if joined := _to_join(new, cause, recent):
            return joined
        threads.append(new)
        return new

    async def _cause_of(self, thread: AlertThread) -> AlertCause | None:
        causes = self._causes(self._core.within(thread.channel).deps.sweeper)
        return await causes.of(thread.lead, self._scope(thread.channel))

    async def _begin(self, thread: AlertThread) -> None:
        """Posts the thread's first message, and queues its investigation."""
        scope = self._scope(thread.channel)
        if not thread.root_ts:
            # Saved first, so that after a crash this group does not also join another thread.
            await self._save(thread)
            root = self._message(wording.root(thread, scope))
            thread.root_ts = await self._slack.poster.post(
                self._place(thread), thread.id, root, unasked=True
            )
        may_use_model = not self._core.deps.model or await self._permits.take(thread.id)
        opening = Opening(alert=thread.lead, may_use_model=may_use_model)
        await self._core.inbox.add(opening.item(self._place(thread)))
        thread.mark_reported(scope.now)
        thread.cause, thread.begun = await self._cause_of(thread), True
        await self._save(thread)

    async def _update_or_schedule(self, thread: AlertThread) -> None:
        """Posts an update if one is due, and sets a timer for the next."""
        scope = self._scope(thread.channel)
        due_at = thread.next_update_at(scope.now)
        if due_at is not None and due_at <= scope.now:
            await self._update(thread, scope)
            due_at = thread.next_update_at(scope.now)
        if due_at is not None:
            key = f"{thread.id}:timer:{math.ceil(due_at)}"
            timer = Item(alerts_lane(thread.channel), key, "timer", {"episode": thread.id})
            await self._core.inbox.add(timer, math.ceil(due_at) - scope.now)

    async def _update(self, thread: AlertThread, scope: Scope) -> None:
        place, poster = self._place(thread), self._slack.poster
        key, text = f"{thread.id}:after:{thread.told_at}", wording.update(thread, scope)
        await poster.post(place, key, self._message(text), unasked=True)
        if not thread.adopted:
            await self._edit_root(thread, scope)
        note = Item(thread_lane(place.thread_id), key, "note", {"text": text})
        await self._core.inbox.add(note)
        thread.mark_reported(scope.now)
        await self._save(thread)

    async def _edit_root(self, thread: AlertThread, scope: Scope) -> None:
        root = self._message(wording.root(thread, scope))
        try:
            await self._slack.poster.update(self._place(thread), thread.root_ts, root)
        except SlackRefused as refusal:
            log.warning("Slack refused to edit an alert", error=refusal.code)

    async def _divert(self, batch: Batch, why: str) -> None:
        """Sends the alerts of a channel that cannot be used to the default channel."""
        default = self._core.settings.oncall.alert_channel
        webhooks = [(key, each) for key, each in _notifications(batch) if not each.message_ts]
        if not default or default == batch.name:
            names = sorted({alert.name for _, each in webhooks for alert in each.alerts})
            log.error("alerts could not be posted", why=why, names=names)
            return
        log.error("alerts go to ONCALL_ALERT_CHANNEL instead", why=why)
        for key, notification in webhooks:
            await self._core.inbox.add(notification.item(default, key))

    async def _give_up(self, batch: Batch) -> None:
        count = sum(len(each.alerts) for _, each in _notifications(batch))
        if count and not await self._slack.access.channel_refusal(batch.name):
            text = f"I could not handle {counted(count, 'alert')}. Check your alerting system."
            place = self._channel(batch.name)
            await self._slack.poster.post(place, f"{batch.items[0].key}:set-aside", notice(text))

    async def _save(self, *threads: AlertThread) -> None:
        rows = (each.row(self._place(each).thread_id) for each in threads)
        await self._core.deps.episodes.save(*rows)

    def _channel(self, channel: str) -> Place:
        return Place(self._slack.us.team, channel)

    def _place(self, thread: AlertThread) -> Place:
        return Place(self._slack.us.team, thread.channel, thread.root_ts)

    def _message(self, text: str) -> Message:
        return prose_message(Prose(text=text), self._core.links)

    def _scope(self, channel: str) -> Scope:
        now, namespace = time.time(), self._core.config.channel(channel).namespace
        return Scope(now, self._core.settings.oncall.timezone, Window(now - HOUR, now), namespace)


def _to_join(
    new: AlertThread, cause: AlertCause | None, recent: Sequence[AlertThread]
) -> AlertThread | None:
    """Returns the thread that a new group of alerts joins, or None if it gets its own."""
    firing = [each for each in reversed(recent) if each.is_firing]
    if same := next((each for each in firing if cause and cause.is_same(each.cause)), None):
        return same
    storm = [each for each in reversed(recent) if new.opened_at - each.opened_at < STORM_SECONDS]
    if len(storm) < (MAX_THREADS if cause else STORM_THREADS):
        return None
    # A more severe alert always gets its own thread. There are few severities, so this adds few
    # threads.
    if all(new.lead.rank < each.lead.rank for each in storm):
        return None
    same_name = next((each for each in storm if each.lead.name == new.lead.name), None)
    return same_name or (storm[0] if len(storm) >= MAX_THREADS else None)


def _notifications(batch: Batch) -> list[tuple[str, Notification]]:
    found = [(i.key, Notification.of(i)) for i in batch.items if i.kind == "notification"]
    return sorted(found, key=lambda each: each[1].received_at)
