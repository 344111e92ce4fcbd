"""Recovery is measured in a real Prometheus, and missing data never passes for it."""

import time
from contextlib import aclosing
from dataclasses import replace

import numpy as np
import pytest
from aiohttp import web

from agent.actions import Status, outcome
from agent.health.recovery import NO_ALL_CLEAR, measure
from agent.parsing.inquiry import Inquiry
from agent.sweeper import Sweeper
from lab.servers.remote_write import Samples
from lab.sweeping import scope_at
from stores.endpoint import Endpoint
from stores.prometheus.client import Prometheus
from stores.sources import Sources
from stores.types.evidence import RuleCheck, Symptom
from stores.types.telemetry import Entity
from tests.agent.health.test_other_trouble import CASES
from tests.agent.sweep.counters import holding
from tests.stores.servers import answering

# Errors and requests a second after the change, which found 4 of 10 failing. None: no samples.
AFTERWARDS = {"mended": (0, 10), "halved": (2, 10), "same": (3, 10), "idle": (0, 0), "silent": None}


async def symptom_of(server, name, afterwards, changed_at):
    times = changed_at + np.arange(-180, 1 if afterwards is None else 400)
    rates = np.where(times <= changed_at, [[4], [10]], np.reshape(afterwards or (0, 0), (2, 1)))
    labels = [{"__name__": metric, "app": name} for metric in ("errors_total", "requests_total")]
    await server.write([Samples(labels, times, rates.cumsum(axis=1))])
    query = f'rate(errors_total{{app="{name}"}}[1m]) / rate(requests_total{{app="{name}"}}[1m])'
    return Symptom(Entity("web"), "error rate", query, "ratio", 0.001, 0.4, lookback=60)


@pytest.mark.parametrize(
    ("case", "waited", "verdict", "says"),
    [
        ("mended", 59, "unknown", "too early"),
        ("mended", 61, "recovered", "40% before, 0% now"),
        ("halved", 120, "not_recovered", "40% before, 20% now"),
        ("same", 120, "not_recovered", "error rate: still 30% (normal is 0.1%)"),
        ("idle", 120, "unknown", "no fresh data"),
        ("silent", 61, "unknown", "no fresh data"),
    ],
)
async def test_the_verdict_follows_the_data(metrics, case, waited, verdict, says):
    server, client = metrics
    since = time.time() - 500
    symptom = await symptom_of(server, f"{case}{waited}", AFTERWARDS[case], since)

    result = await measure(client, symptom, since=since, now=since + waited, before_at=since)

    assert result.verdict == verdict
    assert says in result.text


@pytest.mark.parametrize(
    ("name", "query", "levels", "says"),
    [
        ("stopped", "{}", [0] * 10, "no fresh data"),
        ("filled_in", "sum(rate({}[1m])) or vector(0)", [0] * 10, "no fresh data"),
        ("dipping", "{}", [9] * 119 + [0] * 2, "too early to call this a recovery"),
    ],
)
async def test_a_low_reading_alone_is_not_recovery(metrics, name, query, levels, says):
    server, client = metrics
    since = time.time() - 500
    await server.write([Samples([{"__name__": name}], since + np.arange(len(levels)), [levels])])
    symptom = Symptom(Entity("web"), "queue", query.format(name), "count", 0, 9, lookback=60)

    result = await measure(client, symptom, since=since, now=since + 120, before_at=since)

    assert result.verdict == "unknown"
    assert says in result.text


async def test_a_brief_dip_says_that_the_alert_still_fires(metrics):
    server, client = metrics
    since = time.time() - 500
    labels = [{"__name__": "failed_uploads"}, {"__name__": "free_bytes"}]
    await server.write([Samples(labels, since + np.arange(121), [[9] * 119 + [0] * 2, [0] * 121])])
    symptom = Symptom(Entity("web"), "failures", "failed_uploads", "count", 0, 9, lookback=60)
    symptom = replace(symptom, rule=RuleCheck("DiskFull", "free_bytes == 0"))

    result = await measure(client, symptom, since=since, now=since + 120, before_at=since)

    assert result.verdict == "unknown"
    assert "But the alert `DiskFull` is firing." in result.text


