"""Each action and its undo, on the real API server and under the roles in deploy/."""

import shlex

import pytest

from agent.actions import Status, describe
from lab.tasks import until
from stores.kubernetes import Kind
from tests.agent.actions.site import grant, image_of

WORKLOADS = ["Deployment", "StatefulSet", "DaemonSet"]
SIZED = {"requests": {"cpu": "100m", "memory": "256Mi"}, "limits": {"memory": "256Mi"}}


def resources_of(manifest):
    return manifest["spec"]["template"]["spec"]["containers"][0]["resources"]


async def run_by_hand(site, proposal, on):
    """Runs the card's own kubectl command, on another workload."""
    await site.kubectl(*shlex.split(proposal.plan.command.replace("/web", f"/{on}"))[1:])


@pytest.mark.parametrize("kind", WORKLOADS)
async def test_a_rollback_leaves_what_kubectl_leaves_and_can_be_undone(site, kind):
    for name in ("web", "twin"):
        for image, extra in (("app:1", {}), ("app:2", {"env": [{"name": "NEW", "value": "1"}]})):
            metadata = {"annotations": {"kubernetes.io/change-cause": image}}
            options = {"metadata": metadata, "replicas": int(name == "web"), **extra}
            await site.release(image, name=name, kind=kind, **options)
    bad = await site.get(kind=kind)

    proposal = await site.propose("rollback")
    assert (await site.get(kind=kind))["spec"] == bad["spec"]
    done = await site.run(proposal)
    await run_by_hand(site, proposal, on="twin")

    assert "--to-revision=1" in proposal.plan.command
    ours, theirs = await site.get("web", kind), await site.get("twin", kind)
    theirs["spec"]["template"]["metadata"]["labels"]["app"] = "web"
    assert ours["spec"]["template"] == theirs["spec"]["template"]
    causes = [
        one["metadata"]["annotations"]["kubernetes.io/change-cause"] for one in (ours, theirs)
    ]
    assert causes[0] == causes[1]
    assert image_of(ours) == "app:1"
    assert done.rolled_out_at

    undo = await site.undo(done)
    assert (await site.get(kind=kind))["spec"] == bad["spec"]
    assert site.gate.writes == 2
    assert not undo.can_undo


async def test_a_rollback_skips_restarts_and_says_what_it_does_not_revert(site):
    await site.release("app:1", "app:2", replicas=2)
    await site.run(await site.propose("restart"))

    card = describe(await site.propose("rollback")).text

    assert "Roll back `web` to revision 1" in card
    assert "image: `app:2` → `app:1`" in card
    assert "Skips revisions that were only restarts: revision 2." in card
    assert "Revision 1 is " in card
    assert "migrations and ConfigMaps are not reverted" in card
    assert f" in `{site.namespace}`**\nDeployment, cluster `lab`" in card
    assert "Replaces 2 pods: `web-" in card
    assert "already runs what revision 2 ran" in await site.propose("rollback", revision=2)
    assert "has no revision 9. It has 3, 2, 1." in await site.propose("rollback", revision=9)


async def test_a_second_rollback_warns_that_it_restores_the_bad_release(site):
    await site.release("app:1")
    await site.kubernetes.etcd.backdate(site.namespace, since=0, to=1_700_000_000)
    await site.release("app:2")
    await site.run(await site.propose("rollback"))

    assert "It was rolled back before" in describe(await site.propose("rollback")).text


@pytest.mark.parametrize("kind", WORKLOADS)
async def test_a_restart_replaces_every_pod_and_has_no_undo(site, kind):
    await site.release("app:1", kind=kind, replicas=1)

    done = await site.run(await site.propose("restart"))

    pods = await site.cluster.pods(await site.cluster.get(Kind(kind), site.namespace, "web"))
    running = [pod for pod in pods if "deletionTimestamp" not in pod.metadata]
    assert running
    assert all("kubectl.kubernetes.io/restartedAt" in pod.annotations for pod in running)
    assert await site.click(done, "undo") == "There is nothing to undo on this card."


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
async def test_scaling_is_undone_even_to_zero_and_past_the_hourly_limit(site, kind):
    site.configure(max_per_hour=1)
    await site.release("app:1", kind=kind, replicas=0)

    done = await site.run(await site.propose("scale", replicas=3))
    assert (await site.get(kind=kind))["status"]["availableReplicas"] == 3
    assert "limit of actions per hour" in await site.propose("scale", replicas=4)

    await site.undo(done)
    assert (await site.get(kind=kind))["spec"]["replicas"] == 0


@pytest.mark.parametrize("kind", WORKLOADS)
async def test_setting_resources_matches_kubectl_and_can_be_undone(site, kind):
    for name in ("web", "twin"):
        await site.release("app:1", name=name, kind=kind, resources=SIZED)

    proposal = await site.propose("resources", memory="1024 MiB", cpu=0.2)
    done = await site.run(proposal)
    await run_by_hand(site, proposal, on="twin")

    assert proposal.plan.title == "Set the CPU and memory of `web` to 0.2 and 1024Mi"
    assert "resources.limits.memory: `256Mi` → `1Gi`" in describe(proposal).text
    assert (
        resources_of(await site.get("web", kind))
        == resources_of(await site.get("twin", kind))
        == {"requests": {"cpu": "200m", "memory": "1Gi"}, "limits": {"memory": "1Gi"}}
    )
    await site.undo(done)
    assert resources_of(await site.get(kind=kind)) == SIZED


async def test_undoing_a_first_request_removes_it(site):
    await site.release("app:1")

    await site.undo(await site.run(await site.propose("resources", memory="128Mi")))

    assert resources_of(await site.get()) == {}


async def test_an_eviction_waits_for_the_replacement_and_counts_against_the_workload(site):
    site.configure(max_per_hour=1)
    await site.release("app:1", replicas=2)
    await site.kubernetes.rolled_out(site.namespace, "web")
    first, second = await site.pods()

    done = await site.run(await site.propose("evict", first))

    assert first not in await site.pods()
    assert done.rolled_out_at
    assert "limit of actions per hour" in await site.propose("evict", second)


async def test_nodes_need_the_setting_and_their_own_role(site):
    node = "/api/v1/nodes/node-3"
    try:
        assert "Node actions are off" in (await site.propose("cordon", "node-3")).detail
        site.configure(nodes=True)
        assert "lacks the rights" in (await site.propose("cordon", "node-3")).detail
        await grant(site.kubernetes, "nodes")
        await until(lambda: site.cluster.can("create", Kind.EVENT, "default"), "the role")

        done = await site.run(await site.propose("cordon", "node-3"))
        assert (await site.api.get(node))["spec"]["unschedulable"]
        assert "would change nothing" in await site.propose("cordon", "node-3")
        await site.api.get(f"/api/v1/namespaces/default/events/oncall-bot.{done.id}")

        undo = await site.undo(done)
        assert "unschedulable" not in (await site.api.get(node))["spec"]
        assert (undo.plan.command, undo.status) == ("kubectl uncordon node-3", Status.UNKNOWN)
    finally:
        await site.api.patch(node, {"spec": {"unschedulable": None}})
