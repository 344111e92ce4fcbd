"""Finds the components that have metrics in Prometheus, and runs their checks' queries."""

import asyncio
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

from agent.detect.checks import FORECAST_REACH
from agent.signals.components import components_in
from agent.signals.components.schema import Check, CheckSeries, Component, Templates, filled, usable
from agent.signals.measurement import SLOW_SCRAPE, Grid, shortest_rate
from agent.sweep.cuts import Cut, among
from agent.sweep.reads import Reads
from agent.topology.components import Labels, host_and_port, without_secrets
from agent.topology.labels import IDENTITY_LABELS, service_of
from agent.wording import listing
from stores.errors import BadQuery, TooLarge
from stores.http import MEGABYTE
from stores.prometheus.store import MetricStore
from stores.samples import Samples
from stores.types.telemetry import SERVER_KINDS, Entity, Series

MAX_COMPONENTS = 40
# Of a component with more instances than this, only those near a check's limit are read.
MAX_INSTANCES = 50
MAX_SERIES = 200

_MAX_BYTES = 2 * MEGABYTE
# Exporters write no dotted labels, and only Prometheus 3 could be asked for them.
_TARGET_LABELS = (*(name for name in IDENTITY_LABELS if "." not in name), "instance")
_CENSUS_SECONDS = 300
_LEAST_RATE = 20.0
_MISSED_SCRAPES = 4

# A scrape target's job and instance.
ScrapeTarget = tuple[str, str]


@dataclass(frozen=True, slots=True)
class FoundComponent:
    """A component that the store has metrics of."""

    component: Component
    # The labels that tell its instances apart, and their values for each instance.
    by: tuple[str, ...]
    instances: Sequence[Labels]
    # The series of the component's `info` selector, by scrape target.
    info: Mapping[ScrapeTarget, Sequence[Labels]]
    # Seconds between scrapes.
    interval: float

    def entity(self, labels: Labels) -> Entity | None:
        naming = self.component.naming
        told = next(iter(self.info.get(_target(labels), ())), {})
        named = {name: told[name] for name in naming.labels if name in told}
        return naming.entity({**named, **labels}, self.component.kind)


@dataclass(frozen=True, slots=True)
class ComponentCatalog:
    """The components that were found, with their instances and addresses."""

    installed: Sequence[FoundComponent] = ()
    entities: Mapping[Entity, Component] = field(default_factory=dict)
    # The services, as `service_of` spells them, whose targets are all exporters.
    exporters: frozenset[Entity] = frozenset()
    # The servers by `host:port`, where their labels give an address.
    addresses: Mapping[str, Entity] = field(default_factory=dict)
    names: frozenset[str] = frozenset()
    # The components that exist, but were left out by a limit.
    unread: Sequence[Component] = ()

    def __bool__(self) -> bool:
        return bool(self.installed)


async def discover_components(
    store: MetricStore, names: Collection[str], now: float
) -> ComponentCatalog:
    """Finds each component's instances among the metric `names`. Raises StoreError."""
    present = components_in(names)
    if not present:
        return ComponentCatalog()
    wanted = present[:MAX_COMPONENTS]
    scrapes = f"count_over_time(up[{_CENSUS_SECONDS}s]) or 0 * last_over_time(up[1h])"
    targets = await _census(store, scrapes, _TARGET_LABELS, now)
    found = await asyncio.gather(*(_discover(store, each, names, targets, now) for each in wanted))
    installed = [each for each, _ in found if each.instances]
    cut = [each.component for each, whole in found if not whole] + present[MAX_COMPONENTS:]
    return ComponentCatalog(
        installed,
        {
            entity: each.component
            for each in reversed(installed)
            for entity in filter(None, map(each.entity, each.instances))
        },
        _exporters(installed, targets.series),
        dict(pair for each in installed for pair in _addresses(each)),
        frozenset(names),
        cut,
    )


async def read_checks(
    store: MetricStore, catalog: ComponentCatalog, reads: Reads, grid: Grid
) -> list[CheckSeries]:
    """Returns the series of every check of every component, in the order of their tables."""
    if catalog.unread:
        reads.cuts.add(_cut(catalog.unread, catalog.installed))
    reader = _CheckReader(store, catalog.names, reads, grid)
    found = await asyncio.gather(
        *(reader.read(each, check) for each in catalog.installed for check in each.component.checks)
    )
    return [series for each in found for series in each]


async def unseen_entities(
    store: MetricStore, catalog: ComponentCatalog, reads: Reads, grid: Grid
) -> dict[Entity, str]:
    """Returns the components whose current state is unknown, each with the reason in words.

    A node, queue or job whose series ended normally was removed, and is not listed. A server is
    listed, unless another instance of it still reports.
    """

    async def instant(query: str) -> Samples | None:
        return await reads.ask("prometheus", store.instant, query, grid.window.end)

    if not catalog:
        return {}
    failed, *ages = await asyncio.gather(
        instant("max by (job, instance) (up) == 0"),
        *(instant(_age_query(each, catalog.names)) for each in catalog.installed),
    )
    failing = {_target(series.labels) for series in failed.series} if failed else set()
    return {
        entity: reason
        for each, age in zip(catalog.installed, ages, strict=True)
        for entity, reason in _unseen(each, age if failed else None, failing)
    }


