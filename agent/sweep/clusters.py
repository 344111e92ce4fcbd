"""Reads all clusters in parallel, so that a slow or dead one does not hold up the others."""

import asyncio
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from agent.sweep.reads import Reads
from agent.topology.cluster_reads import read_part, read_snapshot
from agent.topology.cluster_snapshot import Snapshot
from stores.kubernetes import WORKLOADS, Cluster, Kind, Object
from stores.types.telemetry import Entity

# A snapshot gives up before the sweep would, so that what has arrived is kept.
_SNAPSHOT_SHARE = 0.8
# A cluster that is not read by then may never be read in full, so the workloads asked about are
# requested separately.
_HEAD_START_SECONDS = 0.25
_MOST_PARTS = 4


class WorkloadPods(NamedTuple):
    cluster: Cluster
    pods: Sequence[Object]
    # These count against that cluster's deadline.
    reads: Reads


class ClusterReader:
    """Reads and keeps one sweep's snapshots of the clusters.

    `asked` are the workloads that the question is about. One with no name stands for a namespace.
    """

    def __init__(self, clusters: Sequence[Cluster], reads: Reads, asked: Sequence[Entity]) -> None:
        self._reads = reads.of_clusters(clusters)
        self._sweep = reads
        self._asked = asked
        self._snapshots: dict[Cluster, Snapshot] = {}
        self._since = 0.0

    async def snapshots(self, since: float) -> list[Snapshot]:
        """Returns a snapshot of each cluster. Each is read once, since it has no past state."""
        self._since = since
        await asyncio.gather(*(self._read(c) for c in self._reads if c not in self._snapshots))
        return self._in_order()

    async def with_pods_of(self, workloads: Sequence[Entity]) -> list[Snapshot]:
        """Returns the snapshots, with the pods of these workloads if they were left out."""

        async def complete(cluster: Cluster, snapshot: Snapshot) -> None:
            lacking = (each for each in workloads if not snapshot.has_all_pods(each))
            parts = await self._parts(cluster, lacking)
            self._snapshots[cluster] = reduce(Snapshot.joined, parts, self._snapshots[cluster])

        await asyncio.gather(*(complete(*each) for each in self._snapshots.items()))
        return self._in_order()

    def pods_of(self, workload: Entity | None) -> WorkloadPods | None:
        for cluster, snapshot in self._snapshots.items():
            if workload and snapshot.cluster == workload.cluster:
                return WorkloadPods(cluster, snapshot.pods.get(workload, ()), self._reads[cluster])
        return None

    def _in_order(self) -> list[Snapshot]:
        return [self._snapshots[cluster] for cluster in self._reads if cluster in self._snapshots]

    async def _read(self, cluster: Cluster) -> None:
        reads = self._reads[cluster]
        asking = reads.ask(
            "kubernetes", read_snapshot, cluster, self._since, seconds=_seconds(reads)
        )
        async with asyncio.TaskGroup() as tasks:
            whole = tasks.create_task(asking)
            await asyncio.wait([whole], timeout=_HEAD_START_SECONDS)
            parts = tasks.create_task(self._parts(cluster, self._asked))
            if (snapshot := await whole) and snapshot.partial.isdisjoint((Kind.POD, *WORKLOADS)):
                parts.cancel()
        self._sweep.is_late |= snapshot.is_late if snapshot else reads.is_late
        if snapshot and snapshot.failure:
            reads.failures["kubernetes"] = snapshot.failure
        elif snapshot:
            found = () if parts.cancelled() else parts.result()
            self._snapshots[cluster] = reduce(Snapshot.joined, found, snapshot)

    async def _parts(self, cluster: Cluster, parts: Iterable[Entity]) -> list[Snapshot]:
        reads = self._reads[cluster]
        own = [replace(each, cluster="") for each in parts if each.cluster in ("", cluster.name)]
        asking = (
            reads.ask("kubernetes", read_part, cluster, each, self._since, seconds=_seconds(reads))
            for each in own[:_MOST_PARTS]
        )
        return [each for each in await asyncio.gather(*asking) if each]


def _seconds(reads: Reads) -> float:
    """The time that a snapshot may take. It is rounded, so that sweeps can share one."""
    return math.floor(10 * _SNAPSHOT_SHARE * reads.time_left("kubernetes")) / 10
