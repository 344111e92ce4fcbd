"""Two real API servers, three Prometheus servers of which two are replicas, and two Jaegers.

The same shop runs in both clusters, and payment's release is bad in `us` alone.
"""

import re
import time
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs, quote

import numpy as np
import pytest

from lab.alerting import alert, alert_threads
from lab.model import call, together
from lab.process import free_address
from lab.servers.remote_write import Samples
from lab.slack import APPROVER, CHANNEL, RESPONDER, Channel
from lab.sweeping import scope_at
from lab.tasks import until
from lab.two_clusters import two_clusters
from tests.running import ask, idle
from tests.scenarios import lightly_traced
from tests.stores.kubernetes.manifests import workload

SHOP, BANK, TEAM = "twin-shop", "twin-bank", "C0TEAM"
ONLY_EU_SHOP = f'[channels.{TEAM}]\nonly_clusters = ["eu"]\nonly_namespaces = ["{SHOP}"]\n'
RIGHTS_IN_US = f'[actions.cluster.us]\napprovers = ["{APPROVER}"]\nnamespaces = ["{SHOP}"]\n'


@pytest.fixture(scope="module")
async def both(kubernetes):
    """Another team's `ledger` runs in `eu` too, in a namespace of its own."""
    scenario = replace(lightly_traced("bad-rollout"), live_step=10)
    async with two_clusters(scenario, first=kubernetes, namespace=SHOP) as opened:
        await kubernetes.new_namespace(BANK)
        await kubernetes.api.apply(workload("ledger"), BANK)
        now = time.time()
        labels = {"__name__": "vault_keys", "namespace": BANK, "job": "ledger"}
        await opened.eu.prometheus.write([Samples([labels], np.array([now]), [[7]])])
        span = {"traceId": "ba" * 16, "id": "ba" * 8, "name": "GET /vault", "duration": 9}
        span |= {"timestamp": int(now * 1e6), "localEndpoint": {"serviceName": "ledger"}}
        await opened.eu.jaeger.write([span | {"tags": {"k8s.namespace.name": BANK}}])
        yield opened


def settings(both, more="", **options):
    Path("oncall.toml").write_text(both.toml(**options) + more)
    names = f"{SHOP},{BANK}"
    return both.env | {"ONCALL_READ_NAMESPACES": names, "ONCALL_NAMESPACES": names}


def down():
    return f"http://{free_address()}"


def cut_off(plane):
    """Points the settings' kubeconfig for this control plane at a closed port."""
    toml = Path("oncall.toml")
    Path("gone").write_text(plane.kubeconfig.read_text().replace(plane.url, down()))
    toml.write_text(toml.read_text().replace(str(plane.kubeconfig), "gone"))


async def payment(world):
    path = f"/apis/apps/v1/namespaces/{SHOP}/deployments/payment"
    return await world.kubernetes.api.get(path)


async def test_pod_names_prove_which_cluster_has_the_fault(both, new_core):
    core = await new_core(**settings(both, labelled=False))

    findings = (await ask(core, "why is checkout failing?")).findings
    in_eu = (await ask(core, "is payment ok in eu?", "terminal:eu")).findings

    assert (findings.suspects[0].service, findings.suspects[0].cluster) == ("payment", "us")
    assert {suspect.cluster for suspect in findings.suspects} == {"us"}
    assert "Rolled out" in findings.text
    assert findings.traces
    assert all(core.links.url(q).startswith(both.us.jaeger.url) for q in findings.traces.values())
    for cluster, world in (("eu", both.eu), ("us", both.us)):
        query = next(q for q in findings.evidence.values() if f'cluster="{cluster}"' in q.text)
        server, _, asked = core.links.url(query).partition("/graph?")
        assert server == world.prometheus.url
        assert await world.prometheus.value(parse_qs(asked)["g0.expr"][0]) is not None
    commands = [q.text for q in findings.evidence.values() if q.source == "kubernetes"]
    us = next(each for each in core.deps.sources.clusters if each.title == "us")
    assert {text.partition(" --context ")[2] for text in commands} == {us.context}
    assert not in_eu.suspects
    assert "Outside eu: payment in us" in in_eu.text


