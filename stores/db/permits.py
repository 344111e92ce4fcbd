"""A rate limit that is shared across restarts and replicas."""

import time

from sqlalchemy import Column, Double, Integer, Table, Text, select

from stores.db.database import Database
from stores.db.schema import metadata

permits = Table(
    "permits",
    metadata,
    Column("name", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("until", Double, nullable=False),
)


class Permits:
    """Allows `count` uses in any `seconds`.

    A `Counter` would allow twice as many around the time that it resets.
    """

    def __init__(self, database: Database, name: str, count: int, seconds: float) -> None:
        self._database = database
        self._name = name
        self._count = count
        self._seconds = seconds

    async def take(self, holder: str) -> bool:
        """Takes a permit if one is free. A holder that asks again keeps the one it has."""
        own = select(1).where(permits.c.name == self._name, permits.c.holder == holder)
        if await self._database.execute(own):
            return True
        now = time.time()
        held = {"holder": holder, "until": now + self._seconds}
        for number in range(self._count):
            if await self._database.execute(
                self._database.insert(permits)
                .values(name=self._name, number=number, **held)
                .on_conflict_do_update(
                    index_elements=["name", "number"], set_=held, where=permits.c.until <= now
                )
                .returning(permits.c.number)
            ):
                return True
        return False
