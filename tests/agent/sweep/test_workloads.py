"""Questions about Jobs, bare pods, Argo Rollouts and the cluster's own programs."""

import re
import time
from contextlib import aclosing
from dataclasses import replace

import numpy as np
import pytest

from agent.actions import targets
from agent.actions.action import Impossible
from agent.detect.changes import find_changes
from agent.parsing.inquiry import Inquiry
from agent.sweeper import Sweeper
from agent.topology.cluster_reads import read_snapshot
from lab.cluster.api import path_of
from lab.servers.prometheus import prometheus
from lab.servers.remote_write import Samples
from lab.sweeping import QUESTION, findings_text, sources_of
from lab.tasks import until
from lab.topology import fixed_topology
from stores.endpoint import Endpoint
from stores.kubernetes import ARGO_HASH_LABEL, Kind
from stores.prometheus.client import Prometheus
from stores.sources import Sources
from stores.types.telemetry import DAY, HOUR
from tests.agent.detect.test_cluster import faults_in, only_fault
from tests.agent.tools.test_cluster import call, view
from tests.stores.kubernetes.fixtures import set_status
from tests.stores.kubernetes.manifests import Room, core, env, route, scope_in, workload

PATIENT = dict.fromkeys(("prometheus", "loki", "tempo", "jaeger", "kubernetes"), 60.0)
# What the role of the first release lets the bot read.
OLDER_ROLE = [
    *((group, "*", "list") for group in ("", "apps", "discovery.k8s.io", "autoscaling")),
    ("", "pods/log", "get"),
]


def once(name, tag):
    return {"restartPolicy": "Never", "containers": [{"name": "app", "image": f"{name}:{tag}"}]}


def job(name, tag, owner=None):
    template = {"metadata": {"labels": {"app": name}}, "spec": once("task", tag)}
    manifest = core("Job", name, spec={"backoffLimit": 0, "template": template})
    return owned(manifest | {"apiVersion": "batch/v1"}, owner)


def owned(manifest, owner):
    if owner:
        reference = {key: owner[key] for key in ("apiVersion", "kind")}
        reference |= {key: owner["metadata"][key] for key in ("name", "uid")}
        manifest["metadata"]["ownerReferences"] = [reference | {"controller": True}]
    return manifest


async def run(room, manifest):
    """Runs a Job until its controller has seen it end."""
    await room.apply(manifest)

    async def ended():
        found = await room.cluster.get(Kind.JOB, room.name, manifest["metadata"]["name"])
        return found.condition("Failed") or found.condition("Complete")

    await until(ended, "the Job to end", seconds=60)


async def cron_job(room, name):
    spec = {"schedule": "0 0 1 1 *", "suspend": True, "jobTemplate": {"spec": job(name, 1)["spec"]}}
    manifest = core("CronJob", name, spec=spec) | {"apiVersion": "batch/v1"}
    return await room.plane.api.apply(manifest, room.name)


def run_name(cron, minutes_ago):
    return f"{cron}-{int(time.time() // 60) - minutes_ago}"


async def sweep(cluster, question, later=2, sources=None):
    sweeper = Sweeper(replace(sources or Sources(), clusters=[cluster]), {}, PATIENT)
    return await sweeper.sweep(Inquiry(question, scope_in(later)))


@pytest.mark.parametrize("later", [2, 3 * HOUR, 3 * DAY])
async def test_a_failed_job_that_is_asked_about_says_why_and_its_last_lines(room, later):
    await run(room, job("migrate-20270102", "fails"))
    pod = await room.pod("migrate-20270102")
    for name in ("migrate-20270102", pod.name):
        report = await sweep(room.cluster, f"what happened to {name}?", later)
        text = findings_text(report)
        assert "Likeliest cause: job migrate-20270102" in text
        assert "reached the specified backoff limit" in text
        assert "container app exited with code 1" in text
        assert "Its last lines: `starting`, `fatal: cannot go on`" in text
        assert (report.suspects[0].kind, report.rollback) == ("job", None)


