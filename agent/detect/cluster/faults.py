"""Groups problems into one fault for each service and kind, with its evidence."""

from collections.abc import Sequence
from dataclasses import replace

from agent.detect.cluster.pods import diagnose_nodes, diagnose_pods
from agent.detect.cluster.problem import FaultKind, Problem, changed_at, is_false
from agent.detect.cluster.routing import diagnose_routes
from agent.detect.cluster.runs import diagnose_runs
from agent.detect.cluster.system import consequence, diagnose_system
from agent.detect.cluster.workloads import diagnose_workloads
from agent.detect.observations import Fault
from agent.scope import Scope
from agent.signals.signal import Severity
from agent.topology.cluster_snapshot import Snapshot, cached_per_snapshot, grouped
from agent.wording import clock, counted, listing
from stores.kubernetes import Kind
from stores.kubernetes.commands import in_context
from stores.types.evidence import Reading, Trouble
from stores.types.telemetry import DAY, Entity, Query, Window

BACKGROUND_SECONDS = DAY


@cached_per_snapshot
def find_faults(snapshot: Snapshot, scope: Scope) -> list[Fault]:
    """Returns the cluster's faults.

    Causes come before their effects, and long-standing faults last.
    """
    nodes = diagnose_nodes(snapshot, scope.now)
    window = Window(scope.window.start, scope.now)
    pods = list(diagnose_pods(snapshot, nodes, window))
    found = [
        (Entity(name, "", snapshot.cluster, kind="node"), node) for name, node in nodes.items()
    ]
    for problem in (*pods, *diagnose_workloads(snapshot, window)):
        found.append((snapshot.service(problem.about), problem))
    found += (*diagnose_runs(snapshot), *diagnose_system(snapshot, pods))
    # Do not report missing endpoints for a service whose pods are already known to fail.
    explained = {service for service, _ in found}
    found += (
        (service, problem)
        for service, problem in diagnose_routes(snapshot, scope.now)
        if problem.kind is not FaultKind.NO_ENDPOINTS or service not in explained
    )
    groups = grouped(found, lambda pair: (pair[0], pair[1].kind))
    faults = (
        _fault(service, [problem for _, problem in pairs], snapshot, scope)
        for (service, _), pairs in groups.items()
    )
    return sorted(
        faults, key=lambda fault: (fault.background, FaultKind(fault.kind).rank, fault.entity)
    )


def is_of_a_run(fault: Fault) -> bool:
    """Whether this is a Kubernetes fault of a Job, or of a pod that has ended."""
    is_of_job = fault.entity.kind == "job" and isinstance(fault.kind, FaultKind)
    return is_of_job or fault.kind == FaultKind.RUN_FAILED


def _fault(service: Entity, alike: Sequence[Problem], snapshot: Snapshot, scope: Scope) -> Fault:
    first = min(alike, key=lambda problem: problem.since or 0)
    about, since = first.about, _since(first, service, snapshot, scope)
    ends = [problem.until for problem in alike]
    until = max(filter(None, ends)) if all(ends) else None
    background = since is None or since < scope.window.start - BACKGROUND_SECONDS
    summary, names = first.text, ""
    if first.kind is FaultKind.RUN_FAILED and since:
        summary += f" (at {clock(since, scope)})"
    elif about.kind is Kind.POD and first.kind is not FaultKind.SCHEDULER_DOWN:
        every = len(snapshot.pods[service])
        summary += f"; {len(alike)} of {counted(every, 'pod')} affected"
        summary += f" ({about.name})" if len(alike) == 1 < every else ""
        summary += consequence(service, alike)
        names = f" Pods: {listing([problem.about.name for problem in alike], 3)}."
    if until and first.kind is not FaultKind.ABORTED_ROLLOUT:
        summary += f"; not again since {clock(until, scope)}"
    when = "for a long time" if since is None else f"since {clock(since, scope)}"
    place = f" in {service.namespace}" if service.namespace else ""
    place += f" on {service.cluster}" if service.cluster else ""
    name = f"node/{about.name}" if about.kind is Kind.NODE else service.name
    age = ", long-standing" if background else ""
    flag = f" -n {about.namespace}" if about.namespace else ""
    window = Window(since or scope.window.start, until or scope.now)
    command = f"kubectl describe {about.kind.lower()} {about.name}{flag}"
    reading = Reading(
        Query("kubernetes", in_context(command, snapshot.context), window),
        "observed",
        "cluster",
        f"{name}{place}, {when}{age}: {summary}.{names}",
        () if background else (Trouble(service, window),),
    )
    # A node that is short of resources but still ready is only under pressure.
    is_strained = (
        about.kind is Kind.NODE and about.condition("Ready").get("status", "True") == "True"
    )
    severity: Severity = "pressure" if is_strained else "outage"
    fault = Fault(service, first.kind, f"{summary}.", since, until, severity)
    return replace(fault, background=background, readings=(reading,))


def _since(first: Problem, service: Entity, snapshot: Snapshot, scope: Scope) -> float | None:
    """When the fault began, or None if that is unknown.

    A workload that has been down for days keeps that time when its broken pod is replaced.
    """
    workload = snapshot.workloads.get(service)
    if first.since is None:
        return None
    if workload and not workload.ready and is_false(workload, "Available"):
        down = changed_at(workload, "Available")
        if 0 < down < first.since - BACKGROUND_SECONDS:
            return down
    return min(first.since, scope.now)
