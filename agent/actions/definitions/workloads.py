"""Actions on workloads, pods and nodes: restart, scale, resize, evict and cordon."""

import copy
from datetime import UTC, datetime
from typing import ClassVar, Literal, Self

from agent.actions import amounts
from agent.actions.action import (
    AMOUNT,
    REPLICAS,
    SET,
    Impossible,
    Parameters,
    lower_first,
    target_pattern,
)
from agent.actions.definitions.cluster import ClusterAction, Patch, reference
from agent.wording import code, counted, listing
from guards.policy import OptIn, Size
from stores.kubernetes import (
    WORKLOADS,
    Cluster,
    Json,
    Kind,
    Object,
    amount,
)

RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"
# When a container has no amount yet, the policy's size limit is applied relative to these.
_USUAL = {"cpu": "1", "memory": "1Gi"}

_TARGET = target_pattern(r"deployment|statefulset|daemonset|service|pod|node")


class Restart(ClusterAction):
    kinds: ClassVar[tuple[Kind, ...]] = WORKLOADS
    orders: ClassVar[tuple[str, ...]] = (rf"(?:restart|bounce) {_TARGET}",)
    # GitOps tools do not revert a restart, since Git has no restartedAt annotation.
    revertible: ClassVar[bool] = False
    replaces_pods: ClassVar[bool] = True
    verb: Literal["restart"] = "restart"

    async def draft(self, target: Object, cluster: Cluster, now: float) -> Patch:
        template = copy.deepcopy(target.spec["template"])
        stamp = f"{datetime.fromtimestamp(now, UTC):%Y-%m-%dT%H:%M:%SZ}"
        template["metadata"].setdefault("annotations", {})[RESTARTED_AT] = stamp
        return Patch(
            self,
            f"Restart {code(target.name)}",
            ["rollout", "restart", reference(target)],
            {"template": template},
        )


class Scale(ClusterAction):
    kinds: ClassVar[tuple[Kind, ...]] = (Kind.DEPLOYMENT, Kind.STATEFUL_SET)
    orders: ClassVar[tuple[str, ...]] = (
        rf"scale (?:up |down )?{_TARGET}(?: up| down)? {REPLICAS}",
    )
    verb: Literal["scale"] = "scale"
    replicas: int

    @classmethod
    def from_request(cls, request: Parameters, target: Object) -> Self:
        if request.replicas is None or not 0 <= request.replicas < 2**31:
            raise Impossible("Say how many replicas to scale to: a whole number, 1 or more.")
        return cls(replicas=request.replicas)

    def undo_title(self, title: str, name: str) -> str:
        return f"Undo the scaling: {lower_first(title)}"

    async def draft(self, target: Object, cluster: Cluster, now: float) -> Patch:
        before = target.spec["replicas"]
        return Patch(
            self,
            f"Scale {code(target.name)} to {counted(self.replicas, 'replica')}",
            ["scale", reference(target), f"--replicas={self.replicas}"],
            {"replicas": self.replicas},
            undo=Scale(replicas=before),
            size=Size(replicas=(before, self.replicas)),
        )


class Resize(ClusterAction):
    """Sets a container's CPU or memory."""

    kinds: ClassVar[tuple[Kind, ...]] = WORKLOADS
    orders: ClassVar[tuple[str, ...]] = tuple(
        rf"{SET} {words} to (?P<{resource}>{AMOUNT})"
        for resource in ("cpu", "memory")
        for words in (
            rf"{_TARGET}(?:'s)? {resource}(?: limit)?",
            rf"(?:the )?{resource}(?: limit)? (?:of|for|on) {_TARGET}",
        )
    )
    replaces_pods: ClassVar[bool] = True
    verb: Literal["resources"] = "resources"
    container: str
    # Such as {"limits": {"memory": "1Gi"}}. None removes an amount.
    amounts: dict[str, dict[str, str | None]]

    @classmethod
    def from_request(cls, request: Parameters, target: Object) -> Self:
        container = _container(target.spec["template"], request.container, likely=target.name)
        return cls(container=container["name"], amounts=_amounts_to_set(request, container))

    async def draft(self, target: Object, cluster: Cluster, now: float) -> Patch:
        template = copy.deepcopy(target.spec["template"])
        resources = _container(template, self.container).setdefault("resources", {})
        command = ["set", "resources", reference(target), "-c", self.container]
        undo: dict[str, dict[str, str | None]] = {}
        factor = 1.0
        for part, wanted in self.amounts.items():
            old = resources.get(part, {})
            undo[part] = {name: old.get(name) for name in wanted}
            resources[part] = {name: value for name, value in (old | wanted).items() if value}
            command.append(f"--{part}=" + ",".join(f"{n}={v or 0}" for n, v in wanted.items()))
            factor = max(factor, *(_factor(name, old.get(name), wanted[name]) for name in wanted))
        # Where both change, the title gives the limit.
        new = {name: value for wanted in self.amounts.values() for name, value in wanted.items()}
        new |= self.amounts.get("limits", {})
        what = " and ".join(sorted(new)).replace("cpu", "CPU")
        to = " and ".join(new[name] or "none" for name in sorted(new))
        return Patch(
            self,
            f"Set the {what} of {code(target.name)} to {to}",
            command,
            {"template": template},
            undo=Resize(container=self.container, amounts=undo),
            size=Size(resource_factor=factor),
        )