async def test_a_bare_pod_that_exited_is_named_as_failed(room):
    pod = core("Pod", "one-off-import", spec=once("import", "fails"))
    pod["metadata"]["labels"] = {"app": "import"}
    await room.apply(pod)
    await room.pod("import")
    text = findings_text(await sweep(room.cluster, "is one-off-import ok?"))
    assert "Pod one-off-import failed: container app exited with code 1" in text
    assert "fatal: cannot go on" in text


async def test_a_failed_job_answers_a_bare_question_only_while_fresh_and_alone(room):
    await run(room, job("report", "fails"))
    assert [s.service for s in (await sweep(room.cluster, QUESTION)).suspects] == ["report"]
    old = await sweep(room.cluster, QUESTION, 3 * HOUR)
    assert not old.suspects
    assert "Already broken before this period: job report (run failed)" in findings_text(old)

    await room.apply(workload("web", "crash-loop"))
    await room.pod("web")
    assert [s.service for s in (await sweep(room.cluster, QUESTION)).suspects] == ["web"]


async def test_a_job_that_is_asked_about_comes_before_an_unrelated_incident(new_world):
    lab = await new_world("bad-rollout", live=False)
    async with sources_of(lab) as sources:
        room = Room(lab.kubernetes, next(iter(lab.namespaces)), sources.clusters[0])
        room.plane.nodes.software.pop(room.name)
        await run(room, job("report", "fails"))
        asked = await sweep(room.cluster, "why did report fail?", sources=sources)
        bare = await sweep(room.cluster, QUESTION, sources=sources)
    assert [suspect.service for suspect in asked.suspects[:2]] == ["report", "payment"]
    assert "exited with code 1" in findings_text(asked)
    assert bare.suspects[0].service == "payment"
    assert "report" not in [suspect.service for suspect in bare.suspects]


async def test_a_cron_job_is_judged_by_its_last_run_with_either_role(room):
    nightly = await cron_job(room, "nightly")
    await run(room, job(run_name("nightly", 2), "succeeds", nightly))
    await room.backdate(600)
    await run(room, job(run_name("nightly", 1), "fails", nightly))
    async with aclosing(await room.connect_as(*OLDER_ROLE)) as older:
        texts = [findings_text(await sweep(c, "is nightly ok?")) for c in (room.cluster, older)]
        assert "image: task:succeeds → task:fails" in texts[0]
        assert "Jobs could not be read" in texts[1]
        assert all("job nightly" in text and "exited with code 1" in text for text in texts)
        runs = (await view(room, name="cronjob/nightly")).text
        assert runs.index("(Job): failed at") < runs.index("(Job): succeeded at")
        (log,) = await call(room.cluster, "pod_logs", name="nightly")
        assert "fatal: cannot go on" in log.text

        await until(lambda: _a_second_after(room), "the next second")
        await run(room, job(run_name("nightly", 0), "succeeds", nightly))
        assert await faults_in(room) == []
        assert await faults_in(replace(room, cluster=older)) == []


async def _a_second_after(room):
    return time.time() > max(job.created for job in (await room.cluster.list(Kind.JOB)).items) + 1


async def test_a_job_that_succeeded_says_when(room):
    await run(room, job("report", "succeeds"))
    report = await sweep(room.cluster, "did report work?")
    assert not report.suspects
    assert re.search(r"Last run: Job report, created at .*: succeeded at", findings_text(report))


async def test_kube_state_metrics_and_the_cluster_speak_of_one_job(room):
    await run(room, job("report", "fails"))
    now, labels = time.time(), {"job_name": "report", "namespace": room.name, "job": "ksm"}
    series = {
        "kube_job_owner": ({"owner_kind": "<none>"}, 1),
        "kube_job_failed": ({"condition": "true"}, 1),
        "kube_job_status_start_time": ({}, now),
    }
    times = now + np.arange(0, 3 * HOUR + 300, 30)
    names = [{"__name__": name, **labels, **more} for name, (more, _) in series.items()]
    values = [np.full(len(times), float(value)) for _, value in series.values()]
    async with prometheus() as server, aclosing(Prometheus(Endpoint(server.url))) as store:
        await server.write([Samples(names, times, values)])
        asked, bare = [
            await sweep(room.cluster, each, 3 * HOUR, Sources(metrics=store))
            for each in ("why did report fail?", QUESTION)
        ]
    assert [(each.service, each.kind) for each in asked.suspects] == [("report", "job")]
    assert "exited with code 1" in findings_text(asked)
    assert not bare.suspects
    assert "job report (run failed)" in findings_text(bare)


