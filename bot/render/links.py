"""Links to the exact query behind a piece of evidence, at the time it was asked."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import parse_qsl, quote, urlencode

from agent.events import Prose
from stores.types.telemetry import Query, Source


@dataclass(frozen=True, slots=True)
class Links:
    # Grafana's address as browsers reach it, and the uid of each data source in it.
    grafana: str = ""
    org: int | None = None
    uids: Mapping[Source, str] = field(default_factory=dict)
    # With no Grafana, the stores' own pages.
    pages: Mapping[Source, str] = field(default_factory=dict)
    # The plugin of each data source, by its uid.
    plugins: Mapping[str, str] = field(default_factory=dict)
    # With several stores: returns the links of the one that a query is for, and the query to send
    # it.
    choose: Callable[[Query], tuple["Links", Query] | None] | None = field(
        default=None, compare=False
    )

    def of(self, prose: Prose) -> dict[str, str]:
        """The address for each marker ("[e3]"), trace ID and trusted URL that has one."""
        queries = {f"[{name}]": query for name, query in prose.evidence.items()}
        queries |= prose.traces | prose.pages
        built = {name: url for name, query in queries.items() if (url := self.url(query))}
        return built | {url: url for url in prose.urls}

    def url(self, query: Query) -> str | None:
        if not query.text:
            return None
        if self.choose and (chosen := self.choose(query)):
            return chosen[0].url(chosen[1])
        if self.grafana and query.source in self.uids:
            return self._explore(query)
        if query.source in self.pages:
            return self.pages[query.source] + _own_page(query)
        return None

    def _explore(self, query: Query) -> str:
        uid = self.uids[query.source]
        source = {"type": self.plugins.get(uid, query.source), "uid": uid}
        pane = {
            "datasource": uid,
            "queries": [{"refId": "A", "datasource": source, **_fields(query)}],
            # Grafana silently replaces numbers with "the last hour".
            "range": {
                "from": str(math.floor(query.window.start * 1000)),
                "to": str(math.ceil(query.window.end * 1000)),
            },
        }
        panes = quote(json.dumps({"a": pane}, separators=(",", ":")), safe="")
        # Naming an organisation switches the viewer to it, so none is named unless it is known.
        org = f"&orgId={self.org}" if self.org else ""
        return f"{self.grafana}/explore?schemaVersion=1{org}&panes={panes}"


def _fields(query: Query) -> Mapping[str, object]:
    if query.source == "tempo":
        return {"queryType": "traceql", "query": query.text}
    if query.source == "opensearch":
        logs = {"queryType": "lucene", "luceneQueryType": "Logs", "query": query.text}
        return {**logs, "metrics": [{"id": "1", "type": "logs"}], "bucketAggs": []}
    if query.source != "jaeger":
        return {"expr": query.text}
    search = dict(parse_qsl(query.text))
    if not search:
        return {"query": query.text}
    if "tags" in search:
        # Jaeger takes tags as JSON, and Grafana as logfmt.
        tags = json.loads(search["tags"]).items()
        search["tags"] = " ".join(f"{name}={json.dumps(value)}" for name, value in tags)
    # Grafana fails the whole query if its limit is a string.
    limit = {"limit": int(search["limit"])} if "limit" in search else {}
    return {"queryType": "search", **search, **limit}


def _own_page(query: Query) -> str:
    window = query.window
    if query.source in ("github", "gitlab"):
        return f"/{quote(query.text)}"
    if query.source == "prometheus":
        end = datetime.fromtimestamp(math.ceil(window.end), UTC)
        graph = {
            "g0.expr": query.text,
            "g0.tab": 0,
            "g0.range_input": f"{max(math.ceil(window.seconds), 60)}s",
            "g0.end_input": f"{end:%Y-%m-%d %H:%M:%S}",
        }
        return f"/graph?{urlencode(graph, quote_via=quote)}"
    if search := dict(parse_qsl(query.text)):
        times = {"start": int(window.start * 1e6), "end": int(window.end * 1e6)}
        return f"/search?{urlencode(search | times, quote_via=quote)}"
    return f"/trace/{quote(query.text, safe='')}"
