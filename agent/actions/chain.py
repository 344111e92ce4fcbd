"""Runs an approved proposal: rechecks it, writes once, follows the rollout, and measures.

Every step starts from the stored proposal and the target's current state, so any step can safely be
repeated after a crash.
"""

from contextlib import suppress

import structlog

from agent.actions.action import Impossible
from agent.actions.backend import Backend, Backends, Inspection, LostWrite, PendingWrite
from agent.actions.effect import bad_news, ending
from agent.actions.plan import failure, is_conflict, retry_conflicts
from agent.actions.proposal import BOT, Ledger, Proposal, Status, VersionConflict
from agent.actions.proposer import Proposer, forbidden, over_limits
from agent.health import recovery
from agent.wording import code, duration
from guards.policy import Policy
from stores.errors import StoreError, Unreachable
from stores.prometheus.store import MetricStore

# An older approval is not carried out. After an outage of the bot, nobody expects it to run.
APPROVAL_SECONDS = 300
# A write cannot still be in flight after this long: it is the API server's request timeout, and
# Alertmanager's replicas sync faster.
IN_FLIGHT_SECONDS = 60
_NO_SIGN = (
    "The bot was interrupted while making the change, and the target does not show whether it "
    "was made. The bot did not try again. Check the target yourself."
)
_KEPT_FAILING = "The bot kept failing at this step and has stopped. Its log says why."

log = structlog.get_logger()


