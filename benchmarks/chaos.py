"""Questions through kill -9, duplicate deliveries, and faults in Slack, the model and the stores.

python -m benchmarks.chaos [--replicas 3]

With several replicas the database is a real PostgreSQL, whose connections are also cut.
"""

import argparse
import asyncio
import random
import re
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
from aiohttp import web
from psycopg import AsyncConnection

from benchmarks.stage import UNLIMITED, post_key
from lab.bot import Bot
from lab.errors import LabError
from lab.loopback import serve
from lab.model import Failure, Model, Reply, Request, call
from lab.scenarios import SCENARIOS
from lab.servers.postgres import postgres
from lab.slack import Message, Slack
from lab.tasks import background
from lab.world import world

_TAG = re.compile(r"\bqq[g-p]+\b")
# The seconds without an answer after which none is expected.
_PATIENCE = 90


@dataclass
class Tally:
    asked: int = 0
    lost: int = 0
    twice: int = 0
    threads_out_of_order: int = 0
    threads_unusable: int = 0
    answered_by_code: int = 0
    faults: Counter = field(default_factory=Counter)

    @property
    def clean(self) -> bool:
        return not (self.lost or self.twice or self.threads_out_of_order or self.threads_unusable)


class Run:
    """Each question holds a tag of letters, which the model says back."""

    def __init__(self, slack: Slack, seed: int) -> None:
        self.slack = slack
        self.draw = random.Random(seed)
        self.tally = Tally()
        self.calm = False
        self.roots: dict[int, Message] = {}
        self.tags: dict[int, list[str]] = {}
        self.tag_at: dict[str, str] = {}
        # When the model fails, code's answer has no tags. It covers those that the model was sent.
        self.sent_with: dict[str, list[str]] = {}
        self.model_called = asyncio.Event()

    def ask(self, thread: int) -> str:
        tag = "qq" + "".join("ghijklmnop"[int(digit)] for digit in str(len(self.tag_at)))
        self.slack.delivery.copies = self.draw.choice((1, 1, 2, 3))
        message = self.slack.mention(f"what about {tag}?", thread=self.roots.get(thread))
        self.roots.setdefault(thread, message)
        self.tags.setdefault(thread, []).append(tag)
        self.tag_at[message.ts] = tag
        return tag

    def model(self, request: Request) -> Reply | Failure:
        tags = _TAG.findall(request.text.rpartition("Question: ")[2].partition("\n[e")[0])
        self.sent_with[tags[0]] = tags
        self.model_called.set()
        if self.strikes("model", 0.15):
            return Failure(self.draw.choice((429, 500, 503, 400)), retry_after=0.05)
        if not request.results and request.tools and self.draw.random() < 0.5:
            return call("query_metrics", query="vector(1)")
        return Reply(f"Heard {' '.join(tags)}.", delay=self.draw.uniform(0, 1))

    def strikes(self, what: str, chance: float) -> bool:
        struck = not self.calm and self.draw.random() < chance
        self.tally.faults[what] += struck
        return struck

    def answered(self, thread: int) -> list[str]:
        tags = []
        for reply in self.slack.replies(self.roots[thread]):
            turn, _, kind = post_key(reply).partition(":")
            if kind == "answer":
                tags += _TAG.findall(reply.text) or self.sent_with.get(self.tag_at[turn], [])
        return tags

    def unanswered(self) -> int:
        return sum(len(set(tags) - set(self.answered(each))) for each, tags in self.tags.items())

    async def drained(self) -> None:
        """Waits while answers keep coming, so that a slow machine is not taken for a loss."""
        left, progress_at = self.unanswered(), time.monotonic()
        while left and time.monotonic() - progress_at < _PATIENCE:
            await asyncio.sleep(0.5)
            if (now_left := self.unanswered()) < left:
                left, progress_at = now_left, time.monotonic()

    async def trouble_slack(self) -> None:
        slack = self.slack
        while not self.calm:
            await asyncio.sleep(self.draw.uniform(0.2, 1.5))
            # Faults that no call has met would pile up into an outage with no end.
            slack.gateway.faults.clear()
            if self.strikes("slack outage", 0.04):
                async with slack.outage():
                    await asyncio.sleep(self.draw.uniform(0.5, 3))
            elif self.strikes("slack call", 0.9):
                self.draw.choice(
                    (
                        lambda: slack.drop_response("chat.postMessage"),
                        lambda: slack.delay_response("chat.postMessage", 1),
                        lambda: slack.fail("chat.postMessage", "ratelimited", status=429),
                        lambda: slack.fail("*", status=500, times=3),
                    )
                )()

    async def kill(self, bots: list[Bot], times: int) -> None:
        """Most kills wait for a model call, so that on any machine they hit turns in progress."""
        for _ in range(times):
            self.model_called.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self.model_called.wait(), self.draw.choice((0.1, 20, 20)))
            await asyncio.sleep(self.draw.uniform(0, 3))
            bot = self.draw.choice(bots)
            await bot.kill()
            self.tally.faults["kill -9"] += 1
            await self.restart(bot)

    async def restart(self, bot: Bot) -> None:
        """As a supervisor would: a bot whose database fails while it starts says so and exits."""
        try:
            await bot.start()
        except LabError:
            if "database" not in bot.log.rstrip().rpartition("oncall: ")[2][:20]:
                raise
            self.tally.faults["database, during a start"] += 1
            await self.restart(bot)

    async def cut_connections(self, url: str) -> None:
        cut = (
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        while not self.calm:
            await asyncio.sleep(self.draw.uniform(5, 25))
            if self.strikes("database", 1):
                async with await AsyncConnection.connect(url, autocommit=True) as connection:
                    await connection.execute(cut)

    def count(self) -> Tally:
        tally = self.tally
        for thread, tags in self.tags.items():
            answered = self.answered(thread)
            replies = self.slack.replies(self.roots[thread])
            keys = Counter(filter(None, map(post_key, replies)))
            tally.asked += len(tags)
            tally.lost += len(set(tags) - set(answered))
            tally.twice += len(answered) - len(set(answered)) + keys.total() - len(keys)
            tally.threads_out_of_order += answered != sorted(answered, key=tags.index)
            tally.threads_unusable += tags[-1] not in "".join(each.text for each in replies)
            tally.answered_by_code += sum("The model" in each.text for each in replies)
        return tally


@asynccontextmanager
async def flaky(target: str, run: Run) -> AsyncIterator[str]:
    """A proxy that fails one request in ten."""
    async with aiohttp.ClientSession(target) as session:

        async def forward(request: web.Request) -> web.Response:
            if run.strikes("store", 0.1):
                return web.Response(status=503, text="overloaded")
            async with session.get(request.rel_url) as response:
                body = await response.read()
            return web.Response(body=body, status=response.status, content_type="application/json")

        app = web.Application()
        app.router.add_get("/{path:.*}", forward)
        async with serve(app) as url:
            yield url


async def chaos(
    *, questions: int, threads: int, kills: int, replicas: int, database_url: str, seed: int = 1
) -> Tally:
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        run = Run(await enter(Slack(rate_limits=False)), seed)
        shop = await enter(world(SCENARIOS["bad-rollout"], kubernetes=False, live=False))
        model = await enter(Model(run.model))
        stores = {name: await enter(flaky(url, run)) for name, url in shop.env.items()}
        env = UNLIMITED | stores | run.slack.env | model.env | {"DATABASE_URL": database_url}
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        bots = [await enter(Bot(env, home / str(each))) for each in range(replicas)]
        # The bot catches up only in channels that it knows.
        await run.slack.wait_for("I find", thread=run.slack.mention("help"))

        await enter(background(run.trouble_slack()))
        if replicas > 1:
            await enter(background(run.cut_connections(database_url)))
        await _ask_while_killing(run, bots, questions, threads, kills)
        await _settle(run)
        assert not model.rejections
        return run.count()


async def _ask_while_killing(
    run: Run, bots: list[Bot], questions: int, threads: int, kills: int
) -> None:
    """The questions keep pace with the kills, however long a restart takes on this machine."""
    killing = asyncio.create_task(run.kill(bots, kills))
    for number in range(questions):
        while (
            not killing.done() and number * kills >= (run.tally.faults["kill -9"] + 1) * questions
        ):
            await asyncio.wait([killing], timeout=0.05)
        await asyncio.sleep(run.draw.expovariate(questions / kills / 3.5))
        run.ask(number if number < threads else run.draw.randrange(threads))
    await killing


async def _settle(run: Run) -> None:
    """Ends the faults, and shows that each thread is usable with one more question."""
    run.calm = True
    await run.drained()
    for thread in run.roots:
        run.ask(thread)
    await run.drained()
    # Time for a duplicate to show.
    await asyncio.sleep(1)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {
        "questions": 500,
        "threads": 50,
        "kills": 50,
        "replicas": 1,
        "seed": 1,
    }.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options, started = vars(parser.parse_args()), time.monotonic()
    async with AsyncExitStack() as stack:
        url = "sqlite:///oncall.db"
        if options["replicas"] > 1:
            url = await (await stack.enter_async_context(postgres())).new_database()
        tally = await chaos(**options, database_url=url)
    print(f"{tally}, in {time.monotonic() - started:.0f} s")
    raise SystemExit(not tally.clean)


if __name__ == "__main__":
    asyncio.run(main())
