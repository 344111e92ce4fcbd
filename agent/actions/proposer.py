"""Turns a request into a stored proposal, or into the reason why there is none."""

import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from agent.actions.action import Action, Impossible, NoSuchTarget
from agent.actions.backend import Backend, Backends, PendingWrite, ThreadSubject
from agent.actions.definitions import ACTIONS
from agent.actions.definitions.rollback import Rollback
from agent.actions.plan import Plan, failure, retry_conflicts
from agent.actions.proposal import BOT, Ledger, Proposal, Status, VersionConflict, proposal_id
from agent.actions.request import Request
from agent.actions.targets import Target
from agent.events import Prose
from agent.scope import Scope
from agent.topology.components import Labels
from agent.wording import excerpt, plain
from guards.policy import Policy, not_permitted, protected, too_large, too_often
from stores.db.audit import AuditEntry
from stores.db.threads import TERMINAL
from stores.errors import StoreError
from stores.types.confinement import Confinement
from stores.types.evidence import Symptom
from stores.types.telemetry import Entity

# "restart worked" is a remark, although "worked" looks like a misspelling of `worker`.
_OUT_OF_BOUNDS = "That is outside the clusters and namespaces that this channel may use."
_PARTICIPLE = re.compile(r".+(?:ed|ing)")


@dataclass(frozen=True, slots=True)
class _ProposalContext:
    """The parts of a proposal that do not come from its target."""

    id: str
    thread: str
    zone: str
    reason: Prose | None
    symptom: Symptom | None
    # Who asked for it. The bot itself may not propose again what a person rejected.
    actor: str
    undoes: Proposal | None = None
    replaces: str = ""


