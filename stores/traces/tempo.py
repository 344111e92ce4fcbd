"""Tempo: traces by ID, and searches written as TraceQL."""

import asyncio
import math
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from stores.endpoint import Endpoint
from stores.errors import BadQuery, StoreError
from stores.fanout.gaps import current_call, note
from stores.http import Params, Reader
from stores.selectors import any_of, quote
from stores.traces.otlp import spans_in
from stores.traces.store import (
    MAX_SEARCH_BYTES,
    MAX_TRACE_BYTES,
    MAX_TRACES,
    Found,
    checked_trace_id,
    newest_first,
    readable_trace,
)
from stores.types.gaps import Gap
from stores.types.telemetry import MINUTE, Query, Source, Trace, Window

_ATTRIBUTE_NAME = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)
_TYPED_VALUE = re.compile(r"\d{1,18}(\.\d+)?|true|false", re.ASCII)
_VERSION = re.compile(r"v?(\d+)\.(\d+)\.(\d+)")
# Before this version, a search returns the first matches it finds, not the newest.
_KNOWS_MOST_RECENT = (2, 8, 2)
_FIRST_SLICE = 30.0
# From version 3, a search skips the most recent seconds.
_CUTS_OFF, _END_CUTOFF = (3, 0, 0), 30.0
# A trace's spans may lie in blocks on either side of the one where a search found it.
_LOOKUP_MARGIN = 30 * MINUTE
# A search returns the traces that have arrived after this share of the caller's time limit.
_SHARE_OF_PATIENCE = 0.9


