"""Proposed actions, each a versioned document that changes together with its audit entry."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import JSON, Column, Double, Index, Integer, Table, Text, func, select, update

from stores.db.audit import Audit, AuditEntry
from stores.db.database import Database
from stores.db.schema import metadata

proposals = Table(
    "proposals",
    metadata,
    Column("id", Text, primary_key=True),
    Column("thread", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("subject", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("counted_at", Double),
    Column("body", JSON, nullable=False),
    Index("proposals_by_thread", "thread"),
    Index("proposals_by_subject", "subject", "counted_at"),
)


@dataclass(frozen=True, slots=True)
class ProposalRow:
    id: str
    thread: str
    # 1 when first saved, and one more with each change.
    version: int
    # The key that the hourly limit counts by, and the time from which this proposal counts.
    subject: str
    counted_at: float | None
    created_at: float
    body: dict[str, Any]


class Proposals:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._audit = Audit(database)

    async def save(self, row: ProposalRow, entry: AuditEntry) -> bool:
        """Saves the row with its audit entry. Returns False if someone saved this version first.

        All who try to save one version must give their entries the same key, so that only the
        winner's stays.
        """
        change = (
            self._database.insert(proposals).on_conflict_do_nothing()
            if row.version == 1
            else update(proposals).where(
                proposals.c.id == row.id, proposals.c.version == row.version - 1
            )
        )
        saved = change.values(asdict(row)).returning(proposals.c.id)
        return bool(await self._database.execute(self._audit.recording(entry), saved))

    async def get(self, proposal_id: str) -> ProposalRow | None:
        rows = await self._database.execute(select(proposals).where(proposals.c.id == proposal_id))
        return ProposalRow(**rows[0]) if rows else None

    async def in_thread(self, thread: str) -> list[ProposalRow]:
        """Returns the thread's proposals, oldest first."""
        rows = await self._database.execute(
            select(proposals).where(proposals.c.thread == thread).order_by(proposals.c.created_at)
        )
        return [ProposalRow(**row) for row in rows]

    async def count(self, subject: str, *, since: float, besides: Collection[str]) -> int:
        rows = await self._database.execute(
            select(func.count().label("total")).where(
                proposals.c.subject == subject,
                proposals.c.counted_at > since,
                proposals.c.id.not_in(besides),
            )
        )
        return int(rows[0]["total"])
