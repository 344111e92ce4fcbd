"""Peaks, totals and shares are those of the raw samples, however long the window is."""

import re
from contextlib import aclosing

import numpy as np
import pytest

from agent.sweeper import Sweeper
from agent.tools.catalogue import read_only_tools
from agent.tools.totals import is_additive
from agent.wording import clock
from lab.servers.prometheus import prometheus
from lab.servers.remote_write import Samples
from stores.endpoint import Endpoint
from stores.errors import BadQuery
from stores.prometheus.client import Prometheus
from stores.sources import Sources
from stores.types.telemetry import HOUR

AGES = np.arange(6 * HOUR, -1, -15)
SPIKE = 3 * HOUR + 345
FAILING = (AGES >= SPIKE) & (AGES < SPIKE + 120)
RATES = "sum by (route) (rate(http_requests_total[1m]))"


@pytest.fixture(scope="module")
async def day(scope):
    """Three hours ago a queue spiked for one scrape, and `/pay` failed for two minutes."""

    def requests(route, code, rate, scraped=AGES >= 0):
        labels = {"__name__": "http_requests_total", "job": "web", "route": route, "code": code}
        totals = np.cumsum(np.broadcast_to(rate, AGES.shape) * 15.0)
        return Samples([labels], scope.now - AGES[scraped], [totals[scraped]])

    gauges = {
        ("queue_depth", "a"): 5 + 895 * (AGES == SPIKE),
        ("queue_depth", "b"): 40 * (AGES != SPIKE),
        ("heap_bytes", "a"): np.full(AGES.shape, 3 * 2**30),
        ("heap_bytes", "b"): np.full(AGES.shape, 2**29),
    }
    labels = [{"__name__": name, "shard": shard} for name, shard in gauges]
    async with prometheus() as server, aclosing(Prometheus(Endpoint(server.url))) as store:
        await server.write(
            [
                Samples(labels, scope.now - AGES, list(gauges.values())),
                requests("/", "200", 2.5),
                requests("/healthz", "200", 0.5),
                requests("/pay", "200", 1 - FAILING),
                # The series is made by the first failure.
                requests("/pay", "500", FAILING, AGES < SPIKE + 120),
            ]
        )
        yield Sources(metrics=store)


@pytest.mark.parametrize("start", ["5h", "1d", "30d"])
async def test_a_spike_or_a_dip_of_one_scrape_is_seen_and_dated(run, day, scope, start):
    reading = await run(day, "query_metrics", query="queue_depth", start=start)
    when = clock(scope.now - SPIKE, scope)
    assert f"peak 900 at {when}" in reading.text
    assert f"low 0 at {when}" in reading.text
    assert max(each.peak for each in reading.levels) == 900


async def test_a_series_that_exists_only_between_the_steps_is_found(run, day):
    assert ": 900" in (await run(day, "query_metrics", query="queue_depth > 100", start="7d")).text


async def test_a_subquery_over_the_whole_window_gives_one_value(run, day):
    query = 'max_over_time(rate(http_requests_total{code="500"}[1m])[5h:15s])'
    assert (await run(day, "query_metrics", query=query, start="5h")).text.endswith(": 1/s")


async def test_rates_get_their_counts_their_shares_and_their_total(run, day):
    text = (await run(day, "query_metrics", query=RATES, start="2h")).text
    assert "Total: 4/s throughout; 28,800 in the window" in text
    assert '{route="/pay"}: 1/s throughout; 7,200 in the window (25% of the total)' in text


async def test_several_series_are_in_one_unit(run, day):
    text = (await run(day, "query_metrics", query="sum by (shard) (heap_bytes)")).text
    assert '{shard="b"}: 0.5 GiB throughout; 14.3% of the total at the end' in text


@pytest.mark.parametrize(
    ("query", "adds_up"),
    [
        ("sort_desc(sum by (a) (increase(x[1h])) > 0)", True),
        ("count by (a) (up)", True),
        ("sum by (a) (rate(x[1m])) / sum by (a) (rate(y[1m]))", False),
        ("sum by (le) (rate(x_bucket[1m]))", False),
        ("histogram_quantile(0.9, sum by (le, a) (rate(x_bucket[1m])))", False),
        ("topk(3, sum by (a) (increase(x[1h])))", False),
        ("temperature", False),
        ("sum(", False),
    ],
)
def test_only_what_adds_up_is_added_up(query, adds_up):
    assert is_additive(query) == adds_up


async def break_down(sources, scope, **given):
    tools = read_only_tools(sources, Sweeper(sources, {}))
    tool = next(each for each in tools if each.name == "break_down")
    return (await tool.run(tool.arguments(**given), scope))[0].text


async def test_requests_are_counted_by_label_with_the_first_failures(day, scope):
    text = await break_down(day, scope, service="web", start="4h")
    assert ": 50,400 requests, 120 failed (0.238%)" in text
    assert "leaves out 7,200 health checks and scrapes. With them there were 57,600" in text
    assert re.search(
        r"/pay: 14,400 requests \(28.6% of all\), 120 failed .*100% of all failures", text
    )
    assert "500: 120 requests" in text


@pytest.mark.parametrize(
    ("given", "why"),
    [({"service": "wbe"}, "web"), ({"service": "web", "by": "tenant"}, "No label `tenant`.*route")],
)
async def test_an_unknown_service_or_label_gets_the_known_ones(day, scope, given, why):
    with pytest.raises(BadQuery, match=why):
        await break_down(day, scope, **given)
