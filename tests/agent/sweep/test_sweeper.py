"""The sweep on the shared shop, where a release of payment is failing."""

import asyncio
import re
import time
from collections import Counter
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace

import pytest
from aiohttp import web

from agent.parsing.inquiry import Inquiry
from agent.sweep.reads import DEADLINES
from agent.sweeper import Sweeper
from agent.topology.config import ServiceEntry
from lab.loopback import serve
from lab.sweeping import QUESTION, findings_text, scope_at
from stores.endpoint import Endpoint
from stores.prometheus.client import Prometheus
from stores.sources import Sources
from stores.traces.jaeger import Jaeger
from stores.types.telemetry import Entity


def now(question=QUESTION):
    return Inquiry(question, scope_at(time.time()))


@asynccontextmanager
async def broken(client, handler):
    app = web.Application()
    app.router.add_get("/{path:.*}", handler)
    async with serve(app) as url, aclosing(client(Endpoint(url))) as store:
        yield store


@pytest.fixture(scope="module")
def sweeper(shop_sources):
    return Sweeper(shop_sources, {"payment": ServiceEntry(owner="@payments", aliases=["billing"])})


@pytest.fixture(scope="module")
async def sweep(sweeper):
    return await sweeper.sweep(now("why is checkout failing?"))


def test_the_rollout_is_blamed_though_the_question_names_a_victim(sweep, shop):
    assert re.match(r"\*\*Likeliest cause: the .* rollout of payment\.", sweep.conclusion.text)
    assert (sweep.verdict, sweep.confidence) == ("suspect", "confirmed")
    assert (sweep.rollback.kind, sweep.rollback.name, sweep.rollback.revision) == (
        "Deployment",
        "payment",
        2,
    )
    assert sweep.onset == pytest.approx(shop.truth.onset, abs=30)
    assert set(sweep.chart.marks) == {"onset", "rollout"}


def test_the_findings_are_short_and_cite_what_they_claim(sweep):
    text = findings_text(sweep)
    for expected in ("2.3.1 → 2.4.0", "card gateway timed out", "Also affected", "@payments"):
        assert expected in text
    assert len(text) < 1200
    for fact in (sweep.conclusion, *sweep.facts):
        assert fact.readings or fact.text.startswith("Owner")


async def test_the_symptom_is_one_series_over_a_short_window(sweep, shop):
    symptom = sweep.symptom
    assert (symptom.service.name, symptom.unit) == ("payment", "ratio")
    assert symptom.lookback <= 40
    assert await shop.prometheus.value(symptom.query, shop.feed.written) > 20 * symptom.normal


async def test_every_query_in_the_inventory_works(sweeper, sweep, shop):
    inventory = await sweeper.inventory(scope_at(time.time()), sweep.suspects)
    queries = re.findall(r"^- [^:]+: (.*)$", inventory, re.MULTILINE)
    assert len(queries) >= 4
    for query in queries:
        assert "payment" in query
        assert await shop.prometheus.value(query) >= 0


@pytest.mark.parametrize("only", ["metrics", "traces"])
async def test_one_source_is_enough_to_name_the_service_but_not_to_confirm(shop_sources, only):
    sweep = await Sweeper(Sources(**{only: getattr(shop_sources, only)}), {}).sweep(now())
    assert "payment" in [suspect.service for suspect in sweep.suspects[: 1 + (only == "metrics")]]
    assert (sweep.confidence, sweep.rollback) == ("likely", None)
    assert ("or earlier, for at least" in sweep.conclusion.text) == (only == "traces")


async def test_a_source_that_hangs_is_named_until_it_is_back(shop_sources):
    released = asyncio.Event()

    async def hang(_):
        await released.wait()
        return web.json_response({"data": []})

    async with broken(Jaeger, hang) as traces:
        sources = replace(shop_sources, traces=traces)
        sweeper = Sweeper(sources, {}, {**DEADLINES, "jaeger": 1})
        sweep = await sweeper.sweep(now())
        released.set()
        assert "Could not check" not in findings_text(await sweeper.sweep(now()))
    assert "payment" in [suspect.service for suspect in sweep.suspects]
    assert "Could not check: Jaeger (no answer within 1 s)" in findings_text(sweep)


async def test_many_sweeps_do_not_queue_behind_a_store_that_hangs(shop_sources):
    async def hang_on_searches(request):
        if "traces" in request.path:
            await released.wait()
        return web.json_response({"data": ["payment"]})

    released = asyncio.Event()
    async with broken(Jaeger, hang_on_searches) as traces:
        sweeper = Sweeper(replace(shop_sources, traces=traces), {}, {**DEADLINES, "jaeger": 4})
        names = ("payment", "checkout", "frontend")
        sweeps = await asyncio.gather(*(sweeper.sweep(now(f"is {name} ok?")) for name in names))
        released.set()
    assert all(sweep.suspects for sweep in sweeps)
    assert sum("too many questions at once" in findings_text(sweep) for sweep in sweeps) == 1


