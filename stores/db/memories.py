"""What each thread's incident looked like, what caused it, and where it was recalled."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Double,
    Index,
    Table,
    Text,
    false,
    select,
    update,
)

from stores.db.database import Database, Record
from stores.db.proposals import proposals
from stores.db.schema import metadata
from stores.types.telemetry import Entity

memories = Table(
    "memories",
    metadata,
    Column("thread", Text, primary_key=True),
    # The name of the entity, whatever its kind.
    Column("service", Text, primary_key=True),
    Column("namespace", Text, primary_key=True),
    Column("cluster", Text, primary_key=True),
    Column("environment", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("signature", JSON, nullable=False),
    Column("cause", Text, nullable=False),
    Column("forgotten", Boolean, nullable=False),
    Index("memories_by_service", "service", "at"),
)

recalls = Table(
    "recalls",
    metadata,
    Column("thread", Text, primary_key=True),
    # The earlier thread.
    Column("source", Text, primary_key=True),
    Column("turn", Text, nullable=False),
)


@dataclass(frozen=True, slots=True)
class MemoryRow:
    thread: str
    # The sweep's first suspect, which a person may have overruled in `cause`.
    entity: Entity
    at: float
    signature: dict[str, Any]
    # Markdown. Empty until a person has confirmed one.
    cause: str = ""
    forgotten: bool = False


class Memories:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, row: MemoryRow) -> None:
        """Adds the row, but keeps an existing one: a later sweep may see the fault half fixed."""
        insert = self._database.insert(memories).values(
            **_key(row),
            at=row.at,
            signature=row.signature,
            cause=row.cause,
            forgotten=row.forgotten,
        )
        await self._database.execute(insert.on_conflict_do_nothing())

    async def of_thread(self, thread: str) -> list[MemoryRow]:
        return await self._newest_first(memories.c.thread == thread)

    async def named(self, name: str) -> list[MemoryRow]:
        """Returns the rows on entities of this name that have a cause or an approved action."""
        acted = select(proposals.c.thread).where(proposals.c.counted_at.is_not(None))
        return await self._newest_first(
            memories.c.service == name,
            memories.c.forgotten == false(),
            (memories.c.cause != "") | memories.c.thread.in_(acted),
        )

    async def set_cause(self, row: MemoryRow, cause: str) -> None:
        await self._database.execute(
            update(memories)
            .filter_by(**_key(row))
            .values(cause=cause, forgotten=row.forgotten and not cause)
        )

    async def forget(self, threads: Collection[str]) -> None:
        await self._database.execute(
            update(memories).where(memories.c.thread.in_(threads)).values(cause="", forgotten=True)
        )

    async def note_recall(self, thread: str, turn: str, source: str) -> None:
        insert = self._database.insert(recalls).values(thread=thread, source=source, turn=turn)
        await self._database.execute(insert.on_conflict_do_nothing())

    async def recalled_in(self, thread: str) -> dict[str, str]:
        """The earlier threads that were recalled in this one, each with the turn that did so."""
        rows = await self._database.execute(select(recalls).where(recalls.c.thread == thread))
        return {row["source"]: row["turn"] for row in rows}

    async def _newest_first(self, *conditions: ColumnElement[bool]) -> list[MemoryRow]:
        found = select(memories).where(*conditions).order_by(memories.c.at.desc())
        return [_row(record) for record in await self._database.execute(found)]


def _key(row: MemoryRow) -> dict[str, str]:
    entity = row.entity
    return {
        "thread": row.thread,
        "service": entity.name,
        "namespace": entity.namespace,
        "cluster": entity.cluster,
        "environment": entity.environment,
        "kind": entity.kind,
    }


def _row(record: Record) -> MemoryRow:
    place = record["namespace"], record["cluster"], record["environment"]
    return MemoryRow(
        record["thread"],
        Entity(record["service"], *place, record["kind"]),
        record["at"],
        record["signature"],
        record["cause"],
        record["forgotten"],
    )
