"""An error rate of 0% is only ever said of requests that did not fail."""

import time
from dataclasses import replace
from functools import partial

import pytest

from agent.parsing.inquiry import Inquiry
from agent.sweep.metric_discovery import discover_metrics
from agent.sweep.metrics import MAX_NAMED_METRICS
from agent.sweeper import Sweeper
from agent.topology.config import ServiceEntry
from lab.sweeping import QUESTION, findings_text, scope_at
from stores.errors import BadQuery
from stores.sources import Sources
from tests.agent.sweep import counters
from tests.agent.sweep.counters import AGES, LATELY, counter, gauge

NOW = int(time.time())
holding = partial(counters.holding, now=NOW)
HTTP, GRPC = "http_requests_total", "grpc_server_handled_total"


def of(service, **labels):
    return {"app": service, "namespace": "shop", **labels}


def http(service, failing=0.0):
    return [
        counter(HTTP, of(service, code="200"), 50 * (1 - failing)),
        counter(HTTP, of(service, code="500"), 50 * failing),
    ]


def meshed(reporter, code, rate, *, workload="web", service="web", caller="gateway"):
    """Each proxy is scraped under the labels of its own pod."""
    labels = {
        **(of(service) if reporter == "destination" else {"app": caller, "namespace": "edge"}),
        "reporter": reporter,
        "response_code": code,
        "source_workload": caller,
        "source_workload_namespace": "shop",
        "destination_app": workload,
        "destination_workload": workload,
        "destination_workload_namespace": "unknown" if workload == "unknown" else "shop",
        "destination_service_name": service,
        "destination_service_namespace": "unknown" if service == "PassthroughCluster" else "shop",
    }
    return counter("istio_requests_total", labels, rate)


def at_both_ends(code, rate, **labels):
    return [meshed(reporter, code, rate, **labels) for reporter in ("source", "destination")]


async def sweep_of(store, question=QUESTION, service_config=None):
    sweeper = Sweeper(Sources(metrics=store), service_config or {})
    return await sweeper.sweep(Inquiry(question, scope_at(NOW)))


async def last_drawn(sweeper, text):
    [(chart, _)] = await sweeper.charts(text, scope_at(NOW))
    return chart.lines[0].values[-1]


def reasons(sweep):
    return {suspect.service: suspect.reason for suspect in sweep.suspects}


