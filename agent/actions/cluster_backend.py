"""Actions on a cluster: finding the target, checking it again, and following the change."""

from dataclasses import replace
from datetime import UTC, datetime

import structlog

from agent.actions import targets
from agent.actions.action import Action, Impossible, Parameters
from agent.actions.backend import Inspection, LostWrite, NextStatus, ThreadSubject
from agent.actions.cluster_write import MARK, ClusterWrite, fingerprint
from agent.actions.definitions import ACTIONS
from agent.actions.definitions.cluster import ClusterAction
from agent.actions.plan import Plan, is_conflict
from agent.actions.proposal import BOT, Proposal, Status
from agent.actions.rollout import RolloutProgress, rollout
from agent.actions.targets import Target
from agent.topology.names import GetTopology
from agent.wording import code, duration
from guards.policy import Policy
from stores.errors import StoreError
from stores.kubernetes import Cluster, Forbidden, Kind, Object
from stores.types.evidence import Symptom
from stores.types.telemetry import SERVER_KINDS, Entity, fits

log = structlog.get_logger()


class InAnotherCluster(Impossible):
    """The request, or the trouble that it is about, is not known to be in this cluster."""


class ClusterBackend:
    """The `Backend` for one cluster."""

    def __init__(self, cluster: Cluster, policy: Policy, topology: GetTopology) -> None:
        self._cluster = cluster
        self._policy = policy
        self._topology = topology

    @property
    def title(self) -> str:
        return self._cluster.title

    async def find(self, request: Parameters, subject: ThreadSubject) -> Target:
        definition = _definition(request.action)
        kinds, namespace, name = targets.split(request.target, definition.kinds)
        namespace = namespace or request.namespace.strip().lower()
        cluster = request.cluster.strip()
        if service := await self._in_trouble(subject.symptom, Entity(name, namespace)):
            namespace, cluster = service.namespace, cluster or service.cluster
        if cluster and not self._cluster.is_called(cluster):
            raise InAnotherCluster(
                f"That is in the cluster {code(cluster[:80])}, and the bot is connected to "
                f"{code(self.title)}. If they are the same, set `ONCALL_CLUSTER`."
            )
        namespace = (namespace or subject.namespace) if kinds[0].namespaced else ""
        try:
            found = await targets.find(self._cluster, kinds, namespace, name, self._topology)
        except Forbidden:
            if namespace or not (definition.opt_in and self._policy.namespaces):
                raise
            # An opt-in action's RBAC role can read only the namespaces where it may act.
            narrowed = self._cluster.within(self._policy.namespaces)
            found = await targets.find(narrowed, kinds, "", name, self._topology)
        return Target.of(await definition.target_for(found, self._cluster), self._cluster)

    async def action_for(self, request: Parameters, target: Target) -> Action:
        return _definition(request.action).from_request(request, await self._named(target))

    async def draft(self, action: Action, target: Target, now: float) -> ClusterWrite:
        return await ClusterWrite.of(action, await self._named(target), self._cluster, now)

    async def inspect(self, proposal: Proposal) -> Inspection:
        plan = proposal.plan
        found = await self._read(plan.target)
        marked = await self._created(plan) if plan.job else found
        changed = ""
        if found is None:
            changed = "was deleted or recreated"
        elif fingerprint(found, autoscaled=plan.autoscaled) != plan.before:
            changed = "was changed"

        async def redraft() -> ClusterWrite:
            assert found is not None
            return await ClusterWrite.of(plan.action, found, self._cluster, plan.made_at)

        return Inspection(
            written=marked is not None and marked.annotations.get(MARK) == proposal.id,
            if_lost=_if_lost(proposal, found),
            changed=changed and f"{code(plan.target.name)} {changed} after the preview.",
            redraft=redraft,
            generation=found.metadata.get("generation") if found else None,
        )

    async def follow(self, proposal: Proposal, now: float) -> NextStatus | None:
        plan, written_at = proposal.plan, proposal.written_at or now
        found = await (self._created(plan) if plan.job else self._read(plan.target))
        if plan.job and found is None:
            why = f"The Job {code(plan.job)} was deleted before its result could be read."
            return NextStatus(Status.UNKNOWN, why)
        if ended := _overwritten(plan, found):
            return ended
        assert isinstance(plan.action, ClusterAction)
        own = found and plan.action.progress(found)
        progress = own or await self._rollout(plan, found, written_at)
        if progress is None or progress.complete:
            # An action that reports its own result, such as a Job, is done even with no symptom to
            # measure.
            status = Status.DONE if own and not proposal.symptom else Status.MEASURING
            return NextStatus(status, own.summary if own else "")
        if not progress.failed and now - written_at <= self._policy.rollout_minutes * 60:
            return None
        waited = duration(round(now - written_at))
        if not own:
            why = f"The rollout did not finish in {waited}: {progress.summary}."
            return NextStatus(Status.NOT_RECOVERED, why)
        why = (
            own.summary if own.failed else f"{own.summary} The bot stopped waiting after {waited}."
        )
        return NextStatus(Status.UNKNOWN if own.may_run_long else Status.NOT_RECOVERED, why)

    async def overwritten(self, proposal: Proposal) -> NextStatus | None:
        return _overwritten(proposal.plan, await self._read(proposal.plan.target))

    async def note_approval(self, proposal: Proposal, now: float) -> None:
        """Creates a Kubernetes event. It is named after the proposal, so it is made only once."""
        plan = proposal.plan
        target = plan.workload or plan.target
        moment = datetime.fromtimestamp(int(now), UTC).isoformat()
        approval = f"Approved by {proposal.approved_by}"
        event = {
            "metadata": {"name": f"oncall-bot.{proposal.id}"},
            "involvedObject": {
                "apiVersion": Kind(target.kind).api_version,
                **target.model_dump(exclude={"cluster"}),
            },
            "type": "Normal",
            "reason": "ActionApproved",
            "message": f"{approval}: {plan.command} (proposal {proposal.id})",
            "source": {"component": BOT},
            "firstTimestamp": moment,
            "lastTimestamp": moment,
            "count": 1,
        }
        try:
            await self._cluster.create_event(target.namespace or "default", event)
        except StoreError as error:
            if not is_conflict(error):
                log.warning("no event left on the target", proposal=proposal.id, error=str(error))

    async def _rollout(
        self, plan: Plan, found: Object | None, since: float
    ) -> RolloutProgress | None:
        """Returns the progress of the target's workload, or None if the target has no workload."""
        lingering = plan.target.kind is Kind.POD and found is not None
        if plan.workload and plan.workload != plan.target:
            found = await self._read(plan.workload)
        progress = rollout(found, since) if plan.workload and found else None
        if lingering:
            stuck = progress or RolloutProgress(False, False, "")
            return replace(stuck, complete=False, summary="the pod has not stopped")
        return progress

    async def _in_trouble(self, symptom: Symptom | None, target: Entity) -> Entity | None:
        """Returns the service with the thread's symptom, if `target` names it.

        Raises `InAnotherCluster` if that service may be in another environment than this cluster's.
        """
        if symptom is None or symptom.service.kind not in SERVER_KINDS:
            return None
        service, topology = symptom.service, await self._topology()
        is_namesake = topology.same_name(service.name, target.name) and fits(service, target)
        if is_namesake and symptom.maybe_elsewhere:
            raise InAnotherCluster(
                f"The trouble is in {code(service.environment[:80])}, and the bot is connected to "
                f"{code(self.title)}. If they are the same, set `ONCALL_CLUSTER`."
            )
        is_named = topology.spelled_in(target.name, [service.name])
        return service if is_named and target.namespace in ("", service.namespace) else None

    async def _named(self, target: Target) -> Object:
        """Returns the object that has the target's name now, or raises `Impossible`."""
        found = await targets.read(self._cluster, Kind(target.kind), target.namespace, target.name)
        if found is None:
            raise Impossible(f"{code(target.name)} no longer exists.")
        return found

    async def _read(self, target: Target) -> Object | None:
        """Returns the target, or None if it is gone or another object has taken its name."""
        found = await targets.read(self._cluster, Kind(target.kind), target.namespace, target.name)
        return found if found and found.uid == target.uid else None

    async def _created(self, plan: Plan) -> Object | None:
        return await targets.read(self._cluster, Kind.JOB, plan.target.namespace, plan.job)


def _definition(verb: str) -> type[ClusterAction]:
    definition = ACTIONS[verb]
    assert issubclass(definition, ClusterAction)
    return definition


def _if_lost(proposal: Proposal, found: Object | None) -> LostWrite:
    if proposal.plan.target.kind is Kind.POD:
        gone = found is None or "deletionTimestamp" in found.metadata
        return LostWrite.HAPPENED if gone else LostWrite.RESEND
    unmoved = found is not None and found.metadata.get("generation") == proposal.generation
    return LostWrite.RESEND if unmoved and proposal.plan.leaves_trace else LostWrite.UNKNOWN


def _overwritten(plan: Plan, found: Object | None) -> NextStatus | None:
    state = fingerprint(found, autoscaled=plan.autoscaled) if found else None
    if plan.job or plan.target.kind is Kind.POD or state == plan.after:
        return None
    what = {None: "deleted", plan.before: "changed back"}.get(state, "changed again")
    why = f"{code(plan.target.name)} was {what} before the effect could be measured."
    return NextStatus(Status.UNKNOWN, why)
