"""What counts as an error line, and that Loki and Python agree about it."""

from contextlib import aclosing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.wording import sanitised
from guards.answers.quantities import figures_in
from guards.answers.review import supporting_text
from stores.endpoint import Endpoint
from stores.logs.error_lines import LEVEL_LABELS, is_error
from stores.logs.logql import error_filters
from stores.logs.loki import Loki
from stores.types.evidence import Reading
from stores.types.telemetry import Query, Window
from tests.stores.servers import TENANT, taped_loki

NGINX = '10.0.0.7 - - [02/Jan/2027:10:00:50 +0000] "GET %s HTTP/1.1" %s 512 "-" "curl/8.5.0"'
HAPROXY = (
    "10.0.0.7:50122 [02/Jan/2027:10:00:01.512] web orders/%s %s 500 - - ---- 1/1/0/0/0 0/0"
    ' "GET /error HTTP/1.1"'
)
ERRORS = [
    'level=critical msg="disk full"',
    'ts=1 lvl=eror msg="no seat"',
    '{"level":50,"msg":"no free connection in pool"}',
    '{"name":"orders","pid":1,"level": 60,"msg":"bye"}',
    '{"version":"1.1","short_message":"no seat","level":3}',
    '{"PRIORITY":"2","MESSAGE":"no seat"}',
    '{"message":"INFO is missing","level":400,"level_name":"CRITICAL"}',
    '{"log.level":"error","message":"no seat"}',
    '{"severity":"EMERGENCY","message":"no seat"}',
    '{"LogLevel":"Critical","Message":"no seat"}',
    '{"@t":"2027-01-02T10:00:00Z","@l":"Fatal","@m":"no seat"}',
    '{"t":{"$date":"2027-01-02T10:00:00Z"},"s":"E","c":"STORAGE","msg":"no seat"}',
    r'{"log":"{\"level\":\"fatal\",\"msg\":\"no seat\"}\n","stream":"stdout"}',
    '{"status":404,"level":"error","msg":"no seat"}',
    "<11>Jan  2 10:00:00 host orders: no seat",
    "<131>1 2027-01-02T10:00:00Z host orders - - - no seat",
    "E0102 10:00:00.000000       1 sync.go:12] stopped",
    "F, [2027-01-02T10:00:00.000000 #1] no seat",
    "2027-01-02 10:00:00.123 ERROR 1 --- [main] c.s.Orders : no INFO about it",
    "[10:00:00 FTL] no seat",
    "10:00AM \x1b[31mERR\x1b[0m no seat",
    "ERRO[0003] no seat",
    "SEVERE: no seat",
    "crit: Shop.Orders[0]",
    "fail: Microsoft.AspNetCore.Server.Kestrel[13]",
    "2027/01/02 10:00:00 [emerg] 1#1: no seat",
    "[Sat Jan 02 10:00:00.1 2027] [proxy:error] [pid 7] AH00957: no seat",
    "2027-01-02T10:00:00.000Z\terror\tshop/main.go:12\tno seat",
    "2027-01-02 10:00:00.123 UTC [41] FATAL:  sorry, too many clients already",
    NGINX % ("/cart", 502),
    HAPROXY % ("<NOSRV> 0/-1/-1/-1/0", 503),
    'INFO:     127.0.0.1:32824 - "GET /k HTTP/1.1" 500 Internal Server Error',
    '127.0.0.1 - - [02/Jan/2027 17:12:27] "\x1b[35m\x1b[1mGET /k HTTP/1.1\x1b[0m" 500 -',
    '[02/Jan/2027 10:00:00] "POST /cart HTTP/1.1" 500 145',
    "GET /cart 500 12 - 3.1 ms",
    "\x1b[0mGET /cart \x1b[31m500\x1b[0m 3.1 ms - 12\x1b[0m",
    '[GIN] 2027/01/02 - 10:00:00 | 503 |  1.2ms | 10.0.0.7 | GET      "/cart"',
    "[10:00:00 INF] HTTP GET /cart responded 500 in 3.1 ms",
    '{"level":30,"res":{"statusCode":500},"msg":"request completed"}',
    '{"path": "/cart", "status": "504"}',
    '{"DownstreamStatus":502,"level":"info"}',
    "level=info method=GET status=500",
    "panic: assignment to entry in nil map",
    "fatal error: all goroutines are asleep - deadlock!",
    "2027/01/02 10:00:00 http: panic serving 10.0.0.7:5774: boom",
    "Traceback (most recent call last):",
    "KeyError: 'INFO'",
    'Exception in thread "main" java.lang.RuntimeException: no seat',
    "thread 'main' panicked at src/main.rs:2:5:",
    "dial tcp 10.0.0.9:5432: connection refused",
    "read tcp 10.0.0.9:5432: i/o timeout",
    '{"op":"charge","error":"no seat"}',
]
OTHERS = [
    "level=info timeout=30s errors=0",
    'level=info msg="retrying after error"',
    'level=warn msg="upstream returned status 503"',
    '{"message":"got ERROR from the bank","level":"info"}',
    '{"level":30,"msg":"error budget is fine"}',
    '{"level":40,"msg":"call failed, retrying"}',
    '{"level":6,"short_message":"call failed, retrying"}',
    '{"status":200,"upstream_status":502,"error":"first try"}',
    '{"battery_level":50,"zoom_level":3}',
    '{"op":"charge","error":null}',
    "<14>Jan  2 10:00:00 host orders: sold",
    "I0102 10:00:00.000000       1 sync.go:12] retrying after error",
    "2027-01-02 10:00:00 INFO [error] is a word, and so is FATAL",
    "[info] got ERROR from the bank",
    "info: Shop.ErrorHandler[0] failed over",
    '{"log":"INFO the call failed\\n","stream":"stdout"}',
    "2027-01-02 10:00:00.123 UTC [41] LOG:  checkpoint failed to start",
    "2027/01/02 10:00:00 alert sent to the team",
    NGINX % ("/error", 200),
    NGINX % ("/search?q=fatal+error&level=error&status=500", 200),
    NGINX % ("/ERROR", 404),
    HAPROXY % ("orders1 0/0/1/500/503", 200),
    "GET /cart 502 ms",
    "copied 500 rows, 0 failed",
    "connecting with timeout=30s, failover on",
    "loaded /app/errors.py and error-pages",
    '  File "/app/starlette/middleware/errors.py", line 164, in __call__',
    '    raise KeyError("vat")',
    "\tat org.apache.catalina.valves.ErrorReportValve.invoke(ErrorReportValve.java:93)",
    "Caused by: java.net.ConnectException: Connection refused",
    " ---> System.Net.Sockets.SocketException (111): Connection refused",
    "During handling of the above exception, another exception occurred:",
    "panic({0x482a20?, 0x3d7b229a000?})",
    "net/http.Error({0x1, 0x2})",
]
CASES = [
    *((text, {}, True) for text in ERRORS),
    *((text, {}, False) for text in OTHERS),
    ("the card was declined", {"severity_text": "ERROR"}, True),
    ("the call failed", {"level": "error"}, True),
    ("the call failed again", {"severity_text": "Information"}, False),
    ("the call failed once more", {"level": "unknown"}, True),
    ("GET /pay 500", {"level": "info"}, True),
    ("\tat com.shop.Orders.pay(Orders.java:3)", {"severity": "err"}, False),
]


