"""Reads the queries and the time in a Grafana or Prometheus link. Its address is never fetched."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal
from urllib.parse import parse_qsl
from zoneinfo import ZoneInfo

from agent.parsing.inquiry import Inquiry
from agent.parsing.times import find_window, parse_time
from agent.scope import Scope
from agent.topology.expressions import pinned_labels
from agent.topology.labels import service_of
from agent.wording import sanitised
from stores.prometheus.promql import parse_promql
from stores.types.telemetry import DAY, HOUR, MINUTE, Window

Language = Literal["PromQL", "LogQL", "TraceQL"]

URL = re.compile(r"https?://[^\s<>`]+")

_TRACE_ID = re.compile(r"[0-9a-fA-F]{8,32}")
# Dashboards, single panels, and the Drilldown apps.
_GRAFANA_PAGE = re.compile(r"/d(?:-solo)?/[\w-]+|/a/grafana-")
_SHORT_LINK = re.compile(r"/goto/[\w-]+$")
# In Grafana, M is a month. `/d` rounds to the day.
_RELATIVE = re.compile(r"now(?:-(?P<count>[0-9]{1,6})(?P<unit>[smhdwMy]))?(?P<day>/d)?")
_SECONDS = {"s": 1, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY, "M": 30 * DAY, "y": 365 * DAY}
_DEFAULT_RANGE = "1h"


@dataclass(frozen=True, slots=True)
class LinkedQuery:
    language: Language
    text: str


@dataclass(frozen=True, slots=True)
class PastedLink:
    """A parsed link. Its texts are URL-decoded and not yet redacted."""

    url: str
    queries: tuple[LinkedQuery, ...] = ()
    trace_id: str = ""
    # Its time, as Grafana writes it: `now-1h`, Unix milliseconds or ISO 8601.
    start: str = ""
    end: str = ""
    # The values of a dashboard's variables.
    variables: tuple[str, ...] = ()

    def window(self, scope: Scope) -> Window | None:
        """Returns the link's time range, or None if it is missing, invalid or in the future."""
        try:
            end = min(_moment(self.end or "now", scope, round_up=True), scope.now)
            start = _moment(self.start, scope, round_up=False)
        except (ValueError, OverflowError):
            return None
        return Window(start, end) if 0 < start < end else None

    @property
    def names(self) -> Iterator[str]:
        """Yields the words that say what it is about: services and namespaces, or variables."""
        yield from self.variables
        for query in self.queries:
            if service := service_of(pinned_labels(query.text)):
                yield (
                    f"{service.name} in {service.namespace}" if service.namespace else service.name
                )


def links_in(text: str) -> list[PastedLink]:
    """Returns the links to Grafana or Prometheus."""
    found = (parse_link(_trimmed(url)) for url in dict.fromkeys(URL.findall(text)))
    return [link for link in found if link]


def parse_link(url: str) -> PastedLink | None:
    """Returns None for a link to anything else. The host may be left out, and is ignored."""
    path, _, query = url.partition("?")
    pairs = parse_qsl(query)
    params = dict(pairs)
    if "g0.expr" in params:
        return _graph(url, params)
    if path.endswith("/explore") and params.keys() & {"panes", "left"}:
        return _explore(url, params)
    variables = tuple(value for name, value in pairs if name.startswith("var-"))
    is_grafana = variables or params.keys() & {"from", "orgId"} or "grafana" in path
    if is_grafana and (_GRAFANA_PAGE.search(path) or _SHORT_LINK.search(path)):
        trace_id = params.get("traceId", "")
        trace_id = trace_id.lower() if _TRACE_ID.fullmatch(trace_id) else ""
        return PastedLink(
            url, (), trace_id, params.get("from", ""), params.get("to", ""), variables
        )
    return None


def with_links(inquiry: Inquiry, links: Sequence[PastedLink]) -> Inquiry:
    """Returns the inquiry with each link replaced by the names in it, and with the link's time.

    A time in the question's own words wins over the link's.
    """
    question, scope = inquiry.question, inquiry.scope
    for link in links:
        question = question.replace(link.url, sanitised(", ".join(link.names)))
    windows = (window for link in links if (window := link.window(scope)))
    window = None if find_window(question, scope.now, scope.zone) else next(windows, None)
    return replace(inquiry, question=question, window=inquiry.window or window)