async def test_metrics_that_are_refused_never_read_as_healthy():
    async def refuse(_):
        return web.Response(status=401, text="token expired")

    async with broken(Prometheus, refuse) as metrics:
        sweep = await Sweeper(Sources(metrics=metrics), {}).sweep(now())
    assert sweep.verdict == "no_data"
    assert "Prometheus (token expired)" in findings_text(sweep)


async def test_a_time_without_data_never_reads_as_healthy(sweeper):
    sweep = await sweeper.sweep(now("what happened 9 hours ago?"))
    assert (sweep.verdict, sweep.rollback) == ("no_data", None)
    assert sweep.conclusion.text.startswith("**Something is wrong right now:** payment")
    assert re.search(r"no metrics of services for .*\d–.*\d UTC", sweep.conclusion.text)
    assert (await Sweeper(Sources(), {}).sweep(now())).verdict == "no_data"


async def test_a_long_window_shows_a_live_fault_and_how_far_back_the_data_goes(shop_sources):
    sweeper = Sweeper(replace(shop_sources, traces=None), {})
    sweep = await sweeper.sweep(now("payment last 30 days"))
    assert (sweep.suspects[0].service, sweep.end) == ("payment", None)
    assert "The data goes back only to" in findings_text(sweep)


async def test_kubernetes_alone_gives_no_all_clear_but_says_what_it_sees(shop_sources):
    sweep = await Sweeper(Sources(clusters=shop_sources.clusters), {}).sweep(now("is payment ok?"))
    assert sweep.verdict == "no_data"
    assert sweep.conclusion.text.startswith("**I cannot see errors or latency")
    assert "Recent rollouts: payment at" in findings_text(sweep)
    assert "card gateway timed out" in findings_text(sweep)


async def test_a_misspelt_service_gets_its_near_name(sweeper):
    scope = scope_at(time.time())
    assert "Did you mean payment?" in await sweeper.unknown("is paymnet down?", scope)
    assert not await sweeper.unknown("is billing down?", scope)


async def test_metrics_that_have_stopped_say_nothing_about_now(shop_sources):
    later = Inquiry(QUESTION, scope_at(time.time() + 3000))
    sweep = await Sweeper(Sources(metrics=shop_sources.metrics), {}).sweep(later)
    assert "until at least" in sweep.conclusion.text
    assert "where the metrics end" in findings_text(sweep)


async def test_sweeps_at_the_same_time_share_their_queries(shop):
    asked = Counter()

    class Counting(Prometheus):
        async def range(self, query, *arguments, **options):
            asked[query] += 1
            return await super().range(query, *arguments, **options)

    async with aclosing(Counting(Endpoint(shop.prometheus.url))) as metrics:
        sweeper = Sweeper(Sources(metrics=metrics), {})
        questions = [QUESTION, "is cart ok?", "checkout?", "frontend?"] * 5
        await asyncio.gather(*(sweeper.sweep(now(question)) for question in questions))
    assert {count for query, count in asked.items() if " by (namespace" in query} == {1}


async def test_the_teams_query_is_preferred(shop_sources):
    query = 'sum(rate(http_requests_total{job="payment",code="500"}[$__rate_interval])) / 20 # ours'
    sweeper = Sweeper(shop_sources, {"payment": ServiceEntry(queries={"errors": query})})
    assert "/ 20" in (await sweeper.sweep(now())).symptom.query


async def test_services_are_found_by_alias(sweeper):
    assert await sweeper.named("and billing?", scope_at(time.time())) == [Entity("payment", "shop")]


@pytest.mark.parametrize(
    ("text", "title", "unit"),
    [
        ("graph checkout's p99", "checkout: p99 latency", "seconds"),
        ("chart billing errors for the last 20 minutes", "payment: error rate", "ratio"),
        ("plot cart memory", "cart: memory", "bytes"),
        ("graph the CPU of cart", "cart: CPU", "cores"),
        ("graph frontend traffic", "frontend: traffic", "per_second"),
    ],
)
async def test_a_chart_on_request(sweeper, text, title, unit):
    [(chart, reading)] = await sweeper.charts(text, scope_at(time.time()))
    assert (chart.title, chart.unit, reading.status) == (title, unit, "observed")
    assert chart.lines[0].values[-1] > 0


async def test_a_chart_of_nothing_says_so(sweeper):
    scope = scope_at(time.time())
    [(chart, reading)] = await sweeper.charts("graph cart's p99 9 hours ago", scope)
    assert (chart, reading.status) == (None, "empty")
    assert await sweeper.charts("graph the weather", scope) == []


async def test_a_backlog_of_turns_shares_a_sweep_but_none_gets_an_old_one(shop_sources):
    sweeper, start = Sweeper(shop_sources, {}), int(time.time()) - 15

    async def swept_at(moment):
        return await sweeper.sweep(Inquiry("", scope_at(moment)))

    first = await swept_at(start)
    late = await asyncio.gather(*(swept_at(start - n / 4) for n in range(200)))

    assert all(each is first for each in late)
    assert (await swept_at(start + 15)).window.end == start + 15