@pytest.mark.parametrize(("text", "labels", "expected"), CASES)
def test_an_error_is_told_by_level_status_or_crash_and_only_then_by_words(text, labels, expected):
    assert is_error(text, labels) == expected


def streams_until(now):
    values = [
        [f"{now - 9:.0f}{at:09}", text, {"case": str(at), **labels}]
        for at, (text, labels, _) in enumerate(CASES)
    ]
    return [{"stream": {"app": "all"}, "values": values}]


@pytest.mark.parametrize("kind", ["recorded", "real"])
async def test_loki_keeps_the_same_lines_each_once(kind):
    async with (
        taped_loki(kind, "error-lines", streams_until) as server,
        aclosing(Loki(Endpoint(server.url, tenant=TENANT))) as loki,
    ):
        window, kept, counted = Window(server.now - 60, server.now), [], []
        for stages in error_filters(LEVEL_LABELS):
            query = f'{{app="all"}} {stages}'
            kept += [line.text for line in (await loki.lines(query, window, limit=500)).lines]
        for stages in error_filters(LEVEL_LABELS, for_counting=True):
            query = f'sum by (case) (count_over_time({{app="all"}} {stages} [1m]))'
            series = (await loki.instant(query, server.now)).series
            counted += [CASES[int(each.labels["case"])][0] for each in series]
    assert sorted(kept) == sorted(text for text, _, expected in CASES if expected)
    assert sorted(counted) == sorted(kept)


@given(st.lists(st.sampled_from(["error", "failed", "FATAL", "panic:", "timeout", "x"])))
def test_no_words_make_an_info_line_an_error(words):
    message = " ".join(words)
    forms = ('level=info msg="%s"', '{"msg":"%s","level":30}', "10:00:00 INFO %s")
    assert not any(is_error(form % message) for form in forms)


@pytest.mark.parametrize("piece", ["a", " ", "- ", "am", ":00", "GET ", "[a", "HTTP/1", "\ud800"])
def test_a_repetitive_line_is_judged_by_how_it_ends(piece):
    """A backtracking engine never finishes some of these."""
    start = "< GET /cart " + piece * 2000
    assert not is_error(f"{start} done")
    assert is_error(f"{start} failed")


def test_a_line_break_at_the_end_hides_no_error():
    assert is_error("gave up with ConnectionError\n")


def test_the_numbers_in_a_filter_support_no_figure_in_an_answer():
    query = Query("loki", " ".join(error_filters(LEVEL_LABELS, for_counting=True)), Window(0, 1))
    assert not figures_in(supporting_text(Reading(query, "observed", "logs", "")))


def test_a_cited_filter_is_not_taken_for_a_secret():
    assert [sanitised(each) for each in error_filters(LEVEL_LABELS)] == error_filters(LEVEL_LABELS)
