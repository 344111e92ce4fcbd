"""The cluster tools, called as a model calls them."""

import json
import time
from contextlib import aclosing

import pytest

from agent.tools.cluster import tools, views
from agent.tools.tool import schema
from agent.topology.config import ServiceEntry
from lab.topology import fixed_topology
from stores.errors import BadQuery, Denied
from stores.kubernetes import Cluster
from stores.sources import Sources
from stores.types.telemetry import DAY
from tests.stores.kubernetes.manifests import Room, autoscaler, core, env, scope_in, workload

TOPOLOGY = fixed_topology(config={"web": ServiceEntry(aliases=["storefront"])})


async def call(cluster, tool_name, scope=None, **arguments):
    (tool,) = (
        tool for tool in tools(Sources(clusters=[cluster]), TOPOLOGY) if tool.name == tool_name
    )
    return await tool.run(tool.arguments.model_validate(arguments), scope or scope_in(2))


async def view(room, **arguments):
    (reading,) = await call(room.cluster, "kubernetes", **arguments)
    return reading


@pytest.fixture(scope="module")
async def shop(kubernetes):
    """`web` has just rolled out a release that crashes."""
    room = await Room.open(kubernetes)
    settings = env(POOL="20", DB_PASSWORD="hunter2")
    await room.apply(workload("api"), workload("web-cache"), workload("idle", replicas=0))
    await room.roll_out(workload("web", container=settings))
    await room.backdate(DAY)
    crashing = workload("web", "crash-loop", container=settings)
    crashing["spec"]["template"]["metadata"]["labels"]["release"] = "new"
    await room.apply(crashing)
    await room.pod("web,release=new")
    async with aclosing(room.cluster):
        yield room


def test_there_are_no_tools_without_a_cluster():
    assert tools(Sources(), TOPOLOGY) == []


def test_the_schemas_fit_in_a_kilobyte(shop):
    schemas = [
        schema(t.name, t.description, t.arguments)
        for t in tools(Sources(clusters=[shop.cluster]), TOPOLOGY)
    ]
    assert len(json.dumps(schemas, separators=(",", ":"))) <= 1000


async def test_one_workload_shows_what_limits_it(room):
    await room.roll_out(workload("web"))
    budget = core("PodDisruptionBudget", "web", spec={"selector": {"matchLabels": {"app": "web"}}})
    await room.apply(autoscaler("web"), budget | {"apiVersion": "policy/v1"})
    text = (await view(room, name="web")).text
    assert "Autoscaler: 0 replicas, range 1–5" in text
    assert "Disruption budget web allows" in text


async def test_workloads_come_worst_first_with_their_faults(shop):
    reading = await view(shop, show=None, name=None, namespace=None)
    heading, fault, _parked, first, *_ = reading.text.splitlines()
    assert heading.startswith("4 workloads in all readable namespaces")
    assert "keeps crashing" in fault
    assert first.startswith(f"{shop.name}/web (Deployment)")
    assert ([fault.service.name for fault in reading.faults], reading.origin) == (
        ["web"],
        "cluster",
    )


@pytest.mark.parametrize("name", ["web", " Web ", "deploy/web", "deployment.apps/web", "{}/web"])
async def test_one_workload_shows_its_settings_changes_and_pods_but_no_secret(shop, name):
    text = (await view(shop, name=name.format(shop.name))).text
    for part in ("env POOL=20", "image: web:1 → web:crash-loop", "CrashLoopBackOff"):
        assert part in text
    assert "hunter2" not in text


async def test_pods_come_worst_first_and_a_cut_is_stated(shop, monkeypatch):
    monkeypatch.setattr(views, "MAX_ROWS", 1)
    reading = await view(shop, show="pods")
    assert "CrashLoopBackOff" in reading.text.splitlines()[-2]
    assert reading.text.endswith("Not shown: 3 more rows.")
    assert reading.status == "truncated"


