"""The audit trail: who did what, and who was refused. Triggers reject updates and deletes."""

import time
from dataclasses import asdict, dataclass, field
from uuid import uuid4

from sqlalchemy import JSON, Column, Double, Executable, Index, Table, Text, func, or_, select

from stores.db.database import Database
from stores.db.schema import Serial, metadata

audit = Table(
    "audit",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("at", Double, nullable=False),
    Column("actor", Text, nullable=False),
    Column("event", Text, nullable=False),
    Column("proposal", Text, nullable=False),
    Column("thread", Text, nullable=False),
    Column("cluster", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("before", JSON, nullable=False),
    Column("after", JSON, nullable=False),
    Column("detail", Text, nullable=False),
    Index("audit_by_event", "event"),
)

_ENTRIES = select(*(column for column in audit.c if column.name != "id")).order_by(
    audit.c.id.desc()
)


@dataclass(frozen=True, slots=True)
class AuditEntry:
    """One audit entry. A duplicate `key` is ignored, so a repeated step records nothing twice."""

    key: str
    actor: str
    event: str
    proposal: str = ""
    thread: str = ""
    cluster: str = ""
    target: str = ""
    action: str = ""
    # Field by field. None is a field that is absent.
    before: dict[str, str | None] = field(default_factory=dict)
    after: dict[str, str | None] = field(default_factory=dict)
    detail: str = ""
    at: float = field(default_factory=time.time)


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database

    def recording(self, entry: AuditEntry) -> Executable:
        """The statement behind `record`, for callers that need it inside their own transaction."""
        return self._database.insert(audit).values(asdict(entry)).on_conflict_do_nothing()

    async def record(self, entry: AuditEntry) -> None:
        await self._database.execute(self.recording(entry))

    async def latest(self, limit: int, matching: str = "") -> list[AuditEntry]:
        """Returns the newest `limit` entries, oldest first.

        `matching` filters by part of a cluster, a target, an actor or an ID.
        """
        searched = audit.c.cluster, audit.c.target, audit.c.actor, audit.c.proposal, audit.c.thread
        matches = or_(*(column.icontains(matching, autoescape=True) for column in searched))
        rows = await self._database.execute(_ENTRIES.where(matches).limit(limit))
        return [AuditEntry(**row) for row in reversed(rows)]

    async def counts(self) -> dict[str, int]:
        """How many entries there are of each event."""
        counted = select(audit.c.event, func.count().label("entries")).group_by(audit.c.event)
        return {row["event"]: row["entries"] for row in await self._database.execute(counted)}

    async def set_paused(self, paused: bool, actor: str, reason: str = "") -> None:
        """Pauses or resumes actions. The audit entry is the switch, so each use is recorded."""
        event = "paused" if paused else "resumed"
        await self.record(AuditEntry(uuid4().hex, actor, event, detail=reason))

    async def pause(self) -> AuditEntry | None:
        """The pause that is in force, if there is one."""
        switched = _ENTRIES.where(audit.c.event.in_(("paused", "resumed"))).limit(1)
        rows = await self._database.execute(switched)
        return AuditEntry(**rows[0]) if rows and rows[0]["event"] == "paused" else None