# A metric and its label, then a success, a caller's mistake and a failure.
SPELLINGS = [
    (GRPC, "grpc_code", "OK", "NotFound", "DeadlineExceeded"),
    (GRPC, "grpc_code", "OK", "NOT_FOUND", "UNAVAILABLE"),
    (GRPC, "grpc_code", "OK", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED"),
    (GRPC, "code", "OK", "CANCELLED", "INTERNAL"),
    (GRPC, "grpc_status", "0", "12", "14"),
    (GRPC, "statusCode", "OK", "UNAUTHENTICATED", "UNKNOWN"),
    (
        "rpc_server_call_duration_seconds_count",
        "rpc_response_status_code",
        "OK",
        "ABORTED",
        "DATA_LOSS",
    ),
    (HTTP, "status", "2xx", "4xx", "5xx"),
    (HTTP, "status", "OK", "UNKNOWN", "ERROR"),
    (HTTP, "statuscode", "200", "404", "503"),
    (HTTP, "result", "success", "not_found", "failure"),
    ("http_server_requests_seconds_count", "outcome", "SUCCESS", "CLIENT_ERROR", "SERVER_ERROR"),
    (
        "http_server_request_duration_seconds_count",
        "error_type",
        "none",
        "404",
        "java.io.IOException",
    ),
]


async def test_a_failure_counts_however_it_is_spelled_and_a_callers_mistake_does_not():
    blocks = [
        counter(metric, of(f"app{at}", **{label: outcome}), rate)
        for at, (metric, label, *outcomes) in enumerate(SPELLINGS)
        for outcome, rate in zip(outcomes, (40 - 10 * LATELY, 10, 10 * LATELY), strict=True)
    ]
    async with holding(*blocks) as store:
        sweeper = Sweeper(Sources(metrics=store), {})
        for at, spelling in enumerate(SPELLINGS):
            assert await last_drawn(sweeper, f"app{at} errors") == pytest.approx(0.2), spelling
        assert set(reasons(await sweep_of(store)).values()) == {"error rate 0% → 20%"}


HALF = 25 * LATELY
MESH_FAULTS = {
    "seen at both ends": [*at_both_ends("200", 50 - HALF), *at_both_ends("500", HALF)],
    "reset": [*at_both_ends("200", 50 - HALF), meshed("source", "503", HALF)],
    "no healthy upstream": [
        *at_both_ends("200", 50 - HALF),
        meshed("source", "503", HALF, workload="unknown"),
    ],
    "timeout": [
        *at_both_ends("200", 50 - HALF),
        meshed("source", "504", HALF),
        meshed("destination", "0", HALF),
    ],
    "no sidecar": [meshed("source", "200", 50 - HALF), meshed("source", "500", HALF)],
    "no sidecar and no name": [
        meshed("source", "200", 50 - HALF, workload="unknown"),
        meshed("source", "500", HALF, workload="unknown"),
    ],
}


@pytest.mark.parametrize("fault", MESH_FAULTS)
async def test_a_mesh_holds_failures_against_the_destination_and_counts_them_once(fault):
    outside = meshed("source", "503", HALF, workload="unknown", service="PassthroughCluster")
    async with holding(*MESH_FAULTS[fault], outside) as store:
        sweep = await sweep_of(store)
        assert reasons(sweep) == {"web": "error rate 0% → 50%"}
        assert sweep.suspects[0].namespace == "shop"
        (watched,) = (await store.instant(sweep.symptom.query, NOW)).series
        assert watched.values[0] == pytest.approx(0.5)
        sweeper = Sweeper(Sources(metrics=store), {})
        assert await last_drawn(sweeper, "web traffic") == pytest.approx(50)


async def test_requests_that_never_arrive_count_though_the_services_own_counter_is_busier():
    own = counter(HTTP, of("web", code="200"), 80 - HALF)
    async with holding(*MESH_FAULTS["no healthy upstream"], own) as store:
        assert reasons(await sweep_of(store)) == {"web": "error rate 0% → 50%"}


async def test_a_callee_without_pods_is_blamed_before_its_caller():
    down = AGES <= 900
    cart = {"service": "cart", "caller": "web"}
    async with holding(
        *at_both_ends("200", 50 * ~down),
        *at_both_ends("500", 50 * down),
        *at_both_ends("200", 20 * ~down, workload="cart", **cart),
        meshed("source", "503", 20 * down, workload="unknown", **cart),
    ) as store:
        sweep = await sweep_of(store)
    assert sweep.suspects[0].service == "cart"
    assert "Also affected: web" in findings_text(sweep)


async def test_a_service_named_unlike_its_workload_is_not_called_calm_without_pods():
    async with holding(
        *at_both_ends("200", 50 * ~LATELY, workload="web-v1"),
        meshed("source", "503", 50 * LATELY, workload="unknown"),
    ) as store:
        sweep = await sweep_of(store, "is web failing?")
    assert sweep.verdict != "nothing_unusual"
    assert "error rate 100%" in findings_text(sweep)


async def test_a_callers_cluster_is_not_taken_for_the_callees():
    series = [
        ({**labels, "cluster": cluster}, ages, values)
        for reporter, cluster in (("source", "edge"), ("destination", "core"))
        for code, rate in (("200", 50 - HALF), ("500", HALF))
        for labels, ages, values in [meshed(reporter, code, rate)]
    ]
    async with holding(*series) as store:
        sweep = await sweep_of(store)
    assert [(suspect.service, suspect.cluster) for suspect in sweep.suspects] == [("web", "core")]


def refused(_answer):
    raise BadQuery("prometheus", "query processing would load too many samples")


@pytest.mark.parametrize(
    "spoil",
    [
        refused,
        lambda answer: replace(answer, series=[], truncated=True),
        lambda answer: replace(answer, series=[], warnings=("a store did not answer",)),
    ],
    ids=["refused", "cut short", "partial"],
)
async def test_errors_that_were_not_read_are_not_zero(spoil, monkeypatch):
    async with holding(*http("payment", 1.0 * LATELY)) as store:
        read = store.range

        async def spoiling(query, *args, **kwargs):
            answer = await read(query, *args, **kwargs)
            return spoil(answer) if "5.." in query else answer

        monkeypatch.setattr(store, "range", spoiling)
        sweep = await sweep_of(store, "is payment failing?")
    assert sweep.verdict == "no_data"
    assert "error rate 0%" not in findings_text(sweep)
    assert "Could not check" in findings_text(sweep)


async def test_a_service_that_never_failed_has_an_error_rate_of_zero():
    async with holding(counter(HTTP, of("payment", code="200"), 50)) as store:
        sweep = await sweep_of(store, "is payment failing?")
    assert sweep.verdict == "nothing_unusual"
    assert "error rate 0%" in findings_text(sweep)
    assert "Could not check" not in findings_text(sweep)


MAIL_FAILURES = f'sum(rate({HTTP}{{app="mail",code="500"}}[$__rate_interval]))'
MAIL_SHARE = f'{MAIL_FAILURES} / sum(rate({HTTP}{{app="mail"}}[$__rate_interval]))'


@pytest.mark.parametrize(
    ("query", "said"),
    [
        (f"100 * {MAIL_SHARE}", "error rate 4%"),
        (f"({MAIL_SHARE})*100.0", "error rate 4%"),
        (f"round({MAIL_SHARE} * 100) / 100", "error rate 4%"),
        (MAIL_FAILURES, "queries.errors in oncall.toml must give a share"),
    ],
)
async def test_a_teams_query_in_another_unit_hides_nobodys_errors(query, said):
    service_config = {"mail": ServiceEntry(queries={"errors": query})}
    async with holding(*http("payment", 0.05 * LATELY), *http("mail", 0.04)) as store:
        sweep = await sweep_of(store, "is mail failing?", service_config)
    assert reasons(sweep) == {"payment": "error rate 0% → 5%"}
    assert said in findings_text(sweep)


async def test_request_conventions_past_the_limit_are_named():
    blocks = [counter(f"team{at:02}_requests_total", of(f"app{at}"), 5) for at in range(33)]
    async with holding(*blocks, *http("web")) as store:
        text = findings_text(await sweep_of(store)).replace("\\", "")
    assert "Could not check: the requests in team31_requests_total, team32_requests_total" in text


async def test_a_convention_past_the_fleets_limit_is_read_for_the_service_asked_about():
    blocks = [
        counter(f"team{at:02}_requests_total", of(f"app{at}", code=code), rate)
        for at in range(20)
        for code, rate in (("200", 30), ("500", 20 * LATELY * (at == 19)))
    ]
    async with holding(*blocks) as store:
        assert "error rate 0% → 40%" in reasons(await sweep_of(store, "is app19 ok?"))["app19"]


WAVE = 20 + AGES // 15 % 2 * 10


async def test_an_own_metric_that_moves_is_read_before_constants_whatever_its_name():
    others = [gauge(f"mail{at}_queue_depth", of("mail"), 1) for at in range(30)]
    waiting = gauge("zoo_pool_clients_waiting", of("payment"), 2 + 5000 * LATELY)
    async with holding(*http("payment"), *http("mail"), *others, waiting) as store:
        catalog = await discover_metrics(store, NOW)
        asked = await sweep_of(store, "is mail ok?")
    assert "zoo_pool_clients_waiting" in catalog.metrics
    assert "Could not check" not in findings_text(asked)


async def test_the_own_metrics_of_the_service_asked_about_are_read_past_the_fleets_limit():
    wild = 1000 * (AGES // 15 % 30 == 0)
    others = [gauge(f"mail{at}_queue_depth", of("mail"), wild) for at in range(30)]
    backlog = gauge("settlement_backlog", of("payment"), 2 + 5000 * LATELY)
    async with holding(*http("payment"), *http("mail"), *others, backlog) as store:
        assert "settlement_backlog" in (await discover_metrics(store, NOW)).unread_own
        asked = await sweep_of(store, "is payment ok?")
    assert "settlement_backlog" in reasons(asked)["payment"].replace("\\", "")
    assert "Could not check" not in findings_text(asked)


async def test_no_more_than_a_fixed_number_of_them_are_read(monkeypatch):
    queues = [gauge(f"mail{at}_queue_depth", of("mail"), WAVE) for at in range(40)]
    async with holding(*http("mail"), *queues) as store:
        read, singles = store.range, set()

        async def noting(query, *args, **kwargs):
            if "queue_depth{" in query:
                singles.add(query)
            return await read(query, *args, **kwargs)

        monkeypatch.setattr(store, "range", noting)
        sweep = await sweep_of(store, "is mail ok?")
    assert len(singles) == MAX_NAMED_METRICS
    assert "Could not check: 20 more of its own metrics" in findings_text(sweep)
    assert sweep.verdict == "nothing_unusual"
