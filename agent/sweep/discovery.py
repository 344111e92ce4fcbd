"""Finds out what each store holds: its services, the labels that name them, and their metrics."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TypeVar

from agent.signals.measurement import Measurement
from agent.sweep.cluster_name import name_in_metrics
from agent.sweep.components import discover_components
from agent.sweep.metric_catalog import MetricCatalog
from agent.sweep.metric_discovery import discover_metrics
from agent.sweep.reads import Cached, Reads
from agent.topology.cluster_reads import read_entities
from agent.topology.components import host_and_port
from agent.topology.config import ServiceConfig, ServiceEntry
from agent.topology.labels import IDENTITY_LABELS, SERVICE_LABELS, service_of
from agent.topology.names import KnownComponent, Topology
from stores.errors import StoreError
from stores.fanout.naming import service_label
from stores.kubernetes import Cluster
from stores.logs.store import LabelMatch, LogSearch, LogStore
from stores.prometheus.store import MetricStore
from stores.sources import Sources
from stores.traces.store import TraceStore
from stores.types.telemetry import DAY, MINUTE, Entity, Source, Window

S = TypeVar("S")
T = TypeVar("T")

_FIELDS_SECONDS = 300.0
_DETAILS_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class LogCatalog:
    """The labels, fields and services that the log store has."""

    labels: Sequence[str] = ()
    # The label that names services, and its values.
    label: str = ""
    names: Sequence[str] = ()
    # Each field of the lines, with the parser that it needs.
    fields: Mapping[str, str] = field(default_factory=dict)
    # The services that logged in the last minute. Unlike `names`, they include their namespace.
    members: Sequence[Entity] = ()

    def __bool__(self) -> bool:
        return bool(self.names)

    @property
    def services(self) -> list[Entity]:
        """All services that have logged in the last day."""
        return list(filter(None, (service_of({self.label: name}) for name in self.names)))

    @property
    def identity(self) -> tuple[str, ...]:
        places = [name for name in IDENTITY_LABELS if name not in SERVICE_LABELS]
        return (*(name for name in places if name in self.labels), self.label)


@dataclass(frozen=True)
class Catalog:
    """The services, metrics and labels that exist in all the stores."""

    metrics: MetricCatalog
    logs: LogCatalog
    traced: Sequence[str]
    workloads: Sequence[Entity]
    service_config: ServiceConfig

    @cached_property
    def known(self) -> Topology:
        """The topology of all discovered entities."""
        return self._topology(())

    def entry(self, service: Entity, topology: Topology) -> ServiceEntry:
        """Returns the service's entry in oncall.toml, or an empty one."""
        for name, entry in self.service_config.items():
            if service in topology.alike(Entity(name, entry.namespace)):
                return entry
        return ServiceEntry()

    def targets(self, services: Sequence[Entity]) -> list[tuple[Entity, Mapping[str, str]]]:
        """Returns the label sets that select the metrics which these services export themselves."""
        found = {
            (service, tuple(labels.items())): (service, labels)
            for signal_query in self.metrics.fleet_queries
            if not (signal_query.from_pods or (signal_query.proxy and signal_query.proxy.backend))
            for spelled, labels in self.metrics.metrics[signal_query.family].members.items()
            if (service := self.known.resolve(spelled)) in services
        }
        return sorted(found.values(), key=lambda target: services.index(target[0]))

    def with_backends_named(self) -> "Catalog":
        """Returns the catalog with proxies' backends matched to the known services."""
        listed = (Entity(name, entry.namespace) for name, entry in self.service_config.items())
        others = (*self.workloads, *map(Entity, self.traced), *self.logs.members, *listed)
        return replace(self, metrics=self.metrics.named(others))

    def topology(self, *more: Sequence[Entity]) -> Topology:
        """Returns the topology, rebuilt if `more` has services or places that the catalog lacks."""
        is_news = not all(map(self._knows, set().union(*more) - self._catalogued))
        return self._topology(more) if is_news else self.known

    def _knows(self, service: Entity) -> bool:
        """Whether the catalog already has this service, with at least as much of its place."""
        known = self.known.alike(service)
        return any(_says_no_more(service, each) for each in known) and not service.environment

    @cached_property
    def _catalogued(self) -> frozenset[Entity]:
        members = (metric.members for metric in self.metrics.metrics.values())
        return frozenset(self.workloads).union(*members)

    def _topology(self, more: Sequence[Sequence[Entity]]) -> Topology:
        exporters = self.metrics.components.exporters
        by_source = [
            self.workloads,
            *(
                [s for s in metric.members if s not in exporters]
                for metric in self.metrics.metrics.values()
            ),
            *more,
            [Entity(name) for name in self.traced],
            self.logs.members,
            self.logs.services,
            [Entity(name, entry.namespace) for name, entry in self.service_config.items()],
        ]
        return Topology(by_source, self.service_config, self._components)

    def is_exporter(self, measure: Measurement) -> bool:
        """Whether it measures an exporter's own process, which says nothing of what it exports."""
        scraped = measure.source == "prometheus" and not measure.signal_query.from_pods
        return scraped and measure.service in self.metrics.components.exporters

    @cached_property
    def addresses(self) -> Mapping[str, Entity]:
        components = self.metrics.components
        scraped = {
            at: s for at, s in self.metrics.addresses.items() if s not in components.exporters
        }
        return {**scraped, **components.addresses}

    @cached_property
    def _components(self) -> list[KnownComponent]:
        proxies = [
            KnownComponent(replace(each, kind="proxy"), each.name) for each in self.metrics.proxies
        ]
        hosts: dict[Entity, tuple[str, ...]] = defaultdict(tuple)
        for address, entity in self.metrics.components.addresses.items():
            hosts[entity] += (host_and_port(address)[0],)
        return proxies + [
            KnownComponent(entity, component.title_of(entity), component.words, hosts[entity])
            for entity, component in self.metrics.components.entities.items()
        ]


