"""Trace IDs and links, as people paste them."""

import json
from urllib.parse import quote
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.parsing.inquiry import Inquiry
from agent.parsing.links import LinkedQuery, links_in, with_links
from agent.parsing.trace_ids import trace_id_in
from agent.scope import Scope
from agent.wording import sanitised
from bot.render.links import Links
from stores.types.telemetry import DAY, HOUR, Query, Window

TRACE, SPAN = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
NOW = 1767268800  # 2026-01-01 12:00 UTC
SCOPE = Scope(NOW, ZoneInfo("UTC"), Window(NOW - HOUR, NOW))
THEN = Window(NOW - 3 * HOUR, NOW - 2 * HOUR)
GRAFANA = Links(
    "https://g.example/sub", 1, dict.fromkeys(("prometheus", "loki", "tempo", "jaeger"), "u")
)
PAGES = Links(pages={"prometheus": "http://p.example:9090", "jaeger": "http://j.example"})
PROMQL = 'sum(rate(http_requests_total{service="cart",namespace="shop",code=~"5.."}[5m]))'
LOGQL = '{service_name="cart"} |= "timeout" | json'


def left(pane):
    return f"https://g.example/explore?orgId=1&left={quote(json.dumps(pane))}"


@pytest.mark.parametrize(
    "text",
    [
        f"show {TRACE.upper()}",
        f"traceparent: 00-{TRACE}-{SPAN}-01",
        f"b3: {TRACE}-{SPAN}-1-05e3ac9a4f6e3b90",
        f"X-B3-SpanId: {SPAN}\nX-B3-TraceId: {TRACE}",
        f"uber-trace-id: {TRACE}:{SPAN}:0:1",
        f"uber-trace-id={TRACE}%3A{SPAN}%3A0%3A1",
        f"X-Amzn-Trace-Id: Root=1-{TRACE[:8]}-{TRACE[8:]};Parent={SPAN};Sampled=1",
        f"X-Amzn-Trace-Id: Self=1-67891234-12456789abcdef012345678a;Root=1-{TRACE[:8]}-{TRACE[8:]}",
        f"X-Cloud-Trace-Context: {TRACE}/1;o=1",
        f"=> SpanId:{SPAN}, TraceId:{TRACE}, ParentId:0000000000000000",
        json.dumps({"request_id": "f" * 32, "span_id": SPAN, "trace_id": TRACE}),
        json.dumps({"log": json.dumps({"md5": "e" * 32, "traceId": TRACE})}),
        f"trace_id={'0' * 32} started\ntrace_id={TRACE} failed",
        f"ERROR [orders,{TRACE},{SPAN}] 1 --- failed",
        f"{SPAN} in {TRACE}",
        f"http://j.example/trace/{TRACE}?uiFind={SPAN}",
        GRAFANA.url(Query("tempo", TRACE, THEN)),
        f"this one ({GRAFANA.url(Query('jaeger', TRACE, THEN))}).",
        left(["now-1h", "now", "Tempo", {"query": TRACE}]),
    ],
)
def test_the_trace_is_found_and_not_its_span(text):
    assert trace_id_in(sanitised(text)) == TRACE


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (f"SpanId:{SPAN}, TraceId:{TRACE[16:]}", TRACE[16:]),
        (f"b3: {TRACE[16:]}-{SPAN}-1", TRACE[16:]),
        (f"what is {TRACE[16:]}?", TRACE[16:]),
        (f"dd.trace_id={int(TRACE[16:], 16)}", TRACE[16:]),
        (f"span_id={SPAN}", ""),
        ("http://j.example/search?service=cart&start=1767225600000000", ""),
        (GRAFANA.url(Query("loki", f'{{app="cart"}} |= "{TRACE}"', THEN)), ""),
    ],
)
def test_short_ids_are_told_from_spans_and_times(text, found):
    assert trace_id_in(text) == found


@pytest.mark.parametrize(
    ("links", "source", "query"),
    [
        (GRAFANA, "prometheus", LinkedQuery("PromQL", PROMQL)),
        (GRAFANA, "loki", LinkedQuery("LogQL", LOGQL)),
        (PAGES, "prometheus", LinkedQuery("PromQL", PROMQL)),
    ],
)
def test_a_link_gives_its_query_its_time_and_its_service(links, source, query):
    text = sanitised(f"why this? {links.url(Query(source, query.text, THEN))}.")
    (link,) = links_in(text)
    inquiry = with_links(Inquiry(text, SCOPE), [link])
    assert (link.queries, inquiry.window) == ((query,), THEN)
    assert inquiry.question.startswith("why this? cart")


@pytest.mark.parametrize(
    ("times", "window"),
    [
        ("from=now-6h&to=now", Window(NOW - 6 * HOUR, NOW)),
        ("from=now-1M&to=now", Window(NOW - 30 * DAY, NOW)),
        ("from=now-1d%2Fd&to=now-1d%2Fd", Window(NOW - 36 * HOUR, NOW - 12 * HOUR)),
        ("from=2026-01-01T09:00:00.000Z&to=2026-01-01T10:00:00.000Z", THEN),
        (f"from={THEN.start}000&to={THEN.end}000", THEN),
        ("from=now%2B1h&to=soon", None),
    ],
)
def test_a_dashboard_gives_its_time_and_variables(times, window):
    text = f"https://g.example/d/abc/shop?orgId=1&var-service=cart&{times}"
    inquiry = with_links(Inquiry(text, SCOPE), links_in(text))
    assert (inquiry.question, inquiry.window) == ("cart", window)


def test_a_time_in_words_comes_before_the_links():
    text = f"since 11:30 {PAGES.url(Query('prometheus', 'up', THEN))}"
    assert with_links(Inquiry(text, SCOPE), links_in(text)).window is None


def test_other_links_are_left_alone():
    assert links_in("https://docs.example/document/d/abc/edit?usp=sharing https://a.example") == []


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=8) | st.sampled_from(["now-999999y/d", "up"]),
    lambda inner: (
        st.lists(inner, max_size=5)
        | st.dictionaries(
            st.sampled_from(["queries", "expr", "query", "range", "from", "datasource", "type"]),
            inner,
        )
    ),
)


@given(JSON, st.text(max_size=12))
def test_a_damaged_link_is_still_a_link_with_a_past_window_or_none(pane, time):
    graph = (
        f"http://p.example/graph?g0.expr=up&g0.range_input={quote(time)}&g0.end_input={quote(time)}"
    )
    for url in (left(pane), left(pane).replace("left=", "panes="), graph):
        (link,) = links_in(url)
        window = link.window(SCOPE)
        assert window is None or window.start < window.end <= NOW
