"""Jobs, volumes and autoscalers, on the real API server and each under its own role alone."""

import asyncio
import os
import shutil
import time
import tomllib

import pytest

from agent.actions import Status, describe
from agent.events import Proposed
from lab.cluster.api import path_of, stamp
from lab.model import call
from lab.programs import program
from lab.slack import APPROVER
from lab.tasks import until
from stores.kubernetes import Kind
from tests.agent.actions.site import autoscaler
from tests.running import ask

# Every key that oncall.toml could have under [actions] before these actions came.
EARLIER_POLICY = """
nodes = true
max_replica_change = 10
max_resource_factor = 4
max_per_hour = 3
expiry_minutes = 15
rollout_minutes = 10
recovery_minutes = 3
"""


def job_spec(image="backup:1", **more):
    pod = {"restartPolicy": "Never", "containers": [{"name": "app", "image": image}]}
    return {"backoffLimit": 0, "template": {"spec": pod}, **more}


def batch(kind, name, spec):
    return {"apiVersion": "batch/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def cron_job(image="backup:1", **more):
    spec = {"schedule": "0 0 29 2 *", "jobTemplate": {"spec": job_spec(image)}, **more}
    return batch("CronJob", "backup", spec)


async def jobs(site):
    listed = await site.api.get(f"/apis/batch/v1/namespaces/{site.namespace}/jobs")
    return {job["metadata"]["name"]: job for job in listed["items"]}


async def end_job(site, name, phase):
    """Ends the Job's pod, and waits for the real controller to judge the Job."""
    pods = f"/api/v1/namespaces/{site.namespace}/pods"

    async def running():
        listed = await site.api.get(pods, labelSelector=f"job-name={name}")
        return [pod for pod in listed["items"] if pod["status"]["phase"] == "Running"]

    async def judged():
        conditions = (await jobs(site))[name]["status"].get("conditions", ())
        return any(each["type"] in ("Failed", "Complete") for each in conditions)

    (pod,) = await until(running, "the Job's pod")
    await site.api.patch(f"{pods}/{pod['metadata']['name']}/status", {"status": {"phase": phase}})
    await until(judged, "the Job to end")


async def failed_job(site, name="migrate", **spec):
    await site.api.apply(batch("Job", name, job_spec(**spec)), site.namespace)
    await end_job(site, name, "Failed")


async def claim(site, name="data", *, expandable=True, bound=True):
    """A claim of 10Gi, which the real controller binds to a volume. Returns its path."""
    own = f"{site.namespace}-{name}"
    shared = {"storageClassName": own, "accessModes": ["ReadWriteOnce"]}
    volume = {**shared, "capacity": {"storage": "10Gi"}, "hostPath": {"path": "/data"}}
    storage_class = {"provisioner": "lab.test/disk", "allowVolumeExpansion": expandable}
    await site.api.apply(
        {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": own}}
        | storage_class
    )
    spec = {**shared, "resources": {"requests": {"storage": "10Gi"}}}
    manifest = {"apiVersion": "v1", "kind": Kind.CLAIM.value, "metadata": {"name": name}}
    if bound:
        spec["volumeName"] = own
        await site.api.apply(
            {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": own}}
            | {"spec": volume}
        )
    await site.api.apply(manifest | {"spec": spec}, site.namespace)
    path = path_of(manifest, site.namespace)

    async def is_bound():
        return not bound or (await site.api.get(path))["status"]["phase"] == "Bound"

    await until(is_bound, "the claim to be bound")
    return path


async def by_hand(site, proposal):
    """Runs the card's own command line in a shell."""
    path = f"{(await program('kubectl')).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "KUBECONFIG": str(site.kubernetes.kubeconfig)}
    shell = await asyncio.create_subprocess_shell(proposal.plan.command, env=env)
    assert await shell.wait() == 0


@pytest.fixture
async def job_site(read_only_site):
    await read_only_site.opt_in("jobs", "create", Kind.JOB)
    return read_only_site


@pytest.fixture
async def volume_site(read_only_site):
    site = read_only_site
    await site.opt_in("volumes", "patch", Kind.CLAIM)
    await until(lambda: site.cluster.can("get", Kind.STORAGE_CLASS), "the cluster role")
    return site


async def test_an_upgrade_gives_no_power_until_both_the_policy_and_the_role_do(site):
    await failed_job(site)
    await claim(site)
    await site.api.apply(autoscaler("web"), site.namespace)
    cases = [
        ("jobs", "create", Kind.JOB, "rerun_job", {"target": "migrate"}),
        ("volumes", "patch", Kind.CLAIM, "grow_volume", {"target": "data", "size": "20Gi"}),
        ("autoscalers", "patch", Kind.AUTOSCALER, "raise_autoscaler", {"replicas": 8}),
    ]

    for name, verb, kind, action, given in cases:
        assert not await site.cluster.can(verb, kind, site.namespace)
        site.configure(**{name: True})
        offer = await site.propose(action, **given)
        assert isinstance(offer, str) or offer.status is Status.MANUAL
        assert f"deploy/rbac-{name}.yaml" in getattr(offer, "detail", offer)

        await site.opt_in(name, verb, kind)
        await until(lambda name=name: _may_read_classes(site, name), "the cluster role")
        waiting = await site.propose(action, **given)
        assert waiting.status is Status.PENDING
        site.configure(**tomllib.loads(EARLIER_POLICY))
        assert f"`{name} = true`" in (await site.propose(action, **given)).detail
        assert f"`{name} = true`" in await site.click(waiting)

    assert site.gate.attempts == []


async def test_the_doctor_names_each_missing_role_and_then_orders_and_the_model_get_cards(
    site, bot_kubeconfig, doctor, new_core, model, tmp_path
):
    switches = "[actions]\njobs = true\nvolumes = true\nautoscalers = true\n"
    (tmp_path / "oncall.toml").write_text(switches)
    env = {"KUBECONFIG": str(bot_kubeconfig), "ONCALL_APPROVERS": APPROVER}
    env |= dict.fromkeys(("ONCALL_NAMESPACES", "ONCALL_READ_NAMESPACES"), site.namespace)
    missing = " ".join((await doctor(**env)).lines("failed", "Actions"))
    for name, verb, kind in (
        ("volumes", "patch", Kind.CLAIM),
        ("jobs", "create", Kind.JOB),
        ("autoscalers", "patch", Kind.AUTOSCALER),
    ):
        assert f"deploy/rbac-{name}.yaml" in missing
        await site.opt_in(name, verb, kind)
    await failed_job(site)
    await claim(site)
    await site.api.apply(autoscaler("web"), site.namespace)
    assert len((await doctor(**env)).lines("ok", "Actions")) == 4

    core = await new_core(**env, **model.env)
    for order, given in {
        "rerun migrate": {"action": "rerun_job", "target": "migrate"},
        "grow data to 20Gi": {"action": "grow_volume", "target": "data", "size": "20Gi"},
        "raise web max to 9": {"action": "raise_autoscaler", "target": "web", "replicas": 9},
    }.items():
        model.script = [call("propose", **given), "It is proposed."]
        proposals = []
        for text in ("what would help?", order):
            (event,) = (await ask(core, text, f"T0LAB:C0LAB:{given['target']}")).only(Proposed)
            proposals.append(await core.ledger.get(event.proposal_id))
        assert {(each.status, each.plan.edit) for each in proposals} == {
            (Status.PENDING, proposals[0].plan.edit)
        }


async def _may_read_classes(site, name):
    return name != "volumes" or await site.cluster.can("get", Kind.STORAGE_CLASS)


async def test_a_failed_job_is_run_again_until_it_succeeds_and_then_no_more(job_site):
    site = job_site
    await failed_job(site)
    first, twin = [await site.propose("rerun_job", "migrate") for _ in range(2)]
    card = describe(first).text
    assert "failed (BackoffLimitExceeded)" in card
    assert "It cannot be undone." in card
    assert list(await jobs(site)) == ["migrate"]

    await site.click(first)
    assert (await site.advance(first)).status is Status.APPLIED
    assert "has not finished" in (await site.run(twin)).detail
    await end_job(site, first.plan.job, "Failed")
    failed = await site.finish(first)
    assert (failed.status, "failed too" in failed.detail) == (Status.NOT_RECOVERED, True)

    second = await site.propose("rerun_job", "migrate")
    await site.click(second)
    await site.advance(second)
    await end_job(site, second.plan.job, "Succeeded")
    done = await site.finish(second)

    assert (done.status, done.can_undo) == (Status.DONE, False)
    assert "succeeded. Only a run that failed" in await site.propose("rerun_job", "migrate")
    assert site.gate.writes == 2


async def test_a_cron_jobs_failed_run_is_repeated_from_its_present_template(job_site):
    site, namespace = job_site, job_site.namespace
    await site.api.apply(cron_job(), namespace)
    assert "has not failed" in await site.propose("rerun_job", "backup")
    await site.kubectl("-n", namespace, "create", "job", "backup-1", "--from=cronjob/backup")
    assert "has not finished" in await site.propose("rerun_job", "backup")
    await end_job(site, "backup-1", "Failed")
    await site.api.apply(cron_job("backup:fixed"), namespace)

    # With no namespace named, its namespaced role is enough to find it.
    site.namespace = ""
    proposal = await site.propose("rerun_job", "backup-1")
    site.namespace = namespace
    await site.click(proposal)
    await site.advance(proposal)
    site.skew = 601
    waited = await site.advance(proposal)

    created = (await jobs(site))[proposal.plan.job]
    assert created["spec"]["template"]["spec"]["containers"][0]["image"] == "backup:fixed"
    assert created["metadata"]["ownerReferences"][0]["name"] == "backup"
    assert (waited.status, "still running" in waited.detail) == (Status.UNKNOWN, True)
    await end_job(site, proposal.plan.job, "Succeeded")
    assert "succeeded" in await site.propose("rerun_job", "backup-1")


async def test_a_cron_job_that_kept_no_jobs_is_judged_by_its_status(job_site):
    site = job_site
    path = path_of(await site.api.apply(cron_job(suspend=True), site.namespace))
    hour_ago, now = stamp(time.time() - 3600), stamp(time.time())

    status = {"lastScheduleTime": hour_ago, "lastSuccessfulTime": now}
    await site.api.patch(f"{path}/status", {"status": status})
    assert "has not failed" in await site.propose("rerun_job", "backup")

    status = {"lastScheduleTime": now, "lastSuccessfulTime": hour_ago}
    await site.api.patch(f"{path}/status", {"status": status})
    proposal = await site.propose("rerun_job", "backup")
    assert "suspended" in describe(proposal).text
    await by_hand(site, proposal)
    assert (await site.run(proposal)).status is Status.STALE


@pytest.mark.skipif(not shutil.which("jq"), reason="The command needs jq.")
async def test_the_cards_command_copies_a_job_with_the_longest_name(job_site):
    await failed_job(job_site, "m" * 63)
    proposal = await job_site.propose("rerun_job", "m" * 63)

    await by_hand(job_site, proposal)

    assert proposal.plan.job in await jobs(job_site)


@pytest.mark.parametrize(
    ("arrives", "spec", "status", "writes"),
    [
        (True, {}, Status.APPLIED, 1),
        (False, {}, Status.APPLIED, 1),
        # It could have run and been cleaned up.
        (False, {"ttlSecondsAfterFinished": 120}, Status.UNKNOWN, 0),
    ],
)
async def test_a_lost_write_never_runs_a_job_twice(job_site, arrives, spec, status, writes):
    await failed_job(job_site, **spec)
    proposal = await job_site.propose("rerun_job", "migrate")

    await job_site.lose_write(proposal, arrives=arrives)

    assert (await job_site.advance(proposal)).status is status
    assert len(await jobs(job_site)) - 1 == job_site.gate.writes == writes


async def test_a_volume_is_done_only_once_it_has_grown(volume_site):
    site, path = volume_site, await claim(volume_site)
    proposal = await site.propose("grow_volume", "pvc/data", size="20gi")
    card = describe(proposal).text
    assert "resources.requests.storage: `10Gi` → `20Gi`" in card
    assert "It cannot be undone." in card

    await site.lose_write(proposal, arrives=True)
    assert (await site.advance(proposal)).status is Status.APPLIED
    await site.api.patch(f"{path}/status", {"status": {"capacity": {"storage": "20Gi"}}})
    done = await site.finish(proposal)

    assert (await site.api.get(path))["spec"]["resources"]["requests"] == {"storage": "20Gi"}
    assert (done.status, done.can_undo, site.gate.writes) == (Status.DONE, False, 1)


async def test_a_volume_that_does_not_grow_says_what_it_waits_for(volume_site):
    site, path = volume_site, await claim(volume_site)
    proposal = await site.propose("grow_volume", "data", size="15Gi")
    await site.click(proposal)
    await site.advance(proposal)
    waiting = {"type": "FileSystemResizePending", "status": "True"}
    await site.api.patch(f"{path}/status", {"status": {"conditions": [waiting]}})

    site.skew = 601
    ended = await site.advance(proposal)

    assert ended.status is Status.NOT_RECOVERED
    assert "`10Gi` still. Its file system waits" in ended.detail


async def test_a_volume_never_shrinks_passes_the_cap_or_grows_against_its_class(volume_site):
    site, path = volume_site, await claim(volume_site)
    await claim(site, "fixed", expandable=False)
    await claim(site, "unbound", bound=False)
    for why, target, size in (
        ("cannot shrink", "data", "5Gi"),
        ("cannot shrink", "data", "10G"),
        ("limit is 2×", "data", "21Gi"),
        ("not an amount of storage", "data", "20"),
        ("which size", "data", ""),
        ("allowVolumeExpansion", "fixed", "20Gi"),
        ("not bound", "unbound", "20Gi"),
    ):
        assert why in await site.propose("grow_volume", target, size=size)

    smaller = await site.propose("grow_volume", "data", size="12Gi")
    await by_hand(site, await site.propose("grow_volume", "data", size="18Gi"))

    assert "cannot shrink" in (await site.run(smaller)).detail
    assert (await site.api.get(path))["spec"]["resources"]["requests"] == {"storage": "18Gi"}


async def test_an_autoscalers_maximum_is_raised_within_the_cap_and_restored(read_only_site):
    site = read_only_site
    await site.opt_in("autoscalers", "patch", Kind.AUTOSCALER)
    manifest = autoscaler("web") | {"metadata": {"name": "front-hpa"}}
    await site.api.apply(manifest, site.namespace)
    path = path_of(manifest, site.namespace)
    assert "only raises" in await site.propose("raise_autoscaler", replicas=4)
    assert "limit of 10" in await site.propose("raise_autoscaler", replicas=16)

    proposal = await site.propose("raise_autoscaler", replicas=8)
    assert "maxReplicas: `5` → `8`" in describe(proposal).text
    done = await site.run(proposal)
    assert (await site.api.get(path))["spec"]["maxReplicas"] == 8
    undo = await site.undo(done)

    assert "Undo the change: lower the maximum" in describe(undo).text
    assert (await site.api.get(path))["spec"]["maxReplicas"] == 5
    assert site.gate.writes == 2