async def test_an_operators_pod_and_a_static_pod_are_named_after_what_made_them(room):
    operator = await room.plane.api.apply(core("ConfigMap", "orders-db"), room.name)
    node = await room.plane.api.get("/api/v1/nodes/node-1")
    spec = {"nodeName": "node-1", "containers": [{"name": "app", "image": "db:crash-loop"}]}
    for name, owner in (("instance-a", operator), ("etcd-node-1", node)):
        pod = owned(core("Pod", name, spec=spec), owner)
        pod["metadata"]["labels"] = {"app": name}
        await room.apply(pod)
        await room.pod(name)
    assert [fault.entity.name for fault in await faults_in(room)] == ["etcd", "orders-db"]
    report = await sweep(room.cluster, "is orders-db ok?")
    assert report.suspects[0].service == "orders-db"


async def test_a_failed_job_is_not_held_against_a_deployment_of_its_name(room):
    await room.roll_out(workload("web"))
    await run(room, job("web", "fails"))
    assert [(f.entity.name, f.entity.kind) for f in await faults_in(room)] == [("web", "job")]
    assert not (await sweep(room.cluster, "is web ok?")).suspects


async def canary(room, status):
    """A Rollout that takes its template from a Deployment, and whose second revision crashes."""
    spec = {"workloadRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}
    rollout = core("Rollout", "web", spec=spec) | {"apiVersion": "argoproj.io/v1alpha1"}
    rollout = await room.plane.api.apply(rollout, room.name)
    await set_status(room.plane, path_of(rollout), status)
    for number, tag, digest in ((1, "1", "5c7d9f6b84"), (2, "crash-loop", "6b8d9f7c45")):
        await room.apply(workload("web", tag, replicas=0))
        replica_set = workload("web", tag, kind="ReplicaSet")
        labels = {"app": "web", ARGO_HASH_LABEL: digest}
        replica_set["spec"]["selector"]["matchLabels"] = labels
        replica_set["spec"]["template"]["metadata"]["labels"] = labels
        annotations = {"rollout.argoproj.io/revision": str(number)}
        replica_set["metadata"] = {"name": f"web-{digest}", "labels": labels}
        replica_set["metadata"]["annotations"] = annotations
        await room.apply(owned(replica_set, rollout))
        await room.pod(f"web,{ARGO_HASH_LABEL}={digest}")
        if number == 1:
            await room.backdate(DAY)


@pytest.mark.usefixtures("argo")
async def test_an_argo_rollout_is_blamed_and_never_gets_a_deployments_rollback(room):
    await canary(room, {})
    async with aclosing(await room.connect_as(*OLDER_ROLE)) as older:
        reports = [await sweep(cluster, "is web ok?") for cluster in (room.cluster, older)]
    for report in reports:
        text = findings_text(report)
        assert "rollout of web" in report.conclusion.text
        assert "crash-loop" in text
        assert "scaled to zero" not in text
        assert (report.rollback.kind, report.rollback.revision) == ("Rollout", 1)
    assert "the state of Argo Rollouts" in findings_text(reports[1])
    (change,) = find_changes(await read_snapshot(room.cluster, 0, seconds=60), scope_in(2))
    assert change.summary == "Revision 2: image: web:1 → web:crash-loop."
    assert "Revision 2 (current)" in (await view(room, show="rollouts", name="web")).text


@pytest.mark.usefixtures("argo")
async def test_no_action_targets_the_deployment_that_holds_an_argo_rollouts_template(room):
    await canary(room, {})
    await room.apply(workload("idle", "1", replicas=0))

    async def find(name):
        kinds = [Kind.DEPLOYMENT]
        return await targets.find(room.cluster, kinds, room.name, name, fixed_topology())

    with pytest.raises(Impossible, match="`web` is an Argo Rollout"):
        await find("web")
    assert (await find("idle")).name == "idle"


@pytest.mark.usefixtures("argo")
async def test_an_aborted_argo_rollout_is_named_with_its_reason(room):
    message = 'Rollout aborted update to revision 2: Metric "errors" assessed Failed'
    condition = {"type": "Progressing", "reason": "RolloutAborted", "message": message}
    aborted_at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 600))
    await canary(room, {"conditions": [condition], "abortedAt": aborted_at})
    fault = await only_fault(room, "aborted_rollout", scope_in(900))
    assert (fault.entity.name, fault.detail) == ("web", f"{message}.")


