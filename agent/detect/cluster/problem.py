"""Defines `Problem`, which is what is wrong with one Kubernetes object, and the kinds of fault."""

import re
from dataclasses import dataclass
from enum import StrEnum

from agent.wording import excerpt
from stores.kubernetes import Object, timestamp

# New pods are unready or unscheduled for a while in every rollout.
SETTLING_SECONDS = 60
# A kubelet forgets a container's crashes once it has run for this long.
RECOVERY_SECONDS = 600

_MISSING = re.compile(r'\b(secret|configmap|serviceaccount)s? "([^"]+)" not found')
_MISSING_KEY = re.compile(r"find key \S+ in (Secret|ConfigMap)|(secret|configmap) references non-")


class FaultKind(StrEnum):
    """The kinds of fault, in the order in which they are listed: causes before their effects."""

    BAD_NODE = "bad_node"
    SCHEDULER_DOWN = "scheduler_down"
    PROXY_DOWN = "proxy_down"
    OOM_KILLED = "oom_killed"
    IMAGE_PULL = "image_pull"
    MISSING_SECRET = "missing_secret"
    MISSING_CONFIG_MAP = "missing_config_map"
    MISSING_SERVICE_ACCOUNT = "missing_service_account"
    INIT_FAILING = "init_failing"
    CRASH_LOOP = "crash_loop"
    RUN_FAILED = "run_failed"
    CANNOT_START = "cannot_start"
    QUOTA = "quota"
    UNBOUND_CLAIM = "unbound_claim"
    UNSCHEDULABLE = "unschedulable"
    NOT_SCHEDULED = "not_scheduled"
    ZERO_REPLICAS = "zero_replicas"
    WRONG_PORT = "wrong_port"
    NO_ENDPOINTS = "no_endpoints"
    PROBE_FAILING = "probe_failing"
    EVICTED = "evicted"
    UNAVAILABLE = "unavailable"
    STUCK_ROLLOUT = "stuck_rollout"
    ABORTED_ROLLOUT = "aborted_rollout"
    MEMORY_NEAR_LIMIT = "memory_near_limit"

    @property
    def rank(self) -> int:
        return list(FaultKind).index(self)


@dataclass(frozen=True, slots=True)
class Problem:
    """What is wrong with one Kubernetes object, and since when."""

    kind: FaultKind
    # The object that shows it.
    about: Object
    # A plain sentence without its full stop.
    text: str
    # None if the cluster no longer has the time, which means long ago.
    since: float | None
    # When it last happened, if it has recovered since.
    until: float | None = None


def missing_reference(message: str) -> tuple[FaultKind, str] | None:
    """Returns a kind and text if the message is about a missing Secret, ConfigMap or account."""
    kinds = {
        "secret": (FaultKind.MISSING_SECRET, "Secret"),
        "configmap": (FaultKind.MISSING_CONFIG_MAP, "ConfigMap"),
        "serviceaccount": (FaultKind.MISSING_SERVICE_ACCOUNT, "service account"),
    }
    if found := _MISSING.search(message):
        kind, noun = kinds[found[1]]
        return kind, f"{noun} {found[2]} does not exist"
    if found := _MISSING_KEY.search(message):
        return kinds[(found[1] or found[2]).lower()][0], quoted(message)
    return None


def quoted(message: str) -> str:
    """Returns a Kubernetes message, redacted and shortened for use inside a sentence."""
    return excerpt(message, 240).rstrip(". ")


def changed_at(item: Object, condition: str) -> float:
    """Returns when the object's condition last changed, or 0 if that is unknown."""
    return timestamp(item.condition(condition).get("lastTransitionTime"))


def is_false(item: Object, condition: str) -> bool:
    return item.condition(condition).get("status") == "False"
