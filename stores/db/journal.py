"""Everything that was said and found in a thread, in order."""

import time
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from sqlalchemy import JSON, Column, ColumnElement, Double, Index, Table, Text, or_, select

from stores.db.database import Database
from stores.db.schema import Serial, metadata

journal = Table(
    "journal",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("thread", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("kind", Text, nullable=False),
    Column("turn", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("data", JSON, nullable=False),
    Index("journal_by_key", "thread", "key", unique=True),
)

# The first four come from outside a turn (`HEARD`). The rest are written by turns.
Kind = Literal[
    "question",
    "talk",
    "alert",
    "note",
    "findings",
    "commits",
    "answer",
    "proposal",
    "work",
    "incident",
    "crossing",
]
HEARD: tuple[Kind, ...] = ("question", "talk", "alert", "note")


@dataclass(frozen=True, slots=True)
class Entry:
    """One journal entry. `text` must already be redacted. `key` is unique in the thread."""

    key: str
    kind: Kind
    text: str = ""
    author: str = ""
    turn: str = ""
    data: dict[str, Any] = field(default_factory=dict)
    at: float = field(default_factory=time.time)
    # Rises with each entry written; 0 until then.
    id: int = 0


class Journal:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def write(self, thread: str, *entries: Entry) -> None:
        """Appends the entries. One whose key is already in the thread is skipped."""
        insert = self._database.insert(journal).on_conflict_do_nothing()
        rows = [
            # PostgreSQL cannot store a NUL in text.
            asdict(entry) | {"thread": thread, "text": entry.text.replace("\0", "")}
            for entry in entries
        ]
        for row in rows:
            del row["id"]
        if rows:
            await self._database.execute(*(insert.values(row) for row in rows))

    async def read(
        self, thread: str, kinds: Collection[Kind], *, after: int = 0, turn: str | None = None
    ) -> list[Entry]:
        conditions = [journal.c.kind.in_(kinds), journal.c.id > after]
        if turn is not None:
            conditions.append(journal.c.turn == turn)
        return await self._entries(thread, *conditions)

    async def mentioning(self, thread: str, fragments: Collection[str]) -> list[Entry]:
        """Returns the entries that were heard in the thread and contain any of the fragments."""
        if not fragments:
            return []
        holds = or_(*(journal.c.text.icontains(part, autoescape=True) for part in fragments))
        return await self._entries(thread, journal.c.kind.in_(HEARD), holds)

    async def _entries(self, thread: str, *conditions: ColumnElement[bool]) -> list[Entry]:
        columns = (column for column in journal.c if column.name != "thread")
        rows = await self._database.execute(
            select(*columns).where(journal.c.thread == thread, *conditions).order_by(journal.c.id)
        )
        return [Entry(**row) for row in rows]