async def test_a_wrong_address_is_told_only_beside_trouble(room):
    settings = env(
        ORDERS_URL="http://bot:hunter2@orders:9090/v1",
        CACHE_HOST="reddis",
        GOOD_ADDR=f"orders.{room.name}.svc.cluster.local:80",
        OUTSIDE_URL="https://example.com:8443",
        LOGIN="admin:1234",
    )
    await room.apply(route("orders", "api"), route("redis", "api"))
    await room.roll_out(workload("api", container=settings))
    assert "environment" not in findings_text(await sweep(room.cluster, "is api ok?"))

    await room.apply(workload("web", "crash-loop", container=settings))
    await room.pod("web")
    texts = (
        findings_text(await sweep(room.cluster, "is web ok?")),
        (await view(room, name="web")).text,
    )
    for text in texts:
        assert "points to orders:9090, but Service orders has only port 80" in text
        assert "has no Service reddis (there is redis)" in text
        assert text.count("points to") == 2
        assert "hunter2" not in text


async def test_a_scheduler_that_looks_at_no_pod_is_the_cause(room):
    await room.apply(workload("web", pod={"schedulerName": "batch-scheduler"}))
    await only_fault(room, "scheduler_down", scope_in(300))
    assert await faults_in(room, scope_in(30)) == []
    report = await sweep(room.cluster, QUESTION, 300)
    assert report.suspects[0].service == "batch-scheduler"
    assert "is down or stuck: it has not looked at 1 waiting pod" in findings_text(report)


async def test_a_kubelet_that_takes_up_no_pod_is_named_without_reading_nodes(room):
    await room.apply(workload("web"))
    pod = await room.pod("web")
    await room.set_status(pod, phase="Pending", startTime=None, containerStatuses=None)
    fault = await only_fault(room, "bad_node", scope_in(300))
    assert f"The kubelet on {pod.spec['nodeName']} is down or stuck" in fault.detail


async def test_a_kube_proxy_that_crashes_or_runs_nowhere_is_named(room):
    await room.apply(workload("kube-proxy", "crash-loop", kind="DaemonSet"))
    assert "kube-proxy is down on node-" in (await only_fault(room, "crash_loop")).detail
    await room.apply(workload("kube-proxy", kind="DaemonSet", pod={"nodeSelector": {"no": "node"}}))
    assert "runs on no node" in (await only_fault(room, "proxy_down")).detail


async def test_a_daemon_sets_pod_is_asked_about_by_its_own_name(room):
    await room.apply(workload("api"), workload("api-gateway", "crash-loop", kind="DaemonSet"))
    pod = await room.pod("api-gateway")
    report = await sweep(room.cluster, f"what is wrong with {pod.name}?")
    assert [suspect.service for suspect in report.suspects] == ["api-gateway"]


@pytest.mark.usefixtures("argo")
async def test_an_argo_rollout_that_is_still_updating_is_aborted_and_not_rolled_back(room):
    await canary(room, {"stableRS": "5c7d9f6b84", "currentPodHash": "6b8d9f7c45"})
    report = await sweep(room.cluster, "is web ok?")
    assert (report.remedy.action, report.remedy.name, report.rollback) == ("abort", "web", None)
