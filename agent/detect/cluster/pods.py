"""Finds each pod's worst problem, and the problems of nodes."""

import re
from collections.abc import Iterator, Mapping

from agent.detect.cluster.container import containers, diagnose_container
from agent.detect.cluster.problem import (
    RECOVERY_SECONDS,
    SETTLING_SECONDS,
    FaultKind,
    Problem,
    changed_at,
    is_false,
    missing_reference,
    quoted,
)
from agent.detect.cluster.system import scheduler_of
from agent.topology.cluster_snapshot import Snapshot
from agent.topology.pods import has_failed, is_run
from stores.kubernetes import Kind, Object
from stores.types.telemetry import Window

_NODE_CONDITIONS = {
    "MemoryPressure": "is short of memory",
    "DiskPressure": "is short of disk",
    "PIDPressure": "is short of process IDs",
    "NetworkUnavailable": "has no network",
}
_JOINING_SECONDS = 300
# A working scheduler or kubelet handles a new pod within seconds, even in a large rollout.
_IGNORED_SECONDS = 180
_SCHEDULER_DETAILS = re.compile(" preemption:| no new claims to deallocate")


def diagnose_nodes(snapshot: Snapshot, now: float) -> dict[str, Problem]:
    """Returns the nodes' problems, by node name. A cordon is deliberate, so it is not a problem."""
    found = {node.name: _node_problem(node, now) for node in snapshot.all(Kind.NODE)}
    return {name: problem for name, problem in found.items() if problem}


def diagnose_pods(
    snapshot: Snapshot, nodes: Mapping[str, Problem], window: Window
) -> Iterator[Problem]:
    for pod in snapshot.all(Kind.POD):
        # `runs.py` judges failed runs, because a later successful run clears the failure.
        if is_run(pod) and has_failed(pod):
            continue
        if problem := _on_bad_node(pod, nodes) or _pod_problem(pod, snapshot, window):
            yield problem


def _node_problem(node: Object, now: float) -> Problem | None:
    conditions = {
        name: phrase
        for name, phrase in _NODE_CONDITIONS.items()
        if node.condition(name).get("status") == "True"
    }
    if node.condition("Ready").get("status", "True") != "True":
        conditions = {"Ready": "is not ready"}
    for name, phrase in conditions.items():
        since = changed_at(node, name) or node.created
        if now - node.created < _JOINING_SECONDS and abs(since - node.created) < 1:
            continue
        why = quoted(node.condition(name).get("message", "")) or name
        if node.condition(name).get("status") == "Unknown":
            why += "; its kubelet is down, or the node is cut off"
        return Problem(FaultKind.BAD_NODE, node, f"Node {node.name} {phrase}: {why}", since)
    return None


def _on_bad_node(pod: Object, nodes: Mapping[str, Problem]) -> Problem | None:
    """Returns the node's problem for the pod, if neither is ready.

    The container statuses on such a node are stale, so they cannot show the cause.
    """
    node = nodes.get(pod.spec.get("nodeName", ""))
    if node is None or node.about.condition("Ready").get("status") == "True":
        return None
    if not is_false(pod, "Ready") or has_failed(pod):
        return None
    return Problem(FaultKind.BAD_NODE, pod, node.text, node.since)


def _pod_problem(pod: Object, snapshot: Snapshot, window: Window) -> Problem | None:
    if "deletionTimestamp" in pod.metadata:
        return None
    if has_failed(pod):
        return _evicted(pod, snapshot, window)
    if not pod.spec.get("nodeName"):
        return _unscheduled(pod, snapshot, window.end)
    found = (diagnose_container(container, snapshot, window) for container in containers(pod))
    worst = min(filter(None, found), key=lambda problem: problem.kind.rank, default=None)
    return worst or _not_set_up(pod, snapshot, window.end)


def _evicted(pod: Object, snapshot: Snapshot, window: Window) -> Problem | None:
    since = changed_at(pod, "DisruptionTarget") or changed_at(pod, "Ready") or pod.status_written
    if pod.status.get("reason") != "Evicted" or since < window.start:
        return None
    text = f"Evicted from {pod.spec.get('nodeName')}: {quoted(pod.status.get('message', ''))}"
    workload = snapshot.workloads.get(snapshot.service(pod))
    replaced = workload is None or workload.ready >= workload.wanted
    recovered = replaced and window.end - since > RECOVERY_SECONDS
    return Problem(FaultKind.EVICTED, pod, text, since, since if recovered else None)


def _unscheduled(pod: Object, snapshot: Snapshot, now: float) -> Problem | None:
    condition = pod.condition("PodScheduled")
    since = changed_at(pod, "PodScheduled") or pod.created
    workload = snapshot.workloads.get(snapshot.service(pod))
    if now - since < SETTLING_SECONDS and workload and workload.ready:
        return None
    why = quoted(_SCHEDULER_DETAILS.split(condition.get("message", ""))[0])
    # A claim that waits for its first consumer is pending because the pod is, not the reverse.
    if "persistentvolumeclaim" in why.lower() or (not why and now - since >= SETTLING_SECONDS):
        unbound = _unbound_claim(pod, snapshot) or why
        if unbound:
            return Problem(FaultKind.UNBOUND_CLAIM, pod, f"No volume: {unbound}", since)
    # A scheduler writes this condition at its first attempt, whether or not that succeeds.
    if not condition and now - since >= _IGNORED_SECONDS:
        text = f"The pod waits for the scheduler {scheduler_of(pod)}, which has not looked at it"
        return Problem(FaultKind.NOT_SCHEDULED, pod, text, since)
    if condition.get("reason") != "Unschedulable":
        return None
    return Problem(FaultKind.UNSCHEDULABLE, pod, f"No node can take the pod: {why}", since)


def _unbound_claim(pod: Object, snapshot: Snapshot) -> str:
    volumes = pod.spec.get("volumes", ())
    names = {volume.get("persistentVolumeClaim", {}).get("claimName") for volume in volumes}
    for claim in snapshot.all(Kind.CLAIM):
        phase = claim.status.get("phase")
        if claim.name in names and claim.namespace == pod.namespace and phase != "Bound":
            events = snapshot.events(claim, "ProvisioningFailed")
            why = f" ({quoted(events[0].message)})" if events else ""
            return f"claim {claim.name} is {phase}{why}"
    return ""


def _not_set_up(pod: Object, snapshot: Snapshot, now: float) -> Problem | None:
    """Why a pending pod's volumes or network failed, or None.

    Its status says only ContainerCreating, so the reason comes from its events.
    """
    if pod.status.get("phase") != "Pending" or any(c.state("running") for c in containers(pod)):
        return None
    bound = changed_at(pod, "PodScheduled") or pod.created
    if "startTime" not in pod.status and now - bound >= _IGNORED_SECONDS:
        node = pod.spec["nodeName"]
        text = f"The kubelet on {node} is down or stuck: it has not started the pod"
        return Problem(FaultKind.BAD_NODE, pod, text, bound)
    events = snapshot.events(pod, "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox")
    for event in events:
        if missing := missing_reference(event.message):
            return Problem(missing[0], pod, f"The pod cannot start: {missing[1]}", pod.created)
    if not events or now - pod.created < SETTLING_SECONDS:
        return None
    text = f"The pod cannot start: {quoted(events[0].message)}"
    return Problem(FaultKind.CANNOT_START, pod, text, pod.created)