class Proposer:
    def __init__(
        self, ledger: Ledger, policy: Policy, backends: Backends, confinement: Confinement
    ) -> None:
        self._ledger = ledger
        self._policy = policy
        self.backends = backends
        self._confinement = confinement

    async def propose(
        self,
        thread: str,
        key: str,
        request: Request,
        scope: Scope,
        *,
        reason: Prose | None = None,
        symptom: Symptom | None = None,
        alerts: Sequence[Labels] = (),
        asked_by: str = "",
    ) -> Proposal | str:
        """Stores and returns a proposal, or returns a refusal in Markdown.

        The same `key` gives the same proposal, so a repeated call is safe. `asked_by` names the
        person who ordered the action, if one did. `alerts` are the thread's. Pass `reason` only if
        the answer checks have passed it; otherwise call `explain` later.
        """
        identity = proposal_id(thread, key)
        context = _ProposalContext(
            identity, thread, scope.zone.key, reason, symptom, asked_by or BOT
        )
        if known := await self._ledger.get(identity):
            return known

        async def attempt(backend: Backend) -> Proposal:
            target = await backend.find(request, ThreadSubject(scope.namespace, symptom, alerts))
            action = await backend.action_for(request, target)
            if isinstance(action, Rollback):
                workload = Entity(target.name, target.namespace, backend.title)
                blamed = (r.revision for r in scope.rollouts if r.is_blamed and r.is_of(workload))
                action = action.model_copy(update={"blamed": tuple(blamed)})
            return await self._offer(context, action, target)

        named = "/".join(filter(None, (request.namespace, request.target)))
        return await self._or_refusal(attempt, context, request.action, named)

    async def is_remark(self, request: Request, scope: Scope) -> bool:
        """Whether an apparent order is a remark, like "restart failed": nothing has that name."""
        if not request.may_be_remark:
            return False
        is_participle = bool(_PARTICIPLE.fullmatch(request.target))
        try:
            await self.backends.of(request.action).find(request, ThreadSubject(scope.namespace))
        except NoSuchTarget as error:
            return is_participle or not error.misspelt
        except (Impossible, StoreError):
            return is_participle
        return False

    async def explain(self, proposal_id: str, reason: Prose) -> None:
        """Gives a proposal its checked reason, once, before its card is posted."""
        proposal = await self._ledger.get(proposal_id)
        if proposal and proposal.reason is None:
            with suppress(VersionConflict):
                await self._ledger.save(proposal, "explained", BOT, reason=reason)

    async def carried_out(self, thread: str) -> list[tuple[str, str]]:
        """Returns the verb and the target's name of each of the thread's written actions."""
        proposals = await self._ledger.in_thread(thread)
        plans = (one.plan for one in proposals if one.written_at is not None)
        return list(dict.fromkeys((plan.action.verb, plan.target.name) for plan in plans))

    async def again(self, old: Proposal, actor: str) -> Proposal | str:
        """Proposes the same action again, planned on the target as it is now."""
        identity = proposal_id(old.thread, f"again:{old.id}")
        # If an earlier replacement card has already been decided, make another one.
        while (known := await self._ledger.get(identity)) and not known.is_open:
            identity = proposal_id(old.thread, f"again:{known.id}")
        earlier = await self._ledger.get(old.undoes or old.replaces)
        undone = earlier if earlier and earlier.written_at else None
        context = _ProposalContext(
            identity, old.thread, old.zone, old.reason, old.symptom, actor, undone, old.id
        )
        return await self._follow_up(old, old.plan.action, context)

    async def undo(self, done: Proposal, action: Action, key: str, actor: str) -> Proposal | str:
        identity = proposal_id(done.thread, f"undo:{key}")
        context = _ProposalContext(
            identity, done.thread, done.zone, None, done.symptom, actor, done
        )
        return await self._follow_up(done, action, context)

    async def _follow_up(
        self, old: Proposal, action: Action, context: _ProposalContext
    ) -> Proposal | str:
        if known := await self._ledger.get(context.id):
            return known
        target = old.plan.target
        return await self._or_refusal(
            lambda _: self._offer(context, action, target), context, action.verb, str(target)
        )

    async def _or_refusal(
        self,
        attempt: Callable[[Backend], Awaitable[Proposal]],
        context: _ProposalContext,
        action: str,
        target: str,
    ) -> Proposal | str:
        backend = None
        try:
            backend = self.backends.of(action)
            return await attempt(backend)
        except Impossible as error:
            why = str(error)
        except StoreError as error:
            why = failure(error, ACTIONS[action].opt_in)
        entry = AuditEntry(
            key=f"{context.id}:refused",
            actor=context.actor,
            event="refused",
            thread=context.thread,
            cluster=backend.title if backend else "",
            target=excerpt(target, 200),
            action=action,
            detail=why,
        )
        await self._ledger.audit.record(entry)
        return why

    async def _offer(self, context: _ProposalContext, action: Action, target: Target) -> Proposal:
        if why := protected(target.namespace):
            raise Impossible(plain(why))
        # Refused before its dry run. The cluster is known only from the plan.
        if self._confinement.namespaces and not target.namespace:
            raise Impossible(_OUT_OF_BOUNDS)
        now = self._ledger.clock()
        no_button = await forbidden(self._ledger, self._policy, action, target)
        async for attempt in retry_conflicts():
            with attempt:
                change = await self.backends.of(action.verb).draft(action, target, now)
                plan, lacking = await change.plan(context.id, now, dry_run=not no_button)
        if why := out_of_bounds(self._confinement, plan):
            raise Impossible(why)
        no_button = no_button or lacking
        if context.thread.startswith(TERMINAL):
            no_button = "Actions are approved in Slack."
        # It counts as an undo only if the target has not changed since the action.
        done = context.undoes
        undoes = done.id if done and done.plan.after == plan.before else ""
        proposal = Proposal(
            id=context.id,
            thread=context.thread,
            status=Status.MANUAL if no_button else Status.PENDING,
            detail=no_button or "",
            plan=plan,
            reason=context.reason,
            symptom=context.symptom,
            zone=context.zone,
            expires_at=now + self._policy.expiry_minutes * 60,
            undoes=undoes,
            replaces=context.replaces or (done.id if done and not undoes else ""),
            approvals_needed=self._policy.in_cluster(target.cluster).approvals_needed(
                target.namespace
            ),
        )
        if why := await over_limits(self._ledger, self._policy, proposal, change):
            raise Impossible(why)
        unasked = context.actor == BOT and not context.replaces
        if unasked and (earlier := await self._repeated(proposal)):
            return earlier
        return await self._ledger.save(proposal, "proposed", context.actor)

    async def _repeated(self, proposal: Proposal) -> Proposal | None:
        """Raises `Impossible` if the same action was rejected, or already has a card.

        Returns the earlier proposal if its turn was stopped before it posted a card.
        """
        plan = proposal.plan
        for earlier in await self._ledger.in_thread(proposal.thread):
            if (earlier.plan.target, earlier.plan.action.verb) != (plan.target, plan.action.verb):
                continue
            if earlier.status is Status.REJECTED:
                raise Impossible(
                    f"That was proposed, and {earlier.detail} It gets a new card only when a "
                    "person orders it in plain words, as in `roll payment back`."
                )
            unchanged = (earlier.plan.command, earlier.plan.before) == (plan.command, plan.before)
            if earlier.is_open and unchanged and earlier.expires_at > plan.made_at:
                if earlier.reason is None:
                    return earlier
                raise Impossible("That is already proposed, on a card in this thread.")
        return None


async def forbidden(ledger: Ledger, policy: Policy, action: Action, target: Target) -> str | None:
    """Returns why the policy or `oncall actions pause` forbids this action, or None."""
    opt_in = action.opt_in_for(target.kind)
    return not_permitted(
        policy.in_cluster(target.cluster), target.namespace, opt_in, paused=await ledger.paused()
    )


def out_of_bounds(confinement: Confinement, plan: Plan) -> str | None:
    """Returns why a confined channel may not act on the plan's target, or None."""
    if confinement.admits(plan.target.cluster or plan.cluster, plan.target.namespace):
        return None
    return _OUT_OF_BOUNDS


async def over_limits(
    ledger: Ledger, policy: Policy, proposal: Proposal, change: PendingWrite
) -> str | None:
    """Returns why the change is too large or too frequent, or None. An undo is exempt."""
    if proposal.undoes:
        return None
    others = await ledger.others_this_hour(proposal)
    return too_large(policy, change.size) or too_often(policy, others)
