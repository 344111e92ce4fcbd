"""The model's tools over Tempo or Jaeger."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from statistics import median

from pydantic import Field

from agent.detect.log_patterns import template
from agent.detect.span_tree import Tree, service_of
from agent.parsing.times import parse_duration
from agent.parsing.trace_ids import trace_id_in
from agent.scope import Scope
from agent.tools.absence import no_such
from agent.tools.bounds import Timed, fit
from agent.tools.tool import AnyTool, Arguments, Tool
from agent.tools.trace_tree import describe_trace, failure, span_name
from agent.topology.names import GetTopology
from agent.wording import clock, counted, duration, period
from stores.errors import BadQuery, StoreError
from stores.sources import Sources
from stores.traces.store import Found, TraceStore, checked_trace_id
from stores.types.evidence import Reading, Status, Trouble
from stores.types.telemetry import DAY, Entity, Query, Trace, Window

LONGEST = 7 * DAY
SAMPLE = 20

_KINDS = 5
# A span counts as a fault if its self time is at least this long, and half of its trace.
_SLOW_SECONDS = 0.5


class SearchTraces(Timed):
    service: str = Field(max_length=200)
    namespace: str = Field("", max_length=200)
    errors: bool = False
    min_duration: str = Field("", description="Such as 500ms")
    operation: str = Field("", max_length=300)
    attribute: str = Field("", max_length=300, description="name=value")


class GetTrace(Arguments):
    trace_id: str


def tools(sources: Sources, topology: GetTopology) -> list[AnyTool]:
    if sources.traces is None:
        return []
    return [
        Tool(
            "search_traces",
            "Find a service's newest traces, grouped by deepest error or slowest span, with one "
            "shown as a tree.",
            SearchTraces,
            partial(_search_traces, sources.traces, topology),
            "Searching traces",
        ),
        Tool(
            "get_trace",
            "Show one trace as a tree with self times and its deepest error.",
            GetTrace,
            partial(_get_trace, sources.traces),
            "Reading a trace",
        ),
    ]


async def show_trace(store: TraceStore, trace_id: str, scope: Scope) -> Reading:
    trace_id = checked_trace_id(store.source, trace_id.strip().strip("`"))
    trace = await store.get(trace_id)
    if trace is None:
        # The ID is left out: a result that repeated it would make an invented one look seen.
        text = "No trace has this ID. It may be mistyped, unsampled, expired or not yet stored."
        return Reading(Query(store.source, trace_id, scope.window), "empty", "traces", text)
    query = Query(store.source, trace_id, trace.window)
    return await asyncio.to_thread(_one_trace, query, trace, scope)


async def _get_trace(store: TraceStore, given: GetTrace, scope: Scope) -> list[Reading]:
    return [await show_trace(store, trace_id_in(given.trace_id) or given.trace_id, scope)]


def _one_trace(query: Query, trace: Trace, scope: Scope) -> Reading:
    tree = Tree(trace)
    rows = describe_trace(tree, scope, rows=18)
    status: Status = "truncated" if trace.partial or rows[-1] else "observed"
    return Reading(query, status, "traces", fit(rows), _faults([tree]))


async def _search_traces(
    store: TraceStore, topology: GetTopology, given: SearchTraces, scope: Scope
) -> list[Reading]:
    window = given.window(scope, store.source, LONGEST)
    found = await _search(store, given, window)
    if not found.traces:
        services = await store.services(window)
        alike = (await topology()).spelled_in(given.service, services)
        if len(alike) == 1 and alike[0] != given.service:
            given = given.model_copy(update={"service": alike[0]})
            found = await _search(store, given, window)
        if not found.traces and found.truncated:
            text = f"No traces could be read for {period(window, scope)}, but some may match."
            return [Reading(found.query, "truncated", "traces", text)]
        if not found.traces:
            why = await _why_empty(store, given, services, window, scope)
            text = f"No traces for {period(window, scope)}. {why}".strip()
            return [Reading(found.query, "empty", "traces", text)]
    return [await asyncio.to_thread(_many_traces, found, given, scope)]


async def _search(store: TraceStore, given: SearchTraces, window: Window) -> Found:
    name, equals, value = given.attribute.partition("=")
    if name and not equals:
        raise BadQuery(store.source, "an attribute is written as name=value")
    try:
        least = parse_duration(given.min_duration) if given.min_duration.strip("0") else 0
    except ValueError as error:
        raise BadQuery(store.source, str(error)) from error
    return await store.search(
        given.service,
        window,
        errors=given.errors,
        min_duration=least,
        operation=given.operation,
        attributes={name.strip(): value.strip().strip("\"'")} if name else {},
        limit=SAMPLE,
    )


def _many_traces(found: Found, given: SearchTraces, scope: Scope) -> Reading:
    namespace = given.namespace or scope.namespace
    trees = [
        Tree(trace)
        for trace in found.traces
        if not namespace or _namespaces(trace, given.service) & {namespace, ""}
    ]
    if not trees:
        others = {name for trace in found.traces for name in _namespaces(trace, given.service)}
        text = "Among the newest matches: " + no_such("namespace", namespace, sorted(others))
        return Reading(found.query, "empty", "traces", text)
    kinds: dict[tuple[Entity, str, str | None], list[Tree]] = defaultdict(list)
    for tree in trees:
        error = tree.deepest_error()
        span = error or tree.slowest()
        message = template(error.message) if error else None
        kinds[service_of(span), span.operation, message].append(tree)
    ranked = [kinds[k] for k in sorted(kinds, key=lambda k: (k[2] is None, -len(kinds[k])))]
    heading = f"{counted(len(trees), 'trace')} in {period(found.query.window, scope)}."
    if found.truncated:
        heading = f"The newest {heading} More may match, so take counts and shares from metrics."
    rest = sum(len(kind) for kind in ranked[_KINDS:])
    rows = [
        heading,
        *(_kind_row(kind, scope) for kind in ranked[:_KINDS]),
        f"Not shown: {counted(rest, 'trace')} of other kinds." if rest else "",
        *describe_trace(_example(ranked[0]), scope, rows=10),
    ]
    status: Status = "truncated" if found.truncated or rest else "observed"
    shown = [tree for kind in ranked[:_KINDS] for tree in kind]
    return Reading(found.query, status, "traces", fit(rows), _faults(shown))


def _namespaces(trace: Trace, service: str) -> set[str]:
    return {span.namespace for span in trace.spans if span.service == service}


def _example(trees: Sequence[Tree]) -> Tree:
    return max(trees, key=lambda tree: tree.trace.window.seconds)


def _kind_row(trees: Sequence[Tree], scope: Scope) -> str:
    windows = [tree.trace.window for tree in trees]
    starts = sorted(window.start for window in windows)
    times = dict.fromkeys(clock(time, scope, seconds=True) for time in (starts[0], starts[-1]))
    example = _example(trees)
    error = example.deepest_error()
    span = error or example.slowest()
    what = f"failed in {failure(span)}" if error else f"ok, most time in {span_name(span)}"
    place = f" (namespace {span.namespace})" if span.namespace else ""
    return (
        f"{len(trees)}× {what}{place}; {'–'.join(times)}; median "
        f"{duration(median(window.seconds for window in windows))}, longest "
        f"{duration(example.trace.window.seconds)}: {example.trace.trace_id}"
    )


def _faults(trees: Sequence[Tree]) -> tuple[Trouble, ...]:
    seen: dict[Entity, list[Window]] = defaultdict(list)
    # What was cut from a trace may hold the real cause.
    for tree in (tree for tree in trees if not tree.trace.partial):
        window, span = tree.trace.window, tree.deepest_error()
        if span is None:
            span = tree.slowest()
            if tree.self_time(span) < max(_SLOW_SECONDS, window.seconds / 2):
                continue
        seen[service_of(span)].append(window)
        # A callee that is down leaves no span of its own.
        if (callee := span.attributes.get("peer.service")) and not tree.children(span):
            seen[Entity(callee, span.namespace, span.cluster)].append(window)
    return tuple(
        Trouble(service, Window(min(w.start for w in windows), max(w.end for w in windows)))
        for service, windows in seen.items()
    )


async def _why_empty(
    store: TraceStore, given: SearchTraces, services: Sequence[str], window: Window, scope: Scope
) -> str:
    with suppress(StoreError):
        if unfiltered := (await store.search(given.service, window, limit=5)).traces:
            if given.operation:
                operations = await store.operations(given.service, window)
                if given.operation not in operations:
                    return no_such("operation", given.operation, operations)
            spans = (s for trace in unfiltered for s in trace.spans if s.service == given.service)
            longest = duration(max(span.duration for span in spans))
            return (
                "The service has traces, but no span of its own meets every condition. "
                f"In the newest {len(unfiltered)}, its longest span took {longest}."
            )
        before = Window(window.start - DAY, window.start)
        if earlier := (await store.search(given.service, before, limit=1)).traces:
            return f"Its last trace is at {clock(earlier[0].window.start, scope)}."
    if given.service not in services:
        return no_such("service", given.service, services)
    return "The service sent none then, or in the day before."
