"""Tells which cluster telemetry is from by the names of the pods in it."""

import asyncio
import re
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

from stores.errors import StoreError
from stores.kubernetes import Cluster, Kind

POD_LABELS = ("pod", "k8s_pod_name", "kubernetes_pod_name")
POD_ATTRIBUTES = ("k8s.pod.name", "pod")

# The API server ends a generated name with five of these. Other names, such as `db-0`, are the
# same in every cluster.
_GENERATED = re.compile(r".+-[a-z0-9]*[bcdfghjklmnpqrstvwxz2456789]{5}")
_KEPT_SECONDS = 300.0
_WAIT_SECONDS = 1.0


def generated(names: Iterable[str]) -> frozenset[str]:
    return frozenset(filter(_GENERATED.fullmatch, names))


def pod_of(labels: Mapping[str, str]) -> str:
    return next(filter(None, map(labels.get, (*POD_LABELS, *POD_ATTRIBUTES))), "")


async def pod_names(cluster: Cluster) -> frozenset[str]:
    """The generated names of the cluster's pods, or none if it cannot be read."""
    with suppress(StoreError):
        listing = await cluster.list(Kind.POD, fields="status.phase=Running")
        return generated(pod.name for pod in listing.items)
    return frozenset()


class PodNames:
    """The pod names of each cluster, read when first needed and cached for five minutes."""

    def __init__(self, clusters: Sequence[Cluster]) -> None:
        self._clusters = clusters
        self._names: dict[Cluster, frozenset[str]] = {}
        self._reads: list[asyncio.Task[None]] = []
        self._started = -_KEPT_SECONDS

    async def aclose(self) -> None:
        for read in self._reads:
            read.cancel()
        await asyncio.gather(*self._reads, return_exceptions=True)

    async def refresh(self) -> None:
        """Rereads the names if they are old.

        It waits briefly, so a slow cluster delays no store.
        """
        if time.monotonic() - self._started >= _KEPT_SECONDS or not self._reads:
            self._started = time.monotonic()
            self._reads = [asyncio.create_task(self._read(each)) for each in self._clusters]
        if self._reads:
            await asyncio.wait(
                self._reads, timeout=self._started + _WAIT_SECONDS - time.monotonic()
            )

    def cluster_of(self, pods: Collection[str]) -> str:
        """The one cluster that runs any of these pods, if it runs most of them, or else ""."""
        found = {c: n for c, names in self._names.items() if (n := len(names.intersection(pods)))}
        if len(found) != 1:
            return ""
        ((cluster, count),) = found.items()
        return cluster.title if 3 * count > 2 * len(pods) else ""

    async def _read(self, cluster: Cluster) -> None:
        if names := await pod_names(cluster):
            self._names[cluster] = names
