"""Actions that add capacity: a larger volume, and a higher maximum for an autoscaler."""

import json
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from agent.actions import amounts, targets
from agent.actions.action import REPLICAS, Impossible, Parameters, target_pattern
from agent.actions.definitions.cluster import ClusterAction, Patch, reference
from agent.actions.rollout import RolloutProgress
from agent.wording import code, counted
from guards.policy import OptIn, Size
from stores.kubernetes import Cluster, Kind, Object, amount

_CLAIM = target_pattern(r"volume claim|volume|claim|pvc|disk")
_AUTOSCALER = target_pattern(r"autoscaler|hpa")
_RAISE = r"(?:raise|increase|bump|set)"
_MAXIMUM = r"(?:(?:autoscaler|hpa)(?:'s)? )?max(?:imum)?(?: ?replicas)?"
# Takes precedence over `spec.storageClassName` (`GetPersistentVolumeClaimClass`).
_OLD_CLASS = "volume.beta.kubernetes.io/storage-class"


class GrowVolume(ClusterAction):
    kinds: ClassVar[tuple[Kind, ...]] = (Kind.CLAIM,)
    orders: ClassVar[tuple[str, ...]] = (
        rf"(?:grow|expand|extend|resize) {_CLAIM} to (?P<size>[\d.]+ ?(?:[mgt]i?b|[mgt]i|[gt]))",
    )
    opt_in: ClassVar[OptIn | None] = "volumes"
    revertible: ClassVar[bool] = False
    verb: Literal["grow_volume"] = "grow_volume"
    size: str

    @classmethod
    def from_request(cls, request: Parameters, target: Object) -> Self:
        if not request.size:
            raise Impossible("Say which size to grow it to, such as `20Gi`.")
        return cls(size=amounts.storage(request.size))

    async def draft(self, target: Object, cluster: Cluster, now: float) -> Patch:
        name, resources = code(target.name), target.spec["resources"]
        if target.status.get("phase") != "Bound":
            raise Impossible(f"{name} is not bound to a volume, so it cannot grow.")
        # A volume can be larger than its claim asked for.
        before = max(resources["requests"]["storage"], _capacity(target), key=amount)
        if amount(self.size) <= amount(before):
            raise Impossible(f"{name} has {code(before)} already, and a volume cannot shrink.")
        storage_class = await _expandable_class(target, cluster)
        wanted = {"requests": resources["requests"] | {"storage": self.size}}
        return Patch(
            self,
            f"Grow the volume claim {name} to {self.size}",
            _patch_command(target, {"resources": {"requests": {"storage": self.size}}}),
            {"resources": resources | wanted},
            size=Size(volume_factor=amount(self.size) / amount(before)),
            notes=[
                f"Its StorageClass {code(storage_class)} allows it.",
                "If Git or an operator holds its size, change it there too.",
            ],
            warnings=["A volume can never shrink again, and a larger one may cost more."],
        )

    def progress(self, written: Object) -> RolloutProgress:
        size = _capacity(written)
        complete = amount(size) >= amount(self.size)
        resize = written.status.get("allocatedResourceStatuses", {}).get("storage", "")
        summary = f"The volume has {code(size)}{' now' if complete else ' still'}."
        if failed := resize.endswith(("Infeasible", "Failed")):
            summary += f" Its storage driver refused ({code(resize)})."
        elif written.condition("FileSystemResizePending").get("status") == "True":
            summary += " Its file system waits to grow, which may need its pod to restart."
        return RolloutProgress(complete, failed and not complete, summary)


class RaiseAutoscaler(ClusterAction):
    kinds: ClassVar[tuple[Kind, ...]] = (Kind.AUTOSCALER,)
    orders: ClassVar[tuple[str, ...]] = (
        rf"{_RAISE} {_AUTOSCALER}(?:'s)? {_MAXIMUM} {REPLICAS}",
        rf"{_RAISE} (?:the )?{_MAXIMUM} (?:of|for|on) {_AUTOSCALER} {REPLICAS}",
    )
    opt_in: ClassVar[OptIn | None] = "autoscalers"
    verb: Literal["raise_autoscaler"] = "raise_autoscaler"
    maximum: int
    # Only an undo may lower the maximum.
    restores: bool = False

    @classmethod
    def from_request(cls, request: Parameters, target: Object) -> Self:
        if request.replicas is None or not 0 <= request.replicas < 2**31:
            raise Impossible("Say how many replicas the new maximum is.")
        return cls(maximum=request.replicas)

    async def draft(self, target: Object, cluster: Cluster, now: float) -> Patch:
        name, before = code(target.name), target.spec["maxReplicas"]
        if self.maximum <= before and not self.restores:
            raise Impossible(f"The maximum of {name} is {before}, and the bot only raises it.")
        scaled, running = target.spec["scaleTargetRef"], target.status.get("currentReplicas")
        notes = [f"It scales {code(scaled['kind'] + '/' + scaled['name'])}."]
        warnings = []
        if running is not None and running > self.maximum:
            warnings.append(f"It runs {counted(running, 'replica')} now, so some will be stopped.")
        elif running is not None and running < before < self.maximum:
            warnings.append(f"It runs {running} of its {before} now, so this adds no pod yet.")
        change = "Raise" if self.maximum > before else "Lower"
        return Patch(
            self,
            f"{change} the maximum of the autoscaler {name} to {self.maximum}",
            _patch_command(target, {"maxReplicas": self.maximum}),
            {"maxReplicas": self.maximum},
            undo=RaiseAutoscaler(maximum=before, restores=True),
            size=Size(replicas=(before, self.maximum)),
            notes=notes,
            warnings=warnings,
        )


async def _expandable_class(claim: Object, cluster: Cluster) -> str:
    """Returns the name of the claim's StorageClass. Raises `Impossible` if it forbids growing."""
    name = claim.annotations.get(_OLD_CLASS, claim.spec.get("storageClassName"))
    found = await targets.read(cluster, Kind.STORAGE_CLASS, "", name) if name else None
    if found is None:
        raise Impossible(f"{code(claim.name)} has no StorageClass, so Kubernetes cannot grow it.")
    if not found.raw.get("allowVolumeExpansion"):
        raise Impossible(
            f"{code(claim.name)} cannot grow: its StorageClass {code(found.name)} does not set "
            "`allowVolumeExpansion`."
        )
    return found.name


def _capacity(claim: Object) -> str:
    return str(claim.status.get("capacity", {}).get("storage", "0"))


def _patch_command(target: Object, spec: Mapping[str, Any]) -> list[str]:
    return ["patch", reference(target), "-p", json.dumps({"spec": spec}, separators=(",", ":"))]
