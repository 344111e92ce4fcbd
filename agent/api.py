"""What every front end calls. Text is redacted on its way in, and so is all that comes out.

A front end must not call `Sweeper.sweep` or `Tool.run` for anything that it shows: their results
are what the stores said, secrets included.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import replace

from agent.actions import describe
from agent.events import Event, Proposed, Prose
from agent.graph.runner import TurnRunner
from agent.parsing.inquiry import Inquiry
from agent.shortcuts import shortcut_for
from agent.turn.context import Dependencies, Question
from agent.turn.read_only import ReadOnlyAgent
from agent.wording import sanitised
from stores.db.checkpoints import Checkpoints
from stores.db.database import Database
from stores.db.inbox import LEASE_SECONDS, Inbox
from stores.db.journal import Entry
from stores.db.threads import Thread, Threads, thread_lane

__all__ = ["Agent", "Dependencies", "Inquiry", "Question", "ReadOnlyAgent"]


class Agent:
    """Answers questions in threads. Slack and the terminal both use it."""

    def __init__(self, deps: Dependencies, database: Database, checkpoints: Checkpoints) -> None:
        self._deps = deps
        self._runner = TurnRunner(deps, database, checkpoints)
        self._threads = Threads(database)

    async def ask(self, question: Question, send: Callable[[Event], None]) -> None:
        """Waits until the thread is free, records the question in it, and answers it."""
        thread, turn = question.thread, question.turn
        async with _leased(self._deps.inbox, thread_lane(thread), turn):
            await self._threads.save(Thread(thread))
            await self.hear(thread, Entry(turn, "question", question.text, question.asker, turn))
            await self.answer(question, send)

    async def hear(self, thread: str, *entries: Entry) -> None:
        """Records what was said in a thread. The thread's next turn reads it."""
        redacted = (replace(entry, text=sanitised(entry.text)) for entry in entries)
        await self._deps.journal.write(thread, *redacted)

    async def answer(self, question: Question, send: Callable[[Event], None]) -> None:
        """Runs one turn and sends its events. The caller must hold the lease of the thread's lane.

        Asking again with the same `question.turn` resumes the turn, or replays it if it had ended.
        """
        redacted = replace(question, text=sanitised(question.text), about=sanitised(question.about))
        await self._runner.answer(redacted, send)

    async def cards(self, events: Iterable[Event]) -> list[Prose]:
        """Returns a description of each action that the events propose."""
        ids = (event.proposal_id for event in events if isinstance(event, Proposed))
        return [describe(found) for each in ids if (found := await self._deps.ledger.get(each))]

    def is_shortcut(self, text: str) -> bool:
        """Whether code answers `text` by itself, as it does "help"."""
        return shortcut_for(text, self._deps) is not None

    def is_free(self, text: str) -> bool:
        """Whether `text` does not count as one of a person's turns."""
        shortcut = shortcut_for(text, self._deps)
        return shortcut is not None and shortcut.is_free

    async def progress_of(self, thread: str) -> tuple[str, str]:
        """Returns the thread's latest turn, and the node at which it stopped, or "" if it ended."""
        return await self._runner.progress_of(thread)


@asynccontextmanager
async def _leased(inbox: Inbox, lane: str, owner: str) -> AsyncIterator[None]:
    """Holds the lane's lease. If two turns ran at once in one thread, one would be lost."""

    async def renew() -> None:
        while await inbox.renew([lane], owner):  # noqa: ASYNC110
            await asyncio.sleep(LEASE_SECONDS / 4)

    while not await inbox.lease(lane, owner):  # noqa: ASYNC110
        await asyncio.sleep(0.25)
    renewing = asyncio.create_task(renew())
    try:
        yield
    finally:
        renewing.cancel()
        await inbox.release(lane, owner)
