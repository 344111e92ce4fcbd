"""A Slack thread, and its id as a LangGraph thread."""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True, slots=True)
class Place:
    # From `auth.test`: in a shared channel, an event's own team can be the other organisation.
    team: str
    channel: str
    # Empty for the channel itself, where a post starts a new thread.
    root_ts: str = ""

    @classmethod
    def of(cls, thread_id: str) -> Self:
        return cls(*thread_id.split(":"))

    @property
    def thread_id(self) -> str:
        return f"{self.team}:{self.channel}:{self.root_ts}"
