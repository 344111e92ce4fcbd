"""The team of `shop` shares its stores and its cluster with others, and learns nothing of them."""

import time
from dataclasses import replace
from pathlib import Path

import pytest

from agent.actions import Request
from lab.alerting import SECRET
from lab.model import call, together
from lab.process import http_client
from lab.servers.alertmanager import alertmanager, alertmanager_program
from lab.servers.prometheus import prometheus
from lab.slack import APPROVER, CHANNEL
from lab.sweeping import scope_at
from lab.tasks import until
from stores.errors import StoreError
from stores.kubernetes import Kind
from stores.types.telemetry import Window
from tests.agent.actions.site import workload
from tests.agent.sweep.counters import AGES, LATELY, gauge, requests, write_series
from tests.running import Outcome, ask, question

FAILED = (AGES <= 1200) & (AGES > 300)
OURS = {
    "cart": {"namespace": "shop", "job": "pods"},
    "search": {"k8s_namespace_name": "shop", "job": "collector"},
    "mailer": {"job": "shop/mailer"},
}
THEIRS = {
    "ledger": {"namespace": "bank", "job": "pods"},
    "teller": {"job": "bank/teller"},
    "vault": {"ns": "bank", "job": "machines"},
    "payroll": {},
}
SECRETS = (*THEIRS, "bank", "node-9")


def confine(namespace, more=""):
    Path("oncall.toml").write_text(
        f'[channels.{CHANNEL}]\nonly_namespaces = ["{namespace}"]\n{more}'
    )


def leaked(text):
    return [word for word in SECRETS if word in text]


@pytest.fixture(scope="module")
async def shared():
    """cart failed until five minutes ago, and the others' services have failed for ten."""
    series = [
        *requests("cart", bad=25 * FAILED, **OURS["cart"]),
        *(each for name in ("search", "mailer") for each in requests(name, **OURS[name])),
        *(each for name in THEIRS for each in requests(name, bad=10 * LATELY, **THEIRS[name])),
        *(gauge("depth", {"app": name, **labels}, 1) for name, labels in OURS.items()),
        # The job of one of ours, with no namespace.
        gauge("depth", {"app": "payroll", "job": "pods"}, 1),
        gauge("node_load1", {"node": "node-9", "job": "pods"}, 1),
        gauge("ALERTS", {"alertname": "Late", "alertstate": "firing", "app": "payroll"}, 1),
    ]
    now = int(time.time())
    async with prometheus() as server:
        await write_series(server, series, now)
        yield server.url, now


@pytest.mark.parametrize(
    ("query", "seen"),
    [
        ("http_requests_total", set(OURS)),
        ('sum by (app) (rate({__name__="http_requests_total"}[5m]))', set(OURS)),
        ("node_load1 or ALERTS or depth", {"cart"}),
        ('{app=~".+"} or {node=~".+"}', {"cart"}),
        ('http_requests_total{namespace=""}', {"search", "mailer"}),
    ],
)
async def test_only_series_that_name_its_namespace_are_read(new_core, shared, query, seen):
    url, now = shared
    confine("shop")
    metrics = (await new_core(PROMETHEUS_URL=url)).within(CHANNEL).deps.sources.metrics
    found = await metrics.instant(query, now)

    assert {each.labels.get("app") for each in found.series} == seen
    assert found.whole == ("depth" not in query)
    assert set(await metrics.label_values("app", Window(now - 600, now))) == set(OURS)


async def test_what_an_open_channel_has_read_shows_in_no_answer(new_core, shared, model):
    """The open channel goes first, so that its series and its sweeps are held."""
    (url, now), results = shared, []
    confine("shop")
    core = await new_core(PROMETHEUS_URL=url, **model.env)

    def script(request):
        results.extend([request.text, *request.results])
        queries = ("sum by (app) (http_requests_total)", "node_load1", "ALERTS", "no_such_metric")
        calls = (call("query_metrics", query=query) for query in queries)
        return "Noted." if request.results else together(*calls)

    async def said(core, thread):
        results.clear()
        told = Outcome([])
        for text in ("what is wrong?", "what would you do?", "summary"):
            await core.agent.answer(replace(question(text, thread), at=now), told.events.append)
        return "\n".join([*(each.model_dump_json() for each in told.events), *results])

    model.script = script
    outside = await said(core, "terminal:open")
    inside = await said(core.within(CHANNEL), "terminal:team")

    assert set(THEIRS) <= set(leaked(outside))
    assert "No all-clear" in outside
    assert "cart" in inside
    assert leaked(inside) == []


