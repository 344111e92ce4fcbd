"""Presents Argo Rollouts as ordinary workloads.

Nearly everything is taken from their ReplicaSets, so it works without permission to read Rollouts.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from stores.kubernetes import ARGO_HASH_LABEL, Kind, Object, revisions


def argo_rollouts(rollouts: Sequence[Object], replica_sets: Sequence[Object]) -> Iterator[Object]:
    """Yields each Rollout that has ReplicaSets, with the template and selector of its newest.

    A Rollout that refers to a Deployment has no template of its own. One that could not be read is
    reconstructed from its ReplicaSets, and has no conditions.
    """
    read = {rollout.uid: rollout for rollout in rollouts}
    owned = defaultdict(list)
    for replica_set in replica_sets:
        if replica_set.controller.get("kind") == Kind.ROLLOUT:
            owned[replica_set.controller["uid"]].append(replica_set)
    for uid, sets in owned.items():
        rollout = read.get(uid) or _made_up(sets)
        newest = revisions(rollout, sets)[-1]
        selector = next(each for each in sets if each.name == newest.name).spec["selector"]
        labels = {k: v for k, v in selector.get("matchLabels", {}).items() if k != ARGO_HASH_LABEL}
        spec = {"template": newest.template, "selector": {**selector, "matchLabels": labels}}
        yield replace(rollout, raw={**rollout.raw, "spec": {"replicas": 1, **rollout.spec, **spec}})


def is_template_of(deployment: Object, rollout: Object) -> bool:
    """Whether the Deployment only supplies the Rollout's template, and so has zero replicas."""
    if deployment.namespace != rollout.namespace or deployment.wanted:
        return False
    labels = deployment.pod_labels
    return bool(labels) and labels.items() <= rollout.pod_labels.items()


def is_updating(workload: Object) -> bool:
    """Whether it is a Rollout with an update that is neither fully promoted nor aborted."""
    status = workload.status
    has_update = status.get("stableRS") not in (None, status.get("currentPodHash"))
    return workload.kind is Kind.ROLLOUT and has_update and not status.get("abort")


def _made_up(replica_sets: Sequence[Object]) -> Object:
    first = min(replica_sets, key=lambda each: each.created)
    metadata = {
        "name": first.controller["name"],
        "uid": first.controller["uid"],
        "namespace": first.namespace,
        "creationTimestamp": first.metadata["creationTimestamp"],
    }
    wanted = sum(each.wanted for each in replica_sets)
    status = {"readyReplicas": sum(each.ready for each in replica_sets), "updatedReplicas": wanted}
    spec = {"replicas": wanted}
    return Object(Kind.ROLLOUT, {"metadata": metadata, "spec": spec, "status": status})