async def _census(store: MetricStore, query: str, by: Iterable[str], now: float) -> Samples:
    try:
        return await store.instant(f"max by ({', '.join(dict.fromkeys(by))}) ({query})", now)
    except (BadQuery, TooLarge):
        # One component's failed query must not stop the others from being found.
        return Samples([], truncated=True)


async def _discover(
    store: MetricStore, component: Component, names: Collection[str], targets: Samples, now: float
) -> tuple[FoundComponent, bool]:
    """Returns the component's instances, and whether the list is complete."""

    async def lately(selectors: Templates, by: Iterable[str]) -> Samples:
        """Searches the last hour, then the last day, so that a dead component is still found."""
        found = Samples([])
        for window in ("1h", "1d"):
            parts = [
                f"last_over_time({filled(s)}[{window}])" for s in usable(selectors, names) if s
            ]
            if parts and not found.series and found.whole:
                found = await _census(store, " or ".join(parts), by, now)
        return found

    own = (*component.naming.labels, *component.address_labels)
    marked, told = await asyncio.gather(
        lately(component.marker, (*_TARGET_LABELS, *own)),
        lately(component.info, ("job", "instance", *own)),
    )
    info = defaultdict(list)
    for series in (*told.series, *(marked.series if component.address_labels else ())):
        info[_target(series.labels)].append(series.labels)
    marked_targets = {_target(series.labels) for series in marked.series}
    scraped = [series for series in targets.series if _target(series.labels) in marked_targets]
    by = _grouping(component, marked.series, scraped)
    instances = {_key(labels): labels for labels in (_only(s.labels, by) for s in marked.series)}
    installed = FoundComponent(
        component, by, list(instances.values()), dict(info), _interval(scraped)
    )
    return installed, marked.whole


def _grouping(
    component: Component, marked: Sequence[Series], scraped: Sequence[Series]
) -> tuple[str, ...]:
    """Returns the labels that tell instances apart.

    Some exporters use `cluster` for the database's own cluster name. That is not a Kubernetes
    cluster, so the label counts only if the scrape target has it too.
    """
    present = {name for series in marked for name in series.labels}
    if scraped and not any("cluster" in series.labels for series in scraped):
        present.discard("cluster")
    wanted = dict.fromkeys((*_TARGET_LABELS, *component.naming.labels))
    return tuple(name for name in wanted if name in present)


def _interval(scraped: Sequence[Series]) -> float:
    counts = [float(series.values[0]) for series in scraped if series.values[0]]
    return min(_CENSUS_SECONDS / median(counts), SLOW_SCRAPE) if counts else SLOW_SCRAPE


def _exporters(installed: Sequence[FoundComponent], targets: Sequence[Series]) -> frozenset[Entity]:
    instances = [
        labels
        for each in installed
        if each.component.reporter == "exporter"
        for labels in each.instances
    ]
    exporting = set(map(_target, instances))
    own = [series.labels for series in targets if _target(series.labels) in exporting]
    others = (series.labels for series in targets if _target(series.labels) not in exporting)
    services = set(map(service_of, (*instances, *own))) - set(map(service_of, others))
    return frozenset(filter(None, services))


def _addresses(installed: FoundComponent) -> Iterator[tuple[str, Entity]]:
    component = installed.component
    if component.port is None:
        return
    for labels in installed.instances:
        told = installed.info.get(_target(labels), ())
        given = [each[name] for each in told for name in component.address_labels if name in each]
        instance = labels.get("instance", "")
        # An exporter of many servers has each one's address in `instance`.
        if "://" in instance or host_and_port(instance)[1] == str(component.port):
            given.append(instance)
        elif component.reporter == "itself":
            given.append(host_and_port(instance)[0])
        for host, port in map(host_and_port, given):
            if host and (entity := installed.entity(labels)):
                yield f"{host}:{port or component.port}", entity