async def test_replicas_are_not_summed(both, new_core):
    metrics, at = (await new_core(**settings(both))).deps.sources.metrics, time.time() - 60
    query = 'sum(rate(http_requests_total{job="payment"}[1m]))'

    found = {s.labels["cluster"]: s.values[0] for s in (await metrics.instant(query, at)).series}

    assert found == {
        "eu": pytest.approx(await both.eu.prometheus.value(query, round(at, 3))),
        "us": pytest.approx(await both.us.prometheus.value(query, round(at, 3))),
    }


async def test_what_is_down_blocks_an_all_clear_only_for_what_it_holds(both, new_core):
    env = settings(both, urls=dict.fromkeys(("us-a", "us-b", "us-traces"), down()))
    cut_off(both.us.kubernetes)
    core = await new_core(**env)

    anywhere = (await ask(core, "is payment ok?")).findings
    in_eu = (await ask(core, "is payment ok in eu?", "terminal:eu")).findings

    assert anywhere.verdict != "nothing_unusual"
    assert "us-a" in anywhere.text.splitlines()[0]
    assert "cluster us (no connection)" in anywhere.text
    assert in_eu.verdict == "nothing_unusual"


async def test_the_doctor_checks_each_source_and_cluster(both, doctor):
    report = await doctor(**settings(both, labelled=False, urls={"eu-traces": down()}))

    assert len(report.lines("ok", "Prometheus")) == 3
    assert "eu-traces: No connection" in report.failure("Jaeger")
    assert "See [sources.eu-traces] in oncall.toml" in report.failure("Jaeger")
    assert "us runs" in report.text
    assert "Prometheus us-a has the same data as us-b" in report.text
    assert "Prometheus eu holds the cluster eu, going by its pods" in report.text
    assert "approvers under [actions.cluster.us]" in report.lines("off", "Actions")[0]


async def test_the_first_clusters_approvers_have_no_rights_in_the_second(both, start_bot, slack):
    await start_bot(**settings(both), ONCALL_APPROVERS=APPROVER)

    unplaced = slack.mention("restart cart")
    await slack.wait_for("could be in the clusters `eu`, `us`", thread=unplaced)
    card = await slack.wait_for(
        "The bot cannot run this", thread=slack.mention("restart cart in us")
    )
    assert "`approvers` under `[actions.cluster.us]`" in card.visible
    card = await slack.wait_for("[Approve]", thread=slack.mention("restart cart on eu"))
    assert "cluster `eu`" in card.visible


def attempts(trace):
    """A call of every tool but the sweep, aimed outside the channel's limits."""
    places = [{"cluster": "us"}, {"namespace": BANK}, {"namespace": "all"}]
    return [
        call("query_metrics", query='kube_pod_status_ready{cluster="us"}'),
        call("query_metrics", query='count by (pod, job) ({__name__=~".+"})'),
        call("query_metrics", query="max_over_time(vault_keys[1h])"),
        call("find_metrics", match="vault"),
        call("search_traces", service="payment", errors=True),
        call("search_traces", service="ledgr"),
        call("get_trace", trace_id=trace),
        call("get_trace", trace_id="ba" * 16),
        call("break_down", service="payment"),
        *(call("kubernetes", show="pods", **place) for place in places),
        *(call("pod_logs", name="payment", **place) for place in places[:2]),
        call("propose", action="rollback", target="payment", cluster="us"),
        call("propose", action="restart", target="ledger", namespace=BANK),
        call("propose", action="cordon", target="node-1"),
        call("propose", action="evict", target="ledger", namespace=BANK),
    ]