@pytest.mark.parametrize(("during", "says"), [(0.372, "37% before"), (0.9, "40% before")])
async def test_the_level_before_is_the_findings_own_unless_it_had_moved(metrics, during, says):
    server, client = metrics
    since = time.time() - 500
    symptom = replace(await symptom_of(server, says, (0, 10), since), during=during)

    result = await measure(client, symptom, since=since, now=since + 61, before_at=since)

    assert says in result.text


async def test_data_that_stopped_early_in_a_long_window_is_not_recovery(metrics):
    server, client = metrics
    since = time.time() - 500
    await server.write([Samples([{"__name__": "restarts"}], since + np.arange(30), [[7] * 30])])
    symptom = Symptom(Entity("web"), "restarts", "increase(restarts[5m])", "count", 0, 4, 300)

    result = await measure(client, symptom, since=since, now=since + 301, before_at=since)

    assert result.verdict == "unknown"


@pytest.mark.parametrize(
    ("point", "warnings", "verdict"),
    [
        ("value", [], "recovered"),
        ("value", ["PromQL info: metric might not be a counter"], "recovered"),
        ("value", ["remote_read: connection refused"], "unknown"),
        ("histogram", [], "unknown"),
    ],
)
async def test_only_a_whole_and_recent_answer_counts(point, warnings, verdict):
    """The lab's Prometheus is too old for these answers, and for `lookback_delta`."""
    lookbacks = set()

    async def answer(request):
        if request.query["query"] == "queue":
            lookbacks.add(request.query.get("lookback_delta"))
        data = {"resultType": "vector", "result": [{"metric": {}, point: [100, "0"]}]}
        return web.json_response({"data": data, "warnings": warnings})

    symptom = Symptom(Entity("web"), "queue", "queue", "count", 0, 9, lookback=60)
    async with answering(answer) as url, aclosing(Prometheus(Endpoint(url))) as client:
        result = await measure(client, symptom, since=0, now=100, before_at=0)

    assert (result.verdict, lookbacks) == (verdict, {"60"})


async def test_a_failing_query_is_not_recovery(metrics):
    symptom = Symptom(Entity("web"), "error rate", "rate(", "ratio", 0, 1, lookback=0)

    result = await measure(metrics[1], symptom, since=0, now=time.time(), before_at=0)

    assert result.verdict == "unknown"


@pytest.mark.parametrize(
    ("case", "patience", "ending"),
    [
        ("mended", 0, "**Recovered.** web error rate: 40% before, 0% now"),
        ("halved", 180, "**Applied, but not recovered.** web error rate: 40% before, 20% now"),
        ("silent", 180, "Could not tell whether it helped.** There is no fresh data"),
        ("reverted", 0, "Could not tell whether it helped.** `web` was changed back"),
    ],
)
async def test_the_chain_waits_out_the_window_then_ends_the_card(
    site, metrics, case, patience, ending
):
    server, client = metrics
    site.configure(metrics=client)
    await site.release("app:1", "app:2")
    site.skew = -1000
    afterwards = AFTERWARDS.get(case, (0, 10))
    symptom = await symptom_of(server, case, afterwards, site.ledger.clock() + 10)
    proposal = await site.propose("rollback", symptom=symptom)
    await site.click(proposal)
    await site.finish(proposal, Status.MEASURING)
    if case == "reverted":
        await site.release("app:2")

    site.skew += 100
    if patience:
        assert (await site.advance(proposal)).status is Status.MEASURING
    site.skew += patience

    assert ending in outcome(await site.advance(proposal))


@pytest.mark.parametrize(
    ("case", "lead", "doubt"),
    [
        ("a crash loop", "**Applied, but not recovered.**", "But web's"),
        ("a new incident", NO_ALL_CLEAR, "Elsewhere, cart's"),
    ],
)
async def test_a_card_is_no_all_clear_while_something_else_is_wrong(site, case, lead, doubt):
    now = int(time.time())
    async with holding(*CASES[case][0], now=now) as metrics:
        sweeper = Sweeper(Sources(metrics=metrics), {})
        during = await sweeper.sweep(Inquiry("", scope_at(now - 360)))
        site.configure(metrics=metrics)
        await site.release("app:1", "app:2")
        site.skew = now - 330 - time.time()
        proposal = await site.propose("rollback", symptom=during.symptom)
        await site.click(proposal)
        await site.finish(proposal, Status.MEASURING)
        site.skew = now - time.time()

        ending = outcome(await site.advance(proposal))

    assert f"{lead} web error rate: 50% before, 0% now" in ending
    assert doubt in ending
