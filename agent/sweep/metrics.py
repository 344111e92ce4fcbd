"""Reads metrics onto one time grid: aggregated for every service, then in detail for a few."""

import asyncio
import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from agent.health.proof import Vital
from agent.health.recovery import read_vitals
from agent.signals import queries, standard
from agent.signals.measurement import Floats, Grid, Measurement, shortest_rate
from agent.signals.metric_names import is_about_requests
from agent.signals.queries import SignalQuery
from agent.signals.signal import LARGEST_SHARE, Signal
from agent.sweep import screening
from agent.sweep.cuts import Cut, among
from agent.sweep.discovery import Catalog
from agent.sweep.fleet_measures import by_service, completed
from agent.sweep.metric_catalog import MetricCatalog
from agent.sweep.metric_discovery import movement_queries, movements
from agent.sweep.reads import Reads
from agent.sweep.series_cache import Rows, highest
from agent.topology.config import ServiceConfig
from agent.topology.labels import environment_selected, stem
from agent.topology.names import Topology
from agent.wording import listing
from stores.errors import BadQuery, TooLarge
from stores.fanout.queried import overlaid
from stores.http import MEGABYTE
from stores.prometheus.store import MetricStore
from stores.samples import Samples
from stores.selectors import selector
from stores.types.evidence import Symptom
from stores.types.telemetry import Entity, Series, Window

MAX_SERIES = 10_000
MAX_BYTES = 24 * MEGABYTE
MAX_TEAM_QUERIES = 25
# Limits on the extra metrics that are read for the services asked about.
MAX_NAMED_TARGETS = 3
MAX_NAMED_METRICS = 8

# Shorter rates are mostly chance, in all but the busiest services.
_LEAST_RATE = 60.0
_CALLS_SECONDS = 600.0
# No screening above this step: ten times it would be too coarse to show an episode.
_LONGEST_SCREENED_STEP = 180.0


