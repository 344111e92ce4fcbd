"""Aborts an Argo Rollout's update, with the patch that `kubectl argo rollouts abort` sends."""

from typing import ClassVar, Literal, Self

from agent.actions.action import Impossible, Parameters, lower_first, target_pattern
from agent.actions.definitions.cluster import ClusterAction, Patch
from agent.actions.rollout import RolloutProgress
from agent.topology.argo_rollouts import is_updating
from agent.wording import code
from guards.policy import OptIn
from stores.kubernetes import Cluster, Kind, Object

_UPDATE = r"(?:argo )?rollout|canary|update|release"


class AbortUpdate(ClusterAction):
    kinds: ClassVar[tuple[Kind, ...]] = (Kind.ROLLOUT,)
    orders: ClassVar[tuple[str, ...]] = (
        rf"abort (?:the )?(?:{_UPDATE}) (?:of|for|on) {target_pattern('service')}",
        rf"abort {target_pattern(_UPDATE)}(?:'s (?:{_UPDATE}))?",
    )
    opt_in: ClassVar[OptIn | None] = "rollouts"
    replaces_pods: ClassVar[bool] = True
    verb: Literal["abort"] = "abort"
    # The hash of the update's template, so that a card never aborts a later update.
    update: str
    # Only an undo sets this to false, which lets the update start again.
    aborts: bool = True

    @classmethod
    def from_request(cls, request: Parameters, target: Object) -> Self:
        return cls(update=target.status.get("currentPodHash", ""))

    def undo_title(self, title: str, name: str) -> str:
        return f"Undo the abort: {lower_first(title)}"

    async def draft(self, target: Object, cluster: Cluster, now: float) -> Patch:
        name = code(target.name)
        if target.status.get("stableRS") in (None, target.status.get("currentPodHash")):
            raise Impossible(f"{name} has no update under way. Say `roll {target.name} back`.")
        if target.status["currentPodHash"] != self.update:
            raise Impossible(f"{name} has begun another update since.")
        if is_updating(target) != self.aborts:
            raise Impossible(
                f"The update of {name} is {'already' if self.aborts else 'not'} aborted."
            )
        verb = ["abort"] if self.aborts else ["retry", "rollout"]
        notes = [
            "Argo returns all traffic to the stable revision.",
            "The Rollout keeps the new template, and stays Degraded until that is changed.",
        ]
        return Patch(
            self,
            f"{verb[0].capitalize()} the update of the Argo Rollout {name}",
            ["argo", "rollouts", *verb, target.name],
            status={"abort": self.aborts},
            undo=AbortUpdate(update=self.update, aborts=not self.aborts),
            notes=notes if self.aborts else ["The update starts again from its first step."],
            leaves_trace=False,
        )

    def progress(self, written: Object) -> RolloutProgress:
        name = code(written.name)
        if not self.aborts:
            return RolloutProgress(True, False, f"The update of {name} may go on.")
        if not written.status.get("abort"):
            return RolloutProgress(
                False, True, f"The update of {name} was retried or replaced since."
            )
        if written.condition("Progressing").get("reason") != "RolloutAborted":
            return RolloutProgress(False, False, f"Argo has not yet acted on the abort of {name}.")
        return RolloutProgress(True, False, f"Argo has aborted the update of {name}.")
