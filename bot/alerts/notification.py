"""A notification from an alerting system, redacted, in one shape for every sender."""

import uuid
from collections.abc import Iterable
from typing import Self

from pydantic import BaseModel

from agent.incidents.alerts import Alert
from stores.db.inbox import Item


class Notification(BaseModel):
    """The alerts of one group that are bound for one channel."""

    group: str
    received_at: float
    alerts: list[Alert]
    # How many alerts were left out for size, by the sender or by us.
    unsent: int = 0
    # Another bot's message, which can serve as the thread's root.
    message_ts: str = ""
    # Set if the message resolves its whole group. It holds hashes of the label values in the
    # message's title, to compare with the fingerprints of alerts that were read from titles.
    resolves: list[str] | None = None
    # The webhook was too large to read. `alerts` holds its first alert, if that could be read.
    oversized: bool = False

    @classmethod
    def of(cls, item: Item) -> Self:
        return cls.model_validate(item.payload)

    @property
    def lead(self) -> Alert:
        """The alert to investigate: the most severe of those that fire, and then the oldest."""
        return min(self.alerts, key=lambda a: (not a.firing, a.rank, a.started_at))

    def only(self, alerts: Iterable[Alert]) -> Self:
        return self.model_copy(update={"alerts": list(alerts)})

    def item(self, channel: str, key: str = "") -> Item:
        """The notification as an item for the channel's alert lane.

        A webhook gets a random key: two with the same body may have a resolution between them.
        """
        key = f"alert:{channel}:{key or uuid.uuid4().hex}"
        return Item(alerts_lane(channel), key, "notification", self.model_dump())


def alerts_lane(channel: str) -> str:
    return f"alerts:{channel}"
