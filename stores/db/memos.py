"""Single named values that survive a restart."""

from typing import Any

from sqlalchemy import JSON, Column, Table, Text, select

from stores.db.database import Database
from stores.db.schema import metadata

memos = Table(
    "memos",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)


class Memo:
    def __init__(self, database: Database, key: str) -> None:
        self._database = database
        self._key = key

    async def get(self) -> Any:
        rows = await self._database.execute(select(memos.c.value).where(memos.c.key == self._key))
        return rows[0]["value"] if rows else None

    async def setdefault(self, value: object) -> Any:
        """Stores `value` unless there is one already, and returns the one that is stored."""
        insert = self._database.insert(memos).values(key=self._key, value=value)
        await self._database.execute(insert.on_conflict_do_nothing(index_elements=["key"]))
        return await self.get()

    async def set(self, value: object) -> None:
        await self._database.execute(
            self._database.insert(memos)
            .values(key=self._key, value=value)
            .on_conflict_do_update(index_elements=["key"], set_={"value": value})
        )
