"""Drafts the `[services.NAME]` entries of oncall.toml from live data, for `oncall init`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from agent.detect.span_tree import service_of
from agent.signals import standard
from agent.sweep.discovery import Catalog
from agent.sweep.metrics import MetricReader
from agent.sweep.reads import Reads
from agent.sweep.signal_lookup import queries_for
from agent.sweep.traces import TraceReader
from agent.topology.config import RATE_INTERVAL, Queries, ServiceEntry
from stores.sources import Sources
from stores.types.telemetry import HOUR, Entity, Trace, Window

# One trace shows the calls of several services, so these searches cover many more than this.
_SEARCHED_SERVICES = 50
_SIGNALS = {
    "errors": (standard.ERRORS,),
    "latency": (standard.P95, standard.MEAN),
    "traffic": (standard.REQUESTS,),
    "cpu": (standard.CPU,),
    "memory": (standard.MEMORY,),
}


async def draft(
    catalog: Catalog, sources: Sources, reads: Reads, now: float
) -> dict[str, ServiceEntry]:
    """Returns an entry for each service name. One used in several places gets no queries."""
    topology = catalog.known
    tracer = TraceReader(sources.traces, catalog.traced, reads)
    searches = await tracer.sample(
        tracer.entry_services(_SEARCHED_SERVICES), [Window(now - HOUR, now)]
    )
    edges = await MetricReader(sources.metrics, catalog.metrics, reads).edges(now)
    edges += _calls([trace for found in searches for trace in found.traces])
    callees, spellings = defaultdict(set), defaultdict(set)
    for caller, callee in edges:
        callees[topology.resolve(caller).name].add(topology.resolve(callee).name)
    for name in (*catalog.traced, *catalog.logs.names):
        spellings[topology.resolve(Entity(name)).name].add(name)
    return {
        service.name: ServiceEntry(
            aliases=tuple(sorted(spellings[service.name] - {service.name})),
            dependencies=tuple(sorted(callees[service.name] - {service.name})),
            queries=Queries() if topology.has_namesakes(service) else _queries(service, catalog),
        )
        for service in topology.services
    }


def _calls(traces: Sequence[Trace]) -> Iterator[tuple[Entity, Entity]]:
    for trace in traces:
        by_id = {span.span_id: span for span in trace.spans}
        for span in trace.spans:
            if parent := by_id.get(span.parent_id):
                yield service_of(parent), service_of(span)


def _queries(service: Entity, catalog: Catalog) -> Queries:
    found = {}
    for name, signals in _SIGNALS.items():
        options = (each for signal in signals for each in queries_for(service, signal, catalog))
        if first := next(options, None):
            found[name] = first[0].of(first[1], 60).replace("[1m]", f"[{RATE_INTERVAL}]")
    return Queries(**found)
