"""The model's tool over the log store."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

from pydantic import Field

from agent.parsing.times import parse_duration
from agent.scope import Scope
from agent.signals.promql import outline
from agent.tools.absence import no_such, wrong_matcher
from agent.tools.bounds import Timed, checked_query, fit
from agent.tools.log_counts import count_by, spread_of
from agent.tools.log_patterns import SAMPLE, summarise
from agent.tools.series import ROWS, describe_trends, faults, levels, trends
from agent.tools.tool import AnyTool, Tool
from agent.tools.totals import Shares
from agent.topology.labels import SERVICE_LABELS
from agent.topology.names import GetTopology
from agent.wording import clock, counted, duration, excerpt, listing, period
from stores.errors import BadQuery, StoreError, TooLarge
from stores.logs.logql import selector_of, stream_selector
from stores.logs.store import LabelMatch, LogQLStore, LogSearch, LogStore, speaks_logql
from stores.namespaces import NAMESPACE_LABELS
from stores.prometheus.promql import STRING
from stores.sources import Sources
from stores.types.evidence import Reading, Status
from stores.types.telemetry import DAY, Query, Window

LONGEST = DAY

_MOST_POINTS = 10_000
# A sum of counts of lines, whose series can be added up.
_COUNTS = re.compile(r"sum\b[^/]*\b(?:count_over_time|rate)\b[^/]*")
_STRING = re.compile(STRING)
_FIXES = {
    "pipeline error": 'Use the parser that fits the lines, or add | __error__="".',
    "empty-compatible": 'Match at least one label, as in {service_name=~".+"}.',
    "regexp": "Use |= for plain text, and backticks around a regex.",
    "": 'The form is {label="value"} |= "text" | json | field="value".',
}
_LUCENE_FORM = 'The form is field:"value" AND (word OR "some words").'


class SearchLogs(Timed):
    service: str = Field("", max_length=200)
    namespace: str = Field("", max_length=200)
    contains: str = Field("", max_length=500, description="Plain text or a trace ID")
    errors: bool = False
    where: str = Field("", max_length=300, description="field=value")
    by: str = Field("", max_length=200, description="A field to count lines by")
    number: str = Field("", max_length=200, description="A numeric field: min, percentiles, max")
    query: str = Field("", description="LogQL, in place of service; may be a metric query")


class SearchIndexedLogs(SearchLogs):
    query: str = Field("", description="A Lucene query, in place of service")


def tools(sources: Sources, topology: GetTopology) -> list[AnyTool]:
    if sources.logs is None:
        return []
    return [
        Tool(
            "search_logs",
            "Search logs. Gives patterns, errors first, with true counts, times and an example.",
            SearchLogs if speaks_logql(sources.logs) else SearchIndexedLogs,
            partial(_search_logs, sources.logs, topology),
            "Reading logs",
        )
    ]


async def _search_logs(
    store: LogStore, topology: GetTopology, given: SearchLogs, scope: Scope
) -> list[Reading]:
    window = given.window(scope, store.source, LONGEST)
    native = checked_query(store.source, given.query)
    try:
        if speaks_logql(store) and native and not native.startswith("{"):
            return [await _measure(store, Query(store.source, native, window), scope)]
        streams = () if native else await _streams(store, topology, given, window, scope)
        search = _holding(LogSearch(streams, native, errors=given.errors), given.contains)
        return [
            await _read(store, replace(search, fields=_where(store, given)), given, window, scope)
        ]
    except BadQuery as error:
        fix = next(fix for sign, fix in _FIXES.items() if sign in error.reason)
        fix = fix if speaks_logql(store) else _LUCENE_FORM
        raise BadQuery(store.source, error.reason, error.fix or fix) from error


async def _streams(
    store: LogStore, topology: GetTopology, given: SearchLogs, window: Window, scope: Scope
) -> tuple[LabelMatch, ...]:
    """Returns the label matchers that select the service, as this store labels and spells it."""
    names = await store.label_names(window)
    labels = [name for name in SERVICE_LABELS if name in names] or names[:1] or ["service_name"]
    service = LabelMatch(labels[0], (given.service,) if given.service else ())
    for label in labels[:4] if given.service else ():
        values = await store.label_values(label, window)
        if given.service in values:
            service = LabelMatch(label, (given.service,))
            break
        # A job is written as namespace/name.
        bare = {each: each.rpartition("/")[2] for each in values}
        spelled = (await topology()).spelled_in(given.service, set(bare.values()))
        if alike := tuple(each for each in values if bare[each] in spelled):
            service = LabelMatch(label, alike)
            break
    namespace = given.namespace or scope.namespace
    present = [name for name in NAMESPACE_LABELS if namespace and name in names]
    # Where shippers name the label differently, each stream has only one of them.
    allowed = (namespace,) if len(present) == 1 else (namespace, "")
    return (service, *(LabelMatch(name, allowed) for name in present))


def _holding(search: LogSearch, text: str) -> LogSearch:
    if re.fullmatch(r"[0-9a-fA-F]{16,32}", text):
        return replace(search, trace_ids=(text,))
    return replace(search, texts=(text,) if text else ())


def _where(store: LogStore, given: SearchLogs) -> tuple[LabelMatch, ...]:
    if not given.where:
        return ()
    found = re.fullmatch(r"([\w.@-]+) ?==? ?([^~].*)", given.where)
    if found is None:
        raise BadQuery(store.source, "`where` takes one field and its value", "Write status=500.")
    return (LabelMatch(found[1], (found[2].strip("\"'"),)),)


async def _read(
    store: LogStore, search: LogSearch, given: SearchLogs, window: Window, scope: Scope
) -> Reading:
    if given.number:
        return await spread_of(store, search, window, scope, given.number, given.by)
    if given.by:
        counts = await count_by(store, search, window, scope, given.by)
        return counts or await _empty(store, search, window, scope)
    return await _search(store, search, window, scope)


async def _search(store: LogStore, search: LogSearch, window: Window, scope: Scope) -> Reading:
    sample = await store.search(search, window, limit=SAMPLE)
    if sample.lines:
        return await summarise(store, search, window, sample, scope)
    if sample.truncated:
        reason = "too many lines would have to be read to find these"
        raise TooLarge(store.source, reason, "Name a service, or ask about a shorter time.")
    return await _empty(store, search, window, scope)


async def _measure(store: LogQLStore, query: Query, scope: Scope) -> Reading:
    window = query.window
    ranges = re.findall(r"\[\s*(\d[\w.]*)\s*\]", _STRING.sub("", query.text))
    try:
        lookbacks = [parse_duration(each) for each in ranges] or [0]
    except ValueError as error:
        raise BadQuery(store.source, str(error)) from error
    lookback, shares = max(lookbacks), None
    if lookback > LONGEST:
        raise TooLarge(store.source, f"a range in brackets is at most {duration(LONGEST)}")
    if lookback >= window.seconds or query.text.startswith(("topk", "bottomk")):
        samples, when = (
            await store.instant(query.text, window.end),
            f"at {clock(window.end, scope)}",
        )
    else:
        # A step longer than the range would skip lines, and so miss peaks.
        step = math.ceil(max(min(*lookbacks, 60), window.seconds / _MOST_POINTS))
        # Loki would round the end up, and the last point would then count only part of its range.
        grid = Window(min(window.start, window.end - step), window.end // step * step)
        samples = await store.range(query.text, grid, step)
        when = f"{period(window, scope)}, every {duration(step)}. Where no line matched, no data"
    found = trends(samples.series, query.text, "")
    if not found:
        return await _empty(store, LogSearch(native=query.text), window, scope)
    if len(found) > 1 and when.startswith("at") and _COUNTS.fullmatch(_STRING.sub("", query.text)):
        shares = Shares.of(samples.series, "", "")
    rows = [
        f"{counted(len(found), 'series')}, {when}.",
        f"Total: {shares.describe_total()}" if shares else "",
        *describe_trends(found, "", window, scope, shares),
    ]
    status: Status = "truncated" if samples.truncated or len(found) > ROWS else "observed"
    pinned = outline(selector_of(query.text)).pinned
    typed = levels(found, query.text, "", pinned, window)
    return Reading(query, status, "logs", fit(rows), faults(found, pinned), typed)


async def _empty(store: LogStore, search: LogSearch, window: Window, scope: Scope) -> Reading:
    why = ""
    with suppress(StoreError):
        why = await _why_empty(store, search, window, scope)
    asked = excerpt(store.query(replace(search, errors=False), window).text, 300)
    text = f"No {'error ' * search.errors}lines for {asked}, {period(window, scope)}. {why}"
    return Reading(store.query(search, window), "empty", "logs", text.strip())


async def _why_empty(store: LogStore, search: LogSearch, window: Window, scope: Scope) -> str:
    streams = store.streams_of(search)
    if search.native and not streams.native:
        fields = await store.fields(search, window)
        return excerpt(f"Lines have the fields: {listing(sorted(fields), 25)}.", 600) * bool(fields)
    if (await store.search(streams, window, limit=1)).lines:
        advice = await _field_advice(store, search, window)
        return f"Those streams have lines, but none passed. {advice}"
    around = Window(window.start - DAY, window.end)
    labels = await store.label_names(around)
    if not labels:
        return "There are no logs for this time or the day before; a tenant or index may be wrong."
    selectors = outline(streams.native or stream_selector(streams.streams)).selectors
    matchers = [each for selector in selectors for each in selector.matchers.matchers]
    if why := await wrong_matcher(matchers, labels, lambda n: store.label_values(n, around)):
        return f"{why} Other fields go after the braces." if why.startswith("No label") else why
    if earlier := (await store.search(streams, around, limit=1)).lines:
        return f"Their last line is at {clock(earlier[-1].time, scope)}."
    return "No stream has all those labels together."


async def _field_advice(store: LogStore, search: LogSearch, window: Window) -> str:
    stages = _STRING.sub('""', search.native).partition("}")[2]
    used = set(re.findall(r"(\w+)\s*(?:=~?|![=~](?=\S)|[<>]=?)\s*[\d\"]", stages))
    used -= {"detected_level", "trace_id", "__error__"}
    if not used:
        return ""
    fields = await store.fields(search, window)
    labels = await store.label_names(window)
    for name in sorted(used - set(labels)):
        if name not in fields:
            return no_such("field", name, list(fields))
        if fields[name] not in stages:
            return f"The field `{name}` needs | {fields[name]} before it."
    return excerpt(f"Their fields: {listing(sorted(fields), 25)}.", 600)
