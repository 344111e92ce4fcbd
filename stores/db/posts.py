"""Which messages were sent, or were about to be, so that a crash never sends one twice."""

from sqlalchemy import Column, Table, Text, select, update

from stores.db.database import Database
from stores.db.schema import metadata

posts = Table(
    "posts",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    # Null from just before the message is sent until its timestamp is known.
    Column("ts", Text),
)


class Posts:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def begin(self, thread: str, key: str) -> bool:
        """Records that the post is about to be sent. Returns False if it may have been already."""
        begun = await self._database.execute(
            self._database.insert(posts)
            .values(thread=thread, key=key)
            .on_conflict_do_nothing()
            .returning(posts.c.key)
        )
        return bool(begun)

    async def begun(self, thread: str, key: str) -> bool:
        found = select(1).where(posts.c.thread == thread, posts.c.key == key)
        return bool(await self._database.execute(found))

    async def sent(self, thread: str, key: str, ts: str) -> None:
        await self._database.execute(
            update(posts).where(posts.c.thread == thread, posts.c.key == key).values(ts=ts)
        )

    async def timestamp(self, thread: str, key: str) -> str | None:
        rows = await self._database.execute(
            select(posts.c.ts).where(posts.c.thread == thread, posts.c.key == key)
        )
        return rows[0]["ts"] if rows else None

    async def any_between(self, thread: str, after: str, before: str) -> bool:
        between = select(1).where(posts.c.thread == thread, posts.c.ts > after, posts.c.ts < before)
        return bool(await self._database.execute(between.limit(1)))
