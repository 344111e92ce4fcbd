"""Jaeger, through its own UI's JSON API, or through API v3 where that API has no search.

Releases after 2.20 have only the second. In much older ones it cannot search by attribute.
"""

import json
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlencode

from stores.endpoint import Endpoint
from stores.errors import TooLarge
from stores.http import NotFound, Reader
from stores.traces.otlp import spans_in
from stores.traces.store import (
    MAX_SEARCH_BYTES,
    MAX_TRACE_BYTES,
    MAX_TRACES,
    Found,
    attribute_text,
    checked_trace_id,
    cluster_of,
    failure_message,
    namespace_of,
    newest_first,
    readable_trace,
)
from stores.types.telemetry import Query, Source, Span, Trace, Window

T = TypeVar("T")
# The traces of an answer, with None for one that may not be read, and whether it was cut.
_Traces = tuple[list[Trace | None], bool]

_IN_V3 = {
    "service": "query.serviceName",
    "operation": "query.operationName",
    "tags": "query.attributes",
    "minDuration": "query.durationMin",
    "limit": "query.searchDepth",
}


class Jaeger:
    source: Source = "jaeger"

    def __init__(self, endpoint: Endpoint, namespaces: frozenset[str] = frozenset()) -> None:
        self._reader = Reader(self.source, endpoint)
        self._namespaces = namespaces
        self._needs_v3 = False

    async def aclose(self) -> None:
        await self._reader.aclose()

    async def get(self, trace_id: str) -> Trace | None:
        path = f"api/traces/{checked_trace_id(self.source, trace_id)}"
        try:
            traces, _ = await self._reader.get(path, self._parse, max_bytes=MAX_TRACE_BYTES)
        except NotFound as error:
            # Any other 404 is a wrong URL, and says nothing about the trace.
            if error.reason == "trace not found":
                return None
            raise
        return traces[0] if traces else None

    async def services(self, window: Window) -> list[str]:
        """Every service that Jaeger holds. It cannot filter them by window or namespace."""
        return await self._either(
            partial(self._reader.get, "api/services", partial(_parse_services, "data")),
            partial(self._reader.get, "api/v3/services", partial(_parse_services, "services")),
        )

    async def operations(self, service: str, window: Window) -> list[str]:
        if self._namespaces:
            found = await self.search(service, window)
            spans = (span for trace in found.traces for span in trace.spans)
            return sorted({span.operation for span in spans if span.service == service})
        get, params = self._reader.get, {"service": service}
        return await self._either(
            partial(get, "api/operations", partial(_parse_operations, "data"), params),
            partial(get, "api/v3/operations", partial(_parse_operations, "operations"), params),
        )

    async def search(
        self,
        service: str,
        window: Window,
        *,
        errors: bool = False,
        min_duration: float = 0,
        operation: str = "",
        attributes: Mapping[str, str] | None = None,
        limit: int = 20,
    ) -> Found:
        tags = {**(attributes or {}), **({"error": "true"} if errors else {})}
        limit = min(limit, MAX_TRACES)
        conditions = {
            "service": service,
            "operation": operation,
            "tags": json.dumps(tags, separators=(",", ":")) if tags else "",
            "minDuration": f"{round(min_duration * 1e6)}us" if min_duration else "",
            "limit": str(limit),
        }
        asked = {name: value for name, value in conditions.items() if value}
        params = {**asked, "start": str(int(window.start * 1e6)), "end": str(int(window.end * 1e6))}
        traces, cut = await self._either(
            partial(
                self._reader.get, "api/traces", self._parse, params, max_bytes=MAX_SEARCH_BYTES
            ),
            partial(self._search_v3, asked, window),
        )
        if cut and any(trace and trace.partial for trace in traces):
            raise TooLarge(self.source, "one matching trace is too large", "Narrow the search.")
        query = Query(self.source, urlencode(asked), window)
        return Found(newest_first(traces, service), query, cut or len(traces) >= limit)

    async def _either(self, old: Callable[[], Awaitable[T]], v3: Callable[[], Awaitable[T]]) -> T:
        if not self._needs_v3:
            with suppress(NotFound):
                return await old()
        # A wrong URL fails here too, so the switch to v3 is made only after a success.
        result = await v3()
        self._needs_v3 = True
        return result

    async def _search_v3(self, asked: Mapping[str, str], window: Window) -> _Traces:
        params = {_IN_V3[name]: value for name, value in asked.items()}
        for name, time in (("Min", window.start), ("Max", max(window.end, window.start + 1e-3))):
            params[f"query.startTime{name}"] = datetime.fromtimestamp(time, UTC).isoformat()
        try:
            return await self._reader.get(
                "api/v3/traces", self._parse_v3, params, max_bytes=MAX_SEARCH_BYTES
            )
        except NotFound as error:
            if error.reason == "No traces found":
                return [], False
            raise

    def _parse_v3(self, document: Any, cut: bool) -> _Traces:
        spans = defaultdict(list)
        for trace_id, span in spans_in(document["result"], cut):
            spans[trace_id].append(span)
        if cut and len(spans) <= 1:
            raise TooLarge(self.source, "one matching trace is too large", "Narrow the search.")
        whole = [*spans.items()][:-1] if cut else spans.items()
        return [readable_trace(*each, self._namespaces) for each in whole], cut

    def _parse(self, document: Any, cut: bool) -> _Traces:
        found = document["data"] or []
        if cut and len(found) == 1:
            return [self._cut_trace(found[0])], cut
        return [self._trace(raw) for raw in (found[:-1] if cut else found)], cut

    def _cut_trace(self, raw: Any) -> Trace | None:
        """The spans that came before the byte limit, under placeholder service names.

        Jaeger names services and namespaces after the spans, so a cut trace has neither.
        """
        if self._namespaces:
            raise TooLarge(self.source, "the trace is too large to read", "Open it in Grafana.")
        spans = (_span(span, f"unnamed-{span['processID']}", {}) for span in raw["spans"][:-1])
        trace = readable_trace(raw["traceID"], spans, self._namespaces)
        return trace and replace(trace, partial=True)

    def _trace(self, raw: Any) -> Trace | None:
        processes = {
            key: (process["serviceName"], _tags(process.get("tags")))
            for key, process in raw["processes"].items()
        }
        spans = (_span(span, *processes[span["processID"]]) for span in raw["spans"])
        return readable_trace(raw["traceID"], spans, self._namespaces)


