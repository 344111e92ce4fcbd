"""The progress of a workload's rollout, judged as `kubectl rollout status` judges it."""

from dataclasses import dataclass

from agent.wording import excerpt, plain
from stores.kubernetes import Kind, Object, timestamp

# The status fields for pods in all, pods on the new template, and pods that are available.
_COUNTS = {
    Kind.DEPLOYMENT: ("replicas", "updatedReplicas", "availableReplicas"),
    Kind.STATEFUL_SET: ("replicas", "updatedReplicas", "availableReplicas"),
    Kind.DAEMON_SET: ("currentNumberScheduled", "updatedNumberScheduled", "numberAvailable"),
}


@dataclass(frozen=True, slots=True)
class RolloutProgress:
    complete: bool
    failed: bool
    summary: str
    # True if running past the deadline does not mean failure, as for a Job.
    may_run_long: bool = False


def rollout(workload: Object, since: float) -> RolloutProgress:
    if workload.kind is Kind.ROLLOUT:
        return _of_argo(workload)
    status = workload.status
    total, updated, available = (status.get(name, 0) for name in _COUNTS[workload.kind])
    wanted = workload.spec.get("replicas", status.get("desiredNumberScheduled", 0))
    held = workload.spec.get("updateStrategy", {}).get("rollingUpdate", {}).get("partition", 0)
    observed = workload.is_observed
    progress = workload.condition("Progressing")
    # The release that is being rolled back may have left this condition behind.
    ours = timestamp(progress.get("lastUpdateTime")) > since
    return RolloutProgress(
        complete=observed and updated >= wanted - held and total == available == wanted,
        failed=observed and ours and progress.get("reason") == "ProgressDeadlineExceeded",
        summary=f"of {wanted} wanted, {updated} updated and {available} available",
    )


def _of_argo(workload: Object) -> RolloutProgress:
    """Judges an Argo Rollout as `kubectl argo rollouts status` does: by the controller's phase."""
    status = workload.status
    if not workload.is_observed:
        return RolloutProgress(False, False, "Argo has not yet seen the change")
    phase, message = status.get("phase", "Progressing"), status.get("message")
    summary = plain(excerpt(f"Argo reports {phase}" + (f" ({message})" if message else ""), 200))
    return RolloutProgress(phase == "Healthy", phase == "Degraded", summary)