class Evict(ClusterAction):
    kinds: ClassVar[tuple[Kind, ...]] = (Kind.POD,)
    orders: ClassVar[tuple[str, ...]] = (rf"evict {_TARGET}",)
    revertible: ClassVar[bool] = False
    verb: Literal["evict"] = "evict"

    async def draft(self, target: Object, cluster: Cluster, now: float) -> Patch:
        if "deletionTimestamp" in target.metadata:
            raise Impossible(f"{code(target.name)} is already shutting down.")
        return Patch(
            self,
            f"Evict {code(target.name)}",
            ["delete", reference(target)],
            notes=["An eviction honours disruption budgets. `kubectl delete` does not."],
            warnings=[] if target.controller else ["Nothing manages this pod: it will not return."],
        )


class Cordon(ClusterAction):
    kinds: ClassVar[tuple[Kind, ...]] = (Kind.NODE,)
    orders: ClassVar[tuple[str, ...]] = (rf"(?P<action>cordon|uncordon) {_TARGET}",)
    opt_in: ClassVar[OptIn | None] = "nodes"
    revertible: ClassVar[bool] = False
    verb: Literal["cordon", "uncordon"]

    def undo_title(self, title: str, name: str) -> str:
        undone = "uncordon" if self.verb == "cordon" else "cordon"
        return f"Undo the {undone}: {lower_first(title)}"

    async def draft(self, target: Object, cluster: Cluster, now: float) -> Patch:
        closing = self.verb == "cordon"
        return Patch(
            self,
            f"{self.verb.capitalize()} {code(target.name)}",
            [self.verb, target.name],
            {"unschedulable": closing},
            undo=Cordon(verb="uncordon" if closing else "cordon"),
            notes=["Its pods keep running. No new ones are placed on it."] if closing else [],
        )


def _amounts_to_set(request: Parameters, container: Json) -> dict[str, dict[str, str | None]]:
    """Returns the amounts to set: the limit, or the request if there is no limit.

    A limit is never added, because a new limit could get the pod killed.
    """
    resources = container.get("resources", {})
    wanted = {"cpu": request.cpu and amounts.cpu(request.cpu)}
    wanted["memory"] = request.memory and amounts.memory(request.memory)
    changes: dict[str, dict[str, str | None]] = {}
    for name, value in wanted.items():
        if not value:
            continue
        limit, asked = (resources.get(part, {}).get(name) for part in ("limits", "requests"))
        if limit:
            changes.setdefault("limits", {})[name] = value
        # A request may not exceed its limit. One equal to it must stay equal, to keep the
        # Guaranteed QoS class.
        if not limit or (asked and (asked == limit or amount(asked) > amount(value))):
            changes.setdefault("requests", {})[name] = value
    if not changes:
        raise Impossible("Say how much CPU or memory to set.")
    return changes


def _container(template: Json, name: str, likely: str = "") -> Json:
    containers: dict[str, Json] = {one["name"]: one for one in template["spec"]["containers"]}
    name = name or (next(iter(containers)) if len(containers) == 1 else likely)
    if name not in containers:
        raise Impossible(f"Say which container: {listing(list(map(code, containers)), 10)}.")
    return containers[name]


def _factor(resource: str, before: str | None, after: str | None) -> float:
    if after is None:
        return 1
    old, new = amount(before or "0"), amount(after)
    if not old or not new:
        return new / amount(_USUAL[resource])
    return max(new / old, old / new)
