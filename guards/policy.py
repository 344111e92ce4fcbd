"""The rules for actions: who may approve them, where, how large and how often.

They are checked when an action is proposed, at the click, and again before the write. Each check
returns the reason for a refusal, as a sentence for people, or None.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

# The fields of `Policy` that each turn on one kind of action. All are off by default.
OptIn = Literal["nodes", "silences", "jobs", "volumes", "autoscalers", "rollouts"]

_SYSTEM_NAMESPACE = re.compile(r"(kube|openshift|gke)-.*|.*-system")


def _names(given: object) -> object:
    """A set of names from a TOML list, or from an environment variable's comma-separated text."""
    items = given.split(",") if isinstance(given, str) else given
    if not isinstance(items, list | tuple | set | frozenset):
        return given
    return frozenset(str(item).strip() for item in items) - {""}


def _approvers(given: object) -> object:
    names = _names(given)
    if isinstance(names, frozenset):
        for name in sorted(names):
            if not re.fullmatch(r"[UWS][A-Z0-9]+", name):
                raise ValueError(
                    f"{name!r} is not an ID. Use a member ID such as U012AB3CD (profile, "
                    "Copy member ID) or a user group ID such as S012AB3CD"
                )
    return names


Approvers = Annotated[frozenset[str], BeforeValidator(_approvers)]


class NamespaceRule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    approvers: Approvers = Field(
        frozenset(), description="Who may approve here, in place of the overall approvers."
    )
    two_approvers: bool = Field(False, description="Whether two different people must approve.")


