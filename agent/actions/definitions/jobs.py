"""Runs a failed Job again. Kubernetes cannot restart one, so a new Job is created."""

import copy
import hashlib
import re
from collections.abc import Sequence
from typing import ClassVar, Literal

from agent.actions import targets
from agent.actions.action import NAME, Impossible, target_pattern
from agent.actions.definitions.cluster import ClusterAction, Patch, reference
from agent.actions.rollout import RolloutProgress
from agent.wording import code, excerpt, plain
from guards.policy import OptIn
from stores.kubernetes import Cluster, Json, Kind, Object, timestamp

_JOB = r"(?:failed )?(?:cron ?)?job"
# "retry storm" and "run the sweep again" are not orders, so these forms must contain "job".
_SAYS_JOB = rf"(?=.*\b(?:cron)?job\b)(?:the )?(?:failed )?{target_pattern(_JOB)}"
# The API server derives these from a Job's name and uid, and refuses them on another Job.
_GENERATED_LABELS = tuple(
    prefix + name
    for prefix in ("", "batch.kubernetes.io/")
    for name in ("controller-uid", "job-name")
)
_NOT_COPIED = ("selector", "manualSelector", "suspend")
# A Job's name becomes a label's value.
_LONGEST_NAME = 63
# A finished Job must be kept this long for the bot to find it after a lost response.
_KEPT_SECONDS = 600


class RerunJob(ClusterAction):
    kinds: ClassVar[tuple[Kind, ...]] = (Kind.JOB, Kind.CRON_JOB)
    orders: ClassVar[tuple[str, ...]] = (
        rf"re-?run (?:the )?(?:failed (?={NAME}))?{target_pattern(_JOB)}(?: again)?",
        rf"retry {_SAYS_JOB}",
        rf"run {_SAYS_JOB} again",
    )
    opt_in: ClassVar[OptIn | None] = "jobs"
    verb: Literal["rerun_job"] = "rerun_job"

    @classmethod
    async def target_for(cls, named: Object, cluster: Cluster) -> Object:
        """Returns the Job's CronJob, if any, which has the later runs and the current template."""
        owner = named.controller
        if owner.get("kind") != Kind.CRON_JOB:
            return named
        if not _has(named, "Failed"):
            raise Impossible(_not_failed(named))
        return await targets.read(cluster, Kind.CRON_JOB, named.namespace, owner["name"]) or named

    async def draft(self, target: Object, cluster: Cluster, now: float) -> Patch:
        listing = await cluster.list(Kind.JOB, target.namespace)
        if listing.truncated:
            raise Impossible("There are too many Jobs here to tell whether it has run since.")
        if target.kind is Kind.CRON_JOB:
            return self._from_cron_job(target, listing.items)
        return self._from_job(target, listing.items)

    def progress(self, written: Object) -> RolloutProgress:
        name = code(written.name)
        if _has(written, "Complete"):
            return RolloutProgress(True, False, f"The Job {name} succeeded.")
        if _has(written, "Failed"):
            return RolloutProgress(False, True, f"The Job {name} failed too{_failure(written)}.")
        return RolloutProgress(False, False, f"The Job {name} is still running.", may_run_long=True)

    def _from_job(self, target: Object, jobs: Sequence[Object]) -> Patch:
        failed = _latest_rerun(target, target.name, jobs)
        if not _has(failed, "Failed"):
            raise Impossible(_not_failed(failed))
        name = _rerun_name(target.name, failed.uid)
        spec = {k: copy.deepcopy(v) for k, v in target.spec.items() if k not in _NOT_COPIED}
        labels = dict(target.labels)
        for label in _GENERATED_LABELS:
            labels.pop(label, None)
            spec["template"].get("metadata", {}).get("labels", {}).pop(label, None)
        generated = ",".join(f'"{label}"' for label in _GENERATED_LABELS)
        edit = (
            f'.metadata|={{name:"{name}",namespace,labels}}'
            f"|del(.status,.spec.{',.spec.'.join(_NOT_COPIED)},"
            f"(.metadata,.spec.template.metadata).labels[{generated}])"
        )
        owner = target.controller
        return Patch(
            self,
            f"Run the Job {code(target.name)} again",
            ["get", reference(target), "-o", "json"],
            pipeline=[["jq", edit], ["kubectl", "create", "-f", "-"]],
            job={"metadata": {"name": name, "labels": labels}, "spec": spec},
            leaves_trace=_is_kept(spec),
            notes=_notes(failed),
            warnings=[f"Its owner ({code(owner['kind'])}) will not know of this run."]
            if owner
            else [],
        )

    def _from_cron_job(self, target: Object, jobs: Sequence[Object]) -> Patch:
        failed = _failed_run(target, jobs)
        run = failed.uid if failed else f"{target.uid} {target.status['lastScheduleTime']}"
        name, template = _rerun_name(target.name, run), target.spec["jobTemplate"]
        given = template.get("metadata", {})
        # As `kubectl create job --from` sets them.
        owner = {"apiVersion": target.kind.api_version, "kind": target.kind, "name": target.name}
        metadata = {
            "name": name,
            "labels": given.get("labels", {}),
            "annotations": {"cronjob.kubernetes.io/instantiate": "manual"}
            | given.get("annotations", {}),
            "ownerReferences": [owner | {"uid": target.uid, "controller": True}],
        }
        warnings = ["The CronJob is suspended."] if target.spec.get("suspend") else []
        if target.spec.get("concurrencyPolicy") != "Allow":
            warnings.append(
                "The next scheduled run may overlap it, despite the concurrency policy."
            )
        history = (target.spec.get(f"{end}JobsHistoryLimit") for end in ("successful", "failed"))
        return Patch(
            self,
            f"Run the CronJob {code(target.name)} again",
            ["create", "job", name, f"--from={reference(target)}"],
            job={"metadata": metadata, "spec": template["spec"]},
            leaves_trace=_is_kept(template["spec"]) and 0 not in history,
            notes=[*_notes(failed), "It uses the CronJob's template as it is now."],
            warnings=warnings,
        )


