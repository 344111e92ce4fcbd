"""Spares most tests the migrations, which cost more than the rest of the bot's start."""

from pathlib import Path
from unittest import mock

import pytest
from sqlalchemy import NullPool, create_engine

from stores.db.migrate import migrate


@pytest.fixture(scope="session")
def _empty_database(tmp_path_factory):
    """The bytes of a SQLite file that the migrations made."""
    file = tmp_path_factory.mktemp("schema") / "empty.db"
    migrate(create_engine(f"sqlite:///{file}", poolclass=NullPool))
    return file.read_bytes()


@pytest.fixture(autouse=True)
def _copied_schema(_empty_database):
    """A new SQLite database of this process starts as a copy of that file."""

    def copy_then_migrate(engine):
        file = Path(engine.url.database or "")
        if engine.dialect.name == "sqlite" and not file.stat().st_size:
            file.write_bytes(_empty_database)
        migrate(engine)

    with mock.patch("stores.db.database.migrate", copy_then_migrate):
        yield
