"""Finds workloads that are down, cannot create pods, are at zero, or cannot finish a rollout."""

from collections.abc import Iterator

from agent.detect.cluster.problem import (
    SETTLING_SECONDS,
    FaultKind,
    Problem,
    changed_at,
    is_false,
    missing_reference,
    quoted,
)
from agent.topology.cluster_snapshot import Snapshot
from agent.wording import counted
from stores.kubernetes import Kind, Object, timestamp
from stores.types.telemetry import Window

# A Deployment's default deadline. The other kinds have none of their own.
_PROGRESS_SECONDS = 600
# Controllers retry a refused pod at least this often.
_RETRY_SECONDS = 1200


def diagnose_workloads(snapshot: Snapshot, window: Window) -> Iterator[Problem]:
    now = window.end
    for workload in snapshot.workloads.values():
        found = (
            _refused_pods(workload, snapshot, now),
            _zero_replicas(workload, snapshot),
            _unavailable(workload, snapshot, now),
            _stuck_deployment(workload) or _stuck_update(workload, snapshot, now),
            _aborted(workload, window),
        )
        yield from filter(None, found)


def _refused_pods(workload: Object, snapshot: Snapshot, now: float) -> Problem | None:
    condition = workload.condition("ReplicaFailure")
    events = snapshot.events(workload, "FailedCreate")
    if condition.get("status") == "True" and condition.get("reason") == "FailedCreate":
        message, since = condition.get("message", ""), changed_at(workload, "ReplicaFailure")
    elif events and now - events[0].last < _RETRY_SECONDS and workload.ready < workload.wanted:
        message, since = events[0].message, min(event.first for event in events)
    else:
        return None
    kind, why = missing_reference(message) or (
        FaultKind.QUOTA if " quota: " in message else FaultKind.CANNOT_START,
        quoted(message.rpartition("is forbidden: ")[2]),
    )
    text = f"Pods cannot be created: {why} ({workload.ready} of {workload.wanted} ready)"
    return Problem(kind, workload, text, since)


def _zero_replicas(workload: Object, snapshot: Snapshot) -> Problem | None:
    if workload.kind is Kind.DAEMON_SET or workload.wanted or _scales_to_zero(workload, snapshot):
        return None
    since = None
    if events := snapshot.events(workload, "ScalingReplicaSet"):
        since = events[0].last
    # A status write may be the scale-down, unless it merely followed a new deploy of the template.
    elif workload.status_written > max(workload.written, workload.created) + 5:
        since = workload.status_written
    text = f"{workload.kind} {workload.name} is scaled to zero replicas"
    return Problem(FaultKind.ZERO_REPLICAS, workload, text, since)


def _scales_to_zero(workload: Object, snapshot: Snapshot) -> bool:
    """Whether KEDA or Knative manages it. They scale idle workloads to zero on purpose."""
    autoscaler = snapshot.autoscalers.get(snapshot.service(workload))
    by_keda = autoscaler is not None and autoscaler.controller.get("kind") == "ScaledObject"
    return by_keda or "serving.knative.dev/revision" in workload.labels


def _unavailable(workload: Object, snapshot: Snapshot, now: float) -> Problem | None:
    """Returns a problem if the workload's status is down and its pods were not read."""
    is_down = workload.ready < workload.wanted and (
        not workload.ready or is_false(workload, "Available")
    )
    if not is_down or snapshot.has_all_pods(snapshot.service(workload)):
        return None
    since = changed_at(workload, "Available") or workload.status_written or workload.created
    ready = f"{workload.ready} of {counted(workload.wanted, 'pod')} ready"
    text = f"{workload.kind} {workload.name} is unavailable ({ready}); its pods were not read"
    is_settled = now - since >= SETTLING_SECONDS
    return Problem(FaultKind.UNAVAILABLE, workload, text, since) if is_settled else None


def _stuck_deployment(workload: Object) -> Problem | None:
    if workload.condition("Progressing").get("reason") != "ProgressDeadlineExceeded":
        return None
    deadline = workload.spec.get("progressDeadlineSeconds", _PROGRESS_SECONDS)
    # The deadline starts anew whenever a crashing pod is briefly ready.
    stalled = changed_at(workload, "Progressing") - deadline
    return _stuck(workload, min(stalled, workload.written or stalled))


def _aborted(workload: Object, window: Window) -> Problem | None:
    """A problem if an Argo Rollout was aborted within the window.

    It is over at once, because the stable revision takes all the traffic back.
    """
    condition = workload.condition("Progressing")
    when = timestamp(workload.status.get("abortedAt")) or changed_at(workload, "Progressing")
    if condition.get("reason") != "RolloutAborted" or when < window.start:
        return None
    text = quoted(condition.get("message", "")) or "The rollout was aborted"
    return Problem(FaultKind.ABORTED_ROLLOUT, workload, text, when, when)


def _stuck_update(workload: Object, snapshot: Snapshot, now: float) -> Problem | None:
    """A problem if a StatefulSet's or DaemonSet's newest pod has long been unready.

    These wait for ever on such a pod, with no deadline of their own.
    """
    strategy = workload.spec.get("updateStrategy", {}).get("type")
    if strategy != "RollingUpdate" or workload.updated >= workload.wanted:
        return None
    pods = snapshot.pods.get(snapshot.service(workload), ())
    newest = max(pods, key=lambda pod: pod.created, default=None)
    if newest and is_false(newest, "Ready") and now - newest.created > _PROGRESS_SECONDS:
        return _stuck(workload, newest.created)
    return None


def _stuck(workload: Object, since: float) -> Problem:
    text = (
        f"The rollout is stuck: {workload.updated} of {counted(workload.wanted, 'pod')} updated, "
        f"{workload.ready} ready"
    )
    return Problem(FaultKind.STUCK_ROLLOUT, workload, text, since)
