"""What the benchmarks of the running bot share."""

import asyncio
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import numpy as np
import psutil

from lab.bot import Bot
from lab.slack import Message, Slack

# One person asks every question in a benchmark.
UNLIMITED = {"ONCALL_TURNS_PER_HOUR": "1000000", "ONCALL_TOKENS_PER_DAY": "1000000000000"}


@asynccontextmanager
async def running_bot(env: Mapping[str, str]) -> AsyncIterator[Bot]:
    with tempfile.TemporaryDirectory() as home:
        async with Bot({**UNLIMITED, **env}, Path(home)) as bot:
            yield bot


def post_key(message: Message) -> str:
    """Such as `1700000001.000100:answer`: the turn's first question, and what the post is."""
    return message.metadata["event_payload"]["key"] if message.metadata else ""


class Stopwatch:
    """Times a mention until the post that it leads to, with one watcher for any number."""

    def __init__(self, slack: Slack) -> None:
        self._slack = slack
        self._waiting: dict[str, asyncio.Future[float]] = {}

    def see(self, message: Message) -> None:
        if waiting := self._waiting.pop(post_key(message), None):
            waiting.set_result(time.perf_counter())

    async def time(self, mention: Callable[[], Message], until: str = "answer") -> float:
        started = time.perf_counter()
        posted = self._waiting[f"{mention().ts}:{until}"] = asyncio.Future()
        return await asyncio.wait_for(posted, 300) - started


def memory_mb(pid: int) -> float:
    return psutil.Process(pid).memory_info().rss / 1e6


def percentile(values: Sequence[float], share: float) -> float:
    return float(np.percentile(values, share))
