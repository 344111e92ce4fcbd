"""OpenSearch or Elasticsearch as a `LogStore`."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from stores.endpoint import Endpoint
from stores.errors import BadQuery, TooLarge
from stores.logs.opensearch import dsl, lucene
from stores.logs.opensearch.counting import (
    MAX_SAMPLE,
    Cell,
    named,
    rate_series,
    scaled,
    shares_to_read,
)
from stores.logs.opensearch.index import Indices
from stores.logs.opensearch.mapping import (
    NOT_READ,
    IndexFields,
    flattened,
    labels_of,
    text_and_fields,
    text_of,
)
from stores.logs.opensearch.matching import matcher, needs_reading
from stores.logs.store import (
    MAX_LINES,
    MAX_LOG_BYTES,
    Counts,
    LabelMatch,
    Lines,
    LogSearch,
    Spread,
    matches_of,
)
from stores.namespaces import is_readable
from stores.samples import Samples
from stores.types.telemetry import LogLine, Query, Source, Window

# The most candidates that one search reads, and the first page of them.
_MAX_CANDIDATES = 10_000
_FIRST_PAGE = 300
# The servers refuse to make more than 65,535 buckets in one answer.
_BUCKETS_A_PAGE = 40_000
_MAX_GROUPS = 10_000
_LINES_FOR_FIELDS = 200


class _Hit(NamedTuple):
    line: LogLine
    matches: bool
    # Its place in the order, which begins with its time in nanoseconds.
    sort: list[int]
    # The indexed values of the fields that were asked for.
    values: Mapping[str, Any]


class OpenSearch:
    """A `LogStore` on OpenSearch. Indices that hold no logs give no labels and no lines."""

    source: Source = "opensearch"

    def __init__(
        self, endpoint: Endpoint, namespaces: frozenset[str] = frozenset(), *, strict: bool = False
    ) -> None:
        """`strict` also leaves out the lines that name no namespace."""
        self.index = Indices(endpoint, namespaces, strict=strict)
        self._namespaces = namespaces

    async def aclose(self) -> None:
        await self.index.aclose()

    def query(self, search: LogSearch, window: Window) -> Query:
        return Query(self.source, lucene.shown(search, self.index.known_fields), window)

    def streams_of(self, search: LogSearch) -> LogSearch:
        return LogSearch(search.streams)

    async def search(
        self,
        search: LogSearch,
        window: Window,
        *,
        limit: int,
        oldest: bool = False,
        max_bytes: int = MAX_LOG_BYTES,
    ) -> Lines:
        index, limit = await self.index.fields(), min(limit, MAX_LINES)
        clauses = [*dsl.candidates(search, index), dsl.between(index, *_milliseconds(window))]
        size = max(limit, _FIRST_PAGE) if needs_reading(search) else limit
        lines: list[LogLine] = []
        after: dict[str, Any] = {}
        room, has_more = _MAX_CANDIDATES, index.holds_logs
        while has_more and room and len(lines) < limit:
            options = {"size": size, "sort": _order(index, oldest=oldest), **after}
            hits, cut = await self._hits(search, clauses, options, max_bytes)
            lines += [hit.line for hit in hits if hit.matches]
            has_more = cut or len(hits) == size
            room = room - size if hits else 0
            after = {"search_after": hits[-1].sort} if hits else {}
            size = min(len(hits) if cut else 4 * size, room)
        kept = lines[:limit]
        return Lines(kept if oldest else kept[::-1], has_more or len(lines) >= limit)

    async def count(self, search: LogSearch, window: Window, by: tuple[str, ...] = ()) -> Counts:
        cells, estimated, truncated = await self._tally(search, window, by)
        groups = [(named(by, cell.group), max(round(count), 1)) for cell, count in cells.items()]
        return Counts(sorted(groups, key=lambda group: -group[1]), estimated, truncated)

    async def count_by_field(self, search: LogSearch, window: Window, field: str) -> Counts:
        dsl.counted_fields(field, await self.index.fields())
        return await self.count(search, window, (field,))

    async def spread(
        self,
        search: LogSearch,
        window: Window,
        field: str,
        *,
        percents: tuple[float, ...] = (),
        by: str = "",
    ) -> list[Spread]:
        index, names = await self.index.fields(), (by,) if by else ()
        number, *others = dsl.counted_fields(field, index)
        if not all(map(index.is_number, (number, *others))):
            raise BadQuery(self.source, f"the index does not hold `{field}` as a number")
        if by:
            dsl.counted_fields(by, index)
        clauses = [*self._counted(search, window, index), dsl.has(LabelMatch(field), index)]
        figures = {
            "range": {"stats": {"field": number}},
            "ranks": {
                "percentiles": {"field": number, "percents": percents or [50], "keyed": False}
            },
        }
        buckets, _ = await self._buckets(clauses, names, figures)
        cells = {Cell(group): float(bucket["doc_count"]) for group, bucket in buckets}
        if not (needs_reading(search) or others or len(cells) < len(buckets)):
            return [_indexed_spread(named(names, group), each, percents) for group, each in buckets]
        hits, estimated = await self._sample(search, clauses, _cells(buckets), (field, *names))
        values = defaultdict(list)
        for hit in (hit for hit in hits if hit.matches):
            value, *group = _group(hit.values, (field, *names), index)
            values[tuple(group)].append(float(value))
        return [
            Spread(
                named(names, group),
                min(each),
                max(each),
                {percent: float(np.percentile(each, percent)) for percent in percents},
                estimated=estimated,
            )
            for group, each in values.items()
        ]

    async def rates(
        self, search: LogSearch, window: Window, step: float, over: float, by: tuple[str, ...] = ()
    ) -> Samples:
        window = Window(window.start // step * step, math.ceil(window.end / step) * step)
        steps, points = max(round(over / step), 1), round(window.seconds / step)
        counted = Window(window.end - (points + steps) * step, window.end)
        cells, estimated, truncated = await self._tally(search, counted, by, step)
        return Samples(rate_series(cells, by, window, step, steps), truncated, estimated=estimated)

    async def label_names(self, window: Window) -> list[str]:
        index = await self.index.fields()
        if not index.holds_logs:
            return []
        filters = {label: dsl.has(LabelMatch(label), index) for label in index.labels}
        found = await self.index.search(
            self._counted(LogSearch(), window, index),
            {"aggs": {"labels": {"filters": {"filters": filters}}}},
            lambda response, _: response["aggregations"]["labels"]["buckets"],
        )
        return sorted(label for label, bucket in found.items() if bucket["doc_count"])

    async def label_values(self, name: str, window: Window) -> list[str]:
        counts = await self.count(LogSearch(), window, (name,))
        return sorted(labels[name] for labels, _ in counts.groups if labels)

    async def fields(self, search: LogSearch, window: Window) -> dict[str, str]:
        found = await self.search(self.streams_of(search), window, limit=_LINES_FOR_FIELDS)
        return {name: "" for line in found.lines for name in line.fields}

    async def _tally(
        self, search: LogSearch, window: Window, by: tuple[str, ...], step: float = 0
    ) -> tuple[Mapping[Cell, float], bool, bool]:
        """Returns each cell's line count, whether it is an estimate, and whether it was cut."""
        index = await self.index.fields()
        if not index.holds_logs:
            return {}, False, False
        clauses, inner = self._counted(search, window, index), {}
        step_ms, first_ms = round(step * 1000), _milliseconds(window)[0] + 1
        if step:
            steps = {"fixed_interval": f"{step_ms}ms", "offset": f"{first_ms % step_ms}ms"}
            inner = {
                "steps": {"date_histogram": {"field": index.time, "min_doc_count": 1, **steps}}
            }
        width = round(window.seconds / step) if step else 0
        buckets, truncated = await self._buckets(clauses, by, inner, width)
        cells = _cells(buckets)
        if not (cells and needs_reading(search)):
            return cells, False, truncated

        def cell_of(hit: _Hit) -> Cell:
            time_ms = hit.sort[0] // 1_000_000
            start_ms = time_ms - (time_ms - first_ms) % step_ms if step else 0
            return Cell(_group(hit.values, by, index), start_ms)

        hits, estimated = await self._sample(search, clauses, cells, by)
        return scaled(cells, ((cell_of(hit), hit.matches) for hit in hits)), estimated, truncated

    def _counted(self, search: LogSearch, window: Window, index: IndexFields) -> list[dsl.Clause]:
        """Returns the clauses for a count.

        As in Loki, the window includes its end, not its start.
        """
        start, end = _milliseconds(window)
        return [*dsl.candidates(search, index), dsl.between(index, start + 1, end + 1)]

    async def _buckets(
        self,
        clauses: Sequence[dsl.Clause],
        by: tuple[str, ...],
        inner: Mapping[str, Any],
        width: int = 0,
    ) -> tuple[list[tuple[tuple[str, ...], Any]], bool]:
        """The bucket of each group, with `inner` aggregations that make `width` buckets each."""
        index = self.index.known_fields
        fields = dict.fromkeys(field for name in by for field in index.fields_of(name))
        if not fields:
            whole = {"filter": {"match_all": {}}, "aggs": inner}
            bucket = await self.index.search(clauses, {"aggs": {"groups": whole}}, _parse_groups)
            return [(("",) * len(by), bucket)] if bucket["doc_count"] else [], False
        sources = [{name: {"terms": {"field": name, "missing_bucket": True}}} for name in fields]
        size = min(max(_BUCKETS_A_PAGE // (width + 1), 1), _MAX_GROUPS)
        buckets: list[tuple[tuple[str, ...], Any]] = []
        after: dict[str, Any] = {}
        while len(buckets) < _MAX_GROUPS:
            groups = {"composite": {"sources": sources, "size": size, **after}, "aggs": inner}
            page = await self.index.search(clauses, {"aggs": {"groups": groups}}, _parse_groups)
            buckets += [(_group(each["key"], by, index), each) for each in page["buckets"]]
            if len(page["buckets"]) < size:
                return buckets, False
            after = {"after": page["after_key"]}
        return buckets, True

    async def _sample(
        self,
        search: LogSearch,
        clauses: Sequence[dsl.Clause],
        cells: Mapping[Cell, float],
        by: tuple[str, ...],
    ) -> tuple[list[_Hit], bool]:
        """Returns the candidates, or a random sample of them, and whether it is a sample."""
        index, shares = self.index.known_fields, shares_to_read(cells)
        label = by[-1] if any(cell.group for cell in cells) else ""
        options = {
            "size": 2 * MAX_SAMPLE,
            "sort": _order(index, oldest=False),
            "docvalue_fields": [field for name in by for field in index.fields_of(name)],
        }
        thinned = [*clauses, dsl.sampled(shares, label, index)] if shares else clauses
        hits, cut = await self._hits(search, thinned, options, MAX_LOG_BYTES)
        if cut:
            raise TooLarge(self.source, "its lines are too long to count", "Narrow the search.")
        return hits, bool(shares)

    async def _hits(
        self,
        search: LogSearch,
        clauses: Sequence[dsl.Clause],
        options: Mapping[str, Any],
        max_bytes: int,
    ) -> tuple[list[_Hit], bool]:
        options = {**options, "_source": {"excludes": NOT_READ}}
        parse = partial(self._parse_hits, matcher(search))
        return await self.index.search(clauses, options, parse, max_bytes)

    def _parse_hits(
        self, matches: Callable[[LogLine], bool], response: Any, cut: bool
    ) -> tuple[list[_Hit], bool]:
        found, hits = response["hits"]["hits"], []
        streams: dict[tuple[tuple[str, str], ...], str] = {}
        for hit in found[:-1] if cut else found:
            document = dict(flattened(hit["_source"]))
            labels, (text, fields) = labels_of(document), text_and_fields(document)
            if (key := tuple(labels.items())) not in streams:
                streams[key] = lucene.shown(LogSearch(matches_of(labels)), self.index.known_fields)
            line = LogLine(hit["sort"][0] / 1e9, text, labels, fields, self.source, streams[key])
            # The query cannot see a namespace that is stored but not indexed.
            is_kept = (not self._namespaces or is_readable(labels, self._namespaces)) and matches(
                line
            )
            values = {name: each[0] for name, each in hit.get("fields", {}).items()}
            hits.append(_Hit(line, is_kept, hit["sort"], values))
        return hits, cut


def _milliseconds(window: Window) -> tuple[int, int]:
    return round(window.start * 1000), round(window.end * 1000)


def _order(index: IndexFields, *, oldest: bool) -> list[dict[str, Any]]:
    """Returns the sort order.

    Lines with one time are ordered by Filebeat's offset, or as stored.
    """
    order = "asc" if oldest else "desc"
    return [
        {index.time: {"order": order, "numeric_type": "date_nanos", "unmapped_type": "date"}},
        *(
            {name: {"order": order, "unmapped_type": "long"}}
            for name in index.exact(["log.offset"])
        ),
        {"_doc": order},
    ]


def _group(values: Mapping[str, Any], by: tuple[str, ...], index: IndexFields) -> tuple[str, ...]:
    filled = (
        [values[f] for f in index.fields_of(n) if values.get(f) not in (None, "")] for n in by
    )
    return tuple(text_of(each[0]) if each else "" for each in filled)


def _cells(buckets: Sequence[tuple[tuple[str, ...], Any]]) -> dict[Cell, float]:
    cells: dict[Cell, float] = defaultdict(float)
    for group, bucket in buckets:
        steps = bucket["steps"]["buckets"] if "steps" in bucket else [{**bucket, "key": 0}]
        for step in steps:
            cells[Cell(group, step["key"])] += step["doc_count"]
    return cells


def _parse_groups(response: Any, cut: bool) -> Any:
    if cut:
        raise TooLarge("opensearch", "its answer is too large", "Narrow the search.")
    return response["aggregations"]["groups"]


def _indexed_spread(group: Mapping[str, str], bucket: Any, percents: Sequence[float]) -> Spread:
    ranks = {each["key"]: each["value"] for each in bucket["ranks"]["values"]}
    return Spread(
        group, bucket["range"]["min"], bucket["range"]["max"], {p: ranks[p] for p in percents}
    )
