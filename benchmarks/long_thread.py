"""One long thread with an instant model: our own overhead, and the database's growth.

python -m benchmarks.long_thread

Overhead is the whole time from mention to answer posted, the two stand-ins' share included.
"""

import asyncio
import sqlite3
from contextlib import closing
from functools import partial
from statistics import mean, median

from benchmarks.stage import Stopwatch, running_bot
from lab.model import Model, Reply, Request, call, together
from lab.scenarios import SCENARIOS
from lab.slack import Slack
from lab.world import world

ANSWER = "Payment is still the one to look at, for the reasons that the findings give [e1]. " * 3


def reading(request: Request) -> Reply | str:
    """Three reads, which come to a little over 4 KB."""
    if request.results:
        return ANSWER
    return together(
        call("search_traces", service="frontend"),
        call("search_traces", service="checkout", errors=True),
        call("query_metrics", query="container_memory_working_set_bytes"),
    )


async def thread(script, turns: int) -> tuple[list[float], float, Model]:
    """Seconds for each turn, the database's megabytes afterwards, and the model."""
    async with (
        world(SCENARIOS["bad-rollout"], kubernetes=False, live=False) as shop,
        Slack(rate_limits=False) as slack,
        Model(script) as model,
        running_bot(shop.env | slack.env | model.env) as bot,
    ):
        watch, root, seconds = Stopwatch(slack), slack.say("Checkout looks bad."), []
        with slack.workspace.watch(watch.see):
            for _ in range(turns):
                seconds.append(await watch.time(partial(slack.mention, "and now?", thread=root)))
                # As a person would, let the turn's tidying end first.
                await asyncio.sleep(0.05)
        await bot.terminate()
        with closing(sqlite3.connect(bot.home / "oncall.db")) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return seconds, (bot.home / "oncall.db").stat().st_size / 1e6, model


async def main() -> None:
    seconds, _, model = await thread(lambda _: ANSWER, 210)
    early, late = median(seconds[1:21]), median(seconds[190:])
    print(f"follow-up, median: {median(seconds[1:]) * 1000:.0f} ms")
    print(f"turns 2-21: {early * 1000:.0f} ms; 191-210: {late * 1000:.0f} ms ({late / early:.2f}×)")
    print(f"largest request: {max(each.size for each in model.requests) / 1000:.1f} KB")

    _, megabytes, model = await thread(reading, 100)
    results = mean(len("".join(each.results).encode()) for each in model.requests if each.results)
    print(f"100 turns with {results / 1000:.1f} KB of results each: {megabytes:.2f} MB")


if __name__ == "__main__":
    asyncio.run(main())