def _parse_services(key: str, document: Any, _cut: bool) -> list[str]:
    return sorted(_listed(key, document))


def _parse_operations(key: str, document: Any, _cut: bool) -> list[str]:
    return sorted({operation["name"] for operation in _listed(key, document)})


def _listed(key: str, document: Any) -> Any:
    """Returns the list under `key`. An empty one is null, or in API v3 an empty document."""
    return (document and document[key]) or ()


def _span(raw: Any, service: str, process: dict[str, str]) -> Span:
    attributes = process | _tags(raw.get("tags"))
    for log in raw.get("logs") or ():
        fields = _tags(log["fields"])
        attributes |= {key: text for key, text in fields.items() if key.startswith("exception.")}
    status = attributes.get("otel.status_description") or attributes.get("error.message", "")
    # CHILD_OF sorts before FOLLOWS_FROM. A reference into another trace is a link, not a parent.
    parents = sorted(
        (reference["refType"], reference["spanID"])
        for reference in raw.get("references") or ()
        if reference["traceID"] == raw["traceID"]
    )
    return Span(
        span_id=raw["spanID"].zfill(16),
        parent_id=parents[0][1].zfill(16) if parents else "",
        service=service,
        operation=raw["operationName"],
        start=raw["startTime"] / 1e6,
        duration=raw["duration"] / 1e6,
        failed=attributes.get("error") == "true" or attributes.get("otel.status_code") == "ERROR",
        message=failure_message(status, attributes),
        kind=attributes.get("span.kind", ""),
        namespace=namespace_of(process) or namespace_of(attributes),
        cluster=cluster_of(attributes),
        attributes=attributes,
    )


def _tags(tags: Any) -> dict[str, str]:
    return {tag["key"]: attribute_text(tag["value"]) for tag in tags or ()}
