"""Totals over fixed periods, such as tokens per day, shared by every replica."""

import time

from sqlalchemy import BigInteger, Column, Double, Table, Text, select

from stores.db.database import Database
from stores.db.schema import metadata

counters = Table(
    "counters",
    metadata,
    Column("key", Text, primary_key=True),
    Column("total", BigInteger, nullable=False),
    Column("expires_at", Double, nullable=False),
)


class Counter:
    """A total that resets every `period` seconds, counted from midnight UTC."""

    def __init__(self, database: Database, name: str, period: int) -> None:
        self._database = database
        self._name = name
        self._period = period

    @property
    def resets_at(self) -> int:
        return int(time.time() // self._period + 1) * self._period

    async def add(self, amount: int, subject: str = "") -> int:
        """Returns the new total."""
        (row,) = await self._database.execute(
            self._database.insert(counters)
            .values(key=self._key(subject), total=amount, expires_at=self.resets_at)
            .on_conflict_do_update(
                index_elements=["key"], set_={"total": counters.c.total + amount}
            )
            .returning(counters.c.total)
        )
        return int(row["total"])

    async def total(self, subject: str = "") -> int:
        rows = await self._database.execute(
            select(counters.c.total).where(counters.c.key == self._key(subject))
        )
        return int(rows[0]["total"]) if rows else 0

    def _key(self, subject: str) -> str:
        return f"{self._name}:{subject}:{self.resets_at}"
