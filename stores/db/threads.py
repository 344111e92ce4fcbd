"""The threads, and the state of the conversation in each."""

import time
from dataclasses import asdict, dataclass

from sqlalchemy import Boolean, Column, Double, Executable, Table, Text, select

from stores.db.database import Database
from stores.db.schema import metadata

# The prefix of the ID of a thread in the terminal.
TERMINAL = "terminal:"

threads = Table(
    "threads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("active_at", Double, nullable=False),
    Column("muted", Boolean, nullable=False),
    Column("last_asker", Text, nullable=False),
    Column("last_ts", Text, nullable=False),
)


@dataclass(frozen=True, slots=True)
class Thread:
    id: str
    muted: bool = False
    # The person last answered.
    last_asker: str = ""
    # The timestamp of the last message heard from anyone but the bot.
    last_ts: str = ""


def thread_lane(thread_id: str) -> str:
    return f"thread:{thread_id}"


class Threads:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._select = select(*(column for column in threads.c if column.name != "active_at"))

    async def get(self, thread_id: str) -> Thread:
        rows = await self._database.execute(self._select.where(threads.c.id == thread_id))
        return Thread(**rows[0]) if rows else Thread(thread_id)

    async def activity(self) -> dict[str, float]:
        """When each thread was last active."""
        rows = await self._database.execute(select(threads.c.id, threads.c.active_at))
        return {row["id"]: row["active_at"] for row in rows}

    async def touch(self, thread_id: str) -> None:
        """Records the thread as active now. A thread with no row would never expire."""
        await self.save(await self.get(thread_id))

    async def save(self, thread: Thread, *together_with: Executable) -> None:
        values = asdict(thread) | {"active_at": time.time()}
        await self._database.execute(
            self._database.insert(threads)
            .values(values)
            .on_conflict_do_update(index_elements=["id"], set_=values),
            *together_with,
        )
