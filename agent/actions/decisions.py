"""Handles a click on a card: approve, reject, undo or propose again.

It never writes to a target.
"""

from dataclasses import dataclass
from typing import Literal

from agent.actions.proposal import Ledger, Person, Proposal, Status, VersionConflict
from agent.actions.proposer import Proposer, forbidden
from agent.actions.report import headline
from agent.wording import plain
from guards.policy import Policy, may_approve
from stores.types.telemetry import HOUR

Button = Literal["approve", "reject", "undo", "again"]

# After this long, a click on Undo may be a mistake, so the undo gets a card to approve first.
UNDO_SECONDS = HOUR


@dataclass(frozen=True, slots=True)
class Click:
    # Unique to this click, and the same when it is handled again after a crash.
    key: str
    button: Button
    person: Person


class NotAllowed(Exception):
    """The person is not an approver here."""


class _Declined(Exception):
    """The click changes nothing, for the reason given in Markdown."""


class Decisions:
    def __init__(self, ledger: Ledger, policy: Policy, proposer: Proposer) -> None:
        self._ledger = ledger
        self._policy = policy
        self._proposer = proposer

    async def decide(self, proposal: Proposal, click: Click) -> str:
        """Applies the click and returns the reply, in Markdown. Raises `NotAllowed`."""
        person = click.person
        try:
            if not self._is_approver(proposal, person):
                why = f"Clicked {click.button}, but is not an approver."
                await self._ledger.refuse(proposal, click.key, str(person), why)
                raise NotAllowed
            return await self._carry_out(await self._ledger.latest(proposal), click)
        except _Declined as declined:
            await self._ledger.refuse(proposal, click.key, str(person), str(declined))
            return str(declined)
        except VersionConflict:
            return await self.decide(proposal, click)

    async def _carry_out(self, proposal: Proposal, click: Click) -> str:
        if proposal.status is Status.PENDING and self._ledger.clock() >= proposal.expires_at:
            proposal = await self._ledger.move(proposal, Status.EXPIRED)
        match click.button, proposal.status:
            case "approve" | "again", Status.EXPIRED:
                raise _Declined(await self._renew(proposal, click.person))
            case "approve", Status.PENDING:
                return await self._approve(proposal, click.person)
            case "reject", Status.PENDING:
                detail = f"{plain(click.person.name)} rejected it."
                await self._ledger.save(
                    proposal, "rejected", str(click.person), status=Status.REJECTED, detail=detail
                )
                return "Rejected. Nothing was changed."
            case "undo", _:
                return await self._undo(proposal, click)
        raise _Declined(f"This was already decided. {headline(proposal)}")

    async def _approve(self, proposal: Proposal, person: Person) -> str:
        target = proposal.plan.target
        await self._check_permitted(proposal)
        # The policy may have changed since the first of two approvals.
        earlier = [other for other in proposal.approvers if self._is_approver(proposal, other)]
        if person.id in (other.id for other in earlier):
            raise _Declined("You have approved this already. It needs a second person.")
        approvers = [*earlier, person]
        needed = self._policy.in_cluster(target.cluster).approvals_needed(target.namespace)
        changes: dict[str, object] = {"approvers": approvers, "approvals_needed": needed}
        if len(approvers) >= needed:
            changes |= {"status": Status.CLAIMED, "claimed_at": self._ledger.clock()}
        await self._ledger.save(proposal, "approved", str(person), **changes)
        if len(approvers) < needed:
            return "Your approval is recorded. It runs once a second person approves."
        return "Approved. The card shows how it goes."

    async def _renew(self, expired: Proposal, person: Person) -> str:
        fresh = await self._proposer.again(expired, str(person))
        offer = fresh if isinstance(fresh, str) else "A fresh one is in the thread."
        return f"That card expired, so nothing was changed. {offer}"

    async def _undo(self, done: Proposal, click: Click) -> str:
        if not done.can_undo or done.plan.undo is None:
            raise _Declined("There is nothing to undo on this card.")
        await self._check_permitted(done)
        earlier = await self._ledger.in_thread(done.thread)
        # An undo that still waits for its approvals takes this click as one of them.
        undo: Proposal | str | None = next(
            (one for one in earlier if one.undoes == done.id and _is_alive(one)), None
        )
        undo = undo or next((one for one in earlier if _is_offered_for(one, done)), None)
        undo = undo or await self._proposer.undo(done, done.plan.undo, click.key, str(click.person))
        if isinstance(undo, str):
            raise _Declined(f"Nothing was undone. {undo}")
        if not undo.undoes:
            raise _Declined(
                "Nothing was undone: the target has changed. A fresh proposal is in the thread."
            )
        if self._ledger.clock() - (done.written_at or 0) > UNDO_SECONDS and not undo.approvers:
            return (
                "The action ran over an hour ago. To undo it, approve the new card in the thread."
            )
        return await self._carry_out(undo, Click(click.key, "approve", click.person))

    async def _check_permitted(self, proposal: Proposal) -> None:
        plan = proposal.plan
        if why := await forbidden(self._ledger, self._policy, plan.action, plan.target):
            raise _Declined(f"Nothing was changed. {why}")

    def _is_approver(self, proposal: Proposal, person: Person) -> bool:
        target = proposal.plan.target
        policy = self._policy.in_cluster(target.cluster)
        return may_approve(policy, target.namespace, {person.id, *person.groups})


def _is_offered_for(proposal: Proposal, done: Proposal) -> bool:
    """Whether it is the pending card made by an Undo of `done` after the target had changed."""
    return proposal.status is Status.PENDING and proposal.replaces == done.id


def _is_alive(proposal: Proposal) -> bool:
    return not proposal.ended_unwritten and proposal.status is not Status.MANUAL
