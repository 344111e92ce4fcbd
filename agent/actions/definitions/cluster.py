"""The base class of actions on a cluster. A subclass only describes its change, as a `Patch`."""

import shlex
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from agent.actions.action import Action, Parameters
from agent.actions.rollout import RolloutProgress
from guards.policy import Size
from stores.kubernetes import Cluster, Json, Kind, Object


@dataclass(frozen=True, slots=True)
class Patch:
    """The change that an action would make.

    `title` and `notes` are Markdown. `command` is the equivalent command, without `kubectl`.
    """

    # The action with every choice fixed, such as the revision. Drafting it again gives the same
    # change.
    pinned: "ClusterAction"
    title: str
    command: Sequence[str]
    # The fields of the target's spec to replace, each one whole. Empty for an eviction.
    spec: Mapping[str, Any] = field(default_factory=dict)
    # The target's annotations afterwards, if they change.
    annotations: Mapping[str, str] | None = None
    undo: "ClusterAction | None" = None
    size: Size = field(default_factory=Size)
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    # The fields of the target's status to set, in place of any change to its spec.
    status: Mapping[str, Any] = field(default_factory=dict)
    # The present template with the server's defaults, if the target's own lacks them.
    running: Json | None = None
    # A Job to create, in place of any change to the target.
    job: Json | None = None
    # False if evidence of the write may soon disappear. Such a write is never sent twice.
    leaves_trace: bool = True
    # Commands that the output of `command` is piped through.
    pipeline: Sequence[Sequence[str]] = ()

    def command_line(self, namespace: str, context: str) -> str:
        place = ["--context", context] if context else []
        place += ["-n", namespace] if namespace else []
        # kubectl refuses flags before the name of a plugin.
        is_plugin = self.command[0] == "argo"
        first = ["kubectl", *([*self.command, *place] if is_plugin else [*place, *self.command])]
        return " | ".join(map(shlex.join, (first, *self.pipeline)))


class ClusterAction(Action):
    # What its target may be.
    kinds: ClassVar[tuple[Kind, ...]]
    # Whether a GitOps tool or an operator would put the old value back.
    revertible: ClassVar[bool] = True

    @classmethod
    async def target_for(cls, named: Object, cluster: Cluster) -> Object:
        """Returns the object to act on, given the one that the request names."""
        return named

    @classmethod
    def from_request(cls, request: Parameters, target: Object) -> Self:
        """Returns the action. Raises `Impossible` if the request lacks something."""
        return cls.model_validate({"verb": request.action})

    @abstractmethod
    async def draft(self, target: Object, cluster: Cluster, now: float) -> Patch:
        """Returns what it would change. Raises `Impossible` if it cannot be done now."""

    def progress(self, written: Object) -> RolloutProgress | None:
        """Returns the written object's progress, or None to follow a normal rollout."""
        return None


def reference(target: Object) -> str:
    """Returns the object's name as kubectl takes it."""
    return f"{target.kind.lower()}/{target.name}"
