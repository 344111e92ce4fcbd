"""What gets a card, what the card warns of, and what is refused."""

from contextlib import aclosing

import pytest

from agent.actions import Status, describe, targets
from agent.actions.action import Impossible
from agent.events import Prose
from lab.topology import fixed_topology
from stores.kubernetes import WORKLOADS, Cluster
from stores.types.evidence import Symptom
from stores.types.telemetry import Entity
from tests.agent.actions.site import THREAD, autoscaler


async def test_the_same_key_gives_the_same_proposal_and_the_first_reason_stays(site):
    await site.release("app:1")

    first = await site.propose("restart", key="call-1")
    assert await site.propose("restart", key="call-1") == first
    for text in ("Checked.", "Later."):
        await site.actions.proposer.explain(first.id, Prose(text=text))

    (stored,) = await site.ledger.in_thread(THREAD)
    assert "**Why:** Checked." in describe(stored).text


async def test_without_approvers_namespaces_or_rights_the_card_shows_the_command(read_only_site):
    site = read_only_site
    await site.release("app:1")

    for policy, why in (
        ({"approvers": ""}, "ONCALL_APPROVERS"),
        ({"namespaces": ""}, "ONCALL_NAMESPACES"),
        ({"namespaces": "other"}, "ONCALL_NAMESPACES"),
        ({}, "lacks the rights"),
    ):
        site.configure(**policy)
        proposal = await site.propose("scale", replicas=3)
        card = describe(proposal).text
        assert proposal.status is Status.MANUAL
        assert why in card
        assert "replicas: `0` → `3`" in card
        assert f"kubectl -n {site.namespace} scale deployment/web --replicas=3" in card

    await site.run(proposal)
    assert site.gate.attempts == []
    assert "approved in Slack" in (await site.propose("restart", thread="terminal:mine")).detail


async def test_what_the_policy_or_the_cluster_rules_out_is_refused_and_audited(site):
    await site.release("app:1", replicas=2, resources={"limits": {"memory": "1Gi"}})
    await site.release("app:1", name="paused", spec={"paused": True})
    await site.release("app:1", name="agent", kind="DaemonSet")
    cases = [
        ("never scales to zero", "scale", {"replicas": 0}),
        ("is over the limit of 10", "scale", {"replicas": 13}),
        ("how many replicas", "scale", {"replicas": -1}),
        ("how many replicas", "scale", {"replicas": 10**30}),
        ("would change nothing", "scale", {"replicas": 2}),
        ("no Deployment or StatefulSet named `agent`", "scale", {"target": "agent", "replicas": 2}),
        ("8× change", "resources", {"memory": "8Gi"}),
        ("8× change", "resources", {"memory": "128Mi"}),
        ("64× change", "resources", {"cpu": "64"}),
        ("not an amount of memory", "resources", {"memory": "512"}),
        ("how much", "resources", {}),
        ("which container: `app`", "resources", {"cpu": "1", "container": "sidecar"}),
        ("no earlier revision", "rollback", {}),
        ("is paused", "restart", {"target": "paused"}),
        ("Did you mean `web`?", "restart", {"target": "webb"}),
        ("no Pod named", "evict", {"target": "a,b=c"}),
        ("not a Kubernetes name", "restart", {"namespace": "../secrets"}),
        ("connected to `lab`", "restart", {"cluster": "eu-1"}),
    ]

    for why, action, given in cases:
        assert why in await site.propose(action, **given)

    assert await site.trail() == ["refused"] * len(cases)


async def test_a_system_namespace_is_refused(site):
    site.namespace = await site.kubernetes.new_namespace(f"{site.namespace}-system")
    await site.release("app:1")

    assert "is a system namespace" in await site.propose("restart")


