"""Finds what the metrics call an unnamed cluster, by looking up some of its pods in them."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from agent.topology.labels import place_of
from stores.errors import StoreError
from stores.fanout.pods import POD_LABELS, pod_names, pod_of
from stores.kubernetes import Cluster
from stores.namespaces import PLAIN_CLUSTER_LABELS
from stores.prometheus.store import MetricStore
from stores.selectors import any_of
from stores.types.environments import ENVIRONMENT_LABELS, PRODUCTION, environment_of
from stores.types.telemetry import Series

_SAMPLE = 30
_SECONDS = 2.0
_BY = (*POD_LABELS, *PLAIN_CLUSTER_LABELS, *(n for n in ENVIRONMENT_LABELS if "." not in n))


async def name_in_metrics(cluster: Cluster, store: MetricStore, now: float) -> str:
    """Returns the cluster label, or else the environment label, of its pods' series, or ""."""
    with suppress(StoreError, TimeoutError):
        async with asyncio.timeout(_SECONDS):
            # Sorting by the random end of the names samples pods from all over the cluster.
            if pods := sorted(await pod_names(cluster), key=lambda name: name[::-1])[:_SAMPLE]:
                own = " or ".join(f"{{{label}=~{any_of(pods)}}}" for label in POD_LABELS)
                found = await store.instant(f"count by ({', '.join(_BY)}) ({own})", now)
                return _name_in(found.series)
    return ""


def _name_in(series: Sequence[Series]) -> str:
    """Returns the name that most pods agree on: an exporter may have its own `cluster` label."""
    seen = {(pod_of(each.labels), place_of(each.labels)) for each in series}
    half = len({pod for pod, _ in seen}) / 2
    clusters = Counter(name for _, name in {(pod, at.cluster) for pod, at in seen} if name)
    if len(usual := [name for name, pods in clusters.items() if pods > half]) == 1:
        return usual[0]
    if len({pod for pod, at in seen if at.environment}) <= half:
        return ""
    names = {at.environment for _, at in seen} - {""}
    # Beside canaries, the answer is production. Beside staging there is none, since a workload may
    # be either.
    marked = {name for name in names if environment_of(name)}
    if len(marked) == 1 and environment_of(min(marked)) == PRODUCTION:
        names = marked
    return names.pop() if len(names) == 1 else ""