class MetricReader:
    """The sweep's metric queries. Each returns nothing if the store is missing or down."""

    def __init__(self, store: MetricStore | None, catalog: MetricCatalog, reads: Reads) -> None:
        self._store = store
        self.catalog = catalog
        self._reads = reads
        self._missed_errors = False

    @property
    def whole(self) -> bool:
        """Whether every query that could show failing requests was answered in full."""
        return not (self._missed_errors or "prometheus" in self._reads.failures)

    async def fleet(self, grid: Grid, without: Sequence[Signal] = ()) -> list[Measurement]:
        """Reads all services' signals, with one query for each signal of each metric."""
        catalog = self.catalog
        probes = [query for query in catalog.fleet_queries if query.signal not in without]
        screened = [query for query in probes if self._is_screened(query, grid)]
        wanted = [query for query in probes if query not in screened]
        answers, risen = await asyncio.gather(
            self._fleet(wanted, grid), self._risen_resources(screened, grid)
        )
        whole = {query: rows.whole for query, rows in answers.items()}
        failures = {query.family for query in wanted if query.signal == standard.ERRORS}
        self._missed_errors |= not all(
            in_full
            for query, in_full in whole.items()
            if query.family in failures and query.signal in (standard.ERRORS, standard.REQUESTS)
        )
        found = (self._measurements(query, rows, grid) for query, rows in answers.items())
        # In the catalog's order, which is that of preference.
        order = {query.family: at for at, query in reversed(list(enumerate(probes)))}
        measures = sorted(chain(*found, risen), key=lambda m: order[m.signal_query.family])
        return completed(measures, whole, catalog, grid)

    async def resources_of(
        self, services: Collection[Entity], topology: Topology, grid: Grid
    ) -> list[Measurement]:
        """Reads in detail, for a few services, the resource metrics that `fleet` only screened."""

        async def read(query: SignalQuery) -> list[Measurement]:
            members = self.catalog.metrics[query.family].members
            own = [labels for each, labels in members.items() if topology.resolve(each) in services]
            return await self._resource(query, own, grid)

        screened = (query for query in self.catalog.fleet_queries if self._is_screened(query, grid))
        return list(chain(*await asyncio.gather(*map(read, screened))))

    async def own(self, catalog: Catalog, named: Sequence[Entity], grid: Grid) -> list[Measurement]:
        """Reads the metrics of the `named` services that the limits kept out of `fleet`."""
        await self._note_unread_requests(catalog, named, grid.window)
        targets = catalog.targets(named)[:MAX_NAMED_TARGETS] if self.catalog.unread_own else []
        moved = await asyncio.gather(*(self._moved(labels, grid.window) for _, labels in targets))
        scores = {
            (service, name): (score, labels)
            for (service, labels), found in zip(targets, moved, strict=True)
            for name, score in found.items()
        }
        wanted = [
            (catalog.known.resolve(spelled), query, labels)
            for query in (self.catalog.spare if named else ())
            for spelled, labels in self.catalog.services_of(query)
            if catalog.known.resolve(spelled) in named
        ]
        if rest := [service for service, _, _ in wanted[MAX_NAMED_METRICS:]]:
            self._reads.cuts.add(Cut("some of its request metrics", among(rest)))
        for (service, name), (_, labels) in sorted(scores.items(), key=lambda each: -each[1][0]):
            wanted.append((service, queries.metric_query(name, labels), labels))
        # These moved least. A service with many metrics could otherwise never be called healthy.
        if (calmest := len(wanted) - len(rest) - MAX_NAMED_METRICS) > 0:
            self._reads.skips.add(f"{calmest:,} more of its own metrics")
        reads = (self.one(*each, grid) for each in wanted[:MAX_NAMED_METRICS])
        return [measure for measure in await asyncio.gather(*reads) if measure]

    async def _note_unread_requests(
        self, catalog: Catalog, named: Sequence[Entity], window: Window
    ) -> None:
        """Records the request metrics that the limits left out, and which services have them."""
        spare = [query for query in self.catalog.spare if is_about_requests(query.metric)]
        unexamined = self.catalog.unexamined
        if not (unread := list(dict.fromkeys((*(query.metric for query in spare), *unexamined)))):
            return
        spelled = (each for query in spare for each, _ in self.catalog.services_of(query))
        services = set(map(catalog.known.resolve, spelled))
        # Any service may have a metric that was never examined. Only the named ones are looked up.
        services = services.union(catalog.known.services if unexamined else ()).difference(named)
        targets = catalog.targets(named) if unexamined else []
        listed, rest = targets[:MAX_NAMED_TARGETS], targets[MAX_NAMED_TARGETS:]
        names = await asyncio.gather(*(self._names(labels, window) for _, labels in listed))
        services.update(service for service, _ in rest)
        services.update(
            service
            for (service, _), own in zip(listed, names, strict=True)
            if not own.isdisjoint(unexamined)
        )
        what = f"the requests in {listing(unread, 2)} (too many request metrics)"
        self._reads.cuts.add(Cut(what, among(services)))

    async def team(
        self, service_config: ServiceConfig, first: Sequence[Entity], grid: Grid
    ) -> list[Measurement]:
        """Runs the queries in oncall.toml.

        If there are too many, those of `first` have priority.
        """
        wanted = [
            (
                Entity(name, entry.namespace, "", environment_selected(signal_query.template)),
                signal_query,
            )
            for name, entry in service_config.items()
            for signal_query in queries.team_queries(entry.queries)
        ]
        wanted.sort(key=lambda each: stem(each[0].name) not in {stem(s.name) for s in first})
        if rest := [service for service, _ in wanted[MAX_TEAM_QUERIES:]]:
            what = f"the queries in oncall.toml after the first {MAX_TEAM_QUERIES}"
            self._reads.cuts.add(Cut(what, among(rest)))
        reads = (self.one(*each, {}, grid) for each in wanted[:MAX_TEAM_QUERIES])
        measures = [measure for measure in await asyncio.gather(*reads) if measure]
        for measure in measures:
            if measure.signal == standard.ERRORS and (measure.values > LARGEST_SHARE).any():
                why = "its queries.errors in oncall.toml must give a share from 0 to 1"
                what = f"{measure.service.name}'s true error rate ({why})"
                self._reads.cuts.add(Cut(what, among([measure.service])))
        return measures

    async def tail(self, mean: Measurement, grid: Grid) -> Measurement | None:
        """Reads the p95 latency of the same requests as `mean`."""
        signal_query = self.catalog.quantile(mean.signal_query.family, 95)
        return (
            await self.one(mean.service, signal_query, mean.labels, grid) if signal_query else None
        )

    async def one(
        self,
        service: Entity,
        signal_query: SignalQuery,
        labels: Mapping[str, str],
        grid: Grid,
        rate: float = 0,
    ) -> Measurement | None:
        """Reads one signal of one service. Returns None if it has no data."""
        rate = rate or self.rate(signal_query, grid)
        series, _ = await self._range(signal_query.of(labels, rate), grid)
        return (
            Measurement(service, signal_query, labels, rate, grid.place(overlaid(series)))
            if series
            else None
        )

    async def again(self, measure: Measurement, grid: Grid, rate: float = 0) -> Measurement | None:
        """Reads the same series on another grid."""
        return await self.one(measure.service, measure.signal_query, measure.labels, grid, rate)

    async def vitals(self, symptom: Symptom, now: float) -> list[Vital]:
        """Reads the other signals and alerts that must be normal for a symptom to be over."""
        found = None
        if self._store:
            found = await self._reads.alone("prometheus", read_vitals, self._store, symptom, now)
        return [Vital(None, "metrics", "unread")] if found is None else found

    async def edges(self, time: float) -> list[tuple[Entity, Entity]]:
        """Returns the caller and callee pairs that a proxy, a mesh or a service graph reports."""
        proxied = filter(None, (family.calls() for family in self.catalog.families.values()))
        reads = (self._traced_edges(time), *(self._proxied_edges(each, time) for each in proxied))
        found = dict.fromkeys(chain(*await asyncio.gather(*reads)))
        return [edge for edge in found if not {end.name for end in edge} & {"", "unknown", "user"}]

    async def intervals(self, measure: Measurement, window: Window) -> Floats:
        """The seconds between one service's samples within `window`, oldest first."""
        if not measure.signal_query.family:
            return np.array([self.catalog.interval(measure.signal_query)])
        query = f"{measure.signal_query.selector(measure.labels)}[{math.ceil(window.seconds)}s]"
        found = await self._instant(query, window.end, MEGABYTE // 10)
        times = [series.times for series in found if len(series.times) > 1]
        if not times:
            return np.array([self.catalog.interval(measure.signal_query)])
        return np.diff(max(times, key=lambda each: (round(each[-1]), len(each))))

    async def instant(self, query: str, time: float, max_bytes: int = MEGABYTE) -> Samples | None:
        if self._store is None:
            return None
        read = self._store.instant
        return await self._reads.ask("prometheus", read, query, time, max_bytes=max_bytes)

    async def narrowed(
        self, query: SignalQuery, rate: float, screen: str, time: float
    ) -> list[str]:
        """Returns a query's PromQL for all services or, in a large fleet, for those in `screen`."""
        picked = await self.instant(screen, time) if self.catalog.is_large else None
        if not (picked and picked.whole):
            return [query.fleet(rate)]
        return screening.queries_for(query, (series.labels for series in picked.series), rate)

    async def if_allowed(self, query: str, grid: Grid) -> list[Series]:
        """Runs a range query that some servers refuse. A refusal does not count as a failure."""

        async def read(store: MetricStore) -> list[Series]:
            with suppress(BadQuery, TooLarge):
                return (await store.range(query, grid.window, grid.step, max_bytes=MEGABYTE)).series
            return []

        return (self._store and await self._reads.alone("prometheus", read, self._store)) or []

    async def is_gauge(self, metric: str) -> bool:
        """Whether the store's metadata says that the metric is a gauge."""
        if self._store is None:
            return False
        types = await self._reads.ask("prometheus", self._store.declared_types, metric)
        return types == frozenset({"gauge"})

    def rate(self, signal_query: SignalQuery, grid: Grid) -> float:
        """Returns the range, in seconds, for the query's rates on this grid."""
        return max(grid.step, _LEAST_RATE, shortest_rate(self.catalog.interval(signal_query)))

    async def _fleet(
        self, wanted: Sequence[SignalQuery], grid: Grid, may_lag: float = 0
    ) -> dict[SignalQuery, Rows]:
        texts = [query.fleet_part(self.rate(query, grid)) for query in wanted]
        by_text = dict(zip(texts, wanted, strict=True))

        async def read(text: str, part: Grid) -> Rows:
            query = by_text[text]
            # For the few new points of a cached answer, a screen costs more than it saves.
            if query.quick_part and part == grid and self._uses_screens(grid):
                return await self._failures(query, self.rate(query, grid), grid)
            return await self._rows(text, part)

        found = await self._reads.series.rows(texts, grid, read, may_lag=may_lag)
        if any(gap.source == "prometheus" and gap.hides("") for gap in self._reads.gaps):
            self._reads.series.clear()
        return dict(zip(wanted, found, strict=True))

    async def _failures(self, errors: SignalQuery, rate: float, grid: Grid) -> Rows:
        """Reads a large fleet's failures, using the costly query only for services that need it."""
        window, family = grid.window, self.catalog.families[errors.family]
        screen = family.new_failure_series().fleet(window.seconds + rate)
        texts = await self.narrowed(replace(errors, template=errors.part), rate, screen, window.end)
        if errors.fleet_part(rate) not in texts:
            texts.append(replace(errors, template=errors.quick_part).fleet(rate))
        return highest(*await asyncio.gather(*(self._rows(text, grid) for text in texts)))

    def _uses_screens(self, grid: Grid) -> bool:
        return self.catalog.is_large and grid.step <= _LONGEST_SCREENED_STEP

    def _is_screened(self, query: SignalQuery, grid: Grid) -> bool:
        """Whether it is a resource that is first read coarsely. That needs request metrics."""
        has_requests = bool(self.catalog.families)
        return query.signal in screening.SCREENED and has_requests and self._uses_screens(grid)

    async def _risen_resources(
        self, wanted: Sequence[SignalQuery], grid: Grid
    ) -> list[Measurement]:
        if not wanted:
            return []
        coarse = Grid.over(grid.window, math.ceil((len(grid.times) - 1) / screening.COARSENESS))
        screens = await self._fleet(wanted, coarse, may_lag=grid.step)
        reads = (self._resource(q, screening.risen(s, q.signal), grid) for q, s in screens.items())
        return list(chain(*await asyncio.gather(*reads)))

    async def _resource(
        self, query: SignalQuery, services: Sequence[Mapping[str, str]], grid: Grid
    ) -> list[Measurement]:
        texts = screening.queries_for(query, services, self.rate(query, grid))
        answers = await asyncio.gather(*(self._rows(text, grid) for text in texts))
        return [measure for rows in answers for measure in self._measurements(query, rows, grid)]

    def _measurements(self, query: SignalQuery, rows: Rows, grid: Grid) -> list[Measurement]:
        return by_service(query, rows, self.rate(query, grid), self.catalog)

    async def _moved(self, labels: Mapping[str, str], window: Window) -> dict[str, float]:
        """Returns how much each of a service's unread own metrics changed, without constants."""
        exported = await self._names(labels, window)
        names = [name for name in self.catalog.unread_own if name in exported]
        batches = movement_queries(names)
        answers = await asyncio.gather(
            *(self.instant(query.of(labels, window.seconds), window.end) for _, query in batches)
        )
        scores = movements(chain(*(answer.series for answer in answers if answer)))
        tested = {
            name
            for (batch, _), answer in zip(batches, answers, strict=True)
            if answer and answer.whole
            for name in batch
        }
        return {n: scores.get(n, 0) for n in names if scores.get(n) or n not in tested}

    async def _traced_edges(self, time: float) -> list[tuple[Entity, Entity]]:
        if queries.SERVICE_GRAPH not in self.catalog.names:
            return []
        caller, callee = queries.SERVICE_GRAPH_ENDS
        found = await self._instant(queries.service_graph(_CALLS_SECONDS), time, MEGABYTE)
        return [(_end(series, caller), _end(series, callee)) for series in found]

    async def _proxied_edges(self, calls: SignalQuery, time: float) -> list[tuple[Entity, Entity]]:
        proxy, found = calls.proxy, []
        exporter = self.catalog.families[calls.family].target_labels
        for series in await self._instant(calls.fleet(_CALLS_SECONDS), time, MEGABYTE):
            if proxy and proxy.mesh:
                caller: Entity | None = _end(series, proxy.caller)
            else:
                caller = self.catalog.entity({n: series.labels.get(n, "") for n in exporter})
            if caller and (callee := self.catalog.entity(series.labels, proxy)):
                found.append((caller, callee))
        return found

    async def _names(self, labels: Mapping[str, str], window: Window) -> set[str]:
        if self._store is None:
            return set()
        read = self._store.metric_names
        return set(await self._reads.ask("prometheus", read, window, selector(labels)) or ())

    async def _instant(self, query: str, time: float, max_bytes: int) -> list[Series]:
        answer = await self.instant(query, time, max_bytes)
        return answer.series if answer else []

    async def _rows(self, query: str, grid: Grid) -> Rows:
        found, whole = await self._range(query, grid)
        return Rows([series.labels for series in found], grid.place_all(found), whole)

    async def _range(self, query: str, grid: Grid) -> tuple[list[Series], bool]:
        """Returns the query's series, and whether the result is complete."""
        if self._store is None:
            return [], False
        answer = await self._reads.ask(
            "prometheus", self._store.range, query, grid.window, grid.step, max_bytes=MAX_BYTES
        )
        if answer is None:
            return [], False
        if answer.truncated or len(answer.series) > MAX_SERIES:
            self._reads.cuts.add(Cut(f"metrics beyond the first {MAX_SERIES:,} or so services"))
        if not (answer.truncated or answer.whole):
            self._reads.cuts.add(Cut("part of Prometheus's storage, which did not answer"))
        return answer.series[:MAX_SERIES], answer.whole and len(answer.series) <= MAX_SERIES


def _end(series: Series, labels: Sequence[str]) -> Entity:
    name, namespace = labels
    return Entity(series.labels.get(name, ""), series.labels.get(namespace, ""))
