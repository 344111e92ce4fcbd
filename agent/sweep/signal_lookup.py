"""Finds the query for one signal of one service."""

from collections.abc import Iterator, Mapping

from agent.signals import queries, standard
from agent.signals.queries import SignalQuery
from agent.signals.signal import Signal
from agent.sweep.discovery import Catalog
from stores.types.telemetry import Entity

# A query, and the labels that select one service in it.
ServiceQuery = tuple[SignalQuery, Mapping[str, str]]


def queries_for(service: Entity, signal: Signal, catalog: Catalog) -> Iterator[ServiceQuery]:
    """Yields the queries for a signal of a service, best first."""
    team = queries.team_queries(catalog.entry(service, catalog.known).queries)
    yield from ((signal_query, {}) for signal_query in team if signal_query.signal == signal)
    metrics = catalog.metrics
    percentile = signal.name.startswith("latency_p")
    for signal_query in (*metrics.fleet_queries, *metrics.spare):
        if signal_query.signal != (standard.MEAN if percentile else signal):
            continue
        found: SignalQuery | None = signal_query
        if percentile:
            found = metrics.quantile(signal_query.family, float(signal.name.rpartition("p")[2]))
        for spelled, labels in metrics.services_of(signal_query):
            if found and catalog.known.resolve(spelled) == service:
                yield found, labels
