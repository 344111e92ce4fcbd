"""Keeps the evidence of each thread, so that checkpoints hold only its ids."""

from collections.abc import Collection, Sequence

from pydantic import TypeAdapter
from sqlalchemy import Column, Integer, Table, Text, func, insert, or_, select

from stores.db.database import Database
from stores.db.schema import metadata
from stores.types.evidence import Evidence, Reading

evidence = Table(
    "evidence",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("turn", Text, nullable=False),
    # JSON, kept as text so that both databases can search it.
    Column("reading", Text, nullable=False),
)


class EvidenceStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._json = TypeAdapter(Reading)

    async def save(self, thread: str, found: Sequence[Evidence]) -> None:
        await self._database.execute(
            *(
                insert(evidence).values(
                    thread=thread,
                    number=int(each.id[1:]),
                    turn=each.turn,
                    reading=self._json.dump_json(each.reading).decode(),
                )
                for each in found
            )
        )

    async def count(self, thread: str) -> int:
        (row,) = await self._database.execute(
            select(func.max(evidence.c.number).label("last")).where(evidence.c.thread == thread)
        )
        return int(row["last"] or 0)

    async def find(
        self,
        thread: str,
        *,
        turns: Collection[str] = (),
        ids: Collection[str] = (),
        fragments: Collection[str] = (),
    ) -> list[Evidence]:
        """Returns the evidence from any of the turns, with any of the IDs, or with any fragment."""
        wanted = or_(
            evidence.c.turn.in_(turns),
            evidence.c.number.in_([int(each[1:]) for each in ids]),
            *(evidence.c.reading.icontains(part, autoescape=True) for part in fragments),
        )
        rows = await self._database.execute(
            select(evidence).where(evidence.c.thread == thread, wanted).order_by(evidence.c.number)
        )
        return [
            Evidence(f"e{row['number']}", row["turn"], self._json.validate_json(row["reading"]))
            for row in rows
        ]
