"""Requests to the indices, of the two kinds that Grafana's proxy lets through.

For Elasticsearch it allows any GET, but POST only to `_msearch`.
"""

import asyncio
import math
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote

import orjson

from stores.endpoint import Endpoint
from stores.errors import Unreachable
from stores.http import MAX_BYTES, Reader, error_in
from stores.logs.opensearch import dsl
from stores.logs.opensearch.mapping import IndexFields

T = TypeVar("T")

# Where Elastic's agents, Filebeat, Logstash, Fluent Bit and OpenTelemetry write by default.
USUAL_INDICES = "logs-*,filebeat-*,logstash-*,fluent-bit*,ss4o_logs-*"

_FIELDS_LIFETIME = 300.0
# For a mapping that holds no logs, since the first index may be about to appear.
_EMPTY_LIFETIME = 30.0


class Indices:
    """The indices that a pattern names, kept to the namespaces that may be read."""

    def __init__(self, endpoint: Endpoint, namespaces: Collection[str], *, strict: bool) -> None:
        self.name = ",".join(each.strip() for each in (endpoint.index or USUAL_INDICES).split(","))
        self.known_fields = IndexFields()
        self._reader = Reader("opensearch", endpoint)
        self._namespaces = namespaces
        self._strict = strict
        self._fields_read = -math.inf
        self._reading_fields = asyncio.Lock()

    async def aclose(self) -> None:
        await self._reader.aclose()

    async def fields(self) -> IndexFields:
        """Returns the indices' fields, cached for a few minutes."""
        async with self._reading_fields:
            lifetime = _FIELDS_LIFETIME if self.known_fields.holds_logs else _EMPTY_LIFETIME
            if time.monotonic() - self._fields_read > lifetime:
                self.known_fields = await self._reader.get(
                    f"{quote(self.name, safe='*,')}/_field_caps",
                    lambda document, _: IndexFields.parse(document),
                    {"fields": "*", "ignore_unavailable": "true"},
                )
                self._fields_read = time.monotonic()
        return self.known_fields

    async def search(
        self,
        clauses: Sequence[dsl.Clause],
        options: Mapping[str, Any],
        parse: Callable[[Any, bool], T],
        max_bytes: int = MAX_BYTES,
    ) -> T:
        """Returns `parse(response, was_cut)` for the documents that meet all the clauses."""
        within = dsl.within(self._namespaces, self.known_fields, strict=self._strict)
        query = {"bool": {"filter": [*clauses, *within]}}
        request = (
            {"index": self.name, "ignore_unavailable": True},
            {"query": query, "size": 0, "track_total_hits": False, **options},
        )
        body = b"".join(orjson.dumps(line) + b"\n" for line in request)
        return await self._reader.get(
            "_msearch",
            partial(_parse_whole, parse),
            max_bytes=max_bytes,
            headers={"Content-Type": "application/x-ndjson"},
            body=body,
        )


def _parse_whole(parse: Callable[[Any, bool], T], document: Any, cut: bool) -> T:
    """Parses the response, and raises if any part failed. `_msearch` returns 200 regardless."""
    (response,) = document["responses"]
    if "error" in response:
        raise error_in("opensearch", response.get("status", 500), response)
    shards, clusters = response["_shards"], response.get("_clusters", {})
    if response["timed_out"] or shards["successful"] < shards["total"] or clusters.get("skipped"):
        fix = "Check the health of its indices, and that their fields have the same types."
        raise Unreachable("opensearch", "some of its shards did not answer", fix)
    return parse(response, cut)
