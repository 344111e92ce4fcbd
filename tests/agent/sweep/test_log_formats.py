"""Ordinary log formats, through the sweep and the search tool, on Loki and on a tape of it."""

import json
from contextlib import aclosing

import pytest

from agent.detect.log_patterns import gist
from agent.parsing.inquiry import Inquiry
from agent.signals.measurement import Grid
from agent.sweep.discovery import LogCatalog
from agent.sweep.logs import LogReader
from agent.sweep.reads import Reads, Shared
from agent.sweeper import Sweeper
from agent.tools.logs import SearchLogs, tools
from agent.topology.names import Topology
from lab.sweeping import findings_text, scope_at
from lab.topology import fixed_topology
from stores.endpoint import Endpoint
from stores.logs.loki import Loki
from stores.sources import Sources
from stores.types.telemetry import Entity, Window
from tests.agent.detect.test_error_lines import NGINX
from tests.agent.detect.test_log_events import SUMMARIES, TRACES
from tests.stores.servers import TENANT, taped_loki

ORDERS = Entity("orders")
TOPOLOGY = Topology([[ORDERS]], {})
ALWAYS, LATELY, OFTEN = range(1, 4000, 5), range(2, 600, 5), range(2, 600, 20)
SERVED = ("INFO served", ALWAYS)
PATHS = [("/cart", 200), ("/cart", 200), ("/pay", 402), ("/pay", 500)]
# For each namespace, what `orders` writes there: a record, how many seconds ago, and any metadata.
WRITTEN = {
    "pino": [
        ('{"level":30,"msg":"served"}', ALWAYS),
        ('{"level":50,"msg":"no free connection in pool"}', LATELY),
    ],
    "nginx": [(NGINX % ("/cart", 200), ALWAYS), (NGINX % ("/cart", 502), LATELY)],
    "otlp": [
        ("served", ALWAYS, {"severity_text": "INFO"}),
        ("the bank said no", LATELY, {"severity_text": "ERROR"}),
    ],
    "words": [
        SERVED,
        ('level=info msg="batch done" errors=0', LATELY),
        (NGINX % ("/error", 200), LATELY),
    ],
    "python": [SERVED, (TRACES["uvicorn"], range(2, 600, 10))],
    "java": [SERVED, (TRACES["java"], OFTEN)],
    "dotnet": [SERVED, (TRACES["dotnet"], OFTEN)],
    "go": [("INFO served", [n / 2 for n in range(1, 3600)]), (TRACES["go"], [1200.1])],
    "json": [
        (json.dumps({"msg": "done", "path": path, "status": status, "ms": n}), [n + 1])
        for n, (path, status) in enumerate(PATHS * 10)
    ],
}


def streams_until(now):
    def values(parts):
        rows = [
            (round((now - ago) * 1000) * 10**6 + at, line, *metadata)
            for text, agos, *metadata in parts
            for ago in agos
            for at, line in enumerate(text.splitlines())
        ]
        return [[str(time), *rest] for time, *rest in sorted(rows, key=lambda row: row[0])]

    return [
        {"stream": {"app": "orders", "namespace": namespace}, "values": values(parts)}
        for namespace, parts in WRITTEN.items()
    ]


@pytest.fixture(scope="module", params=["recorded", "real"])
async def server(request):
    async with taped_loki(request.param, "log-formats", streams_until) as server:
        yield server


@pytest.fixture
async def loki(server, namespace):
    async with aclosing(Loki(Endpoint(server.url, tenant=TENANT), frozenset({namespace}))) as loki:
        yield loki


async def sweep_of(server, namespace):
    """A whole sweep is not taped, since its queries change with every change to its plan."""
    if not hasattr(server, "untaped_url"):
        pytest.skip("needs Loki")
    endpoint = Endpoint(server.untaped_url, tenant=TENANT)
    async with aclosing(Loki(endpoint, frozenset({namespace}))) as loki:
        sweeper = Sweeper(Sources(logs=loki), {})
        return await sweeper.sweep(Inquiry("what is wrong?", scope_at(server.now)))


