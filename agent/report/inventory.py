"""Lists the services, metrics and labels that exist, so that the model need not guess names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from agent.signals import standard
from agent.signals.measurement import shortest_rate
from agent.signals.metric_names import is_platform_metric
from agent.signals.queries import SignalQuery
from agent.signals.request_queries import FamilyQueries
from agent.sweep.discovery import Catalog
from agent.sweep.logs import streams_of
from agent.sweep.metric_catalog import MetricCatalog
from agent.topology.labels import IDENTITY_LABELS
from agent.wording import counted, excerpt, listing, one_line
from stores.logs.store import LabelMatch, LogSearch, LogStore, speaks_logql
from stores.selectors import series_of, written
from stores.sources import Sources
from stores.types.telemetry import Entity, Window, source_title

_FAMILIES = 10
_FAMILIES_IN_FULL = 5
_SERVICE_CHARACTERS = 8000
_METRIC_CHARACTERS = 700
_LIST_CHARACTERS = 250
_PART = re.compile(r"_(bucket|sum|count|created)$")
_DULL_LABELS = ("__name__", "le", *IDENTITY_LABELS)


def inventory(catalog: Catalog, sources: Sources, first: Sequence[Entity]) -> str:
    """Returns the list as text of bounded size. The services in `first` come first, as examples."""
    topology = catalog.known
    rank = {topology.resolve(service): at for at, service in enumerate(first)}
    services = sorted(topology.services, key=lambda service: rank.get(service, len(rank)))
    lines = [
        *_services(services, catalog),
        *(_metrics(services, catalog) if sources.metrics else ()),
        *(_logs(sources.logs, services, catalog) if sources.logs else ()),
        *(_traces(catalog, sources.traces.source) if sources.traces else ()),
        *_notes(services, catalog),
    ]
    if sources.namespaces:
        lines.append(f"Only these namespaces may be read: {_some(sorted(sources.namespaces))}.")
    return "\n".join(map(one_line, lines))


def _services(services: Sequence[Entity], catalog: Catalog) -> Iterator[str]:
    """Yields the service names, grouped by place and by the metric that counts their requests."""
    counters = {
        catalog.known.resolve(spelled): signal_query.metric
        for signal_query in reversed(catalog.metrics.fleet_queries)
        if signal_query.signal == standard.REQUESTS
        for spelled, _ in catalog.metrics.services_of(signal_query)
    }
    groups, room = defaultdict(list), _SERVICE_CHARACTERS
    for shown, service in enumerate(services):
        where = "/".join(filter(None, (service.cluster, service.namespace)))
        where = " of ".join(filter(None, (where, service.environment)))
        counter = counters.get(service, "no request metrics lately") if counters else ""
        heading = ", ".join(filter(None, (where and f"in {where}", counter)))
        room -= len(service.name.encode()) + 1 + (0 if heading in groups else len(heading) + 14)
        if room < 0:
            groups["not listed"].append(f"{len(services) - shown:,} more")
            break
        groups[heading].append(service.name)
    for heading, names in groups.items():
        yield f"Services{f' ({heading})' if heading else ''}: {' '.join(names)}"
    if not services:
        yield "No services were found."


def _metrics(services: Sequence[Entity], catalog: Catalog) -> Iterator[str]:
    metrics = catalog.metrics
    if not metrics.names:
        yield "Prometheus gave no metric names."
        return
    yield "PromQL that works here; swap in another service:"
    rank = {service: at for at, service in enumerate(services)}

    def place(spelled: Entity) -> int:
        return rank.get(catalog.known.resolve(spelled), len(rank))

    def example(signal_query: SignalQuery, instead: SignalQuery | None = None) -> str:
        """Returns the query for the first service that has it, or `instead` for that service."""
        members = dict(metrics.services_of(signal_query))
        rate = max(shortest_rate(metrics.interval(signal_query)), 60)
        shown = instead or signal_query
        return shown.of(members[min(members, key=place)], rate) if members else ""

    by_signal = {(query.family, query.signal): query for query in metrics.fleet_queries}
    keys = sorted(
        (key for key in metrics.families if any(key == family for family, _ in by_signal)),
        key=lambda key: min(map(place, metrics.metrics[key].members), default=len(rank)),
    )
    for at, key in enumerate(keys[:_FAMILIES]):
        errors, mean, traffic = (
            by_signal.get((key, signal))
            for signal in (standard.ERRORS, standard.MEAN, standard.REQUESTS)
        )
        yield from _about(metrics.families[key])
        in_full = at < _FAMILIES_IN_FULL
        counting = (errors if in_full else None) or traffic
        if counting and (query := example(counting)):
            yield f"- {counting.signal.label}: {query}"
        tail = metrics.quantile(key, 99)
        if in_full and mean and (query := example(mean, tail)):
            yield f"- {(tail or mean).signal.label}: {query}"
    for signal in (standard.CPU, standard.THROTTLING, standard.MEMORY):
        if query := next(
            filter(None, (example(p) for p in metrics.fleet_queries if p.signal == signal)), ""
        ):
            yield f"- {signal.label}: {query}"
    if others := _other_metrics(metrics):
        yield f"Other metrics: {_some(list(map(series_of, others)), _METRIC_CHARACTERS)}"


def _about(queries: FamilyQueries) -> Iterator[str]:
    name = series_of(queries.family.metric)
    telling = [written(label) for label in queries.labels if label not in _DULL_LABELS]
    yield f"{name} also has labels: {_some(telling) or 'none'}"
    if queries.family.form == "native":
        yield f"{name} is a native histogram: no _bucket, _sum or _count."


def _other_metrics(metrics: MetricCatalog) -> list[str]:
    """Returns the remaining metric names, services' own first. A histogram is listed once."""
    shown = {each.family.name for each in metrics.families.values()}
    stems = {
        buckets if (buckets := _PART.sub("_bucket", name)) in metrics.names else name
        for name in metrics.names
        if not {name, _PART.sub("", name)} & shown
    }
    return sorted(
        stems, key=lambda name: (is_platform_metric(name), name not in metrics.metrics, name)
    )


