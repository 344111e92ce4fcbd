"""What could not be read rules out good news. A store that has no ruler does not."""

import time
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace

import httpx
import pytest
from aiohttp import web

from agent.health.recovery import Recovery
from agent.parsing.inquiry import Inquiry
from agent.sweep import metric_discovery
from agent.sweeper import Sweeper
from agent.topology.config import ServiceEntry
from lab.loopback import serve
from lab.servers.prometheus import prometheus
from lab.sweeping import findings_text, scope_at
from stores.endpoint import Endpoint
from stores.fanout.metrics import MetricFanOut
from stores.fanout.pods import PodNames
from stores.fanout.roster import Member, Roster
from stores.prometheus.client import Prometheus
from stores.sources import Sources
from tests.agent.health.test_other_trouble import WEB, service
from tests.agent.sweep.counters import gauge, timed, write_series

NOW = int(time.time())
RULE = {"name": "Backlog", "query": 'backlog{service="web"} > 5', "type": "alerting"}
RULES = {"data": {"groups": [{"rules": [RULE]}]}}
QUIET = {"data": {"alerts": []}}
ALERT = {"labels": {"alertname": "Backlog", "service": "web"}, "state": "firing"}
FIRING = {"data": {"alerts": [ALERT]}}
UNREAD = "I could not read which alerts are firing in Prometheus"


@asynccontextmanager
async def written(series):
    async with prometheus() as server:
        await write_series(server, series, NOW)
        yield server.url


@pytest.fixture(scope="module")
async def healthy():
    calls = timed("rpc_request_duration_seconds", {"app": "cart"}, 5, 0.1)
    async with written([*service("web"), *service("cart"), *calls]) as url:
        yield url


@asynccontextmanager
async def with_ruler(url, rules, alerts):
    """The real Prometheus at `url`, but its ruler gives these documents, pages or statuses."""

    async def handle(request):
        match {"/api/v1/rules": rules, "/api/v1/alerts": alerts}.get(request.path):
            case int(status):
                return web.Response(status=status)
            case str(page):
                return web.Response(text=page)
            case dict(document):
                return web.json_response(document)
        headers, body = {"Content-Type": request.content_type}, await request.read()
        real = await http.request(request.method, request.raw_path, content=body, headers=headers)
        return web.Response(status=real.status_code, body=real.content)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handle)
    async with (
        httpx.AsyncClient(base_url=url) as http,
        serve(app) as front,
        aclosing(Prometheus(Endpoint(front))) as store,
    ):
        yield store


def sweep(sweeper, question, at=NOW):
    return sweeper.sweep(Inquiry(question, scope_at(at)))


@pytest.mark.parametrize(
    ("rules", "alerts", "doubt"),
    [
        (500, 500, UNREAD),
        (RULES, 500, UNREAD),
        (500, FIRING, "the alert `Backlog` is firing for web"),
        (413, FIRING, "the alert `Backlog` is firing for web"),
        (500, QUIET, ""),
        *((lacking, lacking, "") for lacking in (404, 403, 405, 501, "<html>")),
        (RULES, 403, UNREAD),
        (RULES, 404, UNREAD),
    ],
)
async def test_a_ruler_that_fails_is_told_from_one_that_is_not_offered(
    healthy, rules, alerts, doubt
):
    async with with_ruler(healthy, rules, alerts) as store:
        sweeper = Sweeper(Sources(store), {})
        general, named = [await sweep(sweeper, q) for q in ("what is wrong?", "is web ok?")]

    assert (general.doubt, named.doubt, named.is_named_well) == (doubt, doubt, not doubt)
    assert ("Nothing unusual" in findings_text(general)) == (not doubt)
    assert ("as usual" in findings_text(named)) == (not doubt)


async def test_unread_alerts_rule_out_a_recovery():
    async with written(WEB) as url:
        for status, verdict in ((500, "unknown"), (404, "recovered")):
            async with with_ruler(url, status, status) as store:
                sweeper = Sweeper(Sources(store), {})
                symptom = (await sweep(sweeper, "what is wrong?", NOW - 360)).symptom
                found = await sweeper.confirm(Recovery("recovered", ""), symptom, NOW)

            assert (found.verdict, UNREAD in found.text) == (verdict, status == 500)


@pytest.mark.parametrize(("status", "doubt"), [(500, f"{UNREAD} us"), (404, "")])
async def test_the_ruler_of_one_of_several_stores_counts(healthy, status, doubt):
    members = [Member(name, "prometheus", {"cluster": name}) for name in ("eu", "us")]
    async with (
        with_ruler(healthy, {"data": {"groups": []}}, QUIET) as eu,
        with_ruler(healthy, status, status) as us,
    ):
        store = MetricFanOut(
            Roster(members, PodNames([])), dict(zip(members, (eu, us), strict=True))
        )
        sweeper = Sweeper(Sources(store), {})
        general, other = [await sweep(sweeper, q) for q in ("what is wrong?", "is web ok in eu?")]

    assert (general.doubt, other.doubt) == (doubt, "")


async def test_a_partial_list_of_alerts_is_no_all_clear(monkeypatch):
    watchdog = gauge("ALERTS", {"alertname": "Watchdog", "alertstate": "firing"}, 1)
    async with (
        written([*service("web"), watchdog]) as url,
        aclosing(Prometheus(Endpoint(url))) as store,
    ):
        instant = store.instant

        async def partly(query, *args, **kwargs):
            answer = await instant(query, *args, **kwargs)
            return replace(answer, warnings=("a store failed",)) if "ALERTS" in query else answer

        monkeypatch.setattr(store, "instant", partly)
        found = await sweep(Sweeper(Sources(store), {}), "is web ok?")

    assert found.doubt == "I could not read all of the alerts"


@pytest.mark.parametrize("cut", ["true error rate", "too many request metrics"])
async def test_a_cut_counts_only_for_the_services_that_it_concerns(healthy, monkeypatch, cut):
    config = {}
    if cut == "true error rate":
        config["cart"] = ServiceEntry(queries={"errors": "vector(7)"})
    else:
        monkeypatch.setattr(metric_discovery, "MAX_FAMILIES", 2)
    async with aclosing(Prometheus(Endpoint(healthy))) as store:
        sweeper = Sweeper(Sources(store), config)
        cart, other = [await sweep(sweeper, f"is {name} ok?") for name in ("cart", "web")]

    assert cut in cart.doubt
    assert (cart.is_named_well, other.is_named_well) == (False, True)
