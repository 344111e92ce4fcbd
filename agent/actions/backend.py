"""The interface of a system that actions write to: a cluster or Alertmanager."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from agent.actions.action import Action, Impossible, Parameters
from agent.actions.definitions import ACTIONS
from agent.actions.definitions.cluster import ClusterAction
from agent.actions.plan import Plan
from agent.actions.proposal import Proposal, Status
from agent.actions.targets import Target
from agent.topology.components import Labels
from guards.policy import Size
from stores.types.evidence import Symptom

NO_CLUSTER = "I am not connected to a cluster. Set `KUBECONFIG`, or run me in one."


@dataclass(frozen=True, slots=True)
class ThreadSubject:
    """What a thread is about. It fills in what a request in that thread leaves out."""

    # The namespace meant when the request names none.
    namespace: str = ""
    symptom: Symptom | None = None
    # The labels of its alerts, redacted.
    alerts: Sequence[Labels] = ()


class PendingWrite(Protocol):
    """A change that is ready to send, computed from the target's current state."""

    @property
    def size(self) -> Size: ...

    @property
    def digest(self) -> str:
        """A hash of the change, which is equal for two drafts of the same change."""

    async def plan(self, proposal_id: str, now: float, *, dry_run: bool) -> tuple[Plan, str | None]:
        """Returns the plan, and a message if the bot lacks the rights to carry it out."""

    async def write(self, proposal: Proposal) -> str:
        """Makes the change, marked with the proposal's id. Returns the new `Plan.after`."""


class LostWrite(Enum):
    """What to do about a write that got no response, when the target lacks the proposal's ID."""

    # The write happened: the object that it removes is gone.
    HAPPENED = auto()
    # It may have happened, and must not be sent again.
    UNKNOWN = auto()
    # Send it again now. It is conditional, so it cannot be applied twice.
    RESEND = auto()
    # It is not conditional, so send it again only once the first request must have timed out.
    RESEND_LATER = auto()


@dataclass(frozen=True, slots=True)
class Inspection:
    """The current state of an approved proposal's target."""

    # The target carries the proposal's ID, so the write happened.
    written: bool
    if_lost: LostWrite
    # How the target has changed since the card was made, as a sentence, or "".
    changed: str
    # Drafts the action again from this same reading. Raises `Impossible`.
    redraft: Callable[[], Awaitable[PendingWrite]]
    generation: int | None = None


@dataclass(frozen=True, slots=True)
class NextStatus:
    status: Status
    # Markdown.
    detail: str = ""


class Backend(Protocol):
    @property
    def title(self) -> str:
        """The backend's name in the audit trail."""

    async def find(self, request: Parameters, subject: ThreadSubject) -> Target:
        """Returns the one target that the request means, or raises `Impossible`."""

    async def action_for(self, request: Parameters, target: Target) -> Action:
        """Returns the requested action with its parameters, or raises `Impossible`."""

    async def draft(self, action: Action, target: Target, now: float) -> PendingWrite:
        """Reads the target and drafts the change, or raises `Impossible`."""

    async def inspect(self, proposal: Proposal) -> Inspection: ...

    async def note_approval(self, proposal: Proposal, now: float) -> None:
        """Leaves a record of who approved the write, if the write itself holds none."""

    async def follow(self, proposal: Proposal, now: float) -> NextStatus | None:
        """Returns the proposal's next status after the write, or None while it is taking effect."""

    async def overwritten(self, proposal: Proposal) -> NextStatus | None:
        """Returns the proposal's final status if its target was changed again, or else None."""


@dataclass(frozen=True, slots=True)
class Backends:
    cluster: Backend | None
    alertmanager: Backend | None

    def of(self, verb: str) -> Backend:
        """Returns the backend of this action. Raises `Impossible` if it is not configured."""
        if issubclass(ACTIONS[verb], ClusterAction):
            if self.cluster is None:
                raise Impossible(NO_CLUSTER)
            return self.cluster
        if self.alertmanager is None:
            raise Impossible("I am not connected to an Alertmanager. Set `ALERTMANAGER_URL`.")
        return self.alertmanager