async def test_events_put_warnings_first_and_leave_out_a_neighbour_of_a_longer_name(shop):
    _heading, _fault, first, *rest = (await view(shop, show="events", name="web")).text.splitlines()
    assert first.startswith("Warning BackOff")
    assert not any("web-cache" in line for line in rest)


async def test_rollouts_are_listed_for_a_workload_and_for_the_namespace(shop):
    assert "Revision 2 (current)" in (await view(shop, show="rollouts", name="web")).text
    assert "/web: Revision 2: image: web:1" in (await view(shop, show="rollouts")).text


async def test_nodes_are_listed(shop):
    assert "node-1: Ready" in (await view(shop, show="nodes")).text


async def test_empty_results_say_why(shop):
    pods = await view(shop, show="pods", name="idle")
    (logs,) = await call(shop.cluster, "pod_logs", name="idle")
    assert (pods.status, logs.status) == ("empty", "empty")
    assert all("scaled to zero" in reading.text for reading in (pods, logs))


async def test_what_may_not_be_read_is_a_failure_and_not_an_empty_result(shop):
    async with aclosing(await shop.connect_as(("apps", "*", "list"))) as cluster:
        (reading,) = await call(cluster, "kubernetes", show="pods")
    assert reading.status == "failed"
    assert "Not checked: pods" in reading.text


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"name": "wep"}, BadQuery, "Similar workloads: web"),
        ({"name": "web-5d9c7b6f4-gone1"}, BadQuery, "Similar workloads: web"),
        ({"name": "a,b=c"}, BadQuery, "not a Kubernetes name"),
        ({"name": "web", "container": "db"}, BadQuery, "It has app"),
        ({"name": "web", "start": "whenever"}, BadQuery, "whenever"),
        ({"name": "web", "namespace": "kube-system"}, Denied, "may not read"),
    ],
)
async def test_a_wrong_argument_gets_its_likely_mend(shop, arguments, error, message):
    with pytest.raises(error, match=message):
        await call(shop.cluster, "pod_logs", **arguments)


async def test_a_name_in_two_namespaces_is_asked_about_unless_the_channel_settles_it(shop, room):
    await room.apply(workload("web", replicas=0))
    both = await Cluster.connect(shop.plane.kubeconfig, namespaces=[shop.name, room.name])
    async with aclosing(both):
        with pytest.raises(BadQuery, match="in each of the namespaces"):
            await call(both, "kubernetes", name="web")
        (reading,) = await call(both, "kubernetes", scope_in(namespace=room.name), name="web")
    assert reading.text.startswith(f"web in namespace {room.name}")


async def test_the_logs_of_a_crashing_workload_start_with_the_run_that_crashed(shop):
    crashed, healthy = await call(shop.cluster, "pod_logs", name="web")
    assert "fatal: cannot go on" in crashed.text
    assert crashed.query.text.endswith("-c app --previous")
    assert ([fault.service.name for fault in crashed.faults], healthy.faults) == (["web"], ())


async def test_pod_logs_are_patterns_with_counts_and_can_be_filtered(shop):
    pod, now = await shop.pod("api"), time.time()
    lines = [(now - 900, "ERROR an old one")]
    lines += ((now - 60 + n, f"INFO served order {n} in {n} ms") for n in range(50))
    shop.plane.nodes.logs[shop.name, pod.name] = lines
    (recent,) = await call(shop.cluster, "pod_logs", name=pod.name, start="5m")
    (absent,) = await call(shop.cluster, "pod_logs", name="api", contains="Refund")
    assert [line[:3] for line in recent.text.splitlines()[1:]] == ["50×"]
    assert absent.status == "empty"
    assert "51 lines" in absent.text


async def test_a_workload_is_found_by_a_configured_alias(room):
    await room.roll_out(workload("web"))
    assert (await view(room, name="storefront")).text.startswith("web in namespace")
