"""Finds Kubernetes Services with no endpoints, or with a port on which nothing listens."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from agent.detect.cluster.problem import SETTLING_SECONDS, FaultKind, Problem
from agent.topology.cluster_snapshot import Snapshot, grouped
from stores.kubernetes import ARGO_HASH_LABEL, WORKLOADS, Json, Kind, Object
from stores.types.telemetry import Entity

_PROBES = ("readinessProbe", "livenessProbe", "startupProbe")


def diagnose_routes(snapshot: Snapshot, now: float) -> Iterator[tuple[Entity, Problem]]:
    """Yields each Service's problem, with the workload behind it, or else the Service itself."""
    labelled = defaultdict(list)
    for workload in snapshot.workloads.values():
        for label in workload.pod_labels.items():
            labelled[workload.namespace, label].append(workload)
    slices = grouped(
        snapshot.all(Kind.ENDPOINT_SLICE),
        lambda part: (part.namespace, part.labels.get("kubernetes.io/service-name")),
    )
    for route in snapshot.all(Kind.SERVICE):
        # Argo Rollouts adds the hash of one revision, which is in no workload's template.
        selector = {k: v for k, v in route.spec.get("selector", {}).items() if k != ARGO_HASH_LABEL}
        if not selector or route.spec.get("type") == "ExternalName":
            continue
        fewest = min((labelled[route.namespace, label] for label in selector.items()), key=len)
        behind = [item for item in fewest if selector.items() <= item.pod_labels.items()]
        parts = slices.get((route.namespace, route.name), ())
        problem = _wrong_port(route, behind, snapshot) or _no_endpoints(
            route, behind, parts, snapshot, now
        )
        if problem:
            yield snapshot.service(behind[0] if behind else route), problem


def _no_endpoints(
    route: Object, behind: Sequence[Object], parts: Sequence[Object], snapshot: Snapshot, now: float
) -> Problem | None:
    endpoints = [endpoint for part in parts for endpoint in part.raw.get("endpoints") or ()]
    # Every Service should have an EndpointSlice, so finding none means that the data is missing.
    if not parts or any(end.get("conditions", {}).get("ready", True) for end in endpoints):
        return None
    since = max(part.written or part.created for part in parts)
    if behind or endpoints or not snapshot.partial.isdisjoint(WORKLOADS):
        if now - since < SETTLING_SECONDS or (behind and not any(item.wanted for item in behind)):
            return None
        text = f"Service {route.name} has no ready endpoints"
    else:
        selector = _selector_text(route.spec["selector"])
        text = f"Service {route.name} has no endpoints: its selector {selector} matches no pod"
    return Problem(FaultKind.NO_ENDPOINTS, route, text, since)


def _wrong_port(route: Object, behind: Sequence[Object], snapshot: Snapshot) -> Problem | None:
    """A problem if none of the Service's target ports is one that its pods declare.

    A container need not declare a numbered port, so one match is enough.
    """
    declared = {port for workload in behind for port in _ports(workload.template)}
    targets = [port.get("targetPort", port["port"]) for port in route.spec.get("ports", ())]
    if not declared or not targets or not declared.isdisjoint(targets):
        return None
    text = (
        f"Service {route.name} sends traffic to port {', '.join(map(str, targets))}, "
        f"but its pods declare only {', '.join(sorted(map(str, declared)))}"
    )
    moves = [_ports_moved(workload, snapshot) for workload in behind]
    return Problem(FaultKind.WRONG_PORT, route, text, max(route.written, route.created, *moves))


def _ports(template: Json) -> set[int | str]:
    """The numbers and names of the ports that its containers declare, or are probed on."""
    ports = set()
    for container in template["spec"]["containers"]:
        for port in container.get("ports", ()):
            ports |= {port["containerPort"], port.get("name")}
        if ports:
            checks = (check for name in _PROBES for check in container.get(name, {}).values())
            ports |= {check.get("port") for check in checks if isinstance(check, dict)}
    return set(filter(None, ports))


def _ports_moved(workload: Object, snapshot: Snapshot) -> float:
    """Returns the time of the rollout that last changed the workload's ports, or 0 if unknown."""
    ports, moved = _ports(workload.template), 0.0
    for revision in reversed(snapshot.histories.get(workload.uid, ())):
        if _ports(revision.template) != ports:
            return moved
        moved = revision.time
    return 0.0


def _selector_text(selector: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in selector.items())
