"""What RBAC lets the bot read, and whether approved actions could run."""

import asyncio
from collections.abc import Sequence
from typing import Literal, NamedTuple

from agent.wording import listing
from bot.doctor.lines import Check
from guards.policy import OptIn, Policy
from stores.kubernetes import WORKLOADS, Cluster, Kind


class _Right(NamedTuple):
    verb: str
    kind: Kind
    subresource: str = ""

    def __str__(self) -> str:
        return f"{self.verb} {self.kind.plural}/{self.subresource}".rstrip("/")


_OPTIONAL = {
    _Right("list", Kind.NODE): "will miss a bad node",
    _Right("list", Kind.CONFIG_MAP): "will miss a changed ConfigMap",
    _Right("list", Kind.JOB): "will miss a failed Job whose pods are gone",
    _Right("list", Kind.ROLLOUT): "will miss an aborted Argo Rollout, if you use those",
}
# What each kind of action needs beyond reading, from deploy/rbac-NAME.yaml, and what it then does.
_OPT_INS: dict[OptIn, tuple[str, Sequence[_Right]]] = {
    "jobs": (
        "run Jobs again",
        (
            *(_Right(verb, kind) for kind in (Kind.JOB, Kind.CRON_JOB) for verb in ("get", "list")),
            _Right("create", Kind.JOB),
        ),
    ),
    "volumes": ("grow volumes", (_Right("patch", Kind.CLAIM), _Right("get", Kind.STORAGE_CLASS))),
    "autoscalers": ("raise autoscalers' maximums", (_Right("patch", Kind.AUTOSCALER),)),
    "rollouts": (
        "abort and undo Argo Rollouts",
        (
            _Right("get", Kind.ROLLOUT),
            _Right("patch", Kind.ROLLOUT),
            _Right("patch", Kind.ROLLOUT, "status"),
        ),
    ),
}
_READ_KINDS = [kind for kind in Kind if kind not in (Kind.CRON_JOB, Kind.STORAGE_CLASS)]
_READS = (
    *(right for kind in _READ_KINDS if (right := _Right("list", kind)) not in _OPTIONAL),
    *(_Right("get", kind) for kind in (*WORKLOADS, Kind.POD)),
    _Right("get", Kind.POD, "log"),
)
_WRITES = (
    *(_Right("patch", kind) for kind in WORKLOADS),
    _Right("create", Kind.POD, "eviction"),
    _Right("create", Kind.EVENT),
)


async def reads(cluster: Cluster) -> Check:
    places = sorted(cluster.namespaces) or [""]
    lacking = await asyncio.gather(*(_lacking(cluster, _READS, place) for place in places))
    for place, rights in zip(places, lacking, strict=True):
        where = f"in {place}" if place else "in all namespaces"
        if not rights:
            yield "ok", f"The bot may read {where}."
            continue
        other = "" if place else ", or list the namespaces it may read in ONCALL_READ_NAMESPACES"
        yield (
            "failed",
            f"RBAC does not let the bot {rights} {where}. Apply deploy/rbac-read.yaml{other}.",
        )
    for right, loss in _OPTIONAL.items():
        tried = places if right.kind.namespaced else [""]
        if denied := [place for place in tried if await _lacking(cluster, [right], place)]:
            where = f" in {listing(denied, 5)}" if any(denied) else ""
            yield (
                "warning",
                f"The bot may not {right}{where}, so it {loss}. See deploy/rbac-read.yaml.",
            )


async def writes(cluster: Cluster | None, policy: Policy) -> Check:
    approvers, namespaces = _setting(policy, "approvers"), _setting(policy, "namespaces")
    wanted = policy.nodes or any(getattr(policy, opt_in) for opt_in in _OPT_INS)
    if policy.silences and not (wanted or (cluster and policy.namespaces)):
        yield "off", f"Only silences are on. Others need a cluster and {namespaces}."
        return
    if not (policy.approvers or policy.namespaces or wanted):
        yield "off", f"To allow actions, set {approvers} and {namespaces}."
        return
    if cluster is None:
        yield "failed", "Actions need a reachable cluster. Set KUBECONFIG, or run in a pod."
        return
    if not (policy.namespaces or policy.nodes):
        yield "failed", f"There are approvers, but nowhere to act. Set {namespaces}."
    for namespace in sorted(policy.namespaces):
        async for line in _writes_in(cluster, policy, namespace):
            yield line
    if policy.nodes:
        if not policy.approvers:
            yield "failed", f"Nobody may approve node actions. Set {approvers}."
        elif await cluster.can("patch", Kind.NODE):
            yield "ok", "The bot may cordon nodes."
        else:
            yield "failed", "RBAC does not let the bot patch nodes. Apply deploy/rbac-nodes.yaml."


async def _writes_in(cluster: Cluster, policy: Policy, namespace: str) -> Check:
    if not policy.approvers_in(namespace):
        yield "failed", f"Nobody may approve in {namespace}. Set {_setting(policy, 'approvers')}."
    if cluster.namespaces and namespace not in cluster.namespaces:
        yield "failed", f"The bot may not read {namespace}. Add it to ONCALL_READ_NAMESPACES."
        return
    roles: dict[str, tuple[str, Sequence[_Right]]] = {"write": ("write", _WRITES)}
    roles |= {name: role for name, role in _OPT_INS.items() if getattr(policy, name)}
    for name, (ability, needed) in roles.items():
        if rights := await _lacking(cluster, needed, namespace):
            fix = f"Run `kubectl apply -n {namespace} -f deploy/rbac-{name}.yaml`."
            yield "failed", f"RBAC does not let the bot {rights} in {namespace}. {fix}"
        else:
            yield "ok", f"The bot may {ability} in {namespace}."


def _setting(policy: Policy, key: Literal["approvers", "namespaces"]) -> str:
    return policy.setting(key).replace("`", "")


async def _lacking(cluster: Cluster, rights: Sequence[_Right], namespace: str) -> str:
    """The rights that RBAC denies in this namespace, as a list in words, or ""."""
    allowed = await asyncio.gather(
        *(cluster.can(r.verb, r.kind, namespace, subresource=r.subresource) for r in rights)
    )
    return listing([str(right) for right, has in zip(rights, allowed, strict=True) if not has], 5)
