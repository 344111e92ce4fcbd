"""LangGraph's checkpointer, in our database, keeping one checkpoint per thread."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, cast

import aiosqlite
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from sqlalchemy import column, delete, func, select, table

from stores.db.database import POSTGRES_CONNECTIONS, POSTGRES_OPTIONS, SQLITE_BUSY_SECONDS, Database

if TYPE_CHECKING:
    from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver


class Checkpoints:
    def __init__(self, database: Database, saver: BaseCheckpointSaver[str]) -> None:
        self._database = database
        self.saver = saver

    async def prune(self, thread: str) -> None:
        """Deletes all but the newest checkpoint. Each holds the whole state, so they add up."""
        if not self._database.is_sqlite:
            await self.saver.aprune([thread], strategy="keep_latest")
            return
        # The SQLite saver has no `aprune`.
        saved, writes = (
            table(name, column("thread_id"), column("checkpoint_id"))
            for name in ("checkpoints", "writes")
        )
        newest = select(func.max(saved.c.checkpoint_id)).where(saved.c.thread_id == thread)
        await self._database.execute(
            *(
                delete(rows).where(
                    rows.c.thread_id == thread,
                    rows.c.checkpoint_id < newest.correlate(None).scalar_subquery(),
                )
                for rows in (writes, saved)
            )
        )


@asynccontextmanager
async def open_checkpoints(database: Database) -> AsyncIterator[Checkpoints]:
    # Without this, anyone who can write to the database could make the bot construct any class.
    serde = JsonPlusSerializer(allowed_msgpack_modules=None)
    with database.outages():
        async with (_sqlite if database.is_sqlite else _postgres)(database, serde) as saver:
            yield Checkpoints(database, saver)


class _Transaction:
    """Replaces the SQLite saver's lock, and rolls back a write that was interrupted.

    A turn that is cancelled between an INSERT and its COMMIT would otherwise leave the file locked.
    """

    def __init__(self, database: Database, connection: aiosqlite.Connection) -> None:
        self._lock = database.lock
        self._connection = connection

    async def __aenter__(self) -> None:
        await self._lock.__aenter__()

    async def __aexit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure:
                await self._connection.rollback()
        finally:
            await self._lock.__aexit__()


@asynccontextmanager
async def _sqlite(database: Database, serde: JsonPlusSerializer) -> AsyncIterator[AsyncSqliteSaver]:
    async with aiosqlite.connect(database.path, timeout=SQLITE_BUSY_SECONDS) as connection:
        # A power cut may lose the last checkpoint, which only repeats a step of the turn.
        await connection.execute("PRAGMA synchronous=NORMAL")
        saver = AsyncSqliteSaver(connection, serde=serde)
        saver.lock = cast(asyncio.Lock, _Transaction(database, connection))
        await saver.setup()
        yield saver


@asynccontextmanager
async def _postgres(
    database: Database, serde: JsonPlusSerializer
) -> AsyncIterator["AsyncPostgresSaver"]:
    from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
    from psycopg import AsyncConnection
    from psycopg.rows import DictRow, dict_row
    from psycopg_pool import AsyncConnectionPool

    async with AsyncConnectionPool(
        database.engine.url.set(drivername="postgresql").render_as_string(hide_password=False),
        connection_class=AsyncConnection[DictRow],
        kwargs={
            "autocommit": True,
            "prepare_threshold": 0,
            "row_factory": dict_row,
            **POSTGRES_OPTIONS,
        },
        min_size=1,
        max_size=POSTGRES_CONNECTIONS,
        check=AsyncConnectionPool.check_connection,
        timeout=5,
        # Otherwise its pauses grow to minutes, and turns go on failing after an outage has ended.
        reconnect_timeout=2,
    ) as pool:
        async with pool.connection() as connection:
            # Replicas take turns at set-up. They poll, because a session that is blocked on a
            # lock would deadlock with the set-up's CREATE INDEX CONCURRENTLY.
            lock = "SELECT 1 WHERE pg_try_advisory_lock(hashtext('oncall checkpoints'))"
            while not await (await connection.execute(lock)).fetchone():  # noqa: ASYNC110
                await asyncio.sleep(0.1)
            await AsyncPostgresSaver(connection).setup()
            await connection.execute("SELECT pg_advisory_unlock_all()")
        yield AsyncPostgresSaver(pool, serde=serde)