def _trimmed(url: str) -> str:
    """Drops the punctuation of the sentence around a link."""
    url = url.rstrip(".,;!?'\"")
    return url[:-1] if url.endswith(")") and url.count(")") > url.count("(") else url


def _graph(url: str, params: Mapping[str, str]) -> PastedLink:
    """Reads Prometheus's graph page, which has a range and an end in UTC."""
    texts = (text for name, text in params.items() if re.fullmatch(r"g\d+\.expr", name))
    link = PastedLink(url, tuple(LinkedQuery("PromQL", text) for text in texts if text))
    amounts = re.findall(r"([0-9]{1,9})([smhdwy])", params.get("g0.range_input", _DEFAULT_RANGE))
    seconds = sum(int(count) * _SECONDS[unit] for count, unit in amounts)
    if not (end := params.get("g0.end_input") or params.get("g0.moment_input")):
        # An alert's link has a query and no time at all.
        return replace(link, start=f"now-{seconds:.0f}s") if "g0.range_input" in params else link
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(end)
        last = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        return replace(link, start=f"{last - seconds:.0f}", end=f"{last:.0f}")
    return link


def _explore(url: str, params: Mapping[str, str]) -> PastedLink:
    """Reads Explore's first pane. A link that was cut or damaged gives an empty one."""
    try:
        if "panes" in params:
            pane = next(iter(json.loads(params["panes"]).values()))
        elif isinstance(pane := json.loads(params["left"]), list):
            # The oldest form: the start, the end and the data source, and then the queries.
            start, end, source, *queries = pane
            pane = {"range": {"from": start, "to": end}, "datasource": source, "queries": queries}
        shown = [query for query in pane["queries"] if not query.get("hide")]
        found = [each for query in shown if (each := _query(query, pane.get("datasource")))]
        start, end = (str(pane.get("range", {}).get(key, "")) for key in ("from", "to"))
    except (AttributeError, LookupError, RecursionError, StopIteration, TypeError, ValueError):
        return PastedLink(url)
    ids = [q.text for q in found if q.language == "TraceQL" and _TRACE_ID.fullmatch(q.text)]
    others = tuple(query for query in found if query.text not in ids)
    return PastedLink(url, others, "".join(ids[:1]).lower(), start, end)


def _query(query: Mapping[str, object], source: object) -> LinkedQuery | None:
    """Parses one query of an Explore pane. Metrics and logs have an `expr`, traces a `query`."""
    text, source = query.get("expr") or query.get("query"), query.get("datasource") or source
    if not isinstance(text, str) or not text.strip():
        return None
    text, kind = text.strip(), source.get("type") if isinstance(source, dict) else None
    if not query.get("expr"):
        is_traces = kind in ("tempo", "jaeger", "zipkin") or _TRACE_ID.fullmatch(text)
        return LinkedQuery("TraceQL", text) if is_traces else None
    if kind:
        return LinkedQuery("LogQL" if kind == "loki" else "PromQL", text)
    with suppress(ValueError):
        if "loki" not in str(source).lower() and not text.startswith("{"):
            parse_promql(text)
            return LinkedQuery("PromQL", text)
    return LinkedQuery("LogQL", text)


def _moment(text: str, scope: Scope, *, round_up: bool) -> float:
    if not (relative := _RELATIVE.fullmatch(text)):
        if not text[:1].isdecimal():
            raise ValueError("not a time")
        return parse_time(text, scope.now, ZoneInfo("UTC"))
    time = scope.now - int(relative["count"] or 0) * _SECONDS[relative["unit"] or "s"]
    if not relative["day"]:
        return time
    day = datetime.fromtimestamp(time, scope.zone).replace(
        hour=0, minute=0, second=0, microsecond=0
    )
    return day.timestamp() + (DAY if round_up else 0)
