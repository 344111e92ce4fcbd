"""Background tasks that nobody waits for, and that may be lost in a crash."""

import asyncio
from collections.abc import Collection, Coroutine
from typing import Any

import structlog

log = structlog.get_logger()

LAST_SECONDS = 2
_CANCEL_SECONDS = 1


class Background:
    def __init__(self) -> None:
        # The event loop holds tasks only weakly.
        self._tasks: set[asyncio.Task[object]] = set()

    def start(self, work: Coroutine[Any, Any, object]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._ended)

    async def aclose(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=LAST_SECONDS)
        await _stop(self._tasks)

    def _ended(self, task: asyncio.Task[object]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("background work failed", exc_info=error)


async def run_together(*work: Coroutine[Any, Any, object]) -> None:
    """Runs the work until one piece fails or this is cancelled, and then stops the rest."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
        for task in done:
            task.result()
    finally:
        await _stop(tasks)


async def _stop(tasks: Collection[asyncio.Task[object]]) -> None:
    """Cancels the tasks repeatedly until they end. An HTTP client can swallow a cancellation."""
    while running := [task for task in tasks if not task.done()]:
        for task in running:
            task.cancel()
        await asyncio.wait(running, timeout=_CANCEL_SECONDS)
