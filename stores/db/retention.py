"""Deletes threads that have been idle for long. The audit trail is never touched."""

import time

from sqlalchemy import delete, select, true

from stores.db.alert_threads import episodes
from stores.db.checkpoints import Checkpoints
from stores.db.counters import counters
from stores.db.database import Database
from stores.db.evidence import evidence
from stores.db.inbox import inbox
from stores.db.journal import journal
from stores.db.memories import memories, recalls
from stores.db.posts import posts
from stores.db.proposals import proposals
from stores.db.threads import thread_lane, threads


async def expire(database: Database, checkpoints: Checkpoints, idle_seconds: float) -> None:
    now = time.time()
    cutoff = now - idle_seconds
    quiet = episodes.c.active_at < cutoff
    await database.execute(
        # An alert's first message is posted outside any thread, under its alert thread's ID.
        delete(posts).where(posts.c.key.in_(select(episodes.c.id).where(quiet))),
        delete(episodes).where(quiet),
        delete(counters).where(counters.c.expires_at < now),
        delete(inbox).where(inbox.c.done == true(), inbox.c.due_at < cutoff),
    )
    for row in await database.execute(select(threads.c.id).where(threads.c.active_at < cutoff)):
        thread = row["id"]
        # An item that is still in its lane is recent or unfinished, so the thread is active again.
        if await database.execute(select(1).where(inbox.c.lane == thread_lane(thread)).limit(1)):
            continue
        with database.outages():
            await checkpoints.saver.adelete_thread(thread)
        await database.execute(
            *(delete(each).where(each.c.thread == thread) for each in _OF_A_THREAD),
            delete(threads).where(threads.c.id == thread),
        )


# Memories are deleted too: retention promises that nothing of the thread is left.
_OF_A_THREAD = (evidence, journal, memories, posts, proposals, recalls)
