"""Whether the database opens and takes a write, and whether actions are paused in it."""

import time
from pathlib import Path

from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from bot.config.errors import ConfigError
from bot.config.settings import Settings, check_disk
from bot.doctor.lines import Check
from stores.db.audit import Audit
from stores.db.database import Database, open_database
from stores.db.memos import Memo
from stores.db.sole_server import sole_server
from stores.errors import DatabaseDown, StoreError


async def check(settings: Settings) -> Check:
    check_disk(settings)
    if settings.database_url.startswith("sqlite"):
        _check_not_deleted(Path(settings.database_url.removeprefix("sqlite:///")))
    async with open_database(settings.database_url) as database:
        if database.is_sqlite:
            await _check_pages(database)
        try:
            await Memo(database, "doctor").set(time.time())
        except (DatabaseDown, DBAPIError) as error:
            reason = str(error.orig if isinstance(error, DBAPIError) else error).splitlines()[0]
            raise ConfigError(
                f"It cannot be written ({reason}). Point DATABASE_URL at a primary, as a user "
                "who owns the tables, or at a writable folder on a disk with room."
            ) from error
        name = f"SQLite at {database.path}" if database.is_sqlite else "PostgreSQL"
        yield "ok", f"{name} is up to date and took a write."
        if pause := await Audit(database).pause():
            yield "warning", f"{pause.actor} paused actions. `oncall actions resume` allows them."


def _check_not_deleted(file: Path) -> None:
    """Raises `ConfigError` if a running bot's database file is gone.

    Opening it would create an empty one, and hide the loss.
    """
    if file.exists() or not Path(f"{file.resolve()}.lock").exists():
        return
    try:
        with sole_server(file):
            return
    except StoreError as error:
        raise ConfigError(
            f"{file} was deleted under a running bot. Stop the bot, and restore a backup."
        ) from error


async def _check_pages(database: Database) -> None:
    try:
        (row,) = await database.execute(text("PRAGMA quick_check(1)"))
        found = row["quick_check"].splitlines()[-1]
    except DatabaseDown as error:
        found = str(error)
    if found != "ok":
        raise ConfigError(
            f"{database.path} is corrupt ({found}). Stop the bot, and restore a backup or run "
            "sqlite3's .recover on it."
        )