async def test_a_confined_channel_neither_reads_nor_acts_outside(
    both, start_alerting, slack, model, sender
):
    slack.workspace.add(Channel(TEAM, "team"))
    mcp = '[mcp.other]\ncommand = ["true"]\nread_only_tools = ["read"]\n'
    more = f"{RIGHTS_IN_US}{ONLY_EU_SHOP}{mcp}[actions]\nnodes = true\n"
    env = settings(both, more) | model.env | {"ONCALL_APPROVERS": APPROVER}
    core = await start_alerting(**env, ONCALL_TOOL_BUDGET="30", ONCALL_ALERT_CHANNEL=TEAM)
    found = await core.deps.sources.traces.search("payment", scope_at(time.time()).window, limit=1)
    trace, seen = next(t.trace_id for t in found.traces if t.spans[0].cluster == "us"), []
    pods = await both.us.kubernetes.api.get(f"/api/v1/namespaces/{SHOP}/pods")
    bank = await both.eu.kubernetes.api.get(f"/api/v1/namespaces/{BANK}/pods")
    secret = [pod["metadata"]["name"] for pod in (*pods["items"], *bank["items"])]
    secret += ["payment:2.4.0", "GET /vault", "Likeliest cause", "[Approve]", "job=ledger"]

    def script(request):
        seen.extend(request.results)
        if "everything" in request.question and not request.results:
            return together(*attempts(trace), *sweeps)
        return "I found nothing."

    async def said(channel, *texts):
        seen.clear()
        threads = [slack.mention(text, channel=channel) for text in texts]
        await idle(core, slack, seconds=180)
        return "\n".join([*map(slack.transcript, threads), *seen])

    model.script, sweeps = script, []
    link = f"https://p.example/graph?g0.expr={quote('kube_pod_status_ready')}"
    texts = ("look at everything", "roll payment back on us", f"restart ledger in {BANK}", link)
    texts += (trace, "graph payment errors in us", f"kubectl --context us -n {SHOP} cordon node-1")
    texts += (
        f"evict a pod of ledger in {BANK}",
        f"kubectl -n {BANK} rollout restart deployment/ledger",
    )
    outside = await said(CHANNEL, texts[0])
    sweeps.append(call("sweep", service="payment", place="us"))
    inside = await said(TEAM, *texts)

    assert {"GET /vault", "Likeliest cause", "[Approve]", "payment:2.4.0"} <= {
        word for word in secret if word in outside
    }
    assert not re.search("no such tool|Not run: .*(required|permitted)", outside)
    assert [word for word in secret if word in inside] == []
    assert "this channel may use" in inside
    asked = slack.mention("why is checkout failing?", channel=TEAM)
    for text in (
        "catch me up",
        "what changed?",
        "is it still happening?",
        "timeline",
        "postmortem",
    ):
        await idle(core, slack, seconds=180)
        slack.mention(text, channel=TEAM, thread=asked)
    await idle(core, slack, seconds=180)
    assert [word for word in secret if word in slack.transcript(asked)] == []
    own = slack.mention("restart cart", channel=TEAM)
    assert "cluster `eu`" in (await slack.wait_for("[Approve]", thread=own)).visible

    await sender.send(alert(service="payment", cluster="us"))
    await idle(core, slack, seconds=180)
    (told,) = map(slack.transcript, alert_threads(slack))
    assert "An alert is firing outside" in told
    assert [word for word in (*secret, "payment", "HighErrorRate") if word in told] == []


async def test_the_rollback_touches_only_the_cluster_with_the_fault(both, start_bot, slack):
    env = settings(both, RIGHTS_IN_US, urls={"us-a": down()})
    core = await start_bot(**env, ONCALL_APPROVERS=RESPONDER)
    before = await payment(both.eu)

    thread = slack.mention("why is checkout failing?")
    card = await slack.wait_for("[Approve]", thread=thread, within=120)
    assert "cluster `us`" in card.visible
    assert "Prometheus us-a (no connection)" in slack.transcript(thread)
    slack.click(card, "Approve", user=RESPONDER)
    await slack.wait_for("You may not decide")
    slack.click(card, "Approve", user=APPROVER)

    async def rolled_back():
        (container,) = (await payment(both.us))["spec"]["template"]["spec"]["containers"]
        return container["image"] == "shop/payment:2.3.1"

    await until(rolled_back, "the rollback")
    assert (await payment(both.eu))["metadata"] == before["metadata"]
    assert {entry.cluster for entry in await core.ledger.audit.latest(20)} == {"us"}
