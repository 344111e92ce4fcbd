"""One contract, held against recordings of Loki and against the real one when it is on PATH."""

import json
import time
from contextlib import aclosing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from lab.servers.loki import loki as real_loki
from stores.endpoint import Endpoint
from stores.errors import BadQuery, Denied, TooLarge
from stores.logs.loki import Loki
from stores.logs.store import LogSearch
from stores.types.telemetry import Window
from tests.stores.servers import RECORDED_WINDOW, TENANT, needs, recording, replaying

CHECKOUT = '{app="checkout"}'
TRACE_ID = "064c123b1612dd272d1371c17149d439"


def recorded_streams(shift):
    """The lines in the recordings, and as many errors as they count."""
    for name in ("logs-categorize-labels", "logs-plain-multiline", "logs-limit-hit"):
        for stream in recording("loki", name)["response"]["body"]["data"]["result"]:
            labels = {k: v for k, v in stream["stream"].items() if k != "detected_level"}
            values = [
                [str(int(at) + shift * 10**9), text, *(each["structuredMetadata"] for each in rest)]
                for at, text, *rest in stream["values"]
            ]
            yield {"stream": labels, "values": values}
    times = [str((RECORDED_WINDOW.start + shift + 10 + 20 * n) * 10**9) for n in range(30)]
    lines = {"checkout": "level=error msg=failed", "gateway": json.dumps({"status": 502})}
    for app, text in lines.items():
        labels = {"app": app, "namespace": "shop"}
        yield {"stream": labels, "values": [[at, text] for at in times]}


@pytest.fixture(scope="module", params=["recorded", "real"])
async def server(request):
    if request.param == "recorded":
        async with replaying("loki", compared=("query", "start", "end", "time", "step")) as url:
            yield SimpleNamespace(endpoint=Endpoint(url, tenant=TENANT), window=RECORDED_WINDOW)
        return
    end = int(time.time()) // 120 * 120
    needs("loki")
    async with real_loki(auth_enabled=True) as real:
        await real.write(list(recorded_streams(end - RECORDED_WINDOW.end)), tenant=TENANT)
        endpoint = Endpoint(real.url, tenant=TENANT)
        yield SimpleNamespace(endpoint=endpoint, window=Window(end - 600, end))


@pytest.fixture
async def loki(server):
    async with aclosing(Loki(server.endpoint)) as client:
        yield client


@pytest.fixture
def window(server):
    return server.window


async def test_metadata_is_kept_apart_from_labels(loki, window):
    query = '{service_name="payment"} | severity_text="ERROR"'
    newest = (await loki.lines(query, window, limit=2)).lines[-1]
    assert (newest.text, newest.fields["trace_id"]) == ("charge failed", TRACE_ID)
    assert newest.labels["k8s_namespace_name"] == "shop"
    assert "trace_id" not in newest.labels
    assert newest.time == pytest.approx(window.end - 19.67, abs=0.01)


async def test_lines_are_sorted_across_streams_and_a_full_page_is_truncated(loki, window):
    found = await loki.lines('{namespace="shop"}', window, limit=6)
    times = [line.time for line in found.lines]
    assert (len(times), found.truncated) == (6, True)
    assert times == sorted(times)
    assert {line.labels["app"] for line in found.lines} == {"checkout", "gateway", "payment"}


async def test_a_stack_trace_stays_one_line(loki, window):
    found = await loki.lines('{app="payment"} |= "Traceback"', window, limit=5)
    assert not found.truncated
    assert found.lines[0].text.endswith("\nTimeoutError: bank did not answer in 300 ms")


async def test_a_wrong_label_gives_no_lines(loki, window):
    assert (await loki.lines('{service="checkout"}', window, limit=5)).lines == []


async def test_a_wrong_parser_marks_its_lines(loki, window):
    (line,) = (await loki.lines(f"{CHECKOUT} | json", window, limit=1)).lines
    assert {**line.labels, **line.fields}["__error__"] == "JSONParserErr"


async def test_labels_and_their_values(loki, window):
    assert {"app", "namespace", "service_name"} <= set(await loki.label_names(window))
    assert await loki.label_values("service_name", window) == ["checkout", "gateway", "payment"]
    assert await loki.label_values("trace_id", window) == []


async def test_a_reply_without_labels_is_an_empty_list(server, window):
    # A running Loki lists the labels in its memory for any time, so it is asked as a new tenant.
    tenant = TENANT if window == RECORDED_WINDOW else "new"
    end = window.end - 87_000
    async with aclosing(Loki(replace(server.endpoint, tenant=tenant))) as loki:
        assert await loki.label_names(Window(end - 86400, end)) == []


async def test_fields_come_with_their_parser(loki, window):
    fields = await loki.fields(LogSearch(native='{service_name="gateway"}'), window)
    assert (fields["status"], fields["detected_level"]) == ("json", "")


async def test_counts(loki, window):
    errors = '{service_name=~".+"} | detected_level="error"'
    found = await loki.instant(
        f"sum by (service_name) (count_over_time({errors} [10m]))", window.end
    )
    assert {s.labels["service_name"]: s.values[0] for s in found.series}["checkout"] == 30

    query = f"sum by (detected_level) (count_over_time({CHECKOUT}[2m]))"
    levels = {s.labels["detected_level"]: s for s in (await loki.range(query, window, 120)).series}
    assert list(levels["error"].values) == [6] * 5
    assert levels["error"].times[-1] == window.end

    nothing = f'sum(count_over_time({CHECKOUT} |= "no such text" [10m]))'
    assert (await loki.instant(nothing, window.end)).series == []


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        (f"{CHECKOUT} | where level = error", "syntax error"),
        (f'{CHECKOUT} |~ "(timeout"', "missing closing"),
        ('{app=~".*"}', "at least one regexp or equality matcher"),
    ],
)
async def test_a_wrong_query_gives_the_servers_reason(loki, window, query, reason):
    with pytest.raises(BadQuery, match=reason):
        await loki.lines(query, window, limit=5)


async def test_a_wrong_metric_query_gives_the_servers_reason(loki, window):
    with pytest.raises(BadQuery, match="JSONParserErr"):
        await loki.range(f"sum by (level) (count_over_time({CHECKOUT} | json [2m]))", window, 120)
    with pytest.raises(BadQuery, match="not supported as an instant query"):
        await loki.instant(CHECKOUT, window.end)


async def test_the_servers_limits_are_too_large(loki, window):
    with pytest.raises(TooLarge, match="30d1h"):
        await loki.lines(CHECKOUT, Window(window.end - 744 * 3600, window.end), limit=5)
    with pytest.raises(TooLarge, match="11,000 points"):
        await loki.range(f"sum(rate({CHECKOUT}[1m]))", Window(window.end - 86400, window.end), 1)


async def test_a_missing_tenant_is_named_and_a_wrong_one_sees_nothing(server, window):
    async with aclosing(Loki(replace(server.endpoint, tenant=""))) as loki:
        with pytest.raises(Denied, match="needs a tenant"):
            await loki.lines(CHECKOUT, window, limit=1)
    async with aclosing(Loki(replace(server.endpoint, tenant="other"))) as loki:
        assert (await loki.lines(CHECKOUT, window, limit=1)).lines == []
