"""Runs a cluster tool in the cluster that was named, or else in all of them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from agent.scope import Scope
from agent.tools.cluster.subject import UnknownWorkload
from agent.tools.tool import A
from agent.wording import listing
from stores.errors import BadQuery, StoreError
from stores.kubernetes import Cluster
from stores.kubernetes.commands import read_in
from stores.types.evidence import Reading
from stores.types.telemetry import Query


async def in_each_cluster(
    read: Callable[[Cluster, A, Scope], Awaitable[Sequence[Reading]]],
    clusters: Sequence[Cluster],
    arguments: A,
    scope: Scope,
) -> Sequence[Reading]:
    """Runs `read` in the chosen clusters, and prefixes each reading with its cluster.

    A cluster that lacks the workload is left out if another has it.
    """

    async def run(cluster: Cluster) -> Sequence[Reading]:
        return [read_in(each, cluster.context) for each in await read(cluster, arguments, scope)]

    async def attempt(cluster: Cluster) -> Sequence[Reading] | StoreError:
        try:
            return await run(cluster)
        except StoreError as error:
            return error

    if len(clusters) == 1:
        return await run(clusters[0])
    chosen = _named(clusters, getattr(arguments, "cluster", "").strip())
    results = await asyncio.gather(*map(attempt, chosen))
    is_found = not all(isinstance(result, StoreError) for result in results)
    return [
        replace(reading, text=f"Cluster {cluster.title}: {reading.text}")
        for cluster, result in zip(chosen, results, strict=True)
        if not (is_found and isinstance(result, UnknownWorkload))
        for reading in ([_failed(result, scope)] if isinstance(result, StoreError) else result)
    ]


def _named(clusters: Sequence[Cluster], name: str) -> Sequence[Cluster]:
    if name in ("", "*", "all"):
        return clusters
    if found := [each for each in clusters if each.title.casefold() == name.casefold()]:
        return found
    known = listing([each.title for each in clusters], 20)
    raise BadQuery("kubernetes", "there is no such cluster", f"The clusters are {known}.")


def _failed(error: StoreError, scope: Scope) -> Reading:
    return Reading(Query("kubernetes", "", scope.window), "failed", "cluster", str(error))
