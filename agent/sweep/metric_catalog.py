"""Defines `MetricCatalog`: the metrics that the sweep can read, and which services have each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from agent.signals.measurement import SLOW_SCRAPE
from agent.signals.proxies import ProxyView
from agent.signals.queries import SignalQuery
from agent.signals.request_queries import FamilyQueries
from agent.signals.signal import Signal
from agent.sweep.components import ComponentCatalog
from agent.topology.backends import BackendNames
from agent.topology.labels import backend_identity, backend_of, identity, service_of
from stores.types.telemetry import Entity

# With more services than this, costly queries run only for the services that a cheap one selects.
LARGE_FLEET = 200

# The labels that select one service, in a form that can be a key.
Selection = frozenset[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class ServiceSeries:
    """One service's series in one metric."""

    labels: Mapping[str, str]
    # Whether it has samples now, and not only earlier.
    live: bool = True
    # Whether they have an outcome label, whether that holds status codes, and whether they have
    # routes.
    has_outcomes: bool = False
    has_codes: bool = False
    has_routes: bool = False

    @property
    def selection(self) -> Selection:
        return frozenset(self.labels.items())


@dataclass(frozen=True, slots=True)
class Metric:
    """One metric's labels and scrape interval, and the services that have it."""

    labels: Sequence[str] = ()
    # Seconds between its samples.
    interval: float = SLOW_SCRAPE
    targets: Sequence[ServiceSeries] = ()
    # Each service that has it, as this metric spells it, and the labels that select it.
    members: Mapping[Entity, Mapping[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class MetricCatalog:
    """The metrics found in Prometheus, and the queries that the sweep runs on them."""

    names: frozenset[str] = frozenset()
    # The request metrics by their keys, in order of preference.
    families: Mapping[str, FamilyQueries] = field(default_factory=dict)
    # These and all other metrics that the sweep reads.
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    # The queries that each sweep runs for all services.
    fleet_queries: Sequence[SignalQuery] = ()
    # By family and signal: the services for which another family is the better source, and those
    # whose series cannot give the signal.
    repeated: Mapping[tuple[str, Signal], frozenset[Selection]] = field(default_factory=dict)
    lacking: Mapping[tuple[str, Signal], frozenset[Selection]] = field(default_factory=dict)
    # What the limits left out: request queries, request metrics that were never examined, and
    # services' own metrics. The first and the last are still read for a service that is asked
    # about.
    spare: Sequence[SignalQuery] = ()
    unexamined: Sequence[str] = ()
    unread_own: Sequence[str] = ()
    # The service behind each scrape target's `instance`, which is usually host:port.
    addresses: Mapping[str, Entity] = field(default_factory=dict)
    # The proxies, as the labels of their other metrics name them.
    proxies: frozenset[Entity] = frozenset()
    components: ComponentCatalog = field(default_factory=ComponentCatalog)
    backends: BackendNames = field(default_factory=BackendNames, compare=False)

    def __bool__(self) -> bool:
        return bool(self.fleet_queries or self.components)

    @cached_property
    def is_large(self) -> bool:
        return len(set().union(*(each.members for each in self.metrics.values()))) > LARGE_FLEET

    def interval(self, signal_query: SignalQuery) -> float:
        """Returns the query's scrape interval. For one from oncall.toml, it assumes the longest."""
        if signal_query.family in self.metrics:
            return self.metrics[signal_query.family].interval
        return max((metric.interval for metric in self.metrics.values()), default=SLOW_SCRAPE)

    def quantile(self, family: str, percent: float) -> SignalQuery | None:
        found = self.families.get(family)
        return found.quantile(percent, self.names) if found else None

    def family_of(self, metric: str) -> FamilyQueries | None:
        """Returns the request metric that has this name, with or without a suffix like `_count`."""
        return self.families.get(metric) or self.families.get(metric.rpartition("_")[0])

    def backend(self, labels: Mapping[str, str], metric: str) -> Entity | None:
        """Returns the service behind a proxy that a series of the proxy's `metric` is about."""
        proxy = found.family.proxy if (found := self.family_of(metric)) else None
        return self.entity(labels, proxy) if proxy and proxy.backend else None

    def entity(self, labels: Mapping[str, str], proxy: ProxyView | None = None) -> Entity | None:
        """Returns the entity that a series is about. `proxy` is set for a proxy's metric."""
        if not (proxy and proxy.backend):
            found = service_of(labels)
            return replace(found, kind="proxy") if found and found in self.proxies else found
        found = backend_of(labels, proxy.backend, proxy.namespace)
        # A proxy that knows a backend's namespace also knows its exact name.
        return self.backends.service(found) if found and not proxy.namespace else found

    def services_of(self, signal_query: SignalQuery) -> Iterator[tuple[Entity, Mapping[str, str]]]:
        """The services for which a query gives its signal, each with its labels."""
        key = signal_query.family, signal_query.signal
        left_out = self.repeated.get(key, frozenset()) | self.lacking.get(key, frozenset())
        for target in self.metrics[signal_query.family].targets:
            service = self.entity(target.labels, signal_query.proxy)
            if service and target.selection not in left_out:
                yield service, target.labels

    def named(self, others: Iterable[Entity] = ()) -> "MetricCatalog":
        """Returns the catalog with each metric's `members` set.

        `others` are other stores' services.
        """
        views = {key: each.family.proxy for key, each in self.families.items()}
        behind = {key: view for key, view in views.items() if view and view.backend}
        guessed = {key: view for key, view in behind.items() if not view.namespace}
        known = (self._members(key, views.get(key)) for key in self.metrics if key not in guessed)
        spelled = [
            backend.name
            for key, view in guessed.items()
            for target in self.metrics[key].targets
            if (backend := backend_of(target.labels, view.backend, ()))
        ]
        names = BackendNames(chain(others, *known), spelled) if spelled else self.backends
        catalog = replace(self, backends=names)
        metrics = {
            key: replace(metric, members=catalog._members(key, views.get(key)))
            # A service's own spelling comes before a proxy's.
            for key, metric in sorted(self.metrics.items(), key=lambda each: each[0] in guessed)
        }
        return replace(catalog, metrics=metrics)

    def _members(self, key: str, proxy: ProxyView | None) -> dict[Entity, Mapping[str, str]]:
        labelled = (target.labels for target in self.metrics[key].targets)
        return {found: labels for labels in labelled if (found := self.entity(labels, proxy))}


def selecting(labels: Mapping[str, str], proxy: ProxyView | None) -> dict[str, str]:
    """Returns just the labels that identify the service or backend that a series is about."""
    if proxy and proxy.backend:
        return backend_identity(labels, proxy.backend, proxy.namespace)
    return identity(labels)
