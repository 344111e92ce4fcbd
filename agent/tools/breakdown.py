"""The model's tool that splits a service's requests by a label, with no PromQL to write."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pydantic import Field

from agent.scope import Scope
from agent.signals import standard
from agent.signals.signal import Signal
from agent.sweep.breakdown import SplitSource, grouping, request_source
from agent.sweep.discovery import Catalog
from agent.sweep.signal_lookup import queries_for
from agent.sweeper import Sweeper
from agent.tools.absence import no_such
from agent.tools.bounds import Timed, fit
from agent.tools.metrics import LONGEST
from agent.tools.tool import AnyTool, Tool
from agent.wording import in_one_unit, period, quantity, value_of
from stores.errors import BadQuery
from stores.prometheus.store import MetricStore
from stores.sources import Sources
from stores.types.evidence import Reading, Status
from stores.types.telemetry import Entity, Query, Window

_SIGNALS = (standard.REQUESTS, standard.ERRORS, standard.REJECTIONS, standard.MEAN)
_USUAL = ("route", "status", "instance")
_SYNONYMS = {"pod": "instance", "path": "route", "endpoint": "route", "code": "status"}
_ROWS = 24
# Two counts of the same failures differ a little, since they are scraped at different times.
_MORE_FAILURES = 1.2


class BreakDown(Timed):
    service: str = Field(max_length=200)
    namespace: str = Field("", max_length=200)
    by: str = Field("", max_length=200, description="A label; default: route, status and pod")


@dataclass(slots=True)
class _Row:
    requests: float = 0
    failed: float = 0
    rejected: float = 0
    seconds: float = 0
    timed: float = 0


@dataclass(frozen=True, slots=True)
class _Table:
    label: str
    rows: Mapping[str, _Row]
    is_cut: bool


def tools(sources: Sources, sweeper: Sweeper) -> list[AnyTool]:
    if sources.metrics is None:
        return []
    return [
        Tool(
            "break_down",
            "Count a service's requests, failures and 4xx, with shares and mean latency: in all, "
            "and by label.",
            BreakDown,
            partial(_break_down, sources.metrics, sweeper),
            "Counting requests",
        )
    ]


async def _break_down(
    store: MetricStore, sweeper: Sweeper, given: BreakDown, scope: Scope
) -> list[Reading]:
    window, catalog = given.window(scope, store.source, LONGEST), await sweeper.catalog(scope.now)
    service = await _service(given, sweeper, catalog, scope)
    found = _sources(service, catalog, prefers_proxy=False)
    main = found.get(standard.ERRORS) or found.get(standard.REQUESTS)
    if main is None:
        raise BadQuery(store.source, f"{service.name} has no request metrics", "Try its logs.")
    by = [given.by] if given.by else [name for name in _USUAL if _labels(main, name, catalog)]
    if given.by and not _labels(main, given.by, catalog):
        known = catalog.metrics.families[main.base.family].labels
        raise BadQuery(store.source, no_such("label", given.by, list(known)).rstrip("."))
    whole, *tables = await asyncio.gather(
        *(_table(store, found, main, name, catalog, window) for name in ("", *by))
    )
    clause = grouping(_labels(main, by[0], catalog) if by else ())
    query = Query(store.source, main.text(main.trials(clause), 300), window)
    heading = f"{catalog.known.title(service)}, {period(window, scope)}, from {main.base.metric}"
    total = whole.rows.get("", _Row())
    missed = await _missed_failures(store, service, total, catalog, window, scope)
    if not total.requests:
        return [*missed, Reading(query, "empty", main.base.origin, f"{heading}: no requests.")]
    rows = [
        f"{heading}: {_totals(total, found)}.",
        await _left_out(store, main, total, catalog, window),
    ]
    limit = _ROWS // max(len(tables), 1)
    for table in tables:
        rows += _describe(table, total, limit)
    is_cut = any(table.is_cut or len(table.rows) > limit for table in tables)
    status: Status = "truncated" if is_cut else "observed"
    return [*missed, Reading(query, status, main.base.origin, fit(rows))]


async def _missed_failures(
    store: MetricStore, service: Entity, own: _Row, catalog: Catalog, window: Window, scope: Scope
) -> list[Reading]:
    """Returns the proxy's totals for the service, if it counted clearly more failures."""
    found = _sources(service, catalog, prefers_proxy=True)
    if not ((main := found.get(standard.ERRORS)) and main.base.proxy):
        return []
    total = (await _table(store, found, main, "", catalog, window)).rows.get("", _Row())
    if total.failed < _MORE_FAILURES * own.failed + 1:
        return []
    text = (
        f"{catalog.known.title(service)}, {period(window, scope)}, as its proxy counted in "
        f"{main.base.metric}: {_totals(total, found)}.\n"
        "A service's own metrics miss the requests that never reached it."
    )
    query = Query(store.source, main.text(main.amounts(""), 300), window)
    return [Reading(query, "observed", main.base.origin, text)]


async def _service(given: BreakDown, sweeper: Sweeper, catalog: Catalog, scope: Scope) -> Entity:
    place = given.namespace or scope.namespace
    named = await sweeper.named(f"{given.service} in {place}" if place else given.service, scope)
    if not named:
        names = sorted({each.name for each in catalog.known.services})
        raise BadQuery("prometheus", no_such("service", given.service, names).rstrip("."))
    if len(named) > 1:
        titles = ", ".join(map(catalog.known.title, named[:6]))
        raise BadQuery("prometheus", f"that could be {titles}", "Give one, with its namespace.")
    return named[0]


