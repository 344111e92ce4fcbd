"""Works out what a name refers to, and reads the part of the cluster around it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

from agent.detect.cluster import containers, find_faults
from agent.detect.observations import Fault
from agent.scope import Scope
from agent.topology.cluster_reads import read_snapshot
from agent.topology.cluster_snapshot import Snapshot
from agent.topology.names import GetTopology
from agent.wording import counted, listing
from stores.errors import BadQuery, Denied
from stores.kubernetes import WORKLOADS, Cluster, Kind, Object, checked_name
from stores.types.telemetry import Entity

_SECONDS = 12.0
_KIND_WORDS = {"deploy", "sts", "ds", "po", "svc", "ro", "cj", "cronjob", "cronjobs"} | {
    word for kind in Kind for word in (kind.lower(), kind.plural)
}


class UnknownWorkload(BadQuery):
    """No workload or pod has the name."""


@dataclass(frozen=True)
class Selection:
    """The part of the cluster that a tool call is about.

    It is a pod, a workload, or else all of `namespace`. An empty namespace means all of them.
    """

    snapshot: Snapshot
    scope: Scope
    namespace: str
    service: Entity | None = None
    pod: Object | None = None

    @property
    def title(self) -> str:
        place = f"namespace {self.namespace}" if self.namespace else "all readable namespaces"
        named = self.pod or self.service
        return f"{named.name} in {place}" if named else place

    @property
    def flag(self) -> str:
        """The namespace flag of the kubectl command that shows the same."""
        return f"-n {self.namespace}" if self.namespace else "-A"

    @property
    def workload(self) -> Object | None:
        return self.snapshot.workloads.get(self.service) if self.service else None

    @property
    def jobs(self) -> Sequence[Object]:
        """The selected workload's Jobs, newest first."""
        jobs = self.snapshot.jobs.get(self.service, ()) if self.service and not self.pod else ()
        return sorted(jobs, key=lambda job: (job.created, job.name), reverse=True)

    @cached_property
    def pods(self) -> Sequence[Object]:
        """The selected pods, the least healthy first."""
        if self.pod:
            return [self.pod]
        snapshot = self.snapshot
        pods = snapshot.pods.get(self.service, ()) if self.service else snapshot.all(Kind.POD)
        return sorted(pods, key=lambda pod: (is_ready(pod), -restarts(pod), -pod.created, pod.name))

    @cached_property
    def faults(self) -> Sequence[Fault]:
        faults = find_faults(self.snapshot, self.scope)
        return [fault for fault in faults if self.service in (None, fault.entity)]


def is_ready(pod: Object) -> bool:
    return pod.condition("Ready").get("status") == "True"


def restarts(pod: Object) -> int:
    return sum(container.restarts for container in containers(pod))


async def find_subject(
    cluster: Cluster,
    topology: GetTopology,
    name: str,
    namespace: str,
    scope: Scope,
    *,
    since: float,
) -> Selection:
    """Finds `web`, `deploy/web` or `shop/web`. `since` is how far back rollouts are read."""
    prefix, _, name = name.strip().lower().rpartition("/")
    namespace = namespace.strip().lower()
    if prefix.partition(".")[0] not in _KIND_WORDS:
        namespace = namespace or prefix
    if name and not namespace:
        namespace = await _only_namespace(cluster, checked_name(name), scope)
    elif namespace in ("*", "all"):
        namespace = ""
    else:
        namespace = namespace or scope.namespace
    snapshot = await read_snapshot(cluster, since, namespace=namespace, seconds=_SECONDS)
    if snapshot.failure:
        raise snapshot.failure
    subject = Selection(snapshot, scope, namespace)
    return await _narrowed(subject, name, topology) if name else subject


async def _only_namespace(cluster: Cluster, name: str, scope: Scope) -> str:
    """Returns the namespace that has this name, or "". That saves reading the whole cluster."""

    async def holding(kind: Kind) -> set[str]:
        try:
            found = await cluster.list(kind, fields=f"metadata.name={name}")
        except Denied:
            return set()
        return {item.namespace for item in found.items}

    namespaces = set().union(*await asyncio.gather(*map(holding, (*WORKLOADS, Kind.JOB, Kind.POD))))
    return _chosen(name, namespaces, scope) if namespaces else ""


def _chosen(name: str, namespaces: set[str], scope: Scope) -> str:
    if scope.namespace in namespaces:
        return scope.namespace
    if len(namespaces) > 1:
        raise BadQuery(
            "kubernetes",
            f"there is a {name} in each of the namespaces {listing(sorted(namespaces), 10)}",
            "Give the namespace; if the conversation does not say which, ask.",
        )
    return next(iter(namespaces))


async def _narrowed(subject: Selection, name: str, topology: GetTopology) -> Selection:
    snapshot = subject.snapshot
    # Of a Job and a workload with one name, the workload comes last and is chosen.
    known = sorted({*snapshot.workloads, *snapshot.pods, *snapshot.jobs})
    matches: dict[str, tuple[Entity, Object | None]] = {
        pod.namespace: (snapshot.service(pod), pod)
        for pod in snapshot.all(Kind.POD)
        if pod.name == name
    }
    matches |= {
        job.namespace: (snapshot.service(job), None)
        for job in snapshot.all(Kind.JOB)
        if job.name == name
    }
    matches |= {service.namespace: (service, None) for service in known if service.name == name}
    if not matches:
        names = sorted({service.name for service in known})
        spelled = (await topology()).spelled_in(name, names)
        if len(spelled) != 1:
            raise _unknown(subject, name, names)
        return await _narrowed(subject, spelled[0], topology)
    namespace = _chosen(name, set(matches), subject.scope)
    service, pod = matches[namespace]
    return replace(subject, namespace=namespace, service=service, pod=pod)


def _unknown(subject: Selection, name: str, known: Sequence[str]) -> UnknownWorkload:
    related = [other for other in known if name in other or name.startswith(f"{other}-")]
    if near := related or get_close_matches(name, known):
        hint = f"Similar workloads: {listing(near, 8)}."
    else:
        hint = f"It has {counted(len(known), 'workload')}: {listing(known, 20) or 'none'}."
    if subject.snapshot.unchecked:
        hint += f" Not checked: {'; '.join(subject.snapshot.unchecked)}."
    if Kind.JOB in subject.snapshot.partial:
        hint += " Jobs could not be read, so one whose pods succeeded or are gone is not seen."
    return UnknownWorkload(
        "kubernetes", f"no workload or pod is named that in {subject.title}", hint
    )
