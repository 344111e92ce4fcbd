"""Reads a snapshot of a cluster, in a number of requests that does not grow with its workloads."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from itertools import chain
from typing import NamedTuple

from agent.topology.argo_rollouts import argo_rollouts
from agent.topology.cluster_snapshot import Snapshot, grouped
from agent.topology.pods import has_failed, is_run, workload_of
from agent.wording import counted, listing
from stores.errors import Denied, StoreError, Unreachable
from stores.kubernetes import (
    ARGO_HASH_LABEL,
    WORKLOADS,
    Cluster,
    Event,
    Forbidden,
    Kind,
    Listing,
    Object,
    Refused,
    Revision,
    revision_kind,
    revisions,
    timestamp,
)
from stores.kubernetes.cluster import MAX_OBJECTS
from stores.types.telemetry import Entity

MAX_HISTORIES = 200
MAX_HISTORY_REQUESTS = 24
# The limit on requests for unhealthy workloads' pods, when there are too many pods to list at once.
MAX_POD_REQUESTS = 48
_WORKLOADS_PER_REQUEST = 40
_MAX_RUN_NAMESPACES = 10


class _Read(NamedTuple):
    title: str
    kind: Kind
    fields: str = ""
    labels: str = ""


# An older RBAC role allows neither of these. Pods and ReplicaSets show most of the same facts.
_JOBS = _Read("Jobs", Kind.JOB)
_ROLLOUTS = _Read("the state of Argo Rollouts", Kind.ROLLOUT)
_PODS = _Read("pods", Kind.POD, "status.phase!=Succeeded")
# Leaves out the pods of Deployments, StatefulSets, DaemonSets and Argo Rollouts.
_OTHER_PODS = _PODS._replace(
    labels=f"!pod-template-hash,!controller-revision-hash,!{ARGO_HASH_LABEL}"
)
_EVENTS = (
    _Read("warning events", Kind.EVENT, "type=Warning"),
    _Read("scaling events", Kind.EVENT, "reason=ScalingReplicaSet"),
)
_ARGO_SETS = _Read("ReplicaSets", Kind.REPLICA_SET, labels=ARGO_HASH_LABEL)
_WORKLOADS = tuple(_Read(f"{kind}s", kind) for kind in WORKLOADS)
_OWNERS = (*_WORKLOADS, _ARGO_SETS, _JOBS)
_READS = (
    *_OWNERS,
    _ROLLOUTS,
    _PODS,
    *_EVENTS,
    _Read("nodes", Kind.NODE),
    _Read("Services", Kind.SERVICE),
    _Read("endpoints", Kind.ENDPOINT_SLICE),
    _Read("volume claims", Kind.CLAIM),
    _Read("autoscalers", Kind.AUTOSCALER),
    _Read("ConfigMap updates", Kind.CONFIG_MAP),
)


async def read_snapshot(
    cluster: Cluster, since: float, *, namespace: str = "", seconds: float = 4.0
) -> Snapshot:
    """Reads the cluster now, and its rollouts from `since` on.

    Whatever has not arrived within `seconds` is listed as unchecked.
    """
    return await _Reader(cluster, namespace, _READS).snapshot(since, seconds)


async def read_part(cluster: Cluster, part: Entity, since: float, *, seconds: float) -> Snapshot:
    """Reads one workload with its pods, or one namespace if `part` has no name."""
    if not part.name:
        return await read_snapshot(cluster, since, namespace=part.namespace, seconds=seconds)
    own = (read._replace(fields=f"metadata.name={part.name}") for read in (*_WORKLOADS, _ROLLOUTS))
    reads = (*own, _ARGO_SETS, *_EVENTS)
    return await _Reader(cluster, part.namespace, reads).snapshot(since, seconds)


async def read_entities(cluster: Cluster) -> tuple[Entity, ...]:
    """Returns the entities that run in the cluster, without reading the pods of workloads.

    Kinds that the bot may not list are skipped here. The snapshot reports them.
    """

    async def listed(read: _Read) -> tuple[Kind, Sequence[Object]]:
        with suppress(Forbidden):
            found = await cluster.list(read.kind, labels=read.labels, fields=read.fields)
            return read.kind, found.items
        return read.kind, ()

    reads = (*_OWNERS, _OTHER_PODS)
    objects = dict(await asyncio.gather(*map(listed, reads)))
    objects[Kind.ROLLOUT] = list(argo_rollouts((), objects[Kind.REPLICA_SET]))
    return Snapshot(cluster.name, objects).services


class _Reader:
    """Runs a snapshot's reads in parallel, keeping each page so that a timeout loses little."""

    def __init__(self, cluster: Cluster, namespace: str, reads: Sequence[_Read]) -> None:
        self._cluster = cluster
        self._namespace = namespace
        self._tasks = asyncio.TaskGroup()
        self._reads: dict[_Read, asyncio.Task[Sequence[Object]]] = {}
        late = Unreachable("kubernetes", "no answer in time")
        self._results: dict[_Read, Listing | StoreError] = dict.fromkeys(reads, late)
        # By uid. A kind is here once a page of it has arrived.
        self._objects: dict[Kind, dict[str, Object]] = defaultdict(dict)
        self._rolled: list[Object] = []
        self._histories: dict[str, Sequence[Revision]] = {}
        self._succeeded: list[Object] = []
        # The uids of the workloads whose pods were requested by selector, and of those whose pods
        # have all arrived.
        self._asked: set[str] = set()
        self._whole: set[str] = set()
        # The namespace and name of each workload that has a pod with a warning.
        self._warned: set[tuple[str, str]] = set()
        self._has_many_pods = False
        self._pod_requests = 0

    async def snapshot(self, since: float, seconds: float) -> Snapshot:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds) as deadline, self._tasks as tasks:
                reads = self._reads = {r: tasks.create_task(self._read(r)) for r in self._results}
                if _PODS in reads:
                    tasks.create_task(self._read_succeeded(reads[_PODS], reads[_JOBS]))
                workloads = (task for read, task in reads.items() if read.kind in WORKLOADS)
                await self._read_histories(workloads, since)
        return replace(self._assembled(), is_late=deadline.expired())

    async def _read(self, read: _Read) -> Sequence[Object]:
        try:
            found = await self._list(read, self._namespace)
        except StoreError as error:
            is_missing = isinstance(error, Refused) and error.status == HTTPStatus.NOT_FOUND
            # Argo Rollouts is not installed.
            self._results[read] = Listing(()) if is_missing and read.kind is Kind.ROLLOUT else error
            return ()
        self._results[read] = found
        return found.items

    async def _list(self, read: _Read, namespace: str) -> Listing:
        async def keep(page: Listing) -> bool:
            self._objects[read.kind] |= {item.uid: item for item in page.items}
            if read.kind in (*WORKLOADS, Kind.ROLLOUT):
                self._ask_for_pods(page.items)
            elif read.kind is Kind.EVENT:
                self._note_warnings(page.items)
            return not (read is _PODS and page.truncated) or await self._can_list_pods()

        return await self._cluster.list(
            read.kind, namespace, labels=read.labels, fields=read.fields, on_page=keep
        )

    async def _can_list_pods(self) -> bool:
        """Whether the cluster has few enough pods to list them all.

        On the first call it also starts separate reads for the pods that matter most.
        """
        if not self._has_many_pods:
            self._has_many_pods = True
            self._tasks.create_task(self._read_pods(_OTHER_PODS, self._namespace))
            self._ask_for_pods()
        listed = [await self._reads[read] for read in _WORKLOADS]
        return sum(workload.wanted for workload in chain(*listed)) <= MAX_OBJECTS

    def _note_warnings(self, events: Sequence[Object]) -> None:
        of_pods = (event for event in map(Event.parse, events) if event.kind == Kind.POD)
        self._warned |= {(event.namespace, workload_of(event.name)) for event in of_pods}
        self._ask_for_pods()

    def _ask_for_pods(self, arrived: Sequence[Object] | None = None) -> None:
        """Starts reading the pods of unhealthy workloads, unless one page holds all the pods.

        It looks at the workloads that have just `arrived`, or else at all of them again.
        """
        is_part = _PODS not in self._results
        if not (is_part or self._has_many_pods):
            return
        every = (self._objects.get(kind, {}).values() for kind in (*WORKLOADS, Kind.ROLLOUT))
        wanted = [
            workload
            for workload in (chain(*every) if arrived is None else arrived)
            if (is_part or self._looks_unwell(workload))
            and workload.uid not in self._asked
            and workload.selector
        ]
        for batch in _batches(wanted)[: MAX_POD_REQUESTS - self._pod_requests]:
            self._pod_requests += 1
            self._asked |= {workload.uid for workload in batch}
            read = _PODS._replace(labels=_selector(batch))
            self._tasks.create_task(self._read_pods(read, batch[0].namespace, batch))

    def _looks_unwell(self, workload: Object) -> bool:
        is_short = min(workload.ready, workload.updated) < workload.wanted
        return is_short or (workload.namespace, workload.name) in self._warned

    async def _read_pods(self, read: _Read, namespace: str, of: Sequence[Object] = ()) -> None:
        # Pods that are missing are reported as unchecked.
        with suppress(StoreError):
            if not (await self._list(read, namespace)).truncated:
                self._whole |= {workload.uid for workload in of}

    async def _read_succeeded(
        self, pods: Awaitable[Sequence[Object]], jobs: Awaitable[Sequence[Object]]
    ) -> None:
        """Reads succeeded pods, which may show that a failed run was retried successfully."""

        async def read(namespace: str) -> None:
            # If they cannot be read, the failure is still reported.
            with suppress(StoreError):
                fields = "status.phase=Succeeded"
                found = await self._cluster.list(Kind.POD, namespace, fields=fields)
                self._succeeded += found.items

        known = {job.uid for job in await jobs}
        failed = (pod for pod in await pods if is_run(pod) and has_failed(pod) and pod.controller)
        namespaces = {pod.namespace for pod in failed if pod.controller["uid"] not in known}
        await asyncio.gather(*map(read, sorted(namespaces)[:_MAX_RUN_NAMESPACES]))

    async def _read_histories(
        self, workloads: Iterable[Awaitable[Sequence[Object]]], since: float
    ) -> None:
        for read in workloads:
            self._rolled += (item for item in await read if _last_rolled(item) >= max(since, 1))
        self._rolled.sort(key=_last_rolled, reverse=True)
        batches = _batches(self._rolled[:MAX_HISTORIES])[:MAX_HISTORY_REQUESTS]
        await asyncio.gather(*map(self._read_revisions, batches))

    async def _read_revisions(self, batch: Sequence[Object]) -> None:
        kind, namespace = revision_kind(batch[0]), batch[0].namespace
        # A history that is missing is reported as unchecked.
        with suppress(StoreError):
            found = await self._cluster.list(kind, namespace, labels=_selector(batch))
            if not found.truncated:
                self._histories |= {item.uid: revisions(item, found.items) for item in batch}

    def _assembled(self) -> Snapshot:
        objects = {kind: list(found.values()) for kind, found in self._objects.items()}
        gaps = {read: gap for read, result in self._results.items() if (gap := _gap(result))}
        replica_sets = objects.get(Kind.REPLICA_SET, ())
        if rollouts := list(argo_rollouts(objects.pop(Kind.ROLLOUT, ()), replica_sets)):
            objects[Kind.ROLLOUT] = rollouts
        # Unread Jobs are not listed here: a failed pod's fault mentions them where it matters.
        told = [read for read in gaps if read is not _JOBS and (rollouts or read is not _ROLLOUTS)]
        unchecked = [
            f"{', '.join(self._title(read) for read in reads)} ({gap})"
            for gap, reads in grouped(told, gaps.__getitem__).items()
        ]
        if unread := len(self._rolled) - len(self._histories):
            unchecked.append(f"rollouts of {counted(unread, 'workload')}")
        errors = (result for result in self._results.values() if isinstance(result, StoreError))
        has_all_pods = _PODS in self._results and _PODS not in gaps
        return Snapshot(
            cluster=self._cluster.name,
            objects=objects,
            histories=self._histories
            | {each.uid: revisions(each, replica_sets) for each in rollouts},
            unchecked=tuple(unchecked),
            partial=frozenset(read.kind for read in gaps),
            failure=None if objects.keys() - {Kind.NODE} else next(errors),
            succeeded_pods=self._succeeded,
            whole_namespaces=frozenset([self._namespace] if has_all_pods else ()),
            whole_workloads=frozenset(self._whole),
            context=self._cluster.context,
        )

    def _title(self, read: _Read) -> str:
        return f"some {read.title}" if read is _PODS and Kind.POD in self._objects else read.title