class Rights(BaseModel):
    """Who may act in one cluster, where, and in what ways."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    approvers: Approvers = Field(frozenset(), description="User and user group IDs.")
    namespaces: Annotated[frozenset[str], BeforeValidator(_names)] = Field(
        frozenset(), description="The namespaces where actions may run."
    )
    namespace: dict[str, NamespaceRule] = Field({}, description="Rules for single namespaces.")
    nodes: bool = Field(False, description="Whether nodes may be cordoned and uncordoned.")
    silences: bool = Field(False, description="Whether alerts may be silenced in Alertmanager.")
    jobs: bool = Field(False, description="Whether a failed Job may be run again.")
    volumes: bool = Field(False, description="Whether a volume claim may be grown.")
    autoscalers: bool = Field(False, description="Whether an autoscaler's maximum may be raised.")
    rollouts: bool = Field(False, description="Whether an Argo Rollout may be aborted or undone.")

    # The oncall.toml table that sets these rights. Empty for the first cluster.
    _table: str = ""

    @model_validator(mode="after")
    def _check_namespaces(self) -> Self:
        for name in sorted(self.namespaces):
            if not re.fullmatch(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?", name):
                raise ValueError(f"{name!r} is not a namespace's name. List each one in full")
            if reason := protected(name):
                raise ValueError(reason)
        # A misspelt name would silently drop that namespace's stricter rule.
        if self.namespaces and (stray := self.namespace.keys() - self.namespaces):
            raise ValueError(
                f"{min(stray)!r} has a rule, but is not among the namespaces to act in"
            )
        return self

    def approvers_in(self, namespace: str) -> frozenset[str]:
        return self.namespace.get(namespace, NamespaceRule()).approvers or self.approvers

    def approvals_needed(self, namespace: str) -> int:
        return 2 if self.namespace.get(namespace, NamespaceRule()).two_approvers else 1

    def setting(self, key: Literal["approvers", "namespaces"]) -> str:
        """Returns the name of the variable or TOML key that sets `key`, in Markdown."""
        return f"`{key}` under {self._table}" if self._table else f"`ONCALL_{key.upper()}`"

    @property
    def table(self) -> str:
        return self._table or "`[actions]`"


class Policy(Rights):
    """The first cluster's rights, the limits for all clusters, and further clusters' rights."""

    max_replica_change: int = Field(
        10,
        ge=1,
        description="The most replicas that one action may add or remove, or add to a maximum.",
    )
    max_resource_factor: float = Field(
        4, gt=1, description="The most that one action may multiply or divide CPU or memory by."
    )
    max_volume_factor: float = Field(
        2, gt=1, description="The most that one action may multiply a volume's size by."
    )
    max_silence_hours: float = Field(24, gt=0, description="The longest silence.")
    max_per_hour: int = Field(3, ge=1, description="The most actions on one target in an hour.")
    expiry_minutes: float = Field(15, gt=0, description="How long a card can be approved.")
    rollout_minutes: float = Field(10, gt=0, description="How long a rollout is followed.")
    recovery_minutes: float = Field(
        3, gt=0, description="How long the bot waits for a recovery before it says there was none."
    )

    cluster: dict[str, Rights] = Field(
        {},
        description="The rights in each further cluster. It inherits none, but shares the limits.",
    )

    def in_cluster(self, name: str) -> "Policy":
        """Returns the policy for a cluster. A name with no entry means the first cluster."""
        if name not in self.cluster:
            return self
        own = self.model_copy(update=dict(self.cluster[name]))
        own._table = f"`[actions.cluster.{name}]`"
        return own


@dataclass(frozen=True, slots=True)
class Size:
    """How much an action changes, in the terms that the policy bounds."""

    # Before and after.
    replicas: tuple[int, int] | None = None
    # The largest ratio, either way, between an old and a new amount of CPU or memory.
    resource_factor: float = 1
    volume_factor: float = 1
    silence_minutes: int = 0


def protected(namespace: str) -> str | None:
    if _SYSTEM_NAMESPACE.fullmatch(namespace):
        return f"{namespace} is a system namespace, where the bot never acts."
    return None


def not_permitted(
    policy: Policy, namespace: str, opt_in: OptIn | None, *, paused: bool
) -> str | None:
    """Returns why the configuration does not let the bot act here, or None.

    For a node, and for an alert that names no namespace, `namespace` is "".
    """
    if not policy.approvers_in(namespace):
        return f"No approvers are set. List them in {policy.setting('approvers')}."
    if opt_in and not getattr(policy, opt_in):
        return (
            f"{opt_in.removesuffix('s').capitalize()} actions are off. "
            f"Set `{opt_in} = true` under {policy.table} in `oncall.toml`."
        )
    if namespace and namespace not in policy.namespaces:
        if opt_in != "silences":
            return f"The namespace {namespace} is not listed in {policy.setting('namespaces')}."
        # An installation with no cluster has no other reason to list namespaces.
        if policy.namespaces:
            return f"The alert's namespace is not listed in {policy.setting('namespaces')}."
    if paused:
        return "Actions are paused. `oncall actions resume` allows them again."
    return None


def too_large(policy: Policy, size: Size) -> str | None:
    if size.replicas:
        before, after = size.replicas
        if after == 0:
            return "The bot never scales to zero."
        if abs(after - before) > policy.max_replica_change:
            return (
                f"Going from {before} to {after} replicas is over the limit of "
                f"{policy.max_replica_change} added or removed at once."
            )
    if size.resource_factor > policy.max_resource_factor:
        return (
            f"That is a {size.resource_factor:.3g}× change in CPU or memory, and the limit is "
            f"{policy.max_resource_factor:g}× at once."
        )
    if size.volume_factor > policy.max_volume_factor:
        return (
            f"That makes the volume {size.volume_factor:.3g}× as large, and the limit is "
            f"{policy.max_volume_factor:g}× at once."
        )
    if size.silence_minutes > policy.max_silence_hours * 60:
        return f"A silence may last at most {policy.max_silence_hours:g} h."
    return None


def too_often(policy: Policy, in_last_hour: int) -> str | None:
    if in_last_hour >= policy.max_per_hour:
        return f"This target has reached its limit of actions per hour ({policy.max_per_hour})."
    return None


def may_approve(policy: Policy, namespace: str, identities: Iterable[str]) -> bool:
    """Whether a person is an approver. `identities` are their own ID and their known groups."""
    return not policy.approvers_in(namespace).isdisjoint(identities)
