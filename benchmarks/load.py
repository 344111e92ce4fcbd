"""Many threads at once on a slow model: time to acknowledge, and memory.

python -m benchmarks.load [--threads 200] [--turns 10000]

The stand-in's rate limits are lifted. Real Slack takes about one post a second in a channel.
"""

import argparse
import asyncio
import sys
import time
from dataclasses import dataclass
from functools import partial

from benchmarks.stage import Stopwatch, memory_mb, percentile, running_bot
from lab.model import Model, Reply
from lab.process import http_client
from lab.scenarios import SCENARIOS
from lab.slack import Slack
from lab.world import world


@dataclass
class Load:
    acks: list[float]
    turns: list[float]
    # After each tenth of the turns.
    memory: list[float]
    seconds: float
    # The turns that got no answer in five minutes, and the queries that Prometheus was sent.
    lost: int = 0
    queries: int = 0


async def load(threads: int, turns: int, model_seconds: float = 1) -> Load:
    async with (
        world(SCENARIOS["bad-rollout"], kubernetes=False, live=False) as shop,
        Slack(rate_limits=False) as slack,
        Model(lambda _: Reply("Look at payment.", delay=model_seconds)) as model,
        running_bot(
            shop.env | slack.env | model.env | {"ONCALL_THREADS_AT_ONCE": str(threads)}
        ) as bot,
    ):
        watch, result, started = Stopwatch(slack), Load([], [], [], 0), time.monotonic()

        async def converse(number: int) -> None:
            # The threads start over one model call's time, and each asks again when answered.
            await asyncio.sleep(model_seconds * number / threads)
            root = slack.say("Checkout looks bad.")
            for _ in range(turns // threads):
                try:
                    ask = partial(slack.mention, "why?", thread=root)
                    result.turns.append(await watch.time(ask))
                except TimeoutError:
                    result.lost += 1
                    return
                if len(result.turns) % (turns // 10) == 0:
                    result.memory.append(memory_mb(bot.pid))
                    print(f"{len(result.turns):,} turns", file=sys.stderr)
                    model.requests.clear()

        with slack.workspace.watch(watch.see):
            await asyncio.gather(*map(converse, range(threads)))
        result.seconds = time.monotonic() - started
        result.queries = await _queries(shop.env["PROMETHEUS_URL"])
        await slack.delivery.settled()
        timeout = slack.delivery.ack_timeout
        result.acks = [each.ack_seconds or timeout for each in slack.delivery.envelopes]
        return result


async def _queries(url: str) -> int:
    async with http_client(url) as http:
        lines = (await http.get("/metrics")).text.splitlines()
    counts = (line for line in lines if line.startswith("prometheus_http_requests_total"))
    return sum(int(float(line.split()[-1])) for line in counts if "/api/v1/query" in line)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=200)
    parser.add_argument("--turns", type=int, default=10_000)
    result = await load(**vars(parser.parse_args()))
    acks = ", ".join(f"p{p} {percentile(result.acks, p) * 1000:.0f} ms" for p in (50, 99, 100))
    print(f"{len(result.turns):,} turns at {len(result.turns) / result.seconds:.1f} a second")
    print(f"lost: {result.lost}, Prometheus queries: {result.queries:,}")
    print(f"acknowledgement: {acks}, of {len(result.acks):,} deliveries")
    print(f"mention to answer: p50 {percentile(result.turns, 50):.1f} s")
    print(f"memory by tenths, MB: {' '.join(f'{each:.0f}' for each in result.memory)}")
    raise SystemExit(bool(result.lost))


if __name__ == "__main__":
    asyncio.run(main())