def _gap(result: Listing | StoreError) -> str:
    if isinstance(result, StoreError):
        return "not permitted" if isinstance(result, Denied) else result.reason
    if result.unread:
        return f"not readable in {listing(result.unread, 5)}"
    return "too many to read them all" if result.truncated else ""


def _last_rolled(workload: Object) -> float:
    """Returns an upper bound on the time of the last rollout, or 0 if there was only the first."""
    revision = workload.annotations.get("deployment.kubernetes.io/revision")
    if revision == "1" or workload.metadata["generation"] == 1:
        return 0.0
    return max(workload.written, timestamp(workload.condition("Progressing").get("lastUpdateTime")))


def _batch_label(workload: Object) -> str:
    return str(min(workload.spec["selector"].get("matchLabels", ()), default=""))


def _batches(workloads: Sequence[Object]) -> list[Sequence[Object]]:
    """Groups the workloads whose revisions or pods one `app in (a, b, c)` request can find."""
    alike = grouped(
        workloads,
        lambda item: (item.namespace, revision_kind(item), _batch_label(item) or item.uid),
    )
    return [
        group[start : start + _WORKLOADS_PER_REQUEST]
        for group in alike.values()
        for start in range(0, len(group), _WORKLOADS_PER_REQUEST)
    ]


def _selector(batch: Sequence[Object]) -> str:
    if key := _batch_label(batch[0]):
        values = (workload.spec["selector"]["matchLabels"][key] for workload in batch)
        return f"{key} in ({','.join(values)})"
    return batch[0].selector
