"""Detects that a scheduler or kube-proxy is down.

A managed cluster does not show the scheduler's pod, so a dead scheduler is recognised by the pods
that stay unscheduled.
"""

from collections.abc import Iterator, Sequence

from agent.detect.cluster.problem import FaultKind, Problem
from agent.topology.cluster_snapshot import Snapshot, grouped
from agent.wording import counted
from stores.kubernetes import Kind, Object
from stores.types.telemetry import Entity

_PROXY = "kube-proxy"
_SYSTEM = "kube-system"
_DEFAULT_SCHEDULER = "default-scheduler"


def diagnose_system(
    snapshot: Snapshot, pods: Sequence[Problem]
) -> Iterator[tuple[Entity, Problem]]:
    """Yields the problems of schedulers and kube-proxy. `pods` are the problems of all pods."""
    ignored = (problem for problem in pods if problem.kind is FaultKind.NOT_SCHEDULED)
    for name, waiting in grouped(ignored, lambda problem: scheduler_of(problem.about)).items():
        first = min(waiting, key=lambda problem: problem.about.created).about
        text = (
            f"The scheduler {name} is down or stuck: it has not looked at "
            f"{counted(len(waiting), 'waiting pod')}, such as {first.name}"
        )
        problem = Problem(FaultKind.SCHEDULER_DOWN, first, text, first.created)
        yield _scheduler(name, snapshot), problem
    for entity, workload in snapshot.workloads.items():
        if entity.name == _PROXY and workload.kind is Kind.DAEMON_SET and _runs_nowhere(workload):
            text = "kube-proxy runs on no node, so changes to Services have no effect"
            since = workload.written or workload.created
            yield entity, Problem(FaultKind.PROXY_DOWN, workload, text, since)


def scheduler_of(pod: Object) -> str:
    name = str(pod.spec.get("schedulerName", _DEFAULT_SCHEDULER))
    return "kube-scheduler" if name == _DEFAULT_SCHEDULER else name


def consequence(entity: Entity, problems: Sequence[Problem]) -> str:
    """Returns a clause on the effect of failing kube-proxy pods, or "" for other pods."""
    nodes = sorted({node for each in problems if (node := each.about.spec.get("nodeName"))})
    if entity.name != _PROXY or not nodes or all(each.until for each in problems):
        return ""
    more = f" and {len(nodes) - 1} more" if nodes[1:] else ""
    return f"; kube-proxy is down on {nodes[0]}{more}, so changes to Services have no effect there"


def _scheduler(name: str, snapshot: Snapshot) -> Entity:
    known = (entity for entity in snapshot.services if entity.name == name)
    return next(known, Entity(name, _SYSTEM, snapshot.cluster))


def _runs_nowhere(daemon_set: Object) -> bool:
    counted_already = daemon_set.status.get("observedGeneration") is not None
    return counted_already and not daemon_set.wanted