def _failed_run(cron_job: Object, jobs: Sequence[Object]) -> Object | None:
    """Returns the CronJob's latest run, which failed, or None if that Job has been deleted.

    Raises `Impossible` if a run is under way, or if the latest one did not fail.
    """
    runs = [job for job in jobs if job.controller.get("uid") == cron_job.uid]
    for run in runs:
        if not (_has(run, "Failed") or _has(run, "Complete")):
            raise Impossible(_not_failed(run))
    scheduled, succeeded = (
        timestamp(cron_job.status.get(field))
        for field in ("lastScheduleTime", "lastSuccessfulTime")
    )
    newest = max(runs, key=lambda run: run.created, default=None)
    latest = newest and _latest_rerun(newest, cron_job.name, runs)
    if latest and latest.created >= scheduled:
        if not _has(latest, "Failed"):
            raise Impossible(_not_failed(latest))
        if latest.created > succeeded:
            return latest
    elif scheduled > succeeded:
        return None
    raise Impossible(f"{code(cron_job.name)} has not failed since it last succeeded or was made.")


def _latest_rerun(run: Object, base: str, jobs: Sequence[Object]) -> Object:
    """Returns the last of the reruns that follow from `run`, or `run` if there is none."""
    by_name = {job.name: job for job in jobs}
    while later := by_name.pop(_rerun_name(base, run.uid), None):
        run = later
    return run


def _rerun_name(base: str, failed_run: str) -> str:
    """Returns the rerun's name. It is derived from the failed run, so two cards cannot both run."""
    suffix = f"-rerun-{hashlib.sha256(failed_run.encode()).hexdigest()[:6]}"
    base = re.sub(r"-rerun-[0-9a-f]{6}$", "", base)
    return base[: _LONGEST_NAME - len(suffix)].rstrip(".-") + suffix


def _notes(failed: Object | None) -> list[str]:
    again = "The new run repeats any work that the failed run had done."
    if failed is None:
        return ["Its last scheduled run did not succeed.", again]
    stays = "The failed Job is not deleted, so an alert about it may keep firing."
    return [f"{code(failed.name)} failed{_failure(failed)}.", again, stays]


def _not_failed(job: Object) -> str:
    state = "succeeded" if _has(job, "Complete") else "has not finished"
    return f"The Job {code(job.name)} {state}. Only a run that failed is run again."


def _failure(job: Object) -> str:
    reason = job.condition("Failed").get("reason")
    return f" ({plain(excerpt(reason, 80))})" if reason else ""


def _has(job: Object, condition: str) -> bool:
    return job.condition(condition).get("status") == "True"


def _is_kept(spec: Json) -> bool:
    return bool(spec.get("ttlSecondsAfterFinished", _KEPT_SECONDS) >= _KEPT_SECONDS)
