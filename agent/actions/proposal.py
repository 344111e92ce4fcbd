"""A proposal, its states, and the ledger that stores it.

The normal path is pending → claimed → writing → applied → measuring, and then recovered, not
recovered, unknown or done.
"""

import hashlib
import time
from collections.abc import Callable
from enum import StrEnum
from typing import Any

from pydantic import BaseModel

from agent.actions.plan import Plan
from agent.actions.targets import ALERT
from agent.events import Prose
from stores.db.audit import Audit, AuditEntry
from stores.db.database import Database
from stores.db.proposals import ProposalRow, Proposals
from stores.types.evidence import Symptom
from stores.types.telemetry import HOUR, Query

BOT = "oncall-bot"


class Status(StrEnum):
    # The bot may not run it, so the card shows the command and has no button.
    MANUAL = "manual"
    PENDING = "pending"

    CLAIMED = "claimed"
    # The write may or may not have arrived.
    WRITING = "writing"
    APPLIED = "applied"
    MEASURING = "measuring"

    RECOVERED = "recovered"
    NOT_RECOVERED = "not_recovered"
    UNKNOWN = "unknown"
    # It was carried out, and is not credited with a recovery.
    DONE = "done"

    # In these four, nothing was written.
    REJECTED = "rejected"
    EXPIRED = "expired"
    STALE = "stale"
    FAILED = "failed"


class Person(BaseModel):
    id: str
    name: str
    # The approving groups that they are known to be in.
    groups: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"


class Proposal(BaseModel):
    """A planned action in a thread, with its approvals, its status and its measured effect."""

    id: str
    thread: str
    version: int = 0
    status: Status
    # Markdown written by code: why it has no button, why it ended as it did, or the figures.
    detail: str = ""
    plan: Plan
    reason: Prose | None = None
    symptom: Symptom | None = None
    # The asker's time zone, for the times on the card.
    zone: str
    expires_at: float
    # The IDs of the proposal that this one undoes, and of the earlier card that it replaces.
    undoes: str = ""
    replaces: str = ""
    approvals_needed: int = 1
    approvers: list[Person] = []

    changed_at: float = 0
    claimed_at: float | None = None
    # The target's `metadata.generation` when it was checked before the write.
    generation: int | None = None
    written_at: float | None = None
    rolled_out_at: float | None = None
    measured: Query | None = None
    # The symptom was gone before the approval, so the action is not what fixed it.
    already_clear: bool = False
    # When the problem ended, whether or not this action ended it.
    cleared_at: float | None = None
    # Of several actions that see one recovery, only one tells the thread.
    announces_recovery: bool = False
    # Whether something outside the incident was still wrong at the recovery.
    has_other_trouble: bool = False
    # Markdown: a measurement that showed the symptom still bad while the action was under way.
    bad_news: str = ""

    @property
    def subject(self) -> str:
        """The key that the hourly limit counts by.

        For a pod it is the workload, as pod names change.
        """
        plan = self.plan
        # Many alerts share one name.
        which = f"/{plan.target.uid}" if plan.target.kind == ALERT else ""
        return f"{plan.cluster}/{plan.workload or plan.target}{which}"

    @property
    def approved_by(self) -> str:
        return " and ".join(map(str, self.approvers))

    @property
    def is_open(self) -> bool:
        return self.status in (Status.PENDING, Status.MANUAL)

    @property
    def is_under_way(self) -> bool:
        return self.status in (Status.CLAIMED, Status.WRITING, Status.APPLIED, Status.MEASURING)

    @property
    def is_fix(self) -> bool:
        """Whether it is credited with a recovery."""
        return self.status is Status.RECOVERED and not self.already_clear

    @property
    def ended_unwritten(self) -> bool:
        return self.status in (Status.REJECTED, Status.EXPIRED, Status.STALE, Status.FAILED)

    @property
    def can_undo(self) -> bool:
        """Whether Undo is offered. An undo is exempt from the limits, so it has no undo itself."""
        return self.written_at is not None and self.plan.undo is not None and not self.undoes


class VersionConflict(Exception):
    """Another worker changed the proposal first. Read it again."""


def proposal_id(thread: str, key: str) -> str:
    return hashlib.sha256(f"{thread}\n{key}".encode()).hexdigest()[:16]


def action_lane(proposal_id: str) -> str:
    return f"action:{proposal_id}"


class Ledger:
    """Stores proposals. Each change is a compare-and-swap that also writes the audit trail."""

    def __init__(self, database: Database, clock: Callable[[], float] = time.time) -> None:
        self._proposals = Proposals(database)
        self.audit = Audit(database)
        self.clock = clock

    async def get(self, proposal_id: str) -> Proposal | None:
        row = await self._proposals.get(proposal_id)
        return Proposal.model_validate(row.body) if row else None

    async def latest(self, proposal: Proposal) -> Proposal:
        return await self.get(proposal.id) or proposal

    async def in_thread(self, thread: str) -> list[Proposal]:
        """Returns the thread's proposals, oldest first."""
        return [
            Proposal.model_validate(row.body) for row in await self._proposals.in_thread(thread)
        ]

    async def paused(self) -> bool:
        return await self.audit.pause() is not None

    async def others_this_hour(self, proposal: Proposal) -> int:
        """Counts the other actions on the same workload or object in the last hour."""
        since, besides = self.clock() - HOUR, [proposal.id]
        # A replacement card is planned while the old one is still claimed, so do not count the old
        # one.
        if (replaced := await self.get(proposal.replaces)) and replaced.written_at is None:
            besides.append(replaced.id)
        return await self._proposals.count(proposal.subject, since=since, besides=besides)

    async def move(
        self, proposal: Proposal, status: Status, detail: str = "", **changes: Any
    ) -> Proposal:
        """Moves the proposal to another status, with the bot as the actor."""
        return await self.save(proposal, status, BOT, status=status, detail=detail, **changes)

    async def save(self, proposal: Proposal, event: str, actor: str, **changes: Any) -> Proposal:
        changes |= {"version": proposal.version + 1, "changed_at": self.clock()}
        new = proposal.model_copy(update=changes)
        row = ProposalRow(
            id=new.id,
            thread=new.thread,
            version=new.version,
            subject=new.subject,
            counted_at=None if new.undoes or new.ended_unwritten else new.claimed_at,
            created_at=new.plan.made_at,
            body=new.model_dump(mode="json"),
        )
        detail = new.reason.text if new.reason and event == "explained" else new.detail
        entry = self._entry(new, f"{new.id}:{new.version}", event, actor, detail)
        if not await self._proposals.save(row, entry):
            raise VersionConflict
        return new

    async def refuse(self, proposal: Proposal, key: str, actor: str, why: str) -> None:
        await self.audit.record(self._entry(proposal, key, "refused", actor, why))

    def _entry(self, proposal: Proposal, key: str, event: str, who: str, detail: str) -> AuditEntry:
        plan = proposal.plan
        return AuditEntry(
            key=key,
            actor=who,
            event=event,
            proposal=proposal.id,
            thread=proposal.thread,
            cluster=plan.cluster,
            target=str(plan.target),
            action=plan.command,
            before={change.field: change.before for change in plan.changes},
            after={change.field: change.after for change in plan.changes},
            detail=detail,
            at=self.clock(),
        )
