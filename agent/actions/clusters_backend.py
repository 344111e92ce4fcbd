"""Chooses the cluster of an action. If the target could be in several, it refuses and asks."""

import asyncio
from collections.abc import Sequence

from agent.actions.action import Action, Impossible, NoSuchTarget, Parameters
from agent.actions.backend import Inspection, NextStatus, PendingWrite, ThreadSubject
from agent.actions.cluster_backend import ClusterBackend, InAnotherCluster
from agent.actions.proposal import Proposal
from agent.actions.targets import Target, key_of
from agent.topology.names import GetTopology
from agent.wording import code, listing
from guards.policy import Policy
from stores.errors import StoreError
from stores.kubernetes import Cluster
from stores.namespaces import cluster_in


class ClustersBackend:
    """The `Backend` for all clusters. It delegates to the target's `ClusterBackend`."""

    def __init__(self, clusters: Sequence[Cluster], policy: Policy, topology: GetTopology) -> None:
        self._clusters = clusters
        self._policy = policy
        self._topology = topology
        self._backends = {
            key_of(each): ClusterBackend(each, policy.in_cluster(key_of(each)), topology)
            for each in clusters
        }

    @property
    def title(self) -> str:
        return ", ".join(each.title for each in self._clusters)

    async def find(self, request: Parameters, subject: ThreadSubject) -> Target:
        backends = list(self._backends.values())
        if len(backends) == 1:
            return await backends[0].find(request, subject)
        request = await self._placed(request, subject)

        async def attempt(backend: ClusterBackend) -> Target | Impossible | StoreError:
            try:
                return await backend.find(request, subject)
            except (Impossible, StoreError) as error:
                return error

        results = dict(zip(backends, await asyncio.gather(*map(attempt, backends)), strict=True))
        meant = {b: each for b, each in results.items() if not isinstance(each, InAnotherCluster)}
        # A cluster that could not be searched may also have the target, so it counts as a
        # candidate.
        possible = {b: each for b, each in meant.items() if not isinstance(each, NoSuchTarget)}
        if len(possible) > 1:
            names = [backend.title for backend in possible]
            raise Impossible(
                f"{code(request.target[:80])} could be in the clusters "
                f"{listing(list(map(code, names)), 8)}. Say which, as in `on {names[0]}`."
            )
        for result in (possible or meant).values():
            if isinstance(result, Target):
                return result
            raise result
        known = listing([code(each.title) for each in self._clusters], 8)
        raise Impossible(f"That is not known to be in any of the bot's clusters, {known}.")

    async def action_for(self, request: Parameters, target: Target) -> Action:
        return await self._of(target).action_for(request, target)

    async def draft(self, action: Action, target: Target, now: float) -> PendingWrite:
        return await self._of(target).draft(action, target, now)

    async def inspect(self, proposal: Proposal) -> Inspection:
        return await self._of(proposal.plan.target).inspect(proposal)

    async def note_approval(self, proposal: Proposal, now: float) -> None:
        await self._of(proposal.plan.target).note_approval(proposal, now)

    async def follow(self, proposal: Proposal, now: float) -> NextStatus | None:
        return await self._of(proposal.plan.target).follow(proposal, now)

    async def overwritten(self, proposal: Proposal) -> NextStatus | None:
        return await self._of(proposal.plan.target).overwritten(proposal)

    def _of(self, target: Target) -> ClusterBackend:
        if target.cluster not in self._backends:
            name = f"the cluster {code(target.cluster)}" if target.cluster else "that cluster"
            raise Impossible(f"The bot is no longer connected to {name}.")
        return self._backends[target.cluster]

    async def _namespaces(self) -> set[str]:
        """Returns the namespaces that are configured for any cluster, or hold an entity."""
        known = {each.namespace for each in (await self._topology()).entities}
        for each in self._clusters:
            known |= each.namespaces | self._policy.in_cluster(key_of(each)).namespaces
        return known

    async def _placed(self, request: Parameters, subject: ThreadSubject) -> Parameters:
        """Returns the request with its cluster set, from a bare "in eu" or from the alerts."""
        if request.cluster.strip():
            return request
        place = request.namespace
        if request.may_be_cluster and any(each.is_called(place) for each in self._clusters):
            if place in await self._namespaces():
                raise Impossible(
                    f"{code(place)} is both a cluster and a namespace. Say which, as in "
                    f"{code(f'on {place}')} or {code(f'in namespace {place}')}."
                )
            return request.model_copy(update={"cluster": place, "namespace": ""})
        alerted = {cluster_in(labels) for labels in subject.alerts}
        is_placed = subject.symptom and subject.symptom.service.cluster
        only = alerted.pop() if len(alerted) == 1 and not is_placed else ""
        return request.model_copy(update={"cluster": only})
