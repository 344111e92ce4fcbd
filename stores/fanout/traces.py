"""Several stores of traces, read as one. They may be Tempo and Jaeger together."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain

from stores.fanout.base import FanOut
from stores.fanout.gaps import PartDown
from stores.fanout.pods import pod_of
from stores.fanout.roster import Member, Roster
from stores.namespaces import cluster_in
from stores.traces.store import Found, TraceStore, newest_first, readable_trace
from stores.types.environments import labelled_environment
from stores.types.telemetry import Query, Span, Trace, Window

_ENVIRONMENT = "deployment.environment.name"
_TRACES_TO_SEE_A_SERVICE = 5


class TraceFanOut(FanOut[TraceStore]):
    def __init__(
        self,
        roster: Roster,
        clients: Mapping[Member, TraceStore],
        clusters: frozenset[str] = frozenset(),
        *,
        by_namespace: bool = False,
        places_by_pod: bool = False,
    ) -> None:
        """Sets up the fan-out.

        `by_namespace` is true for a channel that is confined to namespaces. With `places_by_pod`, a
        span that names no cluster gets the cluster of its pod.
        """
        super().__init__(roster, clients, clusters)
        self._by_namespace = by_namespace
        self._places_by_pod = places_by_pod and not clusters

    async def get(self, trace_id: str) -> Trace | None:
        """Returns the trace joined from all stores, since a request may cross clusters."""
        answers = await self._ask(lambda client, _: client.get(trace_id))
        found = {member: [trace] for member, trace in answers.by_member.items() if trace}
        if joined := await self._joined(found):
            return replace(joined[0], partial=joined[0].partial or bool(answers.missing))
        for gap in answers.missing:
            raise PartDown(self.source, f"{gap.name} may have it, but did not answer")
        return None

    async def services(self, window: Window) -> list[str]:
        async def read(client: TraceStore, member: Member) -> list[str]:
            names = await client.services(window)
            is_shared = self._clusters and member.cluster not in self._clusters
            if not (is_shared or (self._by_namespace and member.source == "jaeger")):
                return names
            # The store cannot filter its service list, so keep only the services that have a
            # readable trace.
            searches = (client.search(n, window, limit=_TRACES_TO_SEE_A_SERVICE) for n in names)
            traces = [trace for found in await asyncio.gather(*searches) for trace in found.traces]
            return [
                span.service for each in await self._joined({member: traces}) for span in each.spans
            ]

        return sorted(set(chain(*(await self._ask(read)).by_member.values())))

    async def operations(self, service: str, window: Window) -> list[str]:
        if self._clusters or self._by_namespace:
            spans = chain(*(trace.spans for trace in (await self.search(service, window)).traces))
            return sorted({span.operation for span in spans if span.service == service})
        answers = await self._ask(lambda client, _: client.operations(service, window))
        return sorted(set(chain(*answers.by_member.values())))

    async def search(
        self,
        service: str,
        window: Window,
        *,
        errors: bool = False,
        min_duration: float = 0,
        operation: str = "",
        attributes: Mapping[str, str] | None = None,
        limit: int = 20,
    ) -> Found:
        """Each member gives up to `limit` traces, so that a busy one cannot crowd out the rest."""
        answers = await self._ask(
            lambda client, _: client.search(
                service,
                window,
                errors=errors,
                min_duration=min_duration,
                operation=operation,
                attributes=attributes,
                limit=limit,
            )
        )
        found = answers.by_member
        if not found:
            return Found([], Query(self.source, "", window), False)
        fullest = max(found, key=lambda member: len(found[member].traces))
        self._roster.remember(found[fullest].query.text, fullest)
        traces = await self._joined({member: each.traces for member, each in found.items()})
        truncated = any(each.truncated for each in found.values()) or bool(answers.missing)
        return replace(found[fullest], traces=newest_first(traces, service), truncated=truncated)

    async def _joined(self, found: Mapping[Member, Iterable[Trace]]) -> list[Trace]:
        """Returns each trace once, with the spans of all its parts that may be read."""
        joined: dict[str, Trace] = {}
        for member, traces in found.items():
            for trace in traces:
                spans = await self._placed([_stamped(span, member) for span in trace.spans])
                spans = [span for span in spans if self._may_read(span, member)]
                earlier = joined.get(trace.trace_id, replace(trace, spans=()))
                if whole := readable_trace(trace.trace_id, (*earlier.spans, *spans), frozenset()):
                    joined[trace.trace_id] = replace(
                        whole, partial=trace.partial or earlier.partial
                    )
                    self._roster.remember(trace.trace_id, member)
        return list(joined.values())

    def _may_read(self, span: Span, member: Member) -> bool:
        """Whether the span may be shown.

        The client drops other namespaces, but not a missing one.
        """
        is_placed = span.namespace or "namespace" in member.given or not self._by_namespace
        return bool(is_placed) and (not self._clusters or span.cluster in self._clusters)

    async def _placed(self, spans: list[Span]) -> list[Span]:
        """Gives each span its pod's cluster.

        If the pod is gone, the other spans' cluster is used.
        """
        pods = [pod_of(span.attributes) if not span.cluster else "" for span in spans]
        if not (self._places_by_pod and any(pods)):
            return spans
        await self._roster.pods.refresh()
        proved = [self._roster.pods.cluster_of([pod]) for pod in pods]
        seen = set(proved) - {""}
        only = seen.pop() if len(seen) == 1 else ""
        return [
            replace(span, cluster=cluster or only) if pod else span
            for span, pod, cluster in zip(spans, pods, proved, strict=True)
        ]


def _stamped(span: Span, member: Member) -> Span:
    if not (labels := member.declared):
        return span
    environment = "" if labelled_environment(span.attributes) else labelled_environment(labels)
    attributes = {**span.attributes, _ENVIRONMENT: environment} if environment else span.attributes
    return replace(span, cluster=span.cluster or cluster_in(labels), attributes=attributes)
