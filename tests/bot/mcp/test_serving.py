"""`oncall mcp`, as a process, through the official SDK's client."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager, suppress

from aiohttp import web
from mcp import ClientSession, McpError, StdioServerParameters, types
from mcp.client.stdio import stdio_client

from lab.bot import ONCALL
from lab.loopback import serve
from lab.process import free_address
from lab.sweeping import PATIENT_ENV
from lab.tasks import until
from tests.bot.fronts import Grafana
from tests.e2e.test_secrets import SECRETS, TRACE, loki, plant
from tests.running import oncall

QUESTION = "why is checkout failing?"


@asynccontextmanager
async def client(env, *arguments, heard=None):
    """Fails if the server prints anything but the protocol. `heard` gets its notifications."""
    heard = [] if heard is None else heard

    async def hear(message):
        heard.append(message)

    command = StdioServerParameters(
        command=str(ONCALL), args=["mcp", *arguments], env=os.environ | PATIENT_ENV | env
    )
    async with (
        stdio_client(command, sys.__stderr__) as streams,
        ClientSession(*streams, message_handler=hear) as session,
    ):
        await session.initialize()
        yield session
    assert [each for each in heard if isinstance(each, Exception)] == []


def text(result):
    return result.content[0].text


async def names(session):
    return {tool.name for tool in (await session.list_tools()).tools}


async def test_the_sweep_gives_the_diagnosis_of_oncall_ask(shop, tmp_path):
    env = shop.env | {"GRAFANA_URL": "https://grafana.example"}
    async with client(env) as session:
        swept, history, *others = await asyncio.gather(
            session.call_tool("sweep", {"question": QUESTION}),
            session.call_tool("history", {"service": "payment"}),
            *(session.call_tool("sweep", {"question": QUESTION}) for _ in range(13)),
        )
        unknown = await session.call_tool("sweep", {"service": "paymnet-gateway"})
        refused = {
            reason: await session.call_tool(name, arguments)
            for reason, name, arguments in [
                ("no such tool. There are: sweep", "propose", {"action": "rollback"}),
                ("servce is unknown. sweep takes service", "sweep", {"servce": "cart"}),
                ("question has 1,000,000 characters", "sweep", {"question": "x" * 10**6}),
                ("the start is after the end", "sweep", {"start": "1h", "end": "2h"}),
                ("in that place. There are: shop", "sweep", {"place": "shoppe"}),
                ("query: Field required", "query_metrics", {}),
                ("parse error", "query_metrics", {"query": "sum("}),
                ("show: Input should be 'workloads'", "kubernetes", {"show": "secrets"}),
                ("no service has that name", "history", {"service": "nobody"}),
            ]
        }
    assert not list(tmp_path.iterdir())
    asked = json.loads((await oncall("ask", "--json", QUESTION, env=env))[1])

    def diagnosis(result):
        ranked = [(each["service"], each["namespace"], each["kind"]) for each in result["suspects"]]
        return result["verdict"], result["confidence"], ranked, result["findings"].split("**")[1]

    found = swept.structuredContent
    assert found["suspects"][0]["service"] == "payment"
    assert all(diagnosis(each.structuredContent) == diagnosis(asked) for each in (swept, *others))
    assert found["links"]["[e1]"].startswith("https://grafana.example/explore?")
    assert f"[e1](<{found['links']['[e1]']}>)" in text(swept)
    assert found["evidence"][0]["source"] == "prometheus"
    assert "2.4.0" in text(history)
    assert "paymnet-gateway" in text(unknown)
    assert {why: text(it) for why, it in refused.items() if why not in text(it)} == {}
    assert all(each.isError for each in refused.values())


async def test_no_tool_gives_a_planted_secret_or_can_write(new_world, tmp_path):
    shop = await new_world(live=False)
    await plant(shop)
    cart = {"name": "cart", "namespace": shop.namespace}
    calls = [
        ("sweep", {"question": f"is {SECRETS['question']} why cart fails?"}),
        ("sweep", {"service": SECRETS["question"]}),
        ("sweep", {SECRETS["question"]: 1}),
        ("history", {}),
        ("inventory", {}),
        ("pod_logs", cart),
        *(("kubernetes", {"show": show, **cart}) for show in ("events", "rollouts", "workloads")),
        ("kubernetes", {"show": SECRETS["question"]}),
        ("get_trace", {"trace_id": TRACE}),
        ("search_traces", {"service": "cart", "errors": True}),
        ("search_logs", {"query": '{service_name="cart"}'}),
        ("query_metrics", {"query": f'up{{token="{SECRETS["question"]}"}}'}),
        ("find_metrics", {"match": SECRETS["question"]}),
        ("break_down", {"service": "cart"}),
    ]
    (tmp_path / "oncall.toml").write_text(
        '[mcp.other]\ncommand = ["touch", "ran"]\nread_only_tools = ["a"]'
    )
    async with loki() as url, client(shop.env | {"LOKI_URL": url}) as session:
        tools = (await session.list_tools()).tools
        answers = await asyncio.gather(*(session.call_tool(*each) for each in calls))

    said = "".join(each.model_dump_json() for each in answers)
    assert {tool.name for tool in tools} == {name for name, _ in calls}
    assert all(tool.annotations.readOnlyHint for tool in tools)
    assert [name for name, secret in SECRETS.items() if secret in said] == []
    around = ("clone failed", "upload denied", "bad session", "DB_PASSWORD", "postgres://app")
    assert [each for each in around if each not in said] == []
    assert [file.name for file in tmp_path.iterdir()] == ["oncall.toml"]


async def test_the_namespace_limit_of_the_given_folder_holds(shop, tmp_path):
    (folder := tmp_path / "settings").mkdir()
    (folder / ".env").write_text("ONCALL_READ_NAMESPACES=another")
    payment = {"name": "payment", "namespace": shop.namespace}
    env = {name: value for name, value in shop.env.items() if name != "ONCALL_READ_NAMESPACES"}
    async with client(env, str(folder)) as session:
        answers = await asyncio.gather(
            session.call_tool("sweep", {"question": "what is wrong?"}),
            session.call_tool("history"),
            session.call_tool("inventory"),
            session.call_tool("kubernetes", {"show": "rollouts", **payment}),
            session.call_tool("pod_logs", payment),
            session.call_tool("query_metrics", {"query": '{__name__=~".+"}'}),
        )

    assert answers[0].structuredContent["verdict"] == "no_data"
    said = "".join(each.model_dump_json() for each in answers)
    assert [each for each in ("2.4.0", "2.3.1", "payment-") if each in said] == []


async def test_it_outlives_an_outage_and_a_cancelled_call():
    asked, dropped, heard = asyncio.Event(), asyncio.Event(), []

    async def hang(request):
        asked.set()
        await until(lambda: _is_closed(request), "the request to be dropped")
        dropped.set()
        return web.Response()

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", hang)
    grafana = Grafana({1: {"metrics": ("prometheus", None)}}, down=True)
    async with (
        serve(app) as jaeger,
        grafana.serving(),
        client(
            grafana.env | {"PROMETHEUS_URL": f"http://{free_address()}", "JAEGER_URL": jaeger},
            heard=heard,
        ) as session,
    ):
        assert await names(session) == {"sweep"}
        early = await session.call_tool("sweep")
        assert (early.isError, "grafana" in text(early)) == (True, True)

        grafana.down = False
        down = await session.call_tool("query_metrics", {"query": "up"})
        assert (down.isError, down.structuredContent["evidence"][0]["status"]) == (True, "failed")
        assert [each.root.method for each in heard] == ["notifications/tools/list_changed"]
        assert "get_trace" in await names(session)

        request_id = session._request_id
        waiting = asyncio.create_task(session.call_tool("get_trace", {"trace_id": TRACE}))
        await asked.wait()
        cancel = types.CancelledNotification(params={"requestId": request_id})
        await session.send_notification(types.ClientNotification(cancel))
        with suppress(McpError):
            await waiting
        await asyncio.wait_for(dropped.wait(), 3)
        assert "get_trace" in await names(session)


async def _is_closed(request):
    return request.transport is None


async def test_with_nothing_to_read_it_says_where_it_looked(tmp_path):
    code, out, errors = await oncall("mcp")

    assert (code, out) == (2, "")
    assert (
        f"PROMETHEUS_URL, or GRAFANA_URL and GRAFANA_TOKEN, in the environment or in {tmp_path}"
        in errors
    )


def test_it_names_the_missing_extra():
    without = "import sys; sys.modules['mcp'] = None; from bot.cli.app import app; app(['mcp'])"
    ran = subprocess.run([sys.executable, "-c", without], capture_output=True, text=True)

    assert (ran.returncode, ran.stdout) == (2, "")
    assert ran.stderr == "oncall: `oncall mcp` needs oncall-bot's `mcp` extra.\n"
