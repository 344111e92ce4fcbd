"""Plans, dry-runs and sends an action's change. Every write of an action to a cluster is here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from agent.actions.action import Action, Impossible
from agent.actions.cautions import autoscaler_of, cautions, field_manager
from agent.actions.definitions.cluster import ClusterAction, Patch
from agent.actions.definitions.workloads import RESTARTED_AT
from agent.actions.plan import Plan, digest, failure
from agent.actions.proposal import Proposal
from agent.actions.targets import Target, read
from agent.topology.pods import read_workload
from agent.wording import code
from guards.policy import Size
from guards.redaction import redact
from stores.kubernetes import (
    WORKLOADS,
    Cluster,
    FieldChange,
    Forbidden,
    Json,
    Kind,
    Object,
    template_difference,
)

# This annotation holds the proposal's ID and is written in the same request as the change. After a
# crash, it shows whether the write happened.
MARK = "oncall-bot/action"
PODS_KEPT = 3


@dataclass(frozen=True, slots=True)
class ClusterWrite:
    """A patch, with the exact version of the object that it was drafted from."""

    cluster: Cluster
    target: Object
    draft: Patch

    @classmethod
    async def of(
        cls, action: Action, target: Object, cluster: Cluster, now: float
    ) -> "ClusterWrite":
        assert isinstance(action, ClusterAction)
        draft = await action.draft(target, cluster, now)
        # kubectl checks this itself. The server would store the template and roll nothing out.
        if "template" in draft.spec and target.spec.get("paused"):
            raise Impossible(f"The rollout of {code(target.name)} is paused. Resume it first.")
        return cls(cluster, target, draft)

    @property
    def size(self) -> Size:
        return self.draft.size

    @property
    def digest(self) -> str:
        return digest(self.draft.job or {**self.draft.spec, **self.draft.status})

    async def plan(self, proposal_id: str, now: float, *, dry_run: bool) -> tuple[Plan, str | None]:
        target, draft = self.target, self.draft
        edited = {
            "spec": {**target.spec, **draft.spec},
            "status": {**target.status, **draft.status},
        }
        after, lacking = Object(target.kind, target.raw | edited), None
        try:
            after = await self._send(proposal_id, dry_run=True) if dry_run else after
        except Forbidden as error:
            # An exceeded quota is a 403 too, but it is not a missing right: a person would also
            # fail.
            if "exceeded quota" in error.reason:
                raise
            opt_in = self.draft.pinned.opt_in_for(self.target.kind)
            lacking = f"The bot lacks the rights. {failure(error, opt_in)}"
        return await self._plan(after, now), lacking

    async def write(self, proposal: Proposal) -> str:
        """Sends the change, and returns the target's new fingerprint.

        Raises `Refused` with 409 if the target changed since it was read, or the Job exists.
        """
        # Fingerprint the real result, since an admission webhook may differ from the dry run.
        return fingerprint(await self._send(proposal.id), autoscaled=proposal.plan.autoscaled)

    async def _send(self, mark: str, *, dry_run: bool = False) -> Object:
        """Sends the one request, and returns the target as it then is."""
        cluster, target, draft = self.cluster, self.target, self.draft
        if target.kind is Kind.POD:
            await cluster.evict(target.namespace, target.name, uid=target.uid, dry_run=dry_run)
            return target
        if job := draft.job:
            marked = {"annotations": job["metadata"].get("annotations", {}) | {MARK: mark}}
            job = job | {"metadata": job["metadata"] | marked}
            await cluster.create_job(target.namespace, job, dry_run=dry_run)
            return target
        annotations = target.annotations if draft.annotations is None else draft.annotations
        values: Json = {
            "/metadata/resourceVersion": target.metadata["resourceVersion"],
            "/metadata/annotations": {**annotations, MARK: mark},
            **{f"/spec/{name}": value for name, value in draft.spec.items()},
            **{f"/status/{name}": value for name, value in draft.status.items()},
        }
        return await cluster.patch(
            target.kind,
            target.namespace,
            target.name,
            [{"op": "add", "path": path, "value": value} for path, value in values.items()],
            subresource="status" if draft.status else "",
            field_manager=field_manager(target),
            dry_run=dry_run,
        )

    async def _plan(self, after: Object, now: float) -> Plan:
        cluster, target, draft = self.cluster, self.target, self.draft
        changes = [_redacted(one) for one in _differences(draft, target, after)]
        if not changes:
            raise Impossible(f"That would change nothing: {code(target.name)} is that way already.")
        autoscaler = await autoscaler_of(cluster, target)
        autoscaled = autoscaler is not None and "replicas" not in draft.spec
        owned = target.kind in (*WORKLOADS, Kind.POD)
        workload = await read_workload(target, partial(read, cluster)) if owned else None
        workload = target if target.kind is Kind.ROLLOUT else workload
        pods = sorted(pod.name for pod in await _pods(cluster, target))
        return Plan(
            action=draft.pinned,
            undo=draft.undo,
            cluster=cluster.title,
            target=Target.of(target, cluster),
            workload=Target.of(workload, cluster) if workload else None,
            made_at=now,
            title=draft.title,
            command=draft.command_line(target.namespace, cluster.context),
            changes=changes,
            pods=pods[:PODS_KEPT],
            pod_count=len(pods),
            notes=list(draft.notes),
            warnings=[*draft.warnings, *cautions(draft, target, autoscaler)],
            autoscaled=autoscaled,
            before=fingerprint(target, autoscaled=autoscaled),
            after=fingerprint(after, autoscaled=autoscaled),
            edit=self.digest,
            job=draft.job["metadata"]["name"] if draft.job else "",
            leaves_trace=draft.leaves_trace,
        )


def fingerprint(target: Object, *, autoscaled: bool) -> str:
    """Returns a digest that changes when the target is edited or recreated.

    Status updates from controllers leave it the same.
    """
    state: object
    if target.kind is Kind.POD:
        state = "deletionTimestamp" in target.metadata
    elif target.kind is Kind.NODE:
        # The rest of a node's spec is taints, which follow its health.
        state = target.spec.get("unschedulable", False)
    else:
        state = target.spec | ({"replicas": None} if autoscaled else {})
    return digest([target.uid, state])


def _differences(draft: Patch, before: Object, after: Object) -> Iterator[FieldChange]:
    if before.kind is Kind.POD:
        yield FieldChange("pod", before.status.get("phase", "Unknown"), "evicted")
        return
    if draft.job:
        yield FieldChange("new Job", None, draft.job["metadata"]["name"])
        containers = draft.job["spec"]["template"]["spec"]["containers"]
        yield FieldChange("image", None, ", ".join(each.get("image", "") for each in containers))
        return
    for name in sorted({"replicas", *draft.spec} - {"template"}):
        yield from _field_changes(name, before.spec.get(name), after.spec.get(name))
    for name in draft.status:
        yield from _field_changes(name, before.status.get(name), after.status.get(name))
    templates = [draft.running or before.template, after.template]
    difference = template_difference(*templates)
    yield from difference.changes
    if difference.restart_only:
        stamps = (one["metadata"].get("annotations", {}).get(RESTARTED_AT) for one in templates)
        yield FieldChange("annotation restartedAt", *stamps)


def _field_changes(path: str, old: object, new: object) -> Iterator[FieldChange]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in sorted(old.keys() | new.keys()):
            yield from _field_changes(f"{path}.{name}", old.get(name), new.get(name))
    elif isinstance(old, bool) or isinstance(new, bool):
        # The server leaves out a field that is false.
        if bool(old) != bool(new):
            yield FieldChange(path, str(bool(old)).lower(), str(bool(new)).lower())
    elif old != new:
        yield FieldChange(path, *(None if side is None else str(side) for side in (old, new)))


def _redacted(change: FieldChange) -> FieldChange:
    before, after = (value and redact(value) for value in (change.before, change.after))
    return FieldChange(change.field, before, after)


async def _pods(cluster: Cluster, target: Object) -> Sequence[Object]:
    if target.kind is Kind.POD:
        return [target]
    if target.kind is Kind.NODE:
        return (await cluster.list(Kind.POD, fields=f"spec.nodeName={target.name}")).items
    pods = await cluster.pods(target) if target.kind in WORKLOADS else ()
    return [pod for pod in pods if "deletionTimestamp" not in pod.metadata]
