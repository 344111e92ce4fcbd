"""Finds out which metrics a Prometheus holds for which services, with a bounded number of reads."""

import asyncio
from collections.abc import Awaitable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, compress
from typing import TypeVar

import numpy as np

from agent.signals import outcomes, queries
from agent.signals.components import of_services
from agent.signals.families import Family, candidates
from agent.signals.measurement import SLOW_SCRAPE
from agent.signals.metric_names import is_about_requests, own_metrics
from agent.signals.queries import SignalQuery
from agent.signals.request_queries import OUTCOME_MARK, ROUTE_MARK, FamilyQueries
from agent.sweep.metric_catalog import Metric, MetricCatalog, ServiceSeries, selecting
from agent.sweep.request_plan import plan_requests
from agent.topology.labels import IDENTITY_LABELS, service_of
from stores.errors import BadQuery, TooLarge
from stores.http import MEGABYTE
from stores.prometheus.store import MetricStore
from stores.selectors import matcher, series_of, written
from stores.types.telemetry import DAY, HOUR, Entity, Series, Window

T = TypeVar("T")

MAX_FAMILIES = 32
MAX_OWN_METRICS = 12
# How many of services' own metrics are tested for change, and how many of them in one query.
MAX_TESTED = 120
TESTED_AT_ONCE = 12

# Enough to list some 20,000 scrape targets.
_MAX_BYTES = 4 * MEGABYTE
_MAX_LABELS = 16
_MAX_HEALTH_CHECKS = 30
_CENSUS_SECONDS = 300.0
_SILENT_SECONDS = 2700.0
_MOVEMENT_SECONDS = 2.0


async def discover_metrics(store: MetricStore, now: float) -> MetricCatalog:
    return await _Survey(store, now).catalog()


def movement_queries(names: Sequence[str]) -> list[tuple[Sequence[str], SignalQuery]]:
    """Splits the first `names` into batches, each with the query for how much they changed."""
    starts = range(0, min(len(names), MAX_TESTED), TESTED_AT_ONCE)
    batches = (names[at : at + TESTED_AT_ONCE] for at in starts)
    return [(batch, queries.movement(batch)) for batch in batches]


def movements(series: Iterable[Series]) -> dict[str, float]:
    """Returns each metric's score from `movement_queries`: 0 if constant, more if it varied."""
    return {s.labels[queries.MOVED]: float(np.nan_to_num(s.values[0])) for s in series}


