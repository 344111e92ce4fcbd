"""Collects the dependencies that metrics, oncall.toml and the cluster state explicitly."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent.detect.cluster import FaultKind
from agent.detect.observations import Fault
from agent.sweep.case import Collected
from agent.sweep.discovery import Catalog
from agent.sweep.view import View
from agent.topology.graph import Edge
from agent.topology.names import Topology
from stores.types.telemetry import Entity, fits


def stated_edges(
    collected: Collected, catalog: Catalog, view: View, cluster_faults: Sequence[Fault]
) -> list[Edge]:
    pairs = (
        *_in_each_place(collected.edges, view.topology),
        *_configured(catalog, view.topology),
        *_to_failed_nodes(cluster_faults),
        *_unscheduled(cluster_faults),
    )
    return [Edge(a, b) for x, y in pairs if (a := view.entity(x)) and (b := view.entity(y))]


def _in_each_place(edges: Sequence[tuple[Entity, Entity]], topology: Topology) -> Iterator[Edge]:
    """Yields the edges once for each cluster and environment, since call graphs may name none."""

    def placed(end: Entity, cluster: str, environment: str) -> Entity:
        end = replace(end, environment=environment)
        near = replace(end, cluster=end.cluster or cluster)
        return near if near == end or topology.alike(near) else end

    for place in sorted({service.place[1:] for service in topology.services}):
        for ends in edges:
            yield Edge(*(placed(end, *place) for end in ends))


def _configured(catalog: Catalog, topology: Topology) -> Iterator[Edge]:
    for name, entry in catalog.service_config.items():
        for caller in topology.called(name):
            if entry.namespace in ("", caller.namespace):
                for dependency in entry.dependencies:
                    alike = topology.called(dependency)
                    near = [callee for callee in alike if callee.namespace == caller.namespace]
                    near = [callee for callee in near if fits(callee, caller)]
                    yield from (Edge(caller, callee) for callee in near or alike[:1])


def _to_failed_nodes(faults: Sequence[Fault]) -> Iterator[Edge]:
    """Links each workload that lost pods to the node that failed at the same time."""
    lost = [fault for fault in faults if fault.kind == FaultKind.BAD_NODE]
    nodes = [fault for fault in lost if fault.entity.kind == "node"]
    for fault in lost:
        if fault.entity.kind != "node":
            yield from (Edge(fault.entity, n.entity) for n in nodes if n.since == fault.since)


def _unscheduled(faults: Sequence[Fault]) -> Iterator[Edge]:
    """Links each workload whose pods wait for a scheduler to the schedulers that are down."""
    down = [fault.entity for fault in faults if fault.kind == FaultKind.SCHEDULER_DOWN]
    for fault in faults:
        if fault.kind == FaultKind.NOT_SCHEDULED:
            yield from (Edge(fault.entity, each) for each in down if each != fault.entity)
