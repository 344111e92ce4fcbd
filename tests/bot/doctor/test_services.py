"""`doctor` claims a signal only for the services that really have it."""

from dataclasses import replace

from agent.sweep.discovery import LogCatalog
from bot.doctor.services import MAX_LINES, service_lines
from stores.types.telemetry import Entity
from tests.agent.sweep.counters import counter, gauge, reading, requests, timed

DURATION = "http_request_duration_seconds"


async def test_each_service_is_told_what_is_read_and_what_is_missing():
    async with reading(
        *timed(DURATION, {"app": "cart", "code": "200"}, 5, 0.1),
        *timed(DURATION, {"app": "mail"}, 5, 0.1),
        *requests("search"),
        *requests("web"),
        gauge("process_resident_memory_bytes", {"app": "worker"}, 1),
    ) as read:
        lines = {text.partition(":")[0]: (s, text) for s, text in service_lines(read.catalog)}
    assert list(lines) == ["mail", "search, web", "cart", "worker"]
    assert lines["mail"] == (
        "warning",
        f"mail: reads traffic, latency from {DURATION}_count. "
        "Missing: error rate (add a status label, or queries.errors in oncall.toml).",
    )
    assert lines["cart"] == (
        "ok",
        f"cart: reads traffic, error rate, 4xx rate, latency from {DURATION}_count.",
    )
    assert "Missing: latency" in lines["search, web"][1]
    assert lines["worker"] == ("ok", "worker: reads memory. Missing: request metrics.")


async def test_a_quiet_service_has_logs_and_a_component_needs_no_request_metrics():
    # Only `web` wrote a line just now.
    logs = LogCatalog(["app"], "app", ["postgres", "search", "web"], members=[Entity("web")])
    async with reading(
        *requests("web"),
        *requests("search"),
        gauge("pg_up", {"job": "postgres", "instance": "db:9187"}, 1),
        gauge("redis_up", {"job": "redis", "instance": "cache:9121"}, 1),
    ) as read:
        lines = dict(
            text.split(": ", 1) for _, text in service_lines(replace(read.catalog, logs=logs))
        )
    assert lines["search, web"].endswith("logs. Missing: latency.")
    assert lines["PostgreSQL"] == "reads health metrics, logs."
    assert lines["Redis"] == "reads health metrics. Missing: logs."


async def test_the_lines_are_limited():
    series = (counter(f"team{at}_requests_total", {"app": f"app{at}"}, 1) for at in range(20))
    async with reading(*series) as read:
        lines = list(service_lines(read.catalog))
    assert lines[MAX_LINES:] == [("warning", "Not listed: 5 more services.")]


async def test_a_traced_name_counts_for_that_service_in_every_cluster():
    async with reading(*requests("web", cluster="eu"), *requests("web", cluster="us")) as read:
        [(_, text)] = service_lines(replace(read.catalog, traced=["web"]))

    assert text.startswith("web in eu, web in us: ")
    assert text.endswith("traces. Missing: latency.")