async def test_a_card_is_measured_within_its_channels_limits(
    start_bot, shared, slack, kubernetes, namespace, monkeypatch
):
    confine(namespace, f'[actions]\nnamespaces = ["{namespace}"]')
    await kubernetes.api.apply(workload("Deployment", "web", "web:1"), namespace)
    env = {"PROMETHEUS_URL": shared[0], "KUBECONFIG": str(kubernetes.kubeconfig)}
    core = await start_bot(**env, ONCALL_APPROVERS=APPROVER)
    monkeypatch.delattr(core.actions, "chain")

    card = await slack.wait_for("[Approve]", thread=slack.mention("scale web to 1"))
    slack.click(card, "Approve", user=APPROVER)

    await slack.wait_for("no symptom to measure")


async def test_only_the_nodes_that_run_its_pods_are_seen(new_core, kubernetes, namespace):
    confine(namespace, "[actions]\nnodes = true")
    spec = {"nodeName": "node-2", "containers": [{"name": "app", "image": "web:1"}]}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": spec}
    path = f"/api/v1/namespaces/{namespace}/serviceaccounts"

    async def has_account():
        return (await kubernetes.api.get(path))["items"]

    await until(has_account, "the namespace's service account")
    await kubernetes.api.apply(pod, namespace)
    core = (await new_core(KUBECONFIG=str(kubernetes.kubeconfig))).within(CHANNEL)
    (cluster,) = core.deps.sources.clusters

    assert [node.name for node in (await cluster.list(Kind.NODE)).items] == ["node-2"]
    with pytest.raises(StoreError):
        await cluster.get(Kind.NODE, "", "node-1")
    other, own = [(await ask(core, f"cordon node-{n}")).answer.text for n in (1, 2)]
    assert "There is no Node" in other
    assert "this channel may use" in own


@pytest.mark.parametrize("action", ["abort", "rollback", "restart"])
async def test_another_teams_argo_rollout_is_not_acted_on(
    new_core, kubernetes, namespace, argo, action
):
    confine("shop", f'[actions]\nrollouts = true\nnamespaces = ["{namespace}"]')
    manifest = workload("Rollout", "ledger", "vault:2", spec={"strategy": {"canary": {}}})
    await kubernetes.api.apply(manifest | {"apiVersion": "argoproj.io/v1alpha1"}, namespace)
    core = await new_core(KUBECONFIG=str(kubernetes.kubeconfig))

    async def offered(core, place):
        request = Request(action=action, target="ledger", namespace=place)
        return await core.deps.proposer.propose("T:C:1", place, request, scope_at(time.time()))

    assert "may not read" in await offered(core.within(CHANNEL), namespace)
    assert namespace not in await offered(core.within(CHANNEL), "")
    assert "may not read" not in str(await offered(core, namespace))


@pytest.mark.skipif(not alertmanager_program(), reason="Alertmanager is not on PATH.")
async def test_only_its_own_alerts_are_named_or_silenced(new_core, sender):
    confine("shop", "[actions]\nsilences = true")
    alerts = [{"alertname": "Down", "app": name, **own} for name, own in (OURS | THEIRS).items()]
    async with alertmanager(sender.url, token=SECRET) as url, http_client(url) as http:
        await http.post("/api/v2/alerts", json=[{"labels": each} for each in alerts])
        core = (await new_core(ALERTMANAGER_URL=url)).within(CHANNEL)

        async def offered(target):
            request = Request(action="silence", target=target, duration="1h")
            return await core.deps.proposer.propose("T:C:1", target, request, scope_at(time.time()))

        assert "That could be 3 alerts" in (listed := await offered("Down"))
        assert leaked(listed) == []
        for name in THEIRS:
            assert "not firing" in await offered(f"Down app={name}")
        assert (await offered("Down app=cart")).plan.target.namespace == "shop"