class _Survey:
    def __init__(self, store: MetricStore, now: float) -> None:
        self._store = store
        self._now = now
        self._window = Window(now - DAY, now)
        # Also look 45 minutes back, since a service that has stopped reporting is the one that
        # people ask about.
        self._moments = (now - _SILENT_SECONDS, now)

    async def catalog(self) -> MetricCatalog:
        listed, labels = await asyncio.gather(
            self._store.metric_names(self._window), _or_none(self._store.label_names(self._window))
        )
        names = of_services(listed)
        (families, counted, unexamined), (others, unread) = await asyncio.gather(
            self._requests(frozenset(names), labels or ()), self._others(names)
        )
        plan = plan_requests(families, counted)
        read = (queries.metric_query(name, metric.labels) for name, metric in others.items())
        kept = {each.family for each in (*plan.read, *plan.spare)}
        catalog = MetricCatalog(
            frozenset(listed),
            {key: each for key, each in families.items() if key in kept},
            {key: metric for key, metric in counted.items() if key in kept} | others,
            [signal_query for signal_query in (*plan.read, *read) if signal_query.by],
            plan.repeated,
            plan.lacking,
            plan.spare,
            unexamined,
            unread,
            proxies=_proxies(families, counted),
        )
        return replace(catalog, addresses=await self._addresses(catalog)).named()

    async def _requests(
        self, names: frozenset[str], labels: Sequence[str]
    ) -> tuple[dict[str, FamilyQueries], dict[str, Metric], list[str]]:
        """Returns the request metrics' queries, their services, and those beyond the limit."""
        with_outcomes, health_checks = await asyncio.gather(
            self._with_outcomes(labels), self._health_checks(labels)
        )
        found = candidates(names, with_outcomes)
        tried = found[:MAX_FAMILIES]
        real = compress(tried, await asyncio.gather(*map(self._is_real, tried)))
        examined = await asyncio.gather(*(self._family(each, health_checks) for each in real))
        families = {each.family.key: each for each, _ in examined}
        left = [each.metric for each in found[MAX_FAMILIES:] if is_about_requests(each.name)]
        return families, {each.family.key: metric for each, metric in examined}, left

    async def _with_outcomes(self, labels: Sequence[str]) -> set[str]:
        """Returns the metrics that have an outcome label, using only the server's label index."""
        ordered = sorted(labels, key=lambda label: not outcomes.is_sure_outcome(label))
        patterns = [(label, p) for label in ordered if (p := outcomes.outcome_values(label))]
        found = (self._values("__name__", *each) for each in patterns[:_MAX_LABELS])
        return set(chain(*await asyncio.gather(*found)))

    async def _health_checks(self, labels: Sequence[str]) -> dict[str, list[str]]:
        patterns = [(label, p) for label in labels if (p := outcomes.health_check_values(label))]
        found = await asyncio.gather(*(self._values(n, n, p) for n, p in patterns[:_MAX_LABELS]))
        return {
            label: sorted(values, key=len)[:_MAX_HEALTH_CHECKS]
            for (label, _), values in zip(patterns, found, strict=False)
        }

    async def _values(self, of: str, label: str, pattern: str) -> list[str]:
        """The values of `of` in the series whose `label` matches."""
        match = f"{{{matcher(label, pattern, '=~')}}}"
        return await _or_none(self._store.label_values(of, self._window, match)) or []

    async def _is_real(self, family: Family) -> bool:
        """Whether it is the counter or the native histogram that its name suggests."""
        if not family.is_doubtful:
            return True
        for time in reversed(self._moments):
            if family.form == "native":
                if await _or_none(self._store.is_native_histogram(family.name, time)):
                    return True
            elif await self._instant(queries.only_rises(family.name), time):
                return True
        return False

    async def _family(
        self, family: Family, health_checks: Mapping[str, Sequence[str]]
    ) -> tuple[FamilyQueries, Metric]:
        labels = await self._labels(family.metric)
        found = FamilyQueries(family.fitted(labels), labels, health_checks)
        return found, await self._census(found.census(), labels)

    async def _others(self, names: Sequence[str]) -> tuple[dict[str, Metric], list[str]]:
        """Returns the resource metrics and the most active own metrics, then the other own ones."""
        own = own_metrics(names)
        if len(own) > MAX_OWN_METRICS:
            moved = await self._movements(own)
            own.sort(key=lambda name: -moved.get(name, 0))
        wanted = [*(name for name in queries.RESOURCES if name in names), *own[:MAX_OWN_METRICS]]
        found = await asyncio.gather(*map(self._metric, wanted))
        return dict(zip(wanted, found, strict=True)), own[MAX_OWN_METRICS:]

    async def _movements(self, names: Sequence[str]) -> dict[str, float]:
        """Returns how much each metric changed.

        Empty if the server is slow, as this is optional.
        """
        texts = (signal_query.fleet(HOUR) for _, signal_query in movement_queries(names))
        with suppress(TimeoutError):
            async with asyncio.timeout(_MOVEMENT_SECONDS):
                found = await asyncio.gather(*(self._instant(text, self._now) for text in texts))
                return movements(chain(*found))
        return {}

    async def _metric(self, name: str) -> Metric:
        labels = await self._labels(name)
        return await self._census(queries.census(name, labels), labels)

    async def _labels(self, name: str) -> list[str]:
        try:
            return await self._store.label_names(self._window, series_of(name))
        except BadQuery:
            if series_of(name) == name:
                raise
            # An old server accepts dotted names by remote write, but cannot be queried for them.
            return []

    async def _census(self, census: SignalQuery, labels: Sequence[str]) -> Metric:
        if not census.by:
            return Metric(labels)
        earlier, now = await self._at_both_moments(census.fleet(_CENSUS_SECONDS))
        targets: dict[object, ServiceSeries] = {}
        for live, series in (*((False, s) for s in earlier), *((True, s) for s in now)):
            target = ServiceSeries(selecting(series.labels, census.proxy))
            seen, outcome = targets.get(target.selection, target), series.labels.get(OUTCOME_MARK)
            targets[target.selection] = ServiceSeries(
                target.labels,
                live,
                seen.has_outcomes or bool(outcome),
                seen.has_codes or outcome == "coded",
                seen.has_routes or ROUTE_MARK in series.labels,
            )
        # Use the 20th percentile: the service with the fewest samples has often only just started.
        samples = np.quantile(_most_samples(now, census.by), 0.2) if now else 1
        interval = min(_CENSUS_SECONDS / float(samples), SLOW_SCRAPE)
        return Metric(labels, interval, [target for target in targets.values() if target.labels])

    async def _addresses(self, catalog: MetricCatalog) -> dict[str, Entity]:
        labels = catalog.metrics.get("up", Metric()).labels
        if "instance" not in labels:
            return {}
        by = ", ".join(written(name) for name in ("instance", *IDENTITY_LABELS) if name in labels)
        found: dict[str, Entity] = {}
        for answer in await self._at_both_moments(f"max by ({by}) (up)"):
            owners: dict[str, set[Entity]] = {}
            for series in answer:
                if service := catalog.entity(series.labels):
                    owners.setdefault(series.labels.get("instance", ""), set()).add(service)
            # An address that several services share, as in two clusters, identifies none of them.
            found = {address: owner for address, owner in found.items() if address not in owners}
            found |= {a: min(each) for a, each in owners.items() if a and len(each) == 1}
        return found

    async def _at_both_moments(self, query: str) -> list[list[Series]]:
        return await asyncio.gather(*(self._instant(query, time) for time in self._moments))

    async def _instant(self, query: str, time: float) -> list[Series]:
        answer = await _or_none(self._store.instant(query, time, max_bytes=_MAX_BYTES))
        return answer.series if answer else []


async def _or_none(read: Awaitable[T]) -> T | None:
    """Returns None if the server refuses the query, so that one metric cannot fail discovery."""
    with suppress(BadQuery, TooLarge):
        return await read
    return None


def _most_samples(census: Sequence[Series], by: Collection[str]) -> list[float]:
    """For each service, the samples in its fullest series."""
    most: dict[tuple[str, ...], float] = {}
    for series in census:
        key = tuple(series.labels.get(name, "") for name in by)
        most[key] = max(most.get(key, 0), float(series.values[0]))
    return list(most.values())


def _proxies(
    families: Mapping[str, FamilyQueries], metrics: Mapping[str, Metric]
) -> frozenset[Entity]:
    """Returns the services that are proxies.

    One with its own request metrics only has a sidecar.
    """

    def exporters(keys: Iterable[str]) -> frozenset[Entity]:
        found = (service_of(target.labels) for key in keys for target in metrics[key].targets)
        return frozenset(filter(None, found))

    views = {key: each.family.proxy for key, each in families.items()}
    fronts = exporters(key for key, view in views.items() if view and not view.backend)
    return fronts - exporters(key for key, view in views.items() if not view)