@dataclass(frozen=True, slots=True)
class _CheckReader:
    store: MetricStore
    names: Collection[str]
    reads: Reads
    grid: Grid

    async def read(self, installed: FoundComponent, check: Check) -> list[CheckSeries]:
        value, capacity = (self._query(installed, each) for each in (check.value, check.capacity))
        needs_capacity = bool(check.capacity) and check.rule != "overdue"
        if not value or (needs_capacity and not capacity):
            return []
        if len(installed.instances) > MAX_INSTANCES:
            level = f"({value}) / ({capacity})" if needs_capacity else value
            near = _near_limit(check, level, self.grid)
            value = f"({value}) and topk({MAX_SERIES + 1}, {near})"
            capacity = capacity and f"({capacity}) and ({near})"
        values, capacities = await asyncio.gather(
            self._range(installed, value), self._range(installed, capacity)
        )
        placed = {_key(series.labels): self.grid.place(series) for series in capacities}
        named = [(entity, s) for s in values if (entity := installed.entity(s.labels))]
        counts = Counter(map(installed.entity, installed.instances))
        return [
            CheckSeries(
                entity,
                without_secrets(series.labels.get("instance", "")) if counts[entity] > 1 else "",
                installed.component,
                check,
                self.grid.place(series),
                placed.get(_key(series.labels)),
                self._query(installed, check.value, series.labels),
                installed.interval,
                self._share_query(installed, check, series.labels) if needs_capacity else "",
            )
            for entity, series in named
            if not needs_capacity or _key(series.labels) in placed
        ]

    def _query(
        self, installed: FoundComponent, templates: Templates, labels: Labels | None = None
    ) -> str:
        rate = math.ceil(max(shortest_rate(installed.interval), self.grid.step, _LEAST_RATE))
        parts = [filled(each, installed.by, rate, labels) for each in usable(templates, self.names)]
        return parts[0] if len(parts) == 1 else " or ".join(f"({part})" for part in parts)

    def _share_query(self, installed: FoundComponent, check: Check, labels: Labels) -> str:
        value, capacity, unlimited = (
            self._query(installed, each, labels)
            for each in (check.value, check.capacity, check.unlimited)
        )
        share = f"clamp_max(({value}) / ({capacity}), 1)"
        return f"{share} or ({unlimited})" if unlimited else share

    async def _range(self, installed: FoundComponent, query: str) -> list[Series]:
        if not query:
            return []
        window, step = self.grid.window, self.grid.step
        answer = await self.reads.ask(
            "prometheus", self.store.range, query, window, step, max_bytes=_MAX_BYTES
        )
        if answer is None:
            return []
        if not answer.whole or len(answer.series) > MAX_SERIES:
            self.reads.cuts.add(_cut([installed.component], [installed]))
        return answer.series


def _near_limit(check: Check, level: str, grid: Grid) -> str:
    """Returns PromQL that selects the instances for which the check may trigger, by worst level."""
    signal, step = check.signal, math.ceil(grid.step)
    # A subquery's points are not the grid's, so it reaches a step further at each end.
    seconds = math.ceil(grid.window.seconds) + 2 * step
    over = f"({level})[{seconds}s:{step}s] @ end() offset -{step}s"
    least, most = f"min_over_time({over})", f"max_over_time({over})"
    if signal.bad == "low":
        return f"-({least} <= {signal.limit})"
    if check.rule == "overdue":
        return most
    if check.rule == "filling":
        return (
            f"{most} >= {signal.floor} >= (1 + {FORECAST_REACH} * {least}) / {FORECAST_REACH + 1}"
        )
    near = [] if signal.limit is None else [f"{most} >= {signal.limit}"]
    if check.rise is not None:
        usual = least if check.rule == "growing" else f"quantile_over_time(0.4, {over})"
        near.append(f"{most} >= {signal.floor} >= {check.rise} * {usual}")
    if check.rule == "growing":
        near.append(f"{most} >= {signal.floor} > {least} and resets({over}) == 0")
    return " or ".join(near)


def _age_query(installed: FoundComponent, names: Collection[str]) -> str:
    """PromQL for the age of each instance's newest sample."""
    markers = (f"timestamp({marker})" for marker in usable(installed.component.marker, names))
    return filled(f"time() - max<by>({' or '.join(markers)})", installed.by)


def _unseen(
    installed: FoundComponent, ages: Samples | None, failing: Collection[ScrapeTarget]
) -> Iterator[tuple[Entity, str]]:
    age_of = {_key(series.labels): series.values[0] for series in ages.series} if ages else {}
    oldest = _MISSED_SCRAPES * max(installed.interval, _LEAST_RATE)
    reporting = {installed.entity(series.labels) for series in ages.series} if ages else set()
    is_server = installed.component.kind in SERVER_KINDS
    for labels in installed.instances:
        if not (entity := installed.entity(labels)):
            continue
        if ages is None or not ages.whole:
            yield entity, "its metrics could not be read"
        elif _target(labels) in failing:
            is_own = installed.component.reporter == "itself"
            yield entity, "it cannot be scraped" if is_own else "its exporter does not answer"
        elif age_of.get(_key(labels), 0) > oldest or (is_server and entity not in reporting):
            yield entity, "its metrics have stopped"


def _cut(components: Sequence[Component], installed: Sequence[FoundComponent]) -> Cut:
    """Returns a cut that concerns the components' instances, and any entity of their kinds."""
    titles = list(dict.fromkeys(each.title for each in components))
    kinds = {each.kind for each in components}
    own = (each for each in installed if each.component in components)
    is_instance = among(filter(None, (each.entity(one) for each in own for one in each.instances)))
    return Cut(
        f"some of the {listing(titles, 3)} metrics (too many to read)",
        lambda entity: entity.kind in kinds or is_instance(entity),
    )


def _target(labels: Labels) -> ScrapeTarget:
    return labels.get("job", ""), labels.get("instance", "")


def _only(labels: Labels, names: Collection[str]) -> Labels:
    return {name: labels[name] for name in names if name in labels}


def _key(labels: Labels) -> frozenset[tuple[str, str]]:
    return frozenset(labels.items())