class Tempo:
    source: Source = "tempo"

    def __init__(self, endpoint: Endpoint, namespaces: frozenset[str] = frozenset()) -> None:
        self._reader = Reader(self.source, endpoint)
        self._namespaces = namespaces
        self._version: tuple[int, ...] | None = None

    async def aclose(self) -> None:
        await self._reader.aclose()

    async def get(self, trace_id: str) -> Trace | None:
        return await self._get(trace_id, MAX_TRACE_BYTES, {})

    async def services(self, window: Window) -> list[str]:
        return await self._values("resource.service.name", window, [])

    async def operations(self, service: str, window: Window) -> list[str]:
        return await self._values("name", window, [f"resource.service.name={quote(service)}"])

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
        conditions = [
            f"resource.service.name={quote(service)}",
            "status=error" if errors else "",
            f"duration>={round(min_duration * 1e6)}us" if min_duration else "",
            f"name={quote(operation)}" if operation else "",
            *(_has(name, value) for name, value in (attributes or {}).items()),
        ]
        traceql = f"{_spanset(conditions)} with (most_recent=true)"
        limit = min(limit, MAX_TRACES)
        until = time.monotonic() + _SHARE_OF_PATIENCE * current_call().patience
        ids, has_more = await self._newest(traceql, window, limit)
        traces = await self._arrived(ids, window, until)
        query = Query(self.source, traceql, window)
        return Found(newest_first(traces, service), query, has_more or len(traces) < len(ids))

    async def _newest(self, traceql: str, window: Window, limit: int) -> tuple[list[str], bool]:
        """The IDs of the newest matches, and whether there may be more."""

        async def ids_in(part: Window) -> list[str]:
            params = {"q": traceql, "limit": limit, **_times(part)}
            return await self._reader.get("api/search", _parse_ids, params)

        ids, version = await asyncio.gather(ids_in(window), self._read_version())
        if version >= _CUTS_OFF and window.start >= time.time() - _END_CUTOFF:
            # Asked about only those seconds, Tempo 3 returns traces from the minutes before them.
            return [], True
        if version and version < _KNOWS_MOST_RECENT and len(ids) >= limit:
            newest: list[str] = []
            seconds = _FIRST_SLICE
            while len(newest) < limit and seconds < window.seconds:
                newest = [
                    *dict.fromkeys(
                        (*newest, *await ids_in(Window(window.end - seconds, window.end)))
                    )
                ]
                seconds *= 4
            ids = [*dict.fromkeys((*newest, *ids))]
        return ids[:limit], len(ids) >= limit

    async def _read_version(self) -> tuple[int, ...]:
        """Returns Tempo's version, or () if it hides it, as hosted and so current ones do."""
        if self._version is None:
            try:
                self._version = await self._reader.get("api/status/buildinfo", _parse_version)
            except StoreError:
                self._version = ()
        return self._version

    async def _arrived(
        self, ids: Sequence[str], window: Window, until: float
    ) -> list[Trace | None]:
        """Returns the traces that arrive by the time `until`, waiting for at least one."""
        if not ids:
            return []
        # Without a range, Tempo looks for an ID in every block that it has kept.
        around = _times(Window(window.start - _LOOKUP_MARGIN, window.end + _LOOKUP_MARGIN))
        share = MAX_SEARCH_BYTES // len(ids)
        reads = [asyncio.ensure_future(self._get(each, share, around)) for each in ids]
        try:
            await asyncio.wait(reads, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait(reads, timeout=max(until - time.monotonic(), 0))
            done = [read for read in reads if read.done()]
        finally:
            for read in reads:
                read.cancel()
        errors = [error for read in done if (error := read.exception())]
        if len(errors) == len(done):
            raise errors[0]
        if errors or len(done) < len(ids):
            reason = "they could not be read" if errors else "they did not arrive in time"
            note([Gap(self.source, "", "", reason, is_down=False, part="some traces")])
        return [read.result() for read in done if not read.exception()]

    async def _get(self, trace_id: str, max_bytes: int, times: Params) -> Trace | None:
        trace_id = checked_trace_id(self.source, trace_id)
        path, parse = f"api/v2/traces/{trace_id}", partial(self._parse_trace, trace_id)
        return await self._reader.get(path, parse, times, max_bytes=max_bytes)

    def _parse_trace(self, trace_id: str, document: Any, cut: bool) -> Trace | None:
        spans = (span for _, span in spans_in(document["trace"], cut))
        trace = readable_trace(trace_id, spans, self._namespaces)
        # Tempo has a size limit of its own, and says when that cut the trace.
        return trace and replace(trace, partial=cut or document.get("status") == "PARTIAL")

    async def _values(self, tag: str, window: Window, conditions: list[str]) -> list[str]:
        if self._namespaces:
            conditions = [*conditions, f"resource.k8s.namespace.name=~{any_of(self._namespaces)}"]
        params = {**_times(window), **({"q": _spanset(conditions)} if conditions else {})}
        return await self._reader.get(f"api/v2/search/tag/{tag}/values", _parse_values, params)


def _times(window: Window) -> dict[str, str | int]:
    return {"start": math.floor(window.start), "end": math.ceil(window.end)}


def _spanset(conditions: list[str]) -> str:
    return "{ " + " && ".join(filter(None, conditions)) + " }"


def _has(name: str, value: str) -> str:
    """A condition on an attribute. TraceQL is typed, so "502" is tried as text and as a number."""
    if not _ATTRIBUTE_NAME.fullmatch(name):
        raise BadQuery("tempo", "an attribute name has only letters, digits and . _ -")
    as_text = f".{name}={quote(value)}"
    return f"({as_text} || .{name}={value})" if _TYPED_VALUE.fullmatch(value) else as_text


def _parse_ids(document: Any, _cut: bool) -> list[str]:
    return [found["traceID"] for found in document.get("traces") or ()]


def _parse_version(document: Any, _cut: bool) -> tuple[int, ...]:
    found = _VERSION.match(document["version"])
    return tuple(map(int, found.groups())) if found else ()


def _parse_values(document: Any, _cut: bool) -> list[str]:
    return sorted({found["value"] for found in document.get("tagValues") or () if "value" in found})
