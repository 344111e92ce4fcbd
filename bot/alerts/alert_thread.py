"""The alerts that share a thread, and what has been posted there about them."""

from typing import Self

from pydantic import AliasChoices, BaseModel, Field

from agent.incidents.alerts import Alert, AlertGroup, AlertState, GroupedAlert
from bot.alerts.notification import Notification
from stores.db.alert_threads import AlertThreadRow
from stores.types.telemetry import HOUR, Entity

# A group that fires again within this time is posted in its existing thread.
SAME_THREAD_SECONDS = HOUR
# An alert that has come back this often is flapping, until it stays unchanged for a while.
FLAPS = 2
STABLE_SECONDS = 900
# The pause before each update is twice the one before.
FIRST_PAUSE = 2
LONGEST_PAUSE = 300
REMINDER_SECONDS = HOUR


class AlertCause(BaseModel):
    # Threads that are already stored have it under the name `service`.
    entity: Entity = Field(validation_alias=AliasChoices("entity", "service"))
    onset: float

    def is_same(self, other: "AlertCause | None") -> bool:
        """Whether both are one fault. Two sweeps can place its onset some minutes apart."""
        return bool(other and other.entity == self.entity and abs(other.onset - self.onset) < 900)


class AlertThread(AlertGroup):
    """The alerts that share one Slack thread, and what was last posted about them."""

    id: str
    channel: str
    # The alert that opened it, and that its investigation started from.
    lead: Alert
    opened_at: float
    root_ts: str = ""
    # The root is another bot's message, which we cannot edit.
    adopted: bool = False
    # Its investigation has been queued, and `cause` has been looked for.
    begun: bool = False
    cause: AlertCause | None = None
    unsent: int = 0
    updates: int = 0
    told_at: float = 0

    @classmethod
    def opened_by(cls, key: str, channel: str, notification: Notification) -> Self:
        return cls(
            id=key,
            channel=channel,
            lead=notification.lead,
            opened_at=notification.received_at,
            root_ts=notification.message_ts,
            adopted=bool(notification.message_ts),
        )

    @property
    def active_at(self) -> float:
        return max(member.seen_at for member in self.members)

    @property
    def is_firing(self) -> bool:
        return any(member.alert.firing for member in self.members)

    def row(self, thread: str) -> AlertThreadRow:
        body = self.model_dump(mode="json", exclude_defaults=True)
        return AlertThreadRow(self.id, self.channel, thread, self.active_at, body)

    def continuing(self, notification: Notification) -> list[Alert]:
        """Returns the notification's alerts that belong in this thread.

        Those are its own alerts, and new ones of a rule that it already has in that group. A sender
        may never report resolutions, so an hour of silence also ends a group's thread.
        """
        group = self.groups.get(notification.group, {})
        is_recent = any(
            notification.received_at - m.seen_at < SAME_THREAD_SECONDS for m in group.values()
        )
        repeated = [
            alert
            for alert in notification.alerts
            if (known := group.get(alert.fingerprint)) and _is_update(alert, known.alert)
        ]
        rules = {_rule(m.alert) for m in group.values()} if is_recent or repeated else set()
        updated = {alert.fingerprint for alert in repeated}
        return [a for a in notification.alerts if a.fingerprint in updated or _rule(a) in rules]

    def resolved_by(self, notification: Notification) -> list[Alert]:
        """Returns the firing alerts that their group's "resolved" message ends, as resolved.

        A message's title has the label values that all its alerts share, so it has fewer or more as
        alerts join and leave. Different values mean another group with the same name.
        """
        if notification.resolves is None:
            return []
        shown, ended = set(notification.resolves), {"ended_at": notification.received_at}
        return [
            member.alert.model_copy(update=ended)
            for fingerprint, member in self.groups.get(notification.group, {}).items()
            if member.alert.firing and (shown <= (own := set(fingerprint.split())) or own <= shown)
        ]

    def take(self, notification: Notification) -> None:
        """Records the notification's alerts. Repeating this, as after a crash, changes nothing."""
        group, at = self.groups.setdefault(notification.group, {}), notification.received_at
        self.unsent = max(self.unsent, notification.unsent)
        for alert in notification.alerts:
            # Only `lead` keeps the long texts. A storm would otherwise store a thousand copies.
            alert = alert.model_copy(update={"summary": "", "expression": ""})
            new = GroupedAlert(alert=alert, seen_at=at, changed_at=at)
            member = group.setdefault(alert.fingerprint, new)
            if at <= member.seen_at:
                continue
            if alert.firing != member.alert.firing:
                if at - member.changed_at >= STABLE_SECONDS:
                    member.returns = 0
                member.returns += alert.firing
                member.changed_at = at
            member.alert, member.seen_at = alert, at

    def news(self, now: float) -> list[GroupedAlert]:
        """The alerts whose state has changed since it was last posted."""
        return [member for member in self.members if reported_state(member, now) != member.told]

    def next_update_at(self, now: float) -> float | None:
        """When the thread's next update is due, or None if none is."""
        if self.news(now):
            pause = min(FIRST_PAUSE * 2.0 ** min(self.updates, 10), LONGEST_PAUSE)
            return self.told_at + pause
        if settling := [each.changed_at for each in self.members if each.told == "flapping"]:
            return min(settling) + STABLE_SECONDS
        repeated = self.is_firing and self.active_at - self.told_at >= REMINDER_SECONDS
        return self.active_at if repeated else None

    def mark_reported(self, now: float) -> None:
        for member in self.members:
            member.told = reported_state(member, now)
        # After a quiet period, the next change is posted at once.
        self.updates = self.updates + 1 if now - self.told_at < STABLE_SECONDS else 0
        self.told_at = now


def _rule(alert: Alert) -> tuple[str, bool]:
    """Returns a key for the alert's rule. A "could not evaluate" notice counts as another rule."""
    return alert.name, bool(alert.unevaluated)


def _is_update(alert: Alert, known: Alert) -> bool:
    """Whether `alert` repeats or resolves the firing alert that has its fingerprint."""
    return known.firing and (known.started_at == alert.started_at or not alert.firing)


def reported_state(member: GroupedAlert, now: float) -> AlertState:
    """The alert's state as the thread reports it: firing, resolved or flapping."""
    if member.returns >= FLAPS and now - member.changed_at < STABLE_SECONDS:
        return "flapping"
    return "firing" if member.alert.firing else "resolved"
