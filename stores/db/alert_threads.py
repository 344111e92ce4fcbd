"""Keeps the alerts that were gathered in each thread. Only a channel's alert lane writes them."""

from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import JSON, Column, ColumnElement, Double, Index, Table, Text, select

from stores.db.database import Database
from stores.db.schema import metadata

episodes = Table(
    "episodes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("channel", Text, nullable=False),
    Column("thread", Text, nullable=False),
    Column("active_at", Double, nullable=False),
    Column("body", JSON, nullable=False),
    Index("episodes_by_channel", "channel", "active_at"),
)


@dataclass(frozen=True, slots=True)
class AlertThreadRow:
    id: str
    channel: str
    thread: str
    active_at: float
    body: dict[str, Any]


class AlertThreads:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def active(self, channel: str, since: float) -> list[AlertThreadRow]:
        return await self._rows(episodes.c.channel == channel, episodes.c.active_at > since)

    async def in_thread(self, thread: str) -> list[AlertThreadRow]:
        return await self._rows(episodes.c.thread == thread)

    async def save(self, *rows: AlertThreadRow) -> None:
        insert = self._database.insert(episodes)
        await self._database.execute(
            *(
                insert.values(values).on_conflict_do_update(index_elements=["id"], set_=values)
                for values in map(asdict, rows)
            )
        )

    async def _rows(self, *conditions: ColumnElement[bool]) -> list[AlertThreadRow]:
        rows = await self._database.execute(select(episodes).where(*conditions))
        return [AlertThreadRow(**row) for row in rows]
