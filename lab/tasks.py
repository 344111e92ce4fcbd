"""Starting things side by side, waiting for them, and running them in the background."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from lab.errors import LabError

T = TypeVar("T")


async def until(check: Callable[[], Awaitable[T | None]], what: str, *, seconds: float = 90) -> T:
    """Polls `check` until it returns something true, and returns that."""
    clock = asyncio.get_running_loop().time
    start = clock()
    while not (result := await check()):
        if (waited := clock() - start) > seconds:
            raise LabError(f"Waited {seconds:g} s in vain for {what}.")
        # A short wait ends promptly, and a long one costs few checks.
        await asyncio.sleep(min(0.02 + waited / 5, 0.25))
    return result


async def together(*steps: Awaitable[T]) -> list[T]:
    """Like `gather`, but a failure waits for the other steps, so that none outlives clean-up."""
    tasks = [asyncio.ensure_future(step) for step in steps]
    await asyncio.gather(*tasks, return_exceptions=True)
    return [task.result() for task in tasks]


@asynccontextmanager
async def background(work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Runs `work` for the length of the block, and raises on leaving if it failed.

    Unlike a TaskGroup, it may be entered and left by different tasks, as fixtures are.
    """
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        # HTTP clients can swallow a cancellation that arrives as a request ends.
        while not task.done():
            task.cancel()
            await asyncio.wait([task], timeout=0.1)
        if not task.cancelled():
            task.result()
