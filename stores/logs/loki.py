"""Loki: log lines, counts over them, and the labels that select them."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from stores.endpoint import Endpoint
from stores.errors import BadQuery
from stores.http import Reader
from stores.logs import logql
from stores.logs.store import MAX_LINES, MAX_LOG_BYTES, Counts, Lines, LogSearch, Spread
from stores.namespaces import NAMESPACE_LABELS, confine_logql
from stores.prometheus.rules import ActiveAlert, RuleDefinition, parse_alerts, parse_rules
from stores.samples import Samples, parse_names, parse_samples
from stores.selectors import label_name, selector
from stores.types.telemetry import LogLine, Query, Source, Window

# Without this, metadata and parsed fields are mixed into the stream's labels.
_KEEP_FIELDS_APART = {"X-Loki-Response-Encoding-Flags": "categorize-labels"}


class Loki:
    """A `LogStore`. It also runs LogQL as written, and has a ruler."""

    source: Source = "loki"

    def __init__(
        self, endpoint: Endpoint, namespaces: frozenset[str] = frozenset(), *, strict: bool = False
    ) -> None:
        """`strict` also leaves out the lines that name no namespace."""
        self._strict = strict
        self._reader = Reader(self.source, endpoint)
        self._namespaces = namespaces

    async def aclose(self) -> None:
        await self._reader.aclose()

    def query(self, search: LogSearch, window: Window) -> Query:
        return Query(self.source, logql.shown(search), window)

    def streams_of(self, search: LogSearch) -> LogSearch:
        return LogSearch(search.streams, logql.selector_of(search.native))

    async def search(
        self,
        search: LogSearch,
        window: Window,
        *,
        limit: int,
        oldest: bool = False,
        max_bytes: int = MAX_LOG_BYTES,
    ) -> Lines:
        read = partial(self.lines, window=window, limit=limit, oldest=oldest, max_bytes=max_bytes)
        parts = await asyncio.gather(*map(read, logql.pipelines(search)))
        lines = sorted((line for part in parts for line in part.lines), key=lambda e: e.time)
        truncated = len(lines) > limit or any(part.truncated for part in parts)
        return Lines(lines[:limit] if oldest else lines[-limit:], truncated)

    async def count(self, search: LogSearch, window: Window, by: tuple[str, ...] = ()) -> Counts:
        query = logql.summed("count_over_time", search, window.seconds, by)
        return _counts(await self.instant(query, window.end), {name: name for name in by})

    async def count_by_field(self, search: LogSearch, window: Window, field: str) -> Counts:
        label = logql.field_label(field)
        query = logql.summed("count_over_time", search, window.seconds, [label], parsed=True)
        return _counts(await self.instant(query, window.end), {label: field})

    async def spread(
        self,
        search: LogSearch,
        window: Window,
        field: str,
        *,
        percents: tuple[float, ...] = (),
        by: str = "",
    ) -> list[Spread]:
        label = logql.field_label(field)
        if numbers := await self._spread(search, window, label, percents, by):
            return numbers
        durations = await self._spread(search, window, f"duration({label})", percents, by)
        return [replace(each, unit="seconds") for each in durations]

    async def rates(
        self, search: LogSearch, window: Window, step: float, over: float, by: tuple[str, ...] = ()
    ) -> Samples:
        return await self.range(logql.summed("rate", search, over, by), window, step)

    async def lines(
        self,
        query: str,
        window: Window,
        *,
        limit: int,
        oldest: bool = False,
        max_bytes: int = MAX_LOG_BYTES,
    ) -> Lines:
        """The newest `limit` lines of a LogQL query, or the oldest."""
        limit = min(limit, MAX_LINES)
        params = {**self._params(query, window), "limit": str(limit)}
        if oldest:
            params["direction"] = "forward"
        path, parse = "loki/api/v1/query_range", partial(_parse_lines, limit, oldest)
        found = await self._reader.get(
            path, parse, params, max_bytes=max_bytes, headers=_KEEP_FIELDS_APART
        )
        if not found.lines and query.partition("}")[2].strip():
            # With that header, Loki 3.7 returns no lines for a broken stage. Ask without it to get
            # the error.
            last_second = self._params(query, Window(window.end - 1, window.end))
            await self._reader.get(path, parse, {**last_second, "limit": "1"})
        return found

    async def instant(self, query: str, time: float) -> Samples:
        params = {"query": self._confined(query), "time": _nanoseconds(time)}
        return await self._reader.get("loki/api/v1/query", _parse_samples, params)

    async def range(self, query: str, window: Window, step: float) -> Samples:
        """Runs a metric query. Loki aligns the window to `step`, and omits points that are 0."""
        params = {**self._params(query, window), "step": f"{step:g}"}
        return await self._reader.get("loki/api/v1/query_range", _parse_samples, params)

    async def label_names(self, window: Window) -> list[str]:
        return await self._reader.get("loki/api/v1/labels", parse_names, self._params("", window))

    async def label_values(self, name: str, window: Window) -> list[str]:
        path = f"loki/api/v1/label/{label_name(self.source, name)}/values"
        if not self._namespaces:
            return await self._reader.get(path, parse_names, self._params("", window))
        # This API takes only a selector, which has no `or`, so ask once for each namespace label.
        named = [f',{label}=~".+"' for label in NAMESPACE_LABELS] if self._strict else [""]
        matches = (confine_logql(f'{{{name}=~".+"{each}}}', self._namespaces) for each in named)
        every = ({"query": match, **self._params("", window)} for match in matches)
        found = await asyncio.gather(*(self._reader.get(path, parse_names, p) for p in every))
        return sorted(set().union(*found))

    async def fields(self, search: LogSearch, window: Window) -> dict[str, str]:
        params = self._params(logql.shown(self.streams_of(search)), window)
        return await self._reader.get("loki/api/v1/detected_fields", _parse_fields, params)

    async def rules(self) -> list[RuleDefinition]:
        return await self._reader.get("prometheus/api/v1/rules", partial(parse_rules, self.source))

    async def alerts(self) -> list[ActiveAlert]:
        return await self._reader.get("prometheus/api/v1/alerts", parse_alerts)

    async def _spread(
        self, search: LogSearch, window: Window, value: str, percents: tuple[float, ...], by: str
    ) -> list[Spread]:
        label = by and logql.field_label(by)
        pipelines = logql.pipelines(search, parsed=True)

        async def by_group(function: str, lines: str) -> dict[str, float]:
            query = logql.unwrapped(function, lines, value, window.seconds, label)
            found = await self.instant(query, window.end)
            return {each.labels.get(label, ""): float(each.values[0]) for each in found.series}

        ranges = await asyncio.gather(*(by_group("min_over_time(", each) for each in pipelines))
        filled = [each for each, least in zip(pipelines, ranges, strict=True) if least]
        if len(filled) > 1:
            reason = "these lines need two queries, whose percentiles cannot be joined"
            raise BadQuery(self.source, reason, "Select them by a field or a text instead.")
        if not filled:
            return []
        functions = ["max_over_time(", *(f"quantile_over_time({p / 100:g}, " for p in percents)]
        greatest, *others = await asyncio.gather(*(by_group(f, filled[0]) for f in functions))
        return [
            Spread(
                {by: group} if group else {},
                least,
                greatest.get(group, least),
                {p: each[group] for p, each in zip(percents, others, strict=True) if group in each},
            )
            for group, least in next(filter(None, ranges)).items()
        ]

    def _params(self, query: str, window: Window) -> dict[str, str]:
        times = {"start": _nanoseconds(window.start), "end": _nanoseconds(window.end)}
        return {"query": self._confined(query), **times} if query else times

    def _confined(self, query: str) -> str:
        return confine_logql(query, self._namespaces, strict=self._strict)


def _nanoseconds(time: float) -> str:
    return str(round(time * 1000) * 1_000_000)


def _counts(samples: Samples, names: Mapping[str, str]) -> Counts:
    groups = [
        ({names[k]: v for k, v in each.labels.items() if v and k in names}, round(each.values[0]))
        for each in samples.series
    ]
    return Counts(sorted(groups, key=lambda group: -group[1]), truncated=not samples.whole)


def _parse_samples(document: Any, cut: bool) -> Samples:
    return parse_samples("loki", document, cut)


def _parse_lines(limit: int, oldest: bool, document: Any, cut: bool) -> Lines:
    if document["data"]["resultType"] != "streams":
        raise BadQuery("loki", "this query gives numbers, not lines")
    entries: list[Any] = [
        (stream["stream"], origin, *entry)
        for stream in document["data"]["result"] or ()
        for origin in [selector(stream["stream"])]
        for entry in stream.get("values", ())
        if len(entry) > 1
    ]
    # The lines of a stack trace may share a time, or differ by less than a float can hold.
    entries = sorted(entries if oldest else reversed(entries), key=lambda entry: int(entry[2]))
    lines = [_line(*entry) for entry in entries]
    return Lines(lines[-limit:], cut or len(lines) >= limit)


def _line(labels: dict[str, str], stream: str, time: str, text: str, extra: Any = None) -> LogLine:
    fields = {**extra.get("structuredMetadata", {}), **extra.get("parsed", {})} if extra else {}
    return LogLine(int(time) / 1e9, text, labels, fields, "loki", stream)


def _parse_fields(document: Any, _cut: bool) -> dict[str, str]:
    found = document.get("fields") or ()
    return {field["label"]: (field.get("parsers") or [""])[0] for field in found}