class Chain:
    """Advances a proposal through its statuses, from its approval to its outcome."""

    def __init__(
        self,
        ledger: Ledger,
        policy: Policy,
        proposer: Proposer,
        backends: Backends,
        metrics: MetricStore | None,
        confirm: recovery.Confirm,
    ) -> None:
        self._ledger = ledger
        self._policy = policy
        self._proposer = proposer
        self._backends = backends
        self._metrics = metrics
        self._confirm = confirm

    async def advance(self, proposal: Proposal) -> Proposal:
        """Takes every step that can be taken now. `wait` says when to call again."""
        while True:
            try:
                moved = await self._step(proposal)
            except VersionConflict:
                moved = await self._ledger.latest(proposal)
            except Impossible as error:
                # Its backend was removed from the settings after it was proposed.
                return await self.abandon(await self._ledger.latest(proposal), str(error))
            except StoreError as error:
                return await self._on_read_failure(await self._ledger.latest(proposal), error)
            if moved.version == proposal.version:
                return moved
            proposal = moved

    def wait(self, proposal: Proposal) -> float | None:
        """Returns the seconds until `advance` should be called again, or None if it has ended."""
        now = self._ledger.clock()
        if proposal.status is Status.PENDING:
            return max(proposal.expires_at - now, 1)
        if proposal.is_under_way:
            return min(max((now - proposal.changed_at) / 20, 1), 10)
        return None

    async def abandon(self, proposal: Proposal, why: str = _KEPT_FAILING) -> Proposal:
        """Ends a proposal whose steps keep failing: as failed before any write, else as unknown."""
        if not proposal.is_under_way:
            return proposal
        status = Status.FAILED if proposal.status is Status.CLAIMED else Status.UNKNOWN
        return await self._ledger.move(proposal, status, why)

    async def _step(self, proposal: Proposal) -> Proposal:
        match proposal.status:
            case Status.PENDING if self._ledger.clock() >= proposal.expires_at:
                return await self._ledger.move(proposal, Status.EXPIRED)
            case Status.CLAIMED | Status.WRITING:
                return await self._write(proposal)
            case Status.APPLIED:
                return await self._follow(proposal)
            case Status.MEASURING:
                return await self._measure(proposal)
        return proposal

    async def _write(self, proposal: Proposal) -> Proposal:
        """Rechecks the target and writes the change, unless it has been written already."""
        resumed = proposal.status is Status.WRITING
        async for attempt in retry_conflicts():
            with attempt:
                found = await self._backend(proposal).inspect(proposal)
                if found.written:
                    return await self._applied(proposal, proposal.changed_at)
                if resumed and (settled := await self._settle_lost_write(proposal, found.if_lost)):
                    return settled
                change = await self._recheck(proposal, found)
                if isinstance(change, Proposal):
                    return change
                # Store WRITING before each send of an unconditional write, so that only one worker
                # sends it.
                if proposal.status is Status.CLAIMED or found.if_lost is LostWrite.RESEND_LATER:
                    proposal = await self._ledger.move(
                        proposal, Status.WRITING, generation=found.generation
                    )
                proposal = await self._send(proposal, change)
        return proposal

    async def _send(self, proposal: Proposal, change: PendingWrite) -> Proposal:
        sent_at = self._ledger.clock()
        try:
            after = await change.write(proposal)
        except StoreError as error:
            if isinstance(error, Unreachable) or is_conflict(error):
                raise
            return await self._ledger.move(proposal, Status.FAILED, failure(error))
        plan = proposal.plan.model_copy(update={"after": after})
        return await self._applied(proposal.model_copy(update={"plan": plan}), sent_at)

    async def _settle_lost_write(self, proposal: Proposal, lost: LostWrite) -> Proposal | None:
        """Returns the proposal's state after a write with no response, or None to send it again."""
        if lost is LostWrite.HAPPENED:
            detail = "The request got no response, but the target is gone."
            return await self._applied(proposal, proposal.changed_at, detail)
        if lost is LostWrite.UNKNOWN:
            return await self._ledger.move(proposal, Status.UNKNOWN, _NO_SIGN)
        if self._ledger.clock() - proposal.changed_at >= IN_FLIGHT_SECONDS:
            return None
        # The write may still arrive, so a pause must not yet report "nothing was changed".
        return proposal if lost is LostWrite.RESEND_LATER or await self._ledger.paused() else None

    async def _recheck(self, proposal: Proposal, found: Inspection) -> PendingWrite | Proposal:
        """Returns the change to write, or the ended proposal if it may no longer be written."""
        plan = proposal.plan
        if why := await forbidden(self._ledger, self._policy, plan.action, plan.target):
            return await self._ledger.move(proposal, Status.FAILED, why)
        if self._ledger.clock() - (proposal.claimed_at or 0) > APPROVAL_SECONDS:
            why = f"It could not be run within {duration(APPROVAL_SECONDS)} of its approval."
            return await self._stale(proposal, why)
        if found.changed:
            return await self._stale(proposal, found.changed)
        with suppress(Impossible):
            change = await found.redraft()
            if why := await over_limits(self._ledger, self._policy, proposal, change):
                return await self._ledger.move(proposal, Status.FAILED, why)
            if change.digest == plan.edit:
                return change
        return await self._stale(
            proposal, f"{code(plan.target.name)} was changed after the preview."
        )

    async def _stale(self, proposal: Proposal, why: str) -> Proposal:
        fresh = await self._proposer.again(proposal, BOT)
        offer = fresh if isinstance(fresh, str) else "A fresh proposal follows."
        return await self._ledger.move(proposal, Status.STALE, f"{why} {offer}")

    async def _applied(self, proposal: Proposal, sent_at: float, detail: str = "") -> Proposal:
        """Records the write as of when it was sent, which after a crash may be long ago."""
        await self._backend(proposal).note_approval(proposal, self._ledger.clock())
        return await self._ledger.move(proposal, Status.APPLIED, detail, written_at=sent_at)

    async def _follow(self, proposal: Proposal) -> Proposal:
        now = self._ledger.clock()
        if (then := await self._backend(proposal).follow(proposal, now)) is None:
            return await self._with_bad_news(proposal)
        finished = now if then.status in (Status.MEASURING, Status.DONE) else None
        return await self._ledger.move(proposal, then.status, then.detail, rolled_out_at=finished)

    async def _measure(self, proposal: Proposal) -> Proposal:
        symptom, now = proposal.symptom, self._ledger.clock()
        if symptom is None or self._metrics is None:
            why = f"{proposal.detail} This thread has no symptom to measure.".strip()
            return await self._ledger.move(proposal, Status.UNKNOWN, why)
        if ended := await self._backend(proposal).overwritten(proposal):
            return await self._ledger.move(proposal, ended.status, ended.detail)
        since = proposal.rolled_out_at or now
        result = await recovery.measure(
            self._metrics, symptom, since=since, now=now, before_at=proposal.claimed_at or since
        )
        result = await self._confirm(result, symptom, now)
        deadline = since + symptom.lookback + self._policy.recovery_minutes * 60
        if result.verdict != "recovered" and now < deadline:
            return await self._with_bad_news(proposal)
        thread = await self._ledger.in_thread(proposal.thread)
        end = await ending(proposal, thread, result, self._metrics, now)
        detail = f"{proposal.detail} {end.detail}".strip()
        return await self._ledger.move(proposal, end.status, detail, **end.changes)

    async def _with_bad_news(self, proposal: Proposal) -> Proposal:
        """Records the first measurement in which the symptom has returned or is still there."""
        if proposal.bad_news or proposal.symptom is None or self._metrics is None:
            return proposal
        thread = await self._ledger.in_thread(proposal.thread)
        if not (found := await bad_news(proposal, thread, self._metrics, self._ledger.clock())):
            return proposal
        return await self._ledger.save(
            proposal, "measured", BOT, bad_news=found.text, measured=found.query
        )

    async def _on_read_failure(self, proposal: Proposal, error: StoreError) -> Proposal:
        """Leaves the proposal to be retried while its backend is down, up to a deadline."""
        log.warning("action held up", proposal=proposal.id, error=str(error))
        waited = self._ledger.clock() - proposal.changed_at
        if proposal.status is Status.CLAIMED:
            if isinstance(error, Unreachable) and waited < APPROVAL_SECONDS:
                return proposal
            return await self._ledger.move(proposal, Status.FAILED, failure(error))
        if waited < self._policy.rollout_minutes * 60:
            return proposal
        return await self._ledger.move(proposal, Status.UNKNOWN, failure(error))

    def _backend(self, proposal: Proposal) -> Backend:
        return self._backends.of(proposal.plan.action.verb)
