"""Opens the clients of the stores and the clusters, and builds the links to them."""

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from typing import TypeVar

from agent.topology.labels import SERVICE_LABELS
from bot.code_hosts import open_code_hosts
from bot.config.errors import ConfigError
from bot.config.file import Config
from bot.config.settings import Settings
from bot.config.sources import ClusterEntry
from bot.locations import (
    KINDS,
    DataSourceList,
    Location,
    direct,
    listing_of,
    listing_or_last,
    locate,
    open_grafana,
)
from bot.render.links import Links
from stores.alertmanager import Alertmanager
from stores.db.database import Database
from stores.db.memos import Memo
from stores.fanout.base import Client
from stores.fanout.logs import LogFanOut, survey_logs
from stores.fanout.metrics import MetricFanOut, survey_metrics
from stores.fanout.pods import PodNames
from stores.fanout.roster import Member, Roster
from stores.fanout.traces import TraceFanOut
from stores.kubernetes import Cluster
from stores.logs.loki import Loki
from stores.logs.store import LogStore
from stores.namespaces import cluster_in
from stores.prometheus.client import Prometheus
from stores.sources import Sources
from stores.traces.jaeger import Jaeger
from stores.traces.store import TraceStore
from stores.traces.tempo import Tempo
from stores.types.confinement import EVERYWHERE, Confinement
from stores.types.telemetry import LOG_SOURCES, Query, Source

C = TypeVar("C", bound=Client)

_METRICS: tuple[Source, ...] = ("prometheus",)
_TRACES: tuple[Source, ...] = ("tempo", "jaeger")


class Connections:
    """The stores and clusters of one installation. No store is called until it is read."""

    def __init__(
        self,
        settings: Settings,
        locations: Sequence[Location],
        clusters: Sequence[Cluster],
        listing: DataSourceList | None,
        stack: AsyncExitStack,
        config: Config | None = None,
    ) -> None:
        self._config = config or Config()
        self._settings = settings
        self._clusters = clusters
        self._listing = listing
        self._stack = stack
        self._locations = {Member(at.name, at.source, at.labels): at for at in locations}
        pods = self._closing(PodNames(clusters))
        self.rosters = {
            kinds: self._closing(Roster(members, pods))
            for kinds in (_METRICS, LOG_SOURCES, _TRACES)
            if (members := [each for each in self._locations if each.source in kinds])
        }
        for member, client in self._clients(_METRICS, _metric_store, EVERYWHERE).items():
            member.read_survey = partial(survey_metrics, client)
        for member, logs in self._clients(LOG_SOURCES, _log_store, EVERYWHERE).items():
            member.read_survey = partial(survey_logs, logs, SERVICE_LABELS)

    def sources(self, within: Confinement = EVERYWHERE) -> Sources:
        """Opens clients that can read only what `within` admits."""
        namespaces, only = self._namespaces(within), within.clusters
        metrics = self._clients(_METRICS, _metric_store, within)
        logs = self._clients(LOG_SOURCES, _log_store, within)
        traces = self._clients(_TRACES, _trace_store, within)
        clusters = [each for each in self._clusters if not only or each.name in only]
        sources = Sources(
            next(iter(metrics.values()), None),
            next(iter(logs.values()), None),
            next(iter(traces.values()), None),
            [each.within(within.namespaces) for each in clusters] if within else clusters,
            namespaces,
            confinement=within,
            cluster_names=self.cluster_names,
            code_hosts=open_code_hosts(self._config, self._stack, within),
        )
        if metrics and (only or self._needs_fan_out(_METRICS)):
            sources = replace(sources, metrics=MetricFanOut(self.rosters[_METRICS], metrics, only))
        if logs and (only or self._needs_fan_out(LOG_SOURCES)):
            sources = replace(sources, logs=LogFanOut(self.rosters[LOG_SOURCES], logs, only))
        if traces and (within or self._needs_fan_out(_TRACES)):
            fan_out = TraceFanOut(
                self.rosters[_TRACES],
                traces,
                only,
                by_namespace=bool(within.namespaces),
                places_by_pod=len(self._clusters) > 1,
            )
            sources = replace(sources, traces=fan_out)
        if self._listing:
            uids = {at.uid: at.source for at in self._locations.values()}
            sources = replace(sources, grafana=self._listing.grafana.ruler(uids))
        return sources

    @property
    def cluster_names(self) -> frozenset[str]:
        held = (cluster_in(location.labels) for location in self._locations.values())
        return frozenset({*held, *(each.name for each in self._clusters)} - {""})

    @property
    def links(self) -> Links:
        """The link builder. With several stores of a kind, it links to the one with the data."""
        links = links_to(self._settings, list(self._locations.values())[::-1], self._listing)
        sites: dict[Source, str] = {name: at.url for name, at in self._config.code_hosts.items()}
        return replace(links, pages={**links.pages, **sites}, choose=self._link_target)

    def _link_target(self, query: Query) -> tuple[Links, Query] | None:
        for kinds, roster in self.rosters.items():
            if query.source in kinds:
                member, own = roster.origin(query)
                return links_to(self._settings, [self._locations[member]], self._listing), own
        return None

    def _needs_fan_out(self, kinds: tuple[Source, ...]) -> bool:
        """Whether to fan out: there are several stores or clusters, or labels to add."""
        first, *others = self.rosters[kinds].members
        return bool(others or first.given) or len(self._clusters) > 1

    def _namespaces(self, within: Confinement) -> frozenset[str]:
        return within.namespaces or self._settings.oncall.read_namespaces

    def _clients(
        self,
        kinds: tuple[Source, ...],
        client: Callable[[Location, frozenset[str], bool], C],
        within: Confinement,
    ) -> dict[Member, C]:
        """A confined channel reads nothing that names no namespace, unless its store names one."""
        namespaces, strict = self._namespaces(within), bool(within.namespaces)
        return {
            member: self._closing(client(at, namespaces, strict and "namespace" not in at.labels))
            for member, at in self._locations.items()
            if member.source in kinds and not within.excludes("", member.given.get("namespace", ""))
        }

    def _closing(self, client: C) -> C:
        self._stack.push_async_callback(client.aclose)
        return client


