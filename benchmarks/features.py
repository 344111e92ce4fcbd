"""Each feature through Slack, the terminal, the webhook and MCP, on a small and a large estate.

python -m benchmarks.features

Small is the shop of 8 services, and large a fleet of 300 with one fault and a seed that nothing was
tuned on. The model is instant. Slack's figures are medians of three, on a bot that is running; the
terminal's are one cold process each. MCP's are one call each, in order, to one new server.
"""

import asyncio
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import median

import httpx
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from benchmarks.stage import post_key, running_bot
from lab.alerting import Sender, alert
from lab.bot import ONCALL
from lab.fleet import fleet
from lab.model import Model, Reply, Request, call
from lab.scenarios import SCENARIOS
from lab.shop.model import Effect, Scenario
from lab.slack import APPROVER, BOT, Message, Slack
from lab.world import World, world

Timings = dict[str, list[float]]

# Longer than a finished sweep is shared for.
APART_SECONDS = 11


def script(request: Request) -> Reply | str:
    service = request.question.partition("traces of ")[2]
    if service and not request.results:
        return call("search_traces", service=service, errors=True)
    return "The findings say it all [e1]."


async def timed(
    slack: Slack, act: Callable[[], object], wanted: Callable[[Message], object]
) -> float:
    """Seconds from the act until the bot posts a new message that is as wanted."""
    before, started = slack.workspace.next_ts(), time.perf_counter()
    act()
    await slack.wait_for(lambda m: m.user == BOT and m.ts > before and wanted(m), within=120)
    return time.perf_counter() - started


def posted(kind: str) -> Callable[[Message], bool]:
    return lambda message: post_key(message).endswith(f":{kind}")


async def in_slack(slack: Slack, service: str, timings: Timings) -> None:
    root = slack.say("Something is off.")
    steps = {
        "findings": ("what is wrong?", posted("findings")),
        "follow-up": ("are you sure?", posted("answer")),
        "follow-up with a tool": (f"show traces of {service}", posted("answer")),
        "chart": (f"graph {service}'s errors", lambda message: message.files),
        "summary": ("summary", posted("answer")),
        "postmortem": ("postmortem", lambda message: message.files),
        "watch": ("tell me when it recovers", posted("answer")),
    }
    for name, (text, wanted) in steps.items():
        timings[f"Slack: {name}"].append(
            await timed(slack, partial(slack.mention, text, thread=root), wanted)
        )
        # What is left of that turn is not held against the next.
        await asyncio.sleep(1)


async def approving(slack: Slack, service: str, timings: Timings) -> None:
    order = partial(slack.mention, f"restart {service}")
    started = time.perf_counter()
    card = await slack.wait_for("[Approve]", thread=order())
    timings["Slack: order to card"].append(time.perf_counter() - started)
    started = time.perf_counter()
    slack.click(card, "Approve")
    await slack.wait_for(lambda message: message is card and "[Approve]" not in card.visible)
    timings["Slack: click to card updated"].append(time.perf_counter() - started)


async def alerting(slack: Slack, sender: Sender, shop: World, timings: Timings) -> None:
    firing = alert(service=shop.truth.culprit, namespace=shop.namespace)
    sending = partial(asyncio.create_task, sender.send(firing))
    timings["Webhook: findings"].append(await timed(slack, sending, posted("findings")))


async def in_terminal(env: dict[str, str], timings: Timings) -> None:
    commands = {
        "--help": ["--help"],
        "ask": ["ask", "what is wrong?"],
        "doctor": ["doctor"],
        "init": ["init"],
        "record": ["record", "saved"],
        "replay": ["replay", "saved"],
        "audit": ["audit"],
    }
    with tempfile.TemporaryDirectory() as home:
        for name, arguments in commands.items():
            started = time.perf_counter()
            process = await asyncio.create_subprocess_exec(
                ONCALL, *arguments, env=env, cwd=home, stdout=-1, stderr=asyncio.subprocess.STDOUT
            )
            printed, _ = await process.communicate()
            timings[f"Terminal: {name}"].append(time.perf_counter() - started)
            # The doctor is right that this model calls no tool.
            assert process.returncode == (name == "doctor"), printed.decode()


async def over_mcp(env: dict[str, str], service: str, timings: Timings) -> None:
    calls = {
        "first sweep": ("sweep", {"question": "what is wrong?"}),
        "second sweep": ("sweep", {"service": service}),
        "history": ("history", {}),
        "inventory": ("inventory", {}),
        "query_metrics": (
            "query_metrics",
            {"query": "sum(rate(http_requests_total[5m]))"},
        ),
        "break_down": ("break_down", {"service": service}),
        "search_traces": ("search_traces", {"service": service, "errors": True}),
    }
    with tempfile.TemporaryDirectory() as home:
        command = StdioServerParameters(command=str(ONCALL), args=["mcp", home], env=env)
        started = time.perf_counter()
        async with stdio_client(command) as streams, ClientSession(*streams) as session:
            await session.initialize()
            await session.list_tools()
            timings["MCP: start"].append(time.perf_counter() - started)
            for name, (tool, arguments) in calls.items():
                started = time.perf_counter()
                result = await session.call_tool(tool, arguments)
                timings[f"MCP: {name}"].append(time.perf_counter() - started)
                assert not result.isError, result


async def measure(scenario: Scenario, *, kubernetes: bool) -> Timings:
    timings: Timings = defaultdict(list)
    async with (
        world(scenario, kubernetes=kubernetes, live=False) as shop,
        Slack(rate_limits=False) as slack,
        Model(script) as model,
        httpx.AsyncClient() as http,
    ):
        sender, env = Sender(http), shop.env | model.env
        async with running_bot(env | slack.env | sender.env | {"ONCALL_APPROVERS": APPROVER}):
            await alerting(slack, sender, shop, timings)
            for _ in range(3):
                await asyncio.sleep(APART_SECONDS)
                await in_slack(slack, shop.truth.culprit, timings)
            await in_terminal(env, timings)
            await over_mcp(env, shop.truth.culprit, timings)
            for service in ("cart", "catalog", "shipping") if kubernetes else ():
                await approving(slack, service, timings)
    return timings


async def main() -> None:
    small = await measure(SCENARIOS["bad-rollout"], kubernetes=True)
    large = await measure(fleet(300, fault=Effect(errors=0.3), seed=77), kubernetes=False)
    print(f"{'seconds':32}{'small':>8}{'large':>8}")
    for name, seconds in small.items():
        other = f"{median(large[name]):8.2f}" if name in large else ""
        print(f"{name:32}{median(seconds):8.2f}{other}")


if __name__ == "__main__":
    asyncio.run(main())
