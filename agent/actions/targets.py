"""Finds the one object that a request means. If several fit, it refuses and lists them."""

import asyncio
import difflib
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from typing import Final, Literal

from pydantic import BaseModel

from agent.actions.action import Impossible, NoSuchTarget
from agent.topology.argo_rollouts import argo_rollouts, is_template_of
from agent.topology.names import GetTopology
from agent.wording import code, listing
from stores.errors import Denied
from stores.kubernetes import ARGO_HASH_LABEL, Cluster, Forbidden, Kind, Object, Refused
from stores.kubernetes.commands import in_context

# Telemetry often knows a service by one of these rather than by its workload's name.
_NAME_LABELS = ("app.kubernetes.io/name", "app.kubernetes.io/component", "app")
_SHORT_KINDS = {
    "po": "pod",
    "no": "node",
    "ro": "rollout",
    "deploy": "deployment",
    "sts": "statefulset",
    "ds": "daemonset",
    "cj": "cronjob",
    "pvc": "persistentvolumeclaim",
    "hpa": "horizontalpodautoscaler",
}

ALERT: Final = "Alert"


class Target(BaseModel):
    """An object in the cluster, or an alert. An alert's `uid` is its fingerprint."""

    kind: Kind | Literal["Alert"]
    namespace: str
    name: str
    uid: str
    # The policy's name for its cluster: see `key_of`. An alert has it from its labels.
    cluster: str = ""

    @classmethod
    def of(cls, found: Object, cluster: Cluster) -> "Target":
        place = {"namespace": found.namespace, "cluster": key_of(cluster)}
        return cls(kind=found.kind, name=found.name, uid=found.uid, **place)

    def __str__(self) -> str:
        return "/".join(filter(None, (self.namespace, self.kind.lower(), self.name)))


def key_of(cluster: Cluster) -> str:
    """Returns the cluster's key in the policy: its name, or "" for the first cluster.

    The first cluster's name may change, so it is not stored.
    """
    return "" if cluster.is_first else cluster.name


async def read(cluster: Cluster, kind: Kind, namespace: str, name: str) -> Object | None:
    try:
        return await cluster.get(kind, namespace, name)
    except Refused as error:
        if error.status != HTTPStatus.NOT_FOUND:
            raise
        return None


def split(spelling: str, kinds: Sequence[Kind]) -> tuple[Sequence[Kind], str, str]:
    """Reads `[NAMESPACE/][KIND/]NAME` into the kinds it may be, its namespace and its name."""
    *front, name = spelling.strip().strip("`").lower().split("/")
    # kubectl lets a kind carry its group, as in `deployments.apps`.
    word = front[-1].partition(".")[0] if front else ""
    last = _SHORT_KINDS.get(word, word)
    if named := [kind for kind in kinds if last in (kind.lower(), kind.plural)]:
        return named, "/".join(front[:-1]), name
    return kinds, "/".join(front), name


async def find(
    cluster: Cluster, kinds: Sequence[Kind], namespace: str, name: str, topology: GetTopology
) -> Object:
    # There are too many pods and nodes to list, so they are found by exact name only.
    exact = _named(name) if kinds[0] in (Kind.POD, Kind.NODE) else ""
    native = [kind for kind in kinds if kind is not Kind.ROLLOUT]
    listings = await asyncio.gather(*(cluster.list(k, namespace, fields=exact) for k in native))
    if any(one.truncated or one.unread for one in listings):
        raise Impossible("I could not search every namespace. Say which one to use.")
    everything = [item for one in listings for item in one.items]
    if {Kind.DEPLOYMENT, Kind.ROLLOUT} & {*kinds}:
        rollouts = await _argo_rollouts(cluster, namespace)
        everything = [
            *(e for e in everything if not any(is_template_of(e, r) for r in rollouts)),
            *rollouts,
        ]
    found = await _matching(everything, name, topology)
    if len(found) > 1:
        options = listing([code(str(Target.of(item, cluster))) for item in found], 6)
        raise Impossible(f"{code(name)} could be {options}. Say which.")
    if not found:
        if Kind.DEPLOYMENT in kinds:
            await _refuse_config_map(cluster, namespace, name)
        what = " or ".join(kinds)
        where = f" in {code(namespace)}" if namespace else ""
        near = difflib.get_close_matches(name, sorted({item.name for item in everything}))
        hint = f" Did you mean {' or '.join(map(code, near))}?" if near else ""
        if namespace and (others := await _namespaces_with(cluster, native, name, near=namespace)):
            hint += f" There is one in {listing(list(map(code, others)), 5)}."
        why = f"There is no {what} named {code(name[:80])}{where}.{hint}"
        raise NoSuchTarget(why, misspelt=bool(hint))
    if found[0].kind not in kinds:
        raise Impossible(
            f"{code(found[0].name)} is an Argo Rollout. I can abort its update with "
            f"`abort {found[0].name}`, or `roll {found[0].name} back`."
        )
    return found[0]


def cannot_edit(config_maps: Sequence[str], namespace: str, cluster: Cluster) -> str:
    """Returns why no action changes these ConfigMaps, with the command that does."""
    edit = f"kubectl -n {namespace} edit configmap {' '.join(config_maps[:5])}"
    command = code(in_context(edit, cluster.context))
    return (
        "I cannot read or edit a ConfigMap, and a rollback will not help: it leaves ConfigMaps as "
        f"they are. Change it in Git or with {command}, and then restart what reads it."
    )


async def _refuse_config_map(cluster: Cluster, namespace: str, name: str) -> None:
    """Raises `Impossible` if the name is a ConfigMap's."""
    with suppress(Denied):
        for found in (await cluster.list(Kind.CONFIG_MAP, namespace, fields=_named(name))).items:
            raise Impossible(cannot_edit([found.name], found.namespace, cluster))


async def _argo_rollouts(cluster: Cluster, namespace: str) -> list[Object]:
    """Returns the Argo Rollouts that own ReplicaSets. This also works if Argo is not installed."""
    try:
        replica_sets = await cluster.list(Kind.REPLICA_SET, namespace, labels=ARGO_HASH_LABEL)
    except Forbidden:
        # A role that cannot read ReplicaSets may still scale or restart a Deployment.
        return []
    return list(argo_rollouts((), replica_sets.items))


async def _matching(items: Sequence[Object], name: str, topology: GetTopology) -> list[Object]:
    """Returns the objects with that name, or else that name label, or else a similar name."""
    exact = [item for item in items if item.name == name] or [
        item for item in items if name in _other_names(item)
    ]
    if exact or not items:
        return exact
    names = (await topology()).spelled_in(name, {item.name for item in items})
    return [item for item in items if item.name in names]


def _other_names(item: Object) -> list[str | None]:
    """Returns the object's name labels, and for an autoscaler the name of what it scales."""
    return [*map(item.labels.get, _NAME_LABELS), item.spec.get("scaleTargetRef", {}).get("name")]


async def _namespaces_with(
    cluster: Cluster, kinds: Sequence[Kind], name: str, *, near: str
) -> list[str]:
    """Returns the namespaces that have such an object, those containing `near` first."""
    try:
        listings = await asyncio.gather(*(cluster.list(k, fields=_named(name)) for k in kinds))
    except Denied:
        return []
    namespaces = {item.namespace for one in listings for item in one.items}
    return sorted(namespaces, key=lambda namespace: (near not in namespace, namespace))


def _named(name: str) -> str:
    """Returns a field selector for this name."""
    return "metadata.name=" + "".join(
        f"\\{letter}" if letter in "\\,=" else letter for letter in name
    )
