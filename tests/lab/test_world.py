import asyncio
import re

import pytest
from aiohttp import web

from lab.cluster.api import created
from lab.fleet import fleet
from lab.loopback import serve
from lab.process import http_client
from lab.programs import on_path, program
from lab.scenarios import SCENARIOS
from lab.servers.alertmanager import alertmanager, alertmanager_program
from lab.tasks import until
from lab.world import world


async def test_the_incident_is_under_way_and_began_at_the_onset(shop):
    onset = shop.truth.onset
    assert await shop.error_ratio("payment", window="5m", at=onset - 1) < 0.01
    assert await shop.error_ratio("payment", window="5m") > 0.3
    assert await shop.error_ratio("checkout", window="5m") > 0.3
    assert await shop.error_ratio("cart", window="5m") < 0.01


async def test_the_cluster_dates_the_bad_rollout_just_before_the_onset(shop):
    path = "/apis/apps/v1/namespaces/shop/replicasets"
    found = await shop.kubernetes.api.get(path, labelSelector="app=payment")
    *older, newest = sorted(map(created, found["items"]))
    assert 0 < shop.truth.onset - newest < 30
    assert [shop.truth.onset - time > 86400 for time in older] == [True, True]


async def test_pod_logs_name_traces_that_jaeger_has(shop):
    api, pods = shop.kubernetes.api, "/api/v1/namespaces/shop/pods"
    log = ""
    for app in ("payment", "checkout"):
        pod = (await api.get(pods, labelSelector=f"app={app}"))["items"][0]["metadata"]["name"]
        log += (await api.http.get(f"{pods}/{pod}/log")).text
    trace_ids = re.findall(r"trace_id=(\w+)", log)

    assert "card gateway timed out" in log
    assert any(trace_id.startswith("00") for trace_id in trace_ids)
    assert all([await shop.jaeger.has(trace_id) for trace_id in trace_ids])


async def test_a_rollback_ends_the_incident(new_world):
    broken = await new_world()
    undo = await asyncio.create_subprocess_exec(
        await program("kubectl"),
        *("--kubeconfig", broken.env["KUBECONFIG"], "--namespace", broken.namespace),
        *("rollout", "undo", "deployment/payment"),
    )
    assert await undo.wait() == 0

    async def recovered():
        ratio = await broken.error_ratio("checkout", window="3s")
        return ratio is not None and ratio < 0.02

    await until(recovered, "checkout to recover", seconds=30)


async def test_a_fleet_has_about_the_series_asked_for_and_no_cause():
    scenario = fleet(20, series=4000, history=600)
    async with world(scenario, kubernetes=False, live=False) as estate:
        assert await estate.prometheus.value('count({job!=""})') == pytest.approx(4000, rel=0.3)
        assert estate.truth is None


@pytest.mark.skipif(not alertmanager_program(), reason="Alertmanager is not on PATH")
async def test_a_real_rule_fires_and_alertmanager_delivers_it():
    delivered = asyncio.Queue()

    async def receive(request):
        delivered.put_nowait((request.headers["Authorization"], await request.json()))
        return web.Response()

    app = web.Application()
    app.router.add_post("/", receive)
    async with (
        serve(app) as webhook,
        alertmanager(webhook, token="secret") as url,
        world(SCENARIOS["bad-rollout"], kubernetes=False, alertmanager_url=url),
    ):
        authorization, payload = await asyncio.wait_for(delivered.get(), 60)
    assert authorization == "Bearer secret"
    assert payload["groupLabels"] == {"alertname": "HighErrorRate", "namespace": "shop"}


@pytest.mark.parametrize(
    ("name", "path", "params"),
    [
        ("loki", "/loki/api/v1/query_range", {"query": '{app="payment"} |= "timed out"'}),
        ("tempo", "/api/search", {"q": '{statusMessage=~"card gateway.*"}'}),
    ],
)
async def test_a_store_on_path_is_fed_the_incident(name, path, params):
    if not on_path(name):
        pytest.skip(f"{name} is not on PATH")
    async with (
        world(SCENARIOS["bad-rollout"], kubernetes=False, loki_and_tempo=True) as shop,
        http_client(shop.env[f"{name.upper()}_URL"]) as http,
    ):
        past = {"start": int(shop.start - 3600), "end": int(shop.start - 120)}

        async def found():
            return "card gateway" in (await http.get(path, params=params | past)).text

        await until(found, f"the failures to show in {name}", seconds=60)
