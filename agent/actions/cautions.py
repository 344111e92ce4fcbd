"""Warnings for a card: what in the cluster will revert a change or delay it."""

from collections.abc import Iterator

from agent.actions.definitions.cluster import Patch
from agent.actions.definitions.workloads import Scale
from agent.wording import code
from stores.kubernetes import Cluster, Kind, Object

_FLUX = "kustomize.toolkit.fluxcd.io/name"
_FLUX_HELM = "helm.toolkit.fluxcd.io/name"
_ARGO = "argocd.argoproj.io/tracking-id"
_ARGO_LABEL = "argocd.argoproj.io/instance"
# Argo CD's older default, which Helm charts set too.
_INSTANCE = "app.kubernetes.io/instance"


async def autoscaler_of(cluster: Cluster, target: Object) -> Object | None:
    if target.kind not in (*Scale.kinds, Kind.ROLLOUT):
        return None
    for autoscaler in (await cluster.list(Kind.AUTOSCALER, target.namespace)).items:
        scaled = autoscaler.spec["scaleTargetRef"]
        if (scaled["kind"], scaled["name"]) == (target.kind, target.name):
            return autoscaler
    return None


def field_manager(target: Object) -> str:
    """Returns the field manager to write as.

    Flux strips fields that other managers add, which would restart the pods a second time.
    """
    return "flux-client-side-apply" if _FLUX in target.labels else "oncall-bot"


def cautions(draft: Patch, target: Object, autoscaler: Object | None) -> Iterator[str]:
    if autoscaler and "replicas" in draft.spec:
        least, most = autoscaler.spec.get("minReplicas", 1), autoscaler.spec["maxReplicas"]
        yield (
            f"The autoscaler {code(autoscaler.name)} ({least} to {most} replicas) will overwrite "
            "this. Change its bounds to make it last."
        )
    if "template" in draft.spec:
        yield from _held_up(target)
    if draft.spec and draft.pinned.revertible:
        yield from _reverted(target)


def _reverted(target: Object) -> Iterator[str]:
    labels = target.labels
    if app := target.annotations.get(_ARGO, "").partition(":")[0] or labels.get(_ARGO_LABEL):
        yield (
            f"Argo CD ({code(app[:80])}) will revert this at its next sync, within seconds if "
            "self-heal is on. Change Git too."
        )
    elif _FLUX in labels:
        yield f"Flux ({code(labels[_FLUX])}) will revert this when it reconciles. Change Git too."
    elif _FLUX_HELM in labels:
        yield (
            f"Flux ({code(labels[_FLUX_HELM])}) will revert this at its next upgrade, or sooner "
            "if drift detection is on. Change Git too."
        )
    elif _INSTANCE in labels:
        yield f"Argo CD or Helm ({code(labels[_INSTANCE])}) may manage this, and revert it."
    if owner := target.controller:
        yield f"Its operator ({code(owner['kind'] + '/' + owner['name'])}) will likely revert this."


def _held_up(target: Object) -> Iterator[str]:
    strategy = target.spec.get("strategy") or target.spec.get("updateStrategy") or {}
    if strategy.get("type") == "Recreate":
        yield "Its strategy is Recreate: every pod stops before a new one starts."
    if strategy.get("type") == "OnDelete":
        yield "Its strategy is OnDelete: each pod changes only once it is deleted."
    if partition := strategy.get("rollingUpdate", {}).get("partition"):
        yield f"Pods numbered below {partition} are behind a partition, and will not change."
    in_order = target.spec.get("podManagementPolicy") == "OrderedReady"
    if in_order and target.status.get("readyReplicas", 0) < target.spec["replicas"]:
        yield "A StatefulSet waits on pods that are not ready. You may have to evict them next."