def _sources(
    service: Entity, catalog: Catalog, *, prefers_proxy: bool
) -> dict[Signal, SplitSource]:
    """Returns the best metric for each signal, from the service itself or from its proxy."""
    families, sources = catalog.metrics.families, {}
    for signal in _SIGNALS:
        if found := [q for q in queries_for(service, signal, catalog) if q[0].family in families]:
            query, labels = max(found, key=lambda each: bool(each[0].proxy) == prefers_proxy)
            sources[signal] = request_source(families[query.family], labels, signal)
    return sources


def _labels(source: SplitSource, name: str, catalog: Catalog) -> Sequence[str]:
    """Returns the label that `name` means in this metric, or nothing."""
    meant: dict[str, Sequence[str]] = {"status": source.statuses}
    meant |= {str(dimension): labels for dimension, labels in source.dimensions.items()}
    if name not in _USUAL and name in catalog.metrics.families[source.base.family].labels:
        return [name]
    return meant.get(_SYNONYMS.get(name.lower(), name.lower()), ())


async def _table(
    store: MetricStore,
    sources: Mapping[Signal, SplitSource],
    main: SplitSource,
    name: str,
    catalog: Catalog,
    window: Window,
) -> _Table:
    """Reads each column for each value of one label, or with no `name` for the whole service."""
    every = request_source(
        catalog.metrics.families[main.base.family], main.labels, standard.REQUESTS
    )
    columns = {"requests": (every, every.amounts)}
    for column, signal in (("failed", standard.ERRORS), ("rejected", standard.REJECTIONS)):
        if source := sources.get(signal):
            columns[column] = source, source.amounts
    if timed := sources.get(standard.MEAN):
        columns |= {"seconds": (timed, timed.amounts), "timed": (timed, timed.trials)}
    rows: dict[str, _Row] = defaultdict(_Row)

    async def read(column: str) -> bool:
        source, template = columns[column]
        labels = _labels(source, name, catalog)
        if name and not labels:
            return False
        text = source.text(template(grouping(labels)), window.seconds)
        samples = await store.instant(text, window.end)
        for series in samples.series:
            if math.isfinite(amount := float(series.values[0]) * window.seconds):
                row = rows[next(filter(None, map(series.labels.get, labels)), "")]
                setattr(row, column, getattr(row, column) + amount)
        return samples.truncated

    cuts = await asyncio.gather(*map(read, columns))
    return _Table(name, {value: row for value, row in rows.items() if row.requests}, any(cuts))


async def _left_out(
    store: MetricStore, main: SplitSource, total: _Row, catalog: Catalog, window: Window
) -> str:
    """Says how many requests were health checks and scrapes, which no figure here includes."""
    family = catalog.metrics.families[main.base.family]
    if not family.health_checks:
        return ""
    every = request_source(replace(family, health_checks={}), main.labels, standard.REQUESTS)
    found = await store.instant(every.text(every.amounts(""), window.seconds), window.end)
    count = sum(float(series.values[0]) for series in found.series) * window.seconds
    if not count - total.requests >= 0.5:
        return ""
    return (
        f"That leaves out {count - total.requests:,.0f} health checks and scrapes. With them there "
        f"were {count:,.0f} requests."
    )


def _totals(total: _Row, sources: Mapping[Signal, SplitSource]) -> str:
    parts = [f"{total.requests:,.0f} requests"]
    for signal, count, word in (
        (standard.ERRORS, total.failed, "failed"),
        (standard.REJECTIONS, total.rejected, "got a 4xx"),
    ):
        if signal in sources:
            parts.append(f"{count:,.0f} {word} ({_share(count, total.requests)})")
    if standard.ERRORS not in sources:
        parts.append("failures are not measured")
    if total.timed:
        parts.append(f"mean latency {quantity(total.seconds / total.timed, 'seconds')}")
    return ", ".join(parts)


def _describe(table: _Table, total: _Row, limit: int) -> list[str]:
    ranked = sorted(
        table.rows.items(), key=lambda each: (-each[1].failed, -each[1].rejected, -each[1].requests)
    )
    means = {value: row.seconds / row.timed for value, row in ranked[:limit] if row.timed}
    latency = in_one_unit(list(means.values()), "seconds")
    rest = f", the {limit} worst of {len(ranked):,}" if len(ranked) > limit else ""
    lines = [f"By {table.label}{rest}:"]
    for value, row in ranked[:limit]:
        parts = [f"{row.requests:,.0f} requests ({_share(row.requests, total.requests)} of all)"]
        for count, whole, word, noun in (
            (row.failed, total.failed, "failed", "failures"),
            (row.rejected, total.rejected, "got a 4xx", "4xx"),
        ):
            if count >= 0.5:
                own, of_all = _share(count, row.requests), _share(count, whole)
                parts.append(f"{count:,.0f} {word} ({own} of its own, {of_all} of all {noun})")
        parts += [f"mean {latency(means[value])}"] if value in means else []
        lines.append(f"{value_of(table.label, value, 80) or '(none)'}: {', '.join(parts)}")
    return lines


def _share(part: float, whole: float) -> str:
    return quantity(min(part / whole, 1) if whole else 0, "ratio")
