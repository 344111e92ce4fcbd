"""The durable work queue.

All work is stored here before its sender is acknowledged, and de-duplicated by key. Items belong to
a lane, and a lease gives each lane one worker at a time, across replicas. A long wait is a delayed
item, never a sleep. The lanes are:

  - `thread:…` for messages, alerts and action outcomes. Only it writes the thread's graph state.
  - `action:…` for the clicks and steps of one proposal.
  - `watch:…` for the checks of one "tell me when it recovers".
  - `alerts:…` for a channel's alerts that have no thread yet.
"""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    Executable,
    Index,
    Integer,
    Table,
    Text,
    delete,
    exists,
    false,
    func,
    or_,
    select,
    update,
)

from stores.db.database import Database
from stores.db.schema import Serial, metadata

# How long the lanes of a dead replica wait before another takes them.
LEASE_SECONDS = 10

inbox = Table(
    "inbox",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("lane", Text, nullable=False),
    Column("key", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("payload", JSON, nullable=False),
    Column("due_at", Double, nullable=False),
    Column("attempts", Integer, nullable=False),
    # A finished row stays, without its payload, so that its key keeps duplicates out.
    Column("done", Boolean, nullable=False),
    Index("inbox_by_state", "done", "lane"),
    Index("inbox_by_lane", "lane", "done"),
)

leases = Table(
    "leases",
    metadata,
    Column("lane", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("until", Double, nullable=False),
)

_WAITING = inbox.c.done == false()


@dataclass(frozen=True, slots=True)
class Item:
    """One unit of work.

    `lane` is `KIND:NAME`, such as `thread:T1:C1:1700000001.000100`. `key` is unique.
    """

    lane: str
    key: str
    kind: str
    payload: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Batch:
    """The items that were due in a lane. After a crash, the same batch is taken again."""

    lane: str
    items: list[Item]
    attempts: int

    @property
    def name(self) -> str:
        return self.lane.partition(":")[2]


class Inbox:
    def __init__(self, database: Database) -> None:
        self._database = database
        # The worker sets this, to start on a new item without waiting for its next poll.
        self.on_add: Callable[[], None] = lambda: None

    def adding(self, item: Item, delay: float = 0) -> Executable:
        """The statement behind `add`, for callers that need it inside their own transaction."""
        return (
            self._database.insert(inbox)
            .values(
                lane=item.lane,
                key=item.key,
                kind=item.kind,
                payload=item.payload,
                due_at=time.time() + delay,
                attempts=0,
                done=False,
            )
            .on_conflict_do_nothing()
            .returning(inbox.c.id)
        )

    async def add(self, item: Item, delay: float = 0) -> bool:
        """Adds the item, due after `delay` seconds. Returns False if its key was added before."""
        added = await self._database.execute(self.adding(item, delay), urgent=True)
        self.on_add()
        return bool(added)

    async def knows(self, lane: str) -> bool:
        return bool(
            await self._database.execute(
                select(1).where(inbox.c.lane == lane).limit(1), urgent=True
            )
        )

    async def ready(self) -> dict[str, int]:
        """The lanes with work due and no worker, longest waiting first, and the attempts so far."""
        now = time.time()
        held = select(leases.c.lane).where(leases.c.until > now)
        rows = await self._database.execute(
            select(inbox.c.lane, func.max(inbox.c.attempts).label("attempts"))
            .where(_WAITING, inbox.c.due_at <= now, inbox.c.lane.not_in(held))
            .group_by(inbox.c.lane)
            .order_by(func.min(inbox.c.id))
        )
        return {row["lane"]: row["attempts"] for row in rows}

    async def backlog(self) -> int:
        """How many items are due or under way."""
        due = select(func.count().label("items")).where(_WAITING, inbox.c.due_at <= time.time())
        return int((await self._database.execute(due))[0]["items"])

    async def lanes_waiting_on(self, kind: str) -> set[str]:
        """The lanes in which an item of this kind has not been taken yet."""
        rows = await self._database.execute(
            select(inbox.c.lane).where(_WAITING, inbox.c.attempts == 0, inbox.c.kind == kind)
        )
        return {row["lane"] for row in rows}

    async def take(self, lane: str) -> Batch | None:
        """Returns the unfinished batch, or else all that is due. The caller must hold the lease."""
        begun = inbox.alias()
        unfinished = exists().where(
            begun.c.lane == lane, begun.c.done == false(), begun.c.attempts > 0
        )
        fresh = ~unfinished & (inbox.c.due_at <= time.time())
        wanted = select(inbox.c.id).where(
            inbox.c.lane == lane, _WAITING, or_(inbox.c.attempts > 0, fresh)
        )
        rows = await self._database.execute(
            update(inbox)
            .where(inbox.c.id.in_(wanted.correlate(None)))
            .values(attempts=inbox.c.attempts + 1)
            .returning(inbox)
        )
        if not rows:
            return None
        rows.sort(key=lambda row: row["id"])
        items = [Item(lane, row["key"], row["kind"], row["payload"]) for row in rows]
        return Batch(lane, items, rows[0]["attempts"])

    def finishing(self, batch: Batch) -> Executable:
        """The statement behind `finish`, for callers that need it inside their own transaction."""
        keys = [item.key for item in batch.items]
        return update(inbox).where(inbox.c.key.in_(keys)).values(done=True, payload={})

    async def finish(self, batch: Batch) -> None:
        await self._database.execute(self.finishing(batch))

    async def uncount_attempt(self, lane: str) -> None:
        """Uncounts the last attempt at the lane's batch, because the database was at fault."""
        await self._database.execute(
            update(inbox)
            .where(inbox.c.lane == lane, _WAITING, inbox.c.attempts > 1)
            .values(attempts=inbox.c.attempts - 1)
        )

    async def lease(self, lane: str, owner: str) -> bool:
        """Takes the lane's lease. Returns False if another worker holds it."""
        now = time.time()
        held = {"owner": owner, "until": now + LEASE_SECONDS}
        won = await self._database.execute(
            self._database.insert(leases)
            .values(lane=lane, **held)
            .on_conflict_do_update(index_elements=["lane"], set_=held, where=leases.c.until <= now)
            .returning(leases.c.lane)
        )
        return bool(won)

    async def renew(self, lanes: Collection[str], owner: str) -> set[str]:
        """Extends the leases, and returns the lanes that are still the owner's."""
        rows = await self._database.execute(
            update(leases)
            .where(leases.c.owner == owner, leases.c.lane.in_(lanes))
            .values(until=time.time() + LEASE_SECONDS)
            .returning(leases.c.lane),
            urgent=True,
        )
        return {row["lane"] for row in rows}

    async def release(self, lane: str, owner: str) -> None:
        await self._database.execute(
            delete(leases).where(leases.c.lane == lane, leases.c.owner == owner)
        )

    async def release_all(self) -> None:
        """Drops every lease.

        A sole server calls it at start-up, in case the last one was killed.
        """
        await self._database.execute(delete(leases))
