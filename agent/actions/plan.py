"""The stored plan of an action, and helpers for the errors of a write."""

import hashlib
from collections.abc import AsyncIterable
from http import HTTPStatus

import orjson
import stamina
from pydantic import BaseModel

from agent.actions.definitions import AnyAction
from agent.actions.targets import Target
from agent.wording import excerpt, plain
from guards.policy import OptIn
from stores.errors import StoreError
from stores.kubernetes import FieldChange, Forbidden, Refused


class Plan(BaseModel):
    """What an action will change.

    It stores hashes of the target and not the target itself, since a pod template can hold secrets.
    """

    action: AnyAction
    undo: AnyAction | None
    # The cluster's name, or "Alertmanager".
    cluster: str
    target: Target
    # The workload whose rollout is followed: the target, or the owner of a pod.
    workload: Target | None = None
    made_at: float
    title: str
    command: str
    changes: list[FieldChange]
    pods: list[str] = []
    pod_count: int = 0
    notes: list[str] = []
    warnings: list[str] = []
    # An autoscaler manages the replicas, so a new replica count does not make the card stale.
    autoscaled: bool = False
    # Digests of the target before and after, and of the edit between them.
    before: str
    after: str
    edit: str
    # The name of the Job that it creates, if it creates one.
    job: str = ""
    # False if evidence of the write may soon disappear. Such a write is never sent twice.
    leaves_trace: bool = True


def digest(value: object) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()


def is_conflict(error: BaseException) -> bool:
    return isinstance(error, Refused) and error.status == HTTPStatus.CONFLICT


def failure(error: StoreError, opt_in: OptIn | None = None) -> str:
    """Returns the error as Markdown. A refusal by RBAC names the role of the action's `opt_in`."""
    if isinstance(error, Refused) and "DisruptionBudget" in error.causes:
        return "A disruption budget forbids evicting this pod now."
    text = f"{error.source.title()}: {plain(excerpt(f'{error.reason}. {error.fix}', 400))}"
    if opt_in and isinstance(error, Forbidden) and " cannot " in error.reason:
        return f"{text} The role for this is `deploy/rbac-{opt_in}.yaml`."
    return text


def retry_conflicts() -> AsyncIterable[stamina.Attempt]:
    """Retries on a conflict, which any status update of the target can cause."""
    return stamina.retry_context(
        on=is_conflict, attempts=8, wait_initial=0.01, wait_jitter=0.05, wait_max=0.2
    )