def reader_of(loki):
    catalog = LogCatalog(["app"], "app", ["orders"], {"severity_text": ""})
    return LogReader(loki, catalog, Reads(Shared(), {"loki": 30}))


async def search(loki, server, **arguments):
    (tool,) = tools(Sources(logs=loki), fixed_topology())
    (reading,) = await tool.run(SearchLogs(service="orders", **arguments), scope_at(server.now))
    return reading.text.splitlines()[1:]


NEW_ERRORS = [
    ("pino", 120, "no free connection in pool"),
    ("nginx", 120, "GET /cart 502"),
    ("otlp", 120, "the bank said no"),
    ("python", 60, SUMMARIES["uvicorn"]),
    ("java", 30, SUMMARIES["java"]),
    ("dotnet", 30, "Connection refused (at Shop/Orders.cs:12 in Load)"),
]


@pytest.mark.parametrize(("namespace", "count", "shown"), NEW_ERRORS)
async def test_a_new_error_is_measured_and_counted_once_each_time(loki, server, count, shown):
    reader, grid = reader_of(loki), Grid(Window(server.now - 1800, server.now), 60)
    (rate,), _ = await reader.error_rates(grid)
    assert rate.values[:20].max() == 0 < rate.values[-9:].min()
    log_changes = await reader.log_changes(ORDERS, TOPOLOGY, Window(server.now - 600, server.now))
    (shift,) = log_changes.shifts
    assert (shift.is_error, shift.before, shift.during) == (True, 0, count)
    assert gist(shift.example.text).endswith(shown)


@pytest.mark.parametrize(("namespace", "shown"), [(each[0], each[2]) for each in NEW_ERRORS])
async def test_the_sweep_names_the_service_and_its_new_error(server, namespace, shown):
    sweep = await sweep_of(server, namespace)
    assert [suspect.service for suspect in sweep.suspects] == ["orders"]
    (new,) = (line for line in findings_text(sweep).splitlines() if "New in its logs" in line)
    assert shown in new


@pytest.mark.parametrize("namespace", ["words"])
async def test_the_word_error_in_a_calm_line_is_not_measured(loki, server):
    rates, fresh = await reader_of(loki).error_rates(Grid(Window(server.now - 900, server.now), 60))
    assert fresh
    assert not rates


async def test_the_word_error_in_a_calm_line_makes_no_suspect(server):
    assert not (await sweep_of(server, "words")).suspects


@pytest.mark.parametrize("arguments", [{}, {"errors": True}, {"contains": "KeyError"}])
@pytest.mark.parametrize("namespace", ["python"])
async def test_a_search_shows_a_traceback_once_for_each_exception(loki, server, arguments):
    first, *rest = await search(loki, server, **arguments)
    assert first.startswith("60× ")
    assert first.endswith(SUMMARIES["uvicorn"])
    assert all(row.endswith("INFO served") for row in rest)


@pytest.mark.parametrize("namespace", ["go"])
async def test_one_old_panic_is_found_among_thousands_of_lines(loki, server):
    panic, _served = await search(loki, server)
    assert panic.startswith("1× ")
    assert panic.endswith(SUMMARIES["go"])
    window = Window(server.now - 1800, server.now)
    (event,) = await reader_of(loki).errors([ORDERS], TOPOLOGY, window)
    assert event.text.startswith(SUMMARIES["go"])


@pytest.mark.parametrize("namespace", ["json"])
async def test_one_message_is_one_pattern_with_the_counts_of_its_fields(loki, server):
    (row,) = await search(loki, server)
    assert row.startswith("40× ")
    assert row.endswith(
        "done (path=/cart ×20, /pay ×20; status=200 ×20, 402 ×10, 500 ×10; ms=0–39)"
    )
