"""The bytes of the fixed prompt, and of a thread's first request, on 50 and on 500 services.

python -m benchmarks.prompt_size

Loki is an address where nothing listens, so that its tool is offered. The 500 have no cluster.
"""

import asyncio
import json

from benchmarks.stage import running_bot
from lab.fleet import fleet
from lab.model import Model
from lab.process import free_address
from lab.scenarios import SCENARIOS
from lab.shop.model import Effect, Scenario
from lab.slack import Slack
from lab.world import world


async def measure(name: str, scenario: Scenario, *, kubernetes: bool) -> None:
    async with (
        world(scenario, kubernetes=kubernetes, live=False) as shop,
        Slack() as slack,
        Model(["Noted."]) as model,
        running_bot(shop.env | slack.env | model.env | {"LOKI_URL": f"http://{free_address()}"}),
    ):
        await slack.wait_for("Noted.", thread=slack.mention("what is wrong?"), within=120)
    (request,) = model.requests
    fixed = len(json.dumps([request.messages[0], request.body["tools"]]))
    print(f"{name}: {len(request.tools)} tools, fixed {fixed:,} bytes, in all {request.size:,}")


async def main() -> None:
    await measure("the shop", SCENARIOS["bad-rollout"], kubernetes=True)
    for size in (50, 500):
        scenario = fleet(size, fault=Effect(errors=0.3))
        await measure(f"{size} services", scenario, kubernetes=size == 50)


if __name__ == "__main__":
    asyncio.run(main())
