"""Which rollout the sweep blames and offers to undo, on a real cluster."""

import time
from contextlib import aclosing, asynccontextmanager

import numpy as np
import pytest

from agent.parsing.inquiry import Inquiry
from agent.sweeper import Sweeper
from lab.cluster.api import stamp
from lab.sweeping import QUESTION, findings_text
from stores.sources import Sources
from stores.types.telemetry import DAY, HOUR, MINUTE
from tests.agent.sweep.counters import AGES, LATELY, asking, gauge, requests
from tests.stores.kubernetes.manifests import (
    container_status,
    core,
    exited,
    running,
    scope_in,
    workload,
)


async def swept(cluster, seconds=0, question=QUESTION):
    return await Sweeper(Sources(clusters=[cluster]), {}).sweep(
        Inquiry(question, scope_in(seconds))
    )


async def released(room, *tags, ago, **fields):
    """Version 1 long ago, then each of `tags`, the last of them `ago` seconds back."""
    for tag, age in zip(("1", *tags), (3 * DAY, *[DAY] * (len(tags) - 1), ago), strict=True):
        await room.roll_out(workload("web", tag, **fields))
        await room.backdate(age)


@asynccontextmanager
async def node(room, condition, status):
    state = {"type": condition, "status": status, "lastTransitionTime": stamp(time.time() + 5)}
    spec = {"taints": [{"key": "test", "effect": "NoSchedule"}]}
    await room.plane.api.post(
        "/api/v1/nodes", core("Node", room.name, spec=spec, status={"conditions": [state]})
    )
    try:
        yield
    finally:
        await room.plane.api.delete(f"/api/v1/nodes/{room.name}")


async def test_a_memory_kill_that_does_not_recur_is_over_and_gets_no_rollback(room):
    await released(room, "2", ago=10 * MINUTE)
    kill = exited(60, ran=500, reason="OOMKilled", code=137)
    status = container_status(running(50), restartCount=1, lastState=kill, ready=True)
    await room.set_status(await room.pod("web"), containerStatuses=status)

    fresh, later = await swept(room.cluster), await swept(room.cluster, HOUR / 2)

    assert fresh.rollback.revision == 1
    assert later.conclusion.text.count("over: nothing shows me whether requests fail") == 1
    assert later.rollback is None


async def test_a_lost_node_is_not_the_fault_of_a_rollout(room):
    await released(room, "2", ago=10 * MINUTE)
    async with node(room, "Ready", "Unknown"):
        stranded = core("Pod", "web-lost", spec=workload("web")["spec"]["template"]["spec"])
        owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "controller": True}
        deployment = await room.roll_out(workload("web", "2"))
        stranded["metadata"] |= {
            "labels": {"app": "stranded"},
            "ownerReferences": [{**owner, "uid": deployment.uid}],
        }
        stranded["spec"]["nodeName"] = room.name
        await room.apply(stranded)
        unready = [{"type": "Ready", "status": "False"}]
        await room.set_status(await room.pod("stranded"), conditions=unready)
        sweep = await swept(room.cluster, 60)
    assert [(each.kind, each.service) for each in sweep.suspects] == [
        ("node", room.name),
        ("service", "web"),
    ]
    assert "Also affected: web (bad node)" in findings_text(sweep)
    assert sweep.rollback is None


async def test_a_node_in_trouble_leads_the_findings_though_no_service_suffers(room):
    await room.roll_out(workload("web"))
    async with node(room, "DiskPressure", "True"):
        sweep = await swept(room.cluster, 60)
    assert sweep.conclusion.text.startswith("**A node is in trouble since")
    assert "is short of disk" in sweep.conclusion.text


async def test_a_workload_that_was_parked_hours_ago_is_no_suspect_unless_asked_about(room):
    await room.roll_out(workload("web"))
    await room.backdate(DAY)
    await room.roll_out(workload("web", replicas=0))

    assert (await swept(room.cluster)).verdict == "suspect"
    assert "this period: web (zero replicas)" in findings_text(await swept(room.cluster, 5 * HOUR))
    assert (await swept(room.cluster, 5 * HOUR, "is web down?")).verdict == "suspect"


async def test_a_role_without_daemon_sets_still_sees_a_crash_loop(room):
    await room.apply(workload("web", "crash-loop"))
    await room.pod("web")
    rights = ("apps", "deployments", "list"), ("", "pods", "list")
    async with aclosing(await room.connect_as(*rights)) as cluster:
        assert [suspect.service for suspect in (await swept(cluster)).suspects] == ["web"]


@pytest.mark.parametrize(
    ("tags", "good", "bad", "revision"),
    [
        pytest.param(["2"], 0, 150, 1, id="retries"),
        pytest.param(["2"], 150, 50, None, id="more users"),
        pytest.param(["2", "1"], 25, 25, None, id="an undo"),
    ],
)
async def test_when_errors_follow_a_rollout(room, tags, good, bad, revision):
    await released(room, *tags, ago=11 * MINUTE)
    counters = requests("web", good=50 * ~LATELY + good * LATELY, bad=bad * LATELY)
    async with asking(*counters, clusters=[room.cluster]) as ask:
        sweep = await ask(QUESTION)
    assert sweep.suspects[0].service == "web"
    assert (sweep.rollback and sweep.rollback.revision) == revision


CLIMB = np.clip(1500 - AGES, 0, None)


@pytest.mark.parametrize(
    ("mebibytes", "sidecar", "verdict"),
    [
        pytest.param(500 + CLIMB / 4, False, "suspect", id="a leak"),
        pytest.param(500 + CLIMB / 4, True, "nothing_unusual", id="maybe the sidecar's"),
        pytest.param(900 - 400 * np.exp(-CLIMB / 600), False, "nothing_unusual", id="a warm-up"),
    ],
)
async def test_memory_that_nears_its_limit(room, mebibytes, sidecar, verdict):
    manifest = workload("web", container={"resources": {"limits": {"memory": "1Gi"}}})
    manifest["spec"]["template"]["spec"]["containers"] += [
        {"name": "proxy", "image": "p"}
    ] * sidecar
    await room.roll_out(manifest)
    pod = {"pod": "web-7d9f8b6c5d-x2x9z", "container": "app"}
    memory = gauge("container_memory_working_set_bytes", pod, mebibytes * 2**20)
    async with asking(*requests("web"), memory, clusters=[room.cluster]) as ask:
        assert (await ask(QUESTION)).verdict == verdict
