"""Decides whether to offer a smaller action than a rollback: evict, cordon or abort."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from agent.diagnosis.changes import RollbackTarget
from agent.sweep.outcome import Outcome
from agent.sweep.suspect_parts import pods_in
from agent.topology.argo_rollouts import is_updating
from agent.topology.cluster_snapshot import Snapshot
from stores.kubernetes import Kind, Object


@dataclass(frozen=True, slots=True)
class Remedy:
    """An action on one pod, one node, or an Argo Rollout that is still updating."""

    action: Literal["evict", "cordon", "abort"]
    name: str
    namespace: str
    cluster: str


def remedy_of(
    outcome: Outcome, rollback: RollbackTarget | None
) -> tuple[Remedy | None, RollbackTarget | None]:
    """Returns the remedy or the rollback to offer for an ongoing incident, and never both."""
    case = outcome.case
    first = case.ranking.suspects[0]
    if first.entity.kind == "node":
        cordons = [c for s in case.collected.snapshots if (c := _cordon(first.entity.name, s))]
        return cordons[0] if len(cordons) == 1 else None, None
    workload = case.workload(first.entity)
    snapshot = case.snapshot_of(workload)
    if (
        not (workload and snapshot)
        or first.inherited
        or not case.subject.admits(workload, case.topology)
    ):
        return None, rollback
    pods = snapshot.pods.get(workload, ())
    parts = outcome.breakdown.parts if outcome.breakdown else ()
    if part := next((each for each in parts if each.dimension in ("instance", "node")), None):
        ill = pods_in(part, pods)
        if len(part.values) == 1 and not _release_may_explain(ill, pods):
            is_node = part.dimension == "node"
            return _cordon(part.values[0], snapshot) if is_node else _evict(ill, snapshot), None
    target = snapshot.workloads.get(rollback.service) if rollback else None
    if target and is_updating(target):
        return Remedy("abort", target.name, target.namespace, snapshot.cluster), None
    return None, rollback


def _release_may_explain(ill: Sequence[Object], pods: Sequence[Object]) -> bool:
    """Whether the failing pods may be the only ones of their revision, as a canary is.

    Evicting them would not help, since their replacements would fail in the same way.
    """
    well = {_revision(pod) for pod in pods if pod not in ill}
    return any(_revision(pod) not in well for pod in ill) if ill else len(well) > 1


def _revision(pod: Object) -> tuple[object, object]:
    return pod.controller.get("uid"), pod.labels.get("controller-revision-hash")


def _evict(ill: Sequence[Object], snapshot: Snapshot) -> Remedy | None:
    if len(ill) != 1 or not ill[0].controller:
        return None
    return Remedy("evict", ill[0].name, ill[0].namespace, snapshot.cluster)


def _cordon(name: str, snapshot: Snapshot) -> Remedy | None:
    """Returns None if the node is cordoned already, or if no other node could take new pods."""
    open_nodes = {n.name for n in snapshot.all(Kind.NODE) if not n.spec.get("unschedulable")}
    return (
        Remedy("cordon", name, "", snapshot.cluster)
        if name in open_nodes and len(open_nodes) > 1
        else None
    )
