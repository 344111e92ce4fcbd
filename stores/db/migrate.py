"""Brings a database up to this program's schema."""

from pathlib import Path

from sqlalchemy import Connection, Engine, inspect, text

from stores.errors import StoreError

MIGRATIONS = Path(__file__).with_name("migrations")


def migrate(engine: Engine) -> None:
    # A migration's file name starts with its revision, so most starts need not import Alembic.
    known = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
    with engine.begin() as connection:
        current = _revision(connection)
        if current == known[-1]:
            return
        if current is not None and current not in known:
            raise StoreError(
                "database",
                f"its schema ({current}) is newer than this program's ({known[-1]})",
                "Upgrade oncall-bot, or point DATABASE_URL at another database.",
            )
        _upgrade(connection)


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    # The lock makes processes that start together migrate one at a time. If one is killed, its
    # transaction rolls back.
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('oncall migrations'))")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