def _logs(store: LogStore, services: Sequence[Entity], catalog: Catalog) -> Iterator[str]:
    logs, title = catalog.logs, source_title(store.source)
    if not logs:
        yield f"{title} gave no services. Its labels: {_some(logs.labels) or 'none'}."
        return
    own = (streams_of(service, logs, catalog.known) for service in services[:5])
    streams = next(filter(None, own), (LabelMatch(logs.label, (logs.names[0],)),))
    example, respelled = (
        store.query(LogSearch(streams), Window(0, 0)).text,
        _respelled(logs.names, catalog),
    )
    yield f"{title}: {example}; labels: {_some(logs.labels)}.{respelled}"
    if speaks_logql(store):
        yield f'- lines a minute: sum(count_over_time({example} |~ "(?i)error" [1m]))'
    by_parser = defaultdict(list)
    for name, parser in logs.fields.items():
        by_parser[f"after | {parser}" if parser else "with no parser"].append(name)
    for parser, names in by_parser.items():
        yield f"Log fields {parser}: {_some(names)}"


def _traces(catalog: Catalog, source: str) -> Iterator[str]:
    traced = counted(len(catalog.traced), "service")
    yield f"{source_title(source)} has traces of {traced}.{_respelled(catalog.traced, catalog)}"


def _respelled(names: Iterable[str], catalog: Catalog) -> str:
    known = {service.name for service in catalog.known.services}
    other = [name for name in names if name not in known]
    return f" Spelled differently there: {_some(other)}." if other else ""


def _notes(services: Sequence[Entity], catalog: Catalog) -> Iterator[str]:
    for service in services[:3] if catalog.service_config else ():
        entry = catalog.entry(service, catalog.known)
        if entry.dependencies:
            yield f"{service.name} depends on {_some(entry.dependencies)}."
        for signal, query in entry.queries:
            if query and service == services[0]:
                yield f"The team measures {service.name}'s {signal} by: {excerpt(query, 300)}"


def _some(names: Sequence[str], characters: int = _LIST_CHARACTERS) -> str:
    """Lists as many of the names as fit in `characters`."""
    sizes = accumulate(len(name.encode()) + 2 for name in names)
    return listing(names, sum(size <= characters for size in sizes))