async def test_a_name_must_mean_exactly_one_workload(site):
    name, home = f"cart-{site.namespace}", site.namespace
    await site.release("app:1", name=name)
    await site.release("app:1", name="v1", metadata={"labels": {"app": "pay"}})
    assert (await site.propose("restart", "pay")).plan.target.name == "v1"
    await site.release("app:1", name="v2", metadata={"labels": {"app": "pay"}})
    assert "deployment/v1`, `" in await site.propose("restart", "pay")

    site.namespace = await site.kubernetes.new_namespace()
    await site.release("app:1", name=name)
    site.namespace = ""

    def seen_in(service):
        return Symptom(service, "error rate", "up", "ratio", 0, 1, 60)

    assert "Say which" in await site.propose("restart", name)
    for proposal in (
        await site.propose("restart", name, namespace=home),
        await site.propose("restart", f"{home}/deploy/{name.upper()}"),
        await site.propose("restart", name, symptom=seen_in(Entity(name, home))),
    ):
        assert proposal.plan.target.namespace == home
    elsewhere = seen_in(Entity(name, home, "eu-1"))
    assert "cluster `eu-1`" in await site.propose("restart", name, symptom=elsewhere)


@pytest.mark.parametrize(
    ("metadata", "warning"),
    [
        ({"annotations": {"argocd.argoproj.io/tracking-id": "shop:apps/x"}}, "Argo CD (`shop`)"),
        ({"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"}}, "Flux (`apps`)"),
        ({"labels": {"helm.toolkit.fluxcd.io/name": "web"}}, "drift detection"),
    ],
)
async def test_the_card_warns_of_what_will_revert_the_change(site, metadata, warning):
    await site.release("app:1", metadata=metadata)
    await site.api.apply(autoscaler("web"), site.namespace)

    card = describe(await site.propose("scale", replicas=3)).text

    assert warning in card
    assert "The autoscaler `web` (1 to 5 replicas) will overwrite this" in card
    assert (await site.propose("restart")).plan.warnings == []


async def test_a_restart_under_flux_is_written_so_that_flux_keeps_it(site):
    await site.release("app:1", metadata={"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"}})

    await site.run(await site.propose("restart"))

    managers = (await site.get())["metadata"]["managedFields"]
    (owner,) = (each["manager"] for each in managers if "restartedAt" in str(each["fieldsV1"]))
    assert owner == "flux-client-side-apply"


async def test_the_bot_does_not_repeat_what_is_waiting_or_was_rejected_unless_asked(site):
    await site.release("app:1", "app:2")
    first = await site.propose("rollback", asked_by="")
    # Until it has its reason it has no card, and a stopped turn leaves it so.
    assert await site.propose("rollback", asked_by="") == first
    await site.actions.proposer.explain(first.id, Prose(text="The rollout broke it."))
    assert "already proposed" in await site.propose("rollback", asked_by="")

    await site.click(first, "reject")

    assert "approver rejected it" in await site.propose("rollback", asked_by="")
    assert (await site.propose("rollback")).status is Status.PENDING


async def test_a_workload_asked_for_in_the_wrong_namespace_is_pointed_out(site, kubernetes):
    await site.release("app:1", name="misplaced")
    async with aclosing(await Cluster.connect(kubernetes.kubeconfig)) as cluster:
        with pytest.raises(Impossible, match=f"There is one in `{site.namespace}`"):
            await targets.find(cluster, WORKLOADS, "staging", "misplaced", fixed_topology())


async def test_only_an_action_that_reached_the_cluster_counts_as_carried_out(site):
    await site.release("app:1", "app:2")
    waiting = await site.propose("rollback")
    assert await site.actions.proposer.carried_out(waiting.thread) == []
    await site.run(waiting)
    assert await site.actions.proposer.carried_out(waiting.thread) == [("rollback", "web")]


async def test_no_secret_from_a_template_is_stored_or_shown(site):
    for secret in ("hunter2-old", "hunter2-new"):
        await site.release("app:1", env=[{"name": "DB_PASSWORD", "value": secret}])

    done = await site.run(await site.propose("rollback"))

    stored = done.model_dump_json() + str(await site.ledger.audit.latest(100))
    assert "DB_PASSWORD" in describe(done).text
    assert "hunter2" not in stored
    assert "hunter2-old" in str((await site.get())["spec"])


async def test_an_alias_finds_the_workload_and_is_held_to_the_cluster_of_the_symptom(site):
    await site.release("app:1")
    elsewhere = Symptom(Entity("web", site.namespace, "far"), "errors", "up", "ratio", 0, 1, 60)

    assert (await site.propose("restart", "storefront")).plan.target.name == "web"
    assert "cluster `far`" in await site.propose("restart", "storefront", symptom=elsewhere)
