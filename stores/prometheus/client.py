"""Prometheus, and the servers that speak its API: Mimir, Thanos, VictoriaMetrics."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from time import time as current_time
from typing import Any

import yaml

from stores.endpoint import Endpoint
from stores.errors import BadQuery, StoreError
from stores.fanout.gaps import current_call
from stores.http import MAX_BYTES, MAX_SECONDS, Params, Reader
from stores.namespaces import (
    DOTTED_NAMESPACE_LABELS,
    Layout,
    confine_promql,
    restrict_promql,
    scraper_selector,
)
from stores.prometheus.ownership import Ownership, read_ownership
from stores.prometheus.rules import ActiveAlert, RuleDefinition, parse_alerts, parse_rules
from stores.samples import Samples, pack_points, parse_names, parse_samples
from stores.selectors import path_name, series_of
from stores.types.telemetry import DAY, Source, Window

# Google's managed Prometheus takes no pattern for a metric's name, and gives every series a job.
_EVERYTHING = ('{__name__=~".+"}', '{job=~".+"}')
_LAYOUT_KEPT_SECONDS = 300
_SCRAPERS_SEEN_SECONDS = DAY


class Prometheus:
    source: Source = "prometheus"

    def __init__(
        self, endpoint: Endpoint, namespaces: frozenset[str] = frozenset(), *, strict: bool = False
    ) -> None:
        """`strict` also leaves out the series that name no namespace."""
        self._reader = Reader(self.source, endpoint)
        self._namespaces = namespaces
        self._strict = strict
        self._layout: asyncio.Task[tuple[Layout, Ownership | None]] | None = None
        self._layout_expires = self._labels_read_at = 0.0
        self._labels: frozenset[str] = frozenset()

    async def aclose(self) -> None:
        if read := self._layout:
            self._layout = None
            read.cancel()
            await asyncio.gather(read, return_exceptions=True)
        await self._reader.aclose()

    async def instant(
        self, query: str, time: float, *, fresh: float | None = None, max_bytes: int = MAX_BYTES
    ) -> Samples:
        """Evaluates the query at one time.

        `fresh` leaves out samples older than that many seconds. Old servers ignore it.
        """
        params = {"time": f"{time:.3f}", **({"lookback_delta": f"{fresh:g}"} if fresh else {})}
        return await self._evaluate("query", query, params, max_bytes)

    async def range(
        self, query: str, window: Window, step: float, *, max_bytes: int = MAX_BYTES
    ) -> Samples:
        """Evaluates the query at `window.start` and every `step` seconds after it."""
        params = {**_times(window), "step": f"{step:.3f}"}
        return await self._evaluate("query_range", query, params, max_bytes)

    async def is_native_histogram(self, metric: str, time: float) -> bool:
        """Whether the metric has native histogram samples at this time.

        The query also works on a server that lacks them: `abs` keeps only plain numbers.
        """
        every = series_of(metric)
        query = f"count({every}) > (count(abs({every})) or vector(0))"
        return bool((await self.instant(query, time)).series)

    async def declared_types(self, metric: str) -> frozenset[str]:
        """Returns the types, such as "gauge", that the metric's exporters declare for it.

        Empty if the server does not say. Many keep no metadata for pushed samples.
        """
        parse = partial(_parse_types, metric)
        try:
            return await self._reader.get("api/v1/metadata", parse, {"metric": metric})
        except StoreError:
            return frozenset()

    async def metric_names(self, window: Window, match: str = "") -> list[str]:
        return await self.label_values("__name__", window, match)

    async def label_names(self, window: Window, match: str = "") -> list[str]:
        """The label names of the series that the selector `match` finds.

        The index is coarse: it may answer for hours around `window`.
        """
        return await self._names("labels", window, match)

    async def label_values(self, name: str, window: Window, match: str = "") -> list[str]:
        return await self._names(f"label/{path_name(name)}/values", window, match)

    async def rules(self) -> list[RuleDefinition]:
        parse = partial(parse_rules, self.source)
        return await self._reader.get("api/v1/rules", parse, {"exclude_alerts": "true"})

    async def alerts(self) -> list[ActiveAlert]:
        return await self._reader.get("api/v1/alerts", parse_alerts)

    async def external_labels(self) -> dict[str, str]:
        """Returns the server's external labels, or none. Only Prometheus itself exposes them."""
        try:
            return await self._reader.get("api/v1/status/config", _parse_external_labels)
        except StoreError:
            return {}

    async def _evaluate(self, path: str, query: str, params: Params, max_bytes: int) -> Samples:
        warnings: tuple[str, ...] = ()
        if self._namespaces:
            layout, ownership = await self._known_layout()
            query = confine_promql(query, self._namespaces, layout)
            if ownership:
                query, warnings = (
                    restrict_promql(query, ownership.matcher),
                    ownership.warnings(query),
                )
        params = {
            "query": query,
            # Lets the server stop working, and say so, just before we stop waiting.
            "timeout": f"{MAX_SECONDS - 2:g}s",
            **params,
        }
        parse = partial(parse_samples, self.source)
        found = await self._reader.get(
            f"api/v1/{path}", parse, params, max_bytes=max_bytes, pack=pack_points
        )
        # A caller that collects gaps already knows. Warn any other that the data may be old.
        if self._reader.clock_fault and current_call().gaps is None:
            warnings += (self._reader.clock_fault,)
        return replace(found, warnings=found.warnings + warnings)

    async def _names(self, path: str, window: Window, match: str) -> list[str]:
        if not (match or self._namespaces):
            return await self._reader.get(f"api/v1/{path}", parse_names, _times(window))
        if not self._namespaces:
            return await self._matching(path, window, match)
        layout, ownership = await self._known_layout()
        given = [match] if match else _EVERYTHING
        selectors = [confine_promql(each, self._namespaces, layout) for each in given]
        if ownership is None:
            return await self._matching(path, window, *selectors)
        own = ([restrict_promql(each, proof) for each in selectors] for proof in ownership.proofs)
        found = await asyncio.gather(*(self._matching(path, window, *each) for each in own))
        return sorted(set().union(*found))

    async def _matching(self, path: str, window: Window, selector: str, *others: str) -> list[str]:
        """Looks names up with the first of these selectors that the server accepts."""
        params = {**_times(window), "match[]": selector}
        try:
            return await self._reader.get(f"api/v1/{path}", parse_names, params)
        except BadQuery:
            if not others:
                raise
        return await self._matching(path, window, *others)

    async def _known_layout(self) -> tuple[Layout, Ownership | None]:
        """The server's cached layout.

        Queries that start together share one look-up. One that failed is not kept.
        """
        now, read = current_time(), self._layout
        if read is None or now >= self._layout_expires or (read.done() and read.exception()):
            read = self._layout = asyncio.create_task(self._read_with_ownership(now))
            self._layout_expires = now + _LAYOUT_KEPT_SECONDS
        return await asyncio.shield(read)

    async def _read_with_ownership(self, now: float) -> tuple[Layout, Ownership | None]:
        layout, lately = await self._read_layout(now), Window(now - _SCRAPERS_SEEN_SECONDS, now)

        async def look_up(label: str, selector: str) -> list[str]:
            readable = confine_promql(selector, self._namespaces, layout)
            return await self._matching(f"label/{label}/values", lately, readable)

        dotted = [label for label in DOTTED_NAMESPACE_LABELS if label in layout.labels]
        own = await read_ownership(look_up, self._namespaces, dotted) if self._strict else None
        return layout, own

    async def _read_layout(self, now: float) -> Layout:
        lately, jobs = Window(now - _SCRAPERS_SEEN_SECONDS, now), scraper_selector(self._namespaces)
        # Google's managed Prometheus gives a label's values only for one metric.
        scrapers = await self._matching("label/job/values", lately, jobs, f"up{jobs}")
        if await self._is_version_3():
            # Restrict the dotted labels before they appear, or the first such series would be
            # readable for a while.
            return Layout(scrapers, DOTTED_NAMESPACE_LABELS)
        # Read the label names of all time, since a query may reach back any distance. On Thanos
        # that is slow, so later look-ups ask only for new ones.
        since = _times(Window(self._labels_read_at - DAY, now)) if self._labels_read_at else {}
        self._labels |= frozenset(await self._reader.get("api/v1/labels", parse_names, since))
        self._labels_read_at = now
        return Layout(scrapers, self._labels)

    async def _is_version_3(self) -> bool:
        try:
            return await self._reader.get("api/v1/status/buildinfo", _says_3_or_later, {})
        except StoreError:
            # Not every server or proxy has this path.
            return False


def _parse_external_labels(document: Any, _cut: bool) -> dict[str, str]:
    """Returns the external labels in Prometheus's configuration.

    Only its first section is parsed, since the scrape jobs may run to megabytes.
    """
    section = re.match(r"global:\n(?: .*\n)*", document["data"]["yaml"])
    with suppress(yaml.YAMLError):
        if section:
            return dict(yaml.load(section[0], yaml.BaseLoader)["global"].get("external_labels", {}))
    return {}


def _parse_types(metric: str, document: Any, _cut: bool) -> frozenset[str]:
    return frozenset(each["type"] for each in document["data"].get(metric, ()))


def _says_3_or_later(document: Any, _cut: bool) -> bool:
    return bool(re.match(r"[3-9]\.", document["data"]["version"]))


def _times(window: Window) -> dict[str, str]:
    return {"start": f"{window.start:.3f}", "end": f"{window.end:.3f}"}