class Discovery:
    """Builds the `Catalog`, and reads each store's part of it again every five minutes."""

    def __init__(self, sources: Sources, service_config: ServiceConfig) -> None:
        self._service_config = service_config
        self._metrics = _cached(_metrics, sources.metrics)
        self._logs = _cached(_logs, sources.logs)
        self._traced = _cached(_traced, sources.traces)
        self._workloads = {each: Cached(partial(_workloads, each)) for each in sources.clusters}
        self._log_source: Source = sources.logs.source if sources.logs else "loki"
        self._trace_source: Source = sources.traces.source if sources.traces else "tempo"
        self._sources = sources
        self._name_tried = -Cached.LIFETIME
        self._found: Catalog | None = None
        self._last: Catalog | None = None

    async def aclose(self) -> None:
        for cached in (self._metrics, self._logs, self._traced, *self._workloads.values()):
            if cached:
                await cached.aclose()

    async def known(self, reads: Reads, now: float) -> Catalog:
        """Returns the last catalog unless it is empty, so that a follow-up need not wait."""
        if self._last and self._last.known.services:
            return self._last
        return await self.catalog(reads, now)

    async def catalog(self, reads: Reads, now: float) -> Catalog:
        catalog = await self._read(reads, now)
        return await self._read(reads, now) if await self._name_cluster(catalog, now) else catalog

    async def _name_cluster(self, catalog: Catalog, now: float) -> bool:
        """Names an unnamed cluster from its pods' metrics, if needed. Returns whether it did."""
        store = self._sources.metrics
        cluster = next((each for each in self._workloads if not each.name), None)
        if not (store and cluster and catalog.metrics) or now - self._name_tried < Cached.LIFETIME:
            return False
        self._name_tried, known = now, catalog.known
        is_open = any(map(known.environments.leaves_open, catalog.workloads))
        if is_open or any(service.cluster for service in known.services):
            cluster.name = await name_in_metrics(cluster, store, now)
        if cluster.name:
            self._workloads[cluster] = Cached(partial(_workloads, cluster))
        return bool(cluster.name)

    async def _read(self, reads: Reads, now: float) -> Catalog:
        async def get(source: Source, cached: Cached[T] | None) -> T | None:
            return await reads.ask(source, cached.get, now) if cached else None

        metrics, logs, traced, workloads = await asyncio.gather(
            get("prometheus", self._metrics),
            get(self._log_source, self._logs),
            get(self._trace_source, self._traced),
            self._all_workloads(reads, now),
        )
        found = Catalog(
            MetricCatalog() if metrics is None else metrics,
            LogCatalog() if logs is None else logs,
            traced or (),
            workloads,
            self._service_config,
        )
        # Reuse an unchanged catalog, since its topology is slow to build for a large fleet.
        if self._last is None or found != self._found:
            self._found, self._last = found, found.with_backends_named()
        return self._last

    async def _all_workloads(self, reads: Reads, now: float) -> list[Entity]:
        each = reads.of_clusters(list(self._workloads)).items()
        asking = (own.ask("kubernetes", self._workloads[cluster].get, now) for cluster, own in each)
        return [workload for found in await asyncio.gather(*asking) for workload in found or ()]


def _says_no_more(spelled: Entity, known: Entity) -> bool:
    places = zip(spelled.place, known.place, strict=True)
    is_same = (spelled.name, spelled.kind) == (known.name, known.kind)
    return is_same and all(part in ("", other) for part, other in places)


def _cached(load: Callable[[S, float], Awaitable[T]], store: S | None) -> Cached[T] | None:
    return None if store is None else Cached(partial(load, store))


async def _metrics(store: MetricStore, now: float) -> MetricCatalog:
    found = await discover_metrics(store, now)
    return replace(found, components=await discover_components(store, found.names, now))


async def _logs(store: LogStore, now: float) -> LogCatalog:
    window = Window(now - DAY, now)
    labels = await store.label_names(window)
    label = await service_label(store, window, labels, SERVICE_LABELS)
    catalog = LogCatalog(labels, label.name, label.values)
    return await _with_details(store, catalog, now) if catalog else catalog


async def _with_details(store: LogStore, catalog: LogCatalog, now: float) -> LogCatalog:
    """Adds the log fields and the active services, if the store gives them within a second."""
    streams = LogSearch((LabelMatch(catalog.label),))
    with suppress(StoreError, TimeoutError):
        async with asyncio.timeout(_DETAILS_SECONDS):
            fields = await store.fields(streams, Window(now - _FIELDS_SECONDS, now))
            catalog = replace(catalog, fields=fields)
            census = await store.count(streams, Window(now - MINUTE, now), catalog.identity)
            seen = sorted(filter(None, (service_of(labels) for labels, _ in census.groups)))
            catalog = replace(catalog, members=seen)
    return catalog


async def _traced(store: TraceStore, now: float) -> list[str]:
    # Tempo reads every block in the window to answer.
    lately = await store.services(Window(now - DAY / 24, now))
    return lately or await store.services(Window(now - DAY, now))


async def _workloads(cluster: Cluster, _now: float) -> Sequence[Entity]:
    return await read_entities(cluster)