async def connect(
    settings: Settings, config: Config, database: Database | None, stack: AsyncExitStack
) -> Connections:
    listing = None
    if grafana := open_grafana(settings, stack):
        memo = database and Memo(database, "grafana")
        listing = await (listing_or_last(grafana, settings, memo) if memo else listing_of(grafana))
    locations = [each for kind in KINDS for each in locate(kind, settings, config, listing)]
    opening = (
        open_cluster(name, settings, config, stack) for name in cluster_names(settings, config)
    )
    return Connections(settings, locations, await asyncio.gather(*opening), listing, stack, config)


def cluster_names(settings: Settings, config: Config) -> list[str]:
    """The names of the clusters. The first is that of KUBECONFIG or of our pod, and may be ""."""
    first = settings.oncall.cluster
    has_first = settings.kubeconfig or "KUBERNETES_SERVICE_HOST" in os.environ
    if has_first and config.clusters and not first:
        raise ConfigError(
            "oncall.toml lists clusters, so the first one needs a name too. Set ONCALL_CLUSTER to "
            "the cluster that [actions] is for: KUBECONFIG's current one, or the bot's own."
        )
    further = [name for name in config.clusters if name != first]
    return [first, *further] if has_first or first in config.clusters else further


async def open_cluster(
    name: str, settings: Settings, config: Config, stack: AsyncExitStack
) -> Cluster:
    entry, is_first = config.clusters.get(name, ClusterEntry()), name == settings.oncall.cluster
    kubeconfig = entry.kubeconfig or settings.kubeconfig
    if kubeconfig is None and (entry.context or not is_first):
        raise ConfigError(f"clusters.{name} in oncall.toml needs a kubeconfig, or KUBECONFIG.")
    is_own_context = name in config.clusters and kubeconfig and not entry.kubeconfig
    cluster = await Cluster.connect(
        kubeconfig,
        name=name,
        namespaces=settings.oncall.read_namespaces,
        context=entry.context or (name if is_own_context else ""),
        is_first=is_first,
        is_only=is_first and config.clusters.keys() <= {name},
    )
    stack.push_async_callback(cluster.aclose)
    return cluster


def open_alertmanager(
    settings: Settings, stack: AsyncExitStack, within: Confinement = EVERYWHERE
) -> Alertmanager | None:
    if not settings.alertmanager.url:
        return None
    namespaces = within.namespaces or settings.oncall.read_namespaces
    endpoint, strict = direct(settings.alertmanager), bool(within.namespaces)
    alertmanager = Alertmanager(endpoint, namespaces, within.clusters, strict=strict)
    stack.push_async_callback(alertmanager.aclose)
    return alertmanager


def links_to(
    settings: Settings, locations: Sequence[Location], listing: DataSourceList | None
) -> Links:
    grafana = settings.grafana
    return Links(
        grafana=grafana.public_url or (listing.public_url if listing else grafana.url),
        org=grafana.org_id,
        uids={each.source: each.uid for each in locations if each.uid},
        pages={each.source: each.page for each in locations if each.page},
        plugins={each.uid: each.type for each in listing.data_sources} if listing else {},
    )


def _metric_store(location: Location, namespaces: frozenset[str], strict: bool) -> Prometheus:
    return Prometheus(location.endpoint, namespaces, strict=strict)


def _log_store(location: Location, namespaces: frozenset[str], strict: bool) -> LogStore:
    if location.source == "loki":
        return Loki(location.endpoint, namespaces, strict=strict)
    from stores.logs.opensearch.client import OpenSearch

    return OpenSearch(location.endpoint, namespaces, strict=strict)


def _trace_store(location: Location, namespaces: frozenset[str], _strict: bool) -> TraceStore:
    """Spans that name no namespace are left out by the fan-out."""
    return (Tempo if location.source == "tempo" else Jaeger)(location.endpoint, namespaces)
