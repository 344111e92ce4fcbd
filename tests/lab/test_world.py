import asyncio
import re

from lab.cluster.api import created
from lab.programs import program
from lab.tasks import until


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
    pod = (await api.get(pods, labelSelector="app=payment"))["items"][0]["metadata"]["name"]
    log = (await api.http.get(f"{pods}/{pod}/log")).text
    trace_ids = re.findall(r"trace_id=(\w+)", log)

    assert "card gateway timed out" in log
    assert any(trace_id.startswith("00") for trace_id in trace_ids)
    assert all([await shop.jaeger.has(trace_id) for trace_id in trace_ids])


async def test_a_rollback_ends_the_incident(new_world):
    world = await new_world()
    undo = await asyncio.create_subprocess_exec(
        await program("kubectl"),
        *("--kubeconfig", world.env["KUBECONFIG"], "--namespace", world.namespace),
        *("rollout", "undo", "deployment/payment"),
    )
    assert await undo.wait() == 0

    async def recovered():
        ratio = await world.error_ratio("checkout", window="3s")
        return ratio is not None and ratio < 0.02

    await until(recovered, "checkout to recover", seconds=30)
