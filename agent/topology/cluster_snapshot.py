"""Defines `Snapshot`: the Kubernetes objects of one cluster at one moment."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from agent.topology.argo_rollouts import is_template_of
from agent.topology.pods import has_failed, is_run, workload_name
from stores.errors import StoreError
from stores.kubernetes import WORKLOADS, Event, Kind, Object, Revision
from stores.types.telemetry import Entity

# A cluster that runs builds has thousands of Jobs and bare pods, each with a name of its own.
MAX_RUN_NAMES = 50

K = TypeVar("K")
V = TypeVar("V")


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The objects that were read from one cluster, with look-ups by entity."""

    cluster: str
    objects: Mapping[Kind, Sequence[Object]]
    # By workload uid, for the workloads that were rolled out lately.
    histories: Mapping[str, Sequence[Revision]] = field(default_factory=dict)
    # What could not be read, such as "nodes (not permitted)".
    unchecked: tuple[str, ...] = ()
    # Kinds that were not read in full, so that a missing object proves nothing.
    partial: frozenset[Kind] = frozenset()
    # Set when nothing at all could be read.
    failure: StoreError | None = None
    # Whether the deadline came before everything had arrived.
    is_late: bool = False
    # Read only in namespaces where a run has failed and no Job says how it ended.
    succeeded_pods: Sequence[Object] = ()
    # If only some pods were read: the namespaces, and the uids of the workloads, whose pods were
    # all read.
    whole_namespaces: frozenset[str] = frozenset()
    whole_workloads: frozenset[str] = frozenset()
    # The context that a kubectl command must name, if any.
    context: str = ""

    def all(self, kind: Kind) -> Sequence[Object]:
        return self.objects.get(kind, ())

    def has_all_pods(self, entity: Entity) -> bool:
        """Whether all pods of the entity were read. An entity with no name means its namespace."""
        if Kind.POD not in self.partial or entity.namespace in self.whole_namespaces:
            return True
        workload = self.workloads.get(entity)
        return workload is not None and workload.uid in self.whole_workloads

    def joined(self, part: "Snapshot") -> "Snapshot":
        """Returns this snapshot merged with `part`, a snapshot of one namespace or workload."""
        return replace(
            self,
            objects={
                kind: list({item.uid: item for item in (*self.all(kind), *part.all(kind))}.values())
                for kind in {*self.objects, *part.objects}
            },
            histories={**self.histories, **part.histories},
            succeeded_pods=[*self.succeeded_pods, *part.succeeded_pods],
            whole_namespaces=self.whole_namespaces | part.whole_namespaces,
            whole_workloads=self.whole_workloads | part.whole_workloads,
        )

    @cached_property
    def workloads(self) -> Mapping[Entity, Object]:
        """The Deployments, StatefulSets, DaemonSets and Argo Rollouts, by entity."""
        rollouts = self.all(Kind.ROLLOUT)
        native = (item for kind in WORKLOADS[::-1] for item in self.all(kind))
        own = (item for item in native if not any(is_template_of(item, r) for r in rollouts))
        return {self.service(item): item for item in (*own, *rollouts)}

    @cached_property
    def services(self) -> tuple[Entity, ...]:
        """All entities that run pods. Only 50 Jobs and bare pods are kept: failed, then newest."""
        names = {(entity.name, entity.namespace) for entity in self.workloads}
        others = {
            entity: (*self.pods.get(entity, ()), *self.jobs.get(entity, ()))
            for entity in (*self.pods, *self.jobs)
            if (entity.name, entity.namespace) not in names
        }
        runs = [e for e, items in others.items() if e.kind == "job" or is_run(items[0])]
        runs.sort(key=lambda e: max((has_failed(item), item.created) for item in others[e]))
        return tuple(sorted({*self.workloads, *others}.difference(runs[:-MAX_RUN_NAMES])))

    @cached_property
    def jobs(self) -> Mapping[Entity, Sequence[Object]]:
        """The Jobs of each entity. A CronJob has one for each of its last few runs."""
        return grouped(self.all(Kind.JOB), self.service)

    @cached_property
    def succeeded(self) -> Mapping[Entity, Sequence[Object]]:
        return grouped(self.succeeded_pods, self.service)

    @cached_property
    def pods(self) -> Mapping[Entity, Sequence[Object]]:
        return grouped(self.all(Kind.POD), self.service)

    @cached_property
    def autoscalers(self) -> Mapping[Entity, Object]:
        return {
            Entity(item.spec["scaleTargetRef"]["name"], item.namespace, self.cluster): item
            for item in self.all(Kind.AUTOSCALER)
        }

    def service(self, item: Object) -> Entity:
        """Returns the entity that the object belongs to: a pod's workload, or else the object."""
        if item.kind not in (Kind.POD, Kind.JOB):
            return Entity(item.name, item.namespace, self.cluster)
        is_job = Kind.JOB in (item.kind, item.controller.get("kind"))
        name = workload_name(item, self._jobs_by_uid)
        return Entity(name, item.namespace, self.cluster, kind="job" if is_job else "service")

    def events(self, about: Object, *reasons: str) -> list[Event]:
        """Returns the object's events that have one of these reasons, newest first."""
        events = (event for event in self._events.get(about.uid, ()) if event.reason in reasons)
        return sorted(events, key=lambda event: -event.last)

    @cached_property
    def _jobs_by_uid(self) -> Mapping[str, Object]:
        return {job.uid: job for job in self.all(Kind.JOB)}

    @cached_property
    def _events(self) -> Mapping[str, Sequence[Event]]:
        return grouped(map(Event.parse, self.all(Kind.EVENT)), lambda event: event.uid)


def cached_per_snapshot(find: Callable[[Snapshot, K], V]) -> Callable[[Snapshot, K], V]:
    """Caches a function's results for the life of the snapshot, which a sweep ranks many times."""
    results: WeakKeyDictionary[Snapshot, dict[K, V]] = WeakKeyDictionary()

    @wraps(find)
    def once(snapshot: Snapshot, key: K) -> V:
        own = results.setdefault(snapshot, {})
        if key not in own:
            own[key] = find(snapshot, key)
        return own[key]

    return once


def grouped(items: Iterable[V], key: Callable[[V], K]) -> dict[K, list[V]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
