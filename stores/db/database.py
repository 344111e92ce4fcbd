"""Opens the database and runs transactions on it."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Engine, Executable, Table, create_engine, event, make_url
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError

from stores.db.migrate import migrate
from stores.errors import DatabaseDown, StoreError

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

Record = dict[str, Any]

POSTGRES_CONNECTIONS = 5
# By default, a connection whose server has silently gone would hang for many minutes.
POSTGRES_OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
}
SQLITE_BUSY_SECONDS = 30


class PriorityLock:
    """A lock that urgent callers take ahead of all the others that are waiting."""

    def __init__(self) -> None:
        self._line = asyncio.Lock()
        self.front = asyncio.Lock()

    async def __aenter__(self) -> None:
        async with self._line:
            await self.front.acquire()

    async def __aexit__(self, *_: object) -> None:
        self.front.release()


class Database:
    """Runs transactions in a worker thread.

    That costs one hop off the event loop for each transaction, and lets both databases share the
    same code.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.is_sqlite = engine.dialect.name == "sqlite"
        # SQLite has one writer. The checkpointer shares this lock, because waiting in line is
        # far quicker than SQLite's own sleep-and-retry.
        self.lock = PriorityLock()
        self._threads = ThreadPoolExecutor(1 if self.is_sqlite else POSTGRES_CONNECTIONS)
        self._folder = Path.cwd()
        self._file: os.stat_result | None = None

    @property
    def path(self) -> Path:
        """The file of a SQLite database."""
        return Path(str(self.engine.url.database))

    def insert(self, table: Table) -> "sqlite.Insert | postgresql.Insert":
        """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        if self.is_sqlite:
            return sqlite.insert(table)
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)

    async def execute(self, *statements: Executable, urgent: bool = False) -> list[Record]:
        """Runs the statements as one transaction, and returns the rows of the last.

        `urgent` is for what has a deadline, such as Slack's for an acknowledgement.
        """
        loop = asyncio.get_running_loop()
        lock = self.lock.front if urgent else self.lock
        with self.outages():
            async with lock if self.is_sqlite else nullcontext():
                return await loop.run_in_executor(self._threads, self._transact, statements)

    @contextmanager
    def outages(self) -> Iterator[None]:
        """Converts an outage of the database to `DatabaseDown`. Other errors pass through."""
        driver = self.engine.dialect.loaded_dbapi
        try:
            yield
        except (DBAPIError, driver.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            # PostgreSQL's InternalError covers read-only and corrupt. SQLite has no class for that.
            kinds = (driver.OperationalError, driver.InterfaceError, driver.InternalError)
            if isinstance(cause, kinds) or type(cause) is driver.DatabaseError:
                raise DatabaseDown(str(cause).partition("\n")[0]) from error
            raise

    def _check_file(self) -> None:
        """Raises `DatabaseDown` if the file was deleted or replaced.

        SQLite would keep writing to the deleted file, and a restart would lose that data.
        """
        try:
            found = (self._folder / self.path).stat()
        except OSError as error:
            raise DatabaseDown(f"its file is gone ({error.strerror})") from error
        self._file = self._file or found
        if not os.path.samestat(self._file, found):
            raise DatabaseDown("its file was replaced, so the bot needs a restart")

    def _transact(self, statements: Sequence[Executable]) -> list[Record]:
        if self.is_sqlite:
            self._check_file()
        rows: list[Record] = []
        with self.engine.begin() as connection:
            for statement in statements:
                result = connection.execute(statement)
                rows = [dict(row) for row in result.mappings()] if result.returns_rows else []
        return rows

    def close(self) -> None:
        self._threads.shutdown()
        self.engine.dispose()


@asynccontextmanager
async def open_database(url: str) -> AsyncIterator[Database]:
    """Opens a `sqlite://` or `postgresql://` database, creating or upgrading it as needed."""
    database = Database(_engine(url))
    try:
        await asyncio.to_thread(_prepare, database)
        yield database
    finally:
        database.close()


def _prepare(database: Database) -> None:
    try:
        if database.is_sqlite and not database.path.exists():
            # SQLite gives the write-ahead log the same mode as this file.
            database.path.touch(mode=0o600)
        migrate(database.engine)
    except (OSError, DBAPIError) as error:
        reason = str(error.orig if isinstance(error, DBAPIError) else error).splitlines()[0]
        raise StoreError(
            "database", f"cannot be opened ({reason})", "Check DATABASE_URL."
        ) from error


def _engine(url: str) -> Engine:
    parsed = make_url(url)
    if parsed.drivername != "sqlite":
        return create_engine(
            parsed.set(drivername="postgresql+psycopg"),
            pool_size=POSTGRES_CONNECTIONS,
            pool_pre_ping=True,
            connect_args=POSTGRES_OPTIONS,
            hide_parameters=True,
        )
    engine = create_engine(
        parsed, connect_args={"timeout": SQLITE_BUSY_SECONDS}, hide_parameters=True
    )
    event.listen(engine, "connect", lambda opened, _: opened.execute("PRAGMA journal_mode=WAL"))
    return engine
