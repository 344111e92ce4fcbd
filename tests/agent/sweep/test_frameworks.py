"""Requests are read from any library's metrics. The names and labels are the libraries' own."""

from dataclasses import dataclass

import numpy as np
import pytest

from agent.signals.families import Family
from agent.signals.request_queries import FamilyQueries
from agent.signals.standard import ERRORS, MEAN, REJECTIONS, REQUESTS, own_metric
from stores.namespaces import Layout, confine_promql
from stores.types.telemetry import Entity
from tests.agent.sweep.counters import AGES, LATELY, counter, gauge, reading, requests, timed

# Of 50 requests a second, 40% begin to fail and 20% to be rejected. All become ten times slower.
ANSWERS = {200: 50 - 30 * LATELY, 500: 20 * LATELY, 429: 10 * LATELY}
SECONDS = np.where(LATELY, 0.5, 0.05)
GRPC_CODES = {200: "OK", 500: "Internal", 429: "PermissionDenied"}


@dataclass(frozen=True)
class Exported:
    """A counter, or a histogram in some units a second, with its labels for status and route."""

    name: str
    status: str = ""
    route: str = ""
    units: int = 0


@dataclass(frozen=True)
class Library:
    metrics: list[Exported]
    routes: tuple[str, str] = ("/orders", "/metrics")
    spell: object = str


LIBRARIES = {
    "express-prom-bundle": Library(
        [Exported("http_request_duration_seconds", "status_code", "path", 1)]
    ),
    "fastify-metrics": Library(
        [
            Exported("http_request_duration_seconds", "status_code", "route", 1),
            Exported("http_request_summary_seconds", "status_code", "route", 1),
        ]
    ),
    "fastapi-instrumentator": Library(
        [
            Exported("http_requests_total", "status", "handler"),
            Exported("http_request_duration_highr_seconds", units=1),
            Exported("http_request_duration_seconds", "", "handler", 1),
            Exported("http_response_size_bytes", "", "handler", 999),
        ],
        spell=lambda code: f"{code // 100}xx",
    ),
    "starlette-exporter": Library(
        [
            Exported("starlette_requests_total", "status_code", "path"),
            Exported("starlette_request_duration_seconds", "status_code", "path", 1),
            Exported("starlette_response_body_bytes_total", "status_code", "path"),
        ]
    ),
    "django-prometheus": Library(
        [
            Exported("django_http_requests_before_middlewares_total"),
            Exported("django_http_requests_latency_including_middlewares_seconds", units=1),
            Exported("django_http_requests_latency_seconds_by_view_method", "", "view", 1),
            Exported("django_http_requests_total_by_view_transport_method_total", "", "view"),
            Exported("django_http_responses_total_by_status_total", "status"),
            Exported("django_http_responses_total_by_status_view_method_total", "status", "view"),
        ],
        ("shop.views.orders", "prometheus-django-metrics"),
    ),
    "flask-exporter": Library(
        [
            Exported("flask_http_request_total", "status"),
            Exported("flask_http_request_duration_seconds", "status", "path", 1),
        ],
        ("/orders", "/health"),
    ),
    "micrometer": Library(
        [Exported("http_server_requests_seconds", "status", "uri", 1)],
        ("/orders/{id}", "/actuator/health/**"),
    ),
    "prometheus-net": Library(
        [
            Exported("http_requests_received_total", "code", "endpoint"),
            Exported("http_request_duration_seconds", "code", "endpoint", 1),
        ]
    ),
    "go-gin-prometheus": Library(
        [
            Exported("gin_requests_total", "code", "url"),
            Exported("gin_request_duration_seconds", "code", "url", 1),
        ],
        ("/orders", "/healthz"),
    ),
    "yabeda-rails": Library(
        [
            Exported("rails_requests_total", "status", "controller"),
            Exported("rails_request_duration_seconds", "status", "controller", 1),
            Exported("rails_view_runtime_seconds", "status", "controller", 3),
            Exported("rails_db_runtime_seconds", "status", "controller", 5),
        ],
        ("orders", "rails/health"),
    ),
    "rack-collector": Library(
        [
            Exported("http_server_requests_total", "code", "path"),
            Exported("http_server_request_duration_seconds", "", "path", 1),
        ]
    ),
    "prom-ex": Library(
        [
            Exported("shop_prom_ex_phoenix_http_requests_total", "status", "path"),
            Exported(
                "shop_prom_ex_phoenix_http_request_duration_milliseconds", "status", "path", 1000
            ),
        ]
    ),
    "opentelemetry": Library(
        [Exported("http_server_duration_milliseconds", "http_status_code", "http_route", 1000)]
    ),
    "go-grpc-prometheus": Library(
        [
            Exported("grpc_server_handled_total", "grpc_code", "grpc_service"),
            Exported("grpc_server_handling_seconds", "", "grpc_service", 1),
        ],
        ("shop.Orders", "grpc.health.v1.Health"),
        GRPC_CODES.get,
    ),
    "home-made": Library(
        [
            Exported("till_hits", "responseStatus", "route"),
            Exported("till_hits_latency_ms", "", "route", 1000),
        ]
    ),
}


def series_of(service, library):
    """Its requests, and five scrapes or health checks a second that are quick and never fail."""
    route, check = library.routes
    calls = [*((route, c, rate, SECONDS) for c, rate in ANSWERS.items()), (check, 200, 5, 0.001)]
    for metric in library.metrics:
        sums = {}
        for path, code, rate, seconds in calls:
            labels = {"job": service, metric.status: library.spell(code), metric.route: path}
            key = tuple(each for each in labels.items() if each[0])
            count, spent = sums.get(key, (0, 0))
            sums[key] = count + rate, spent + rate * seconds * metric.units
        for key, (count, spent) in sums.items():
            if metric.units:
                yield counter(f"{metric.name}_count", dict(key), count)
                yield counter(f"{metric.name}_sum", dict(key), spent)
            else:
                yield counter(metric.name, dict(key), count)


@pytest.fixture(scope="module", params=[0, 1])
async def side_by_side(request):
    """Half of the libraries on one server, since a sweep's queries are limited."""
    libraries = dict(list(LIBRARIES.items())[request.param :: 2])
    series = (each for name, library in libraries.items() for each in series_of(name, library))
    async with reading(*series) as read:
        yield read, libraries


@pytest.mark.parametrize(
    ("signal", "ends"),
    [(REQUESTS, (50, 50)), (ERRORS, (0, 0.4)), (REJECTIONS, (0, 0.2)), (MEAN, (0.05, 0.5))],
    ids=["traffic", "errors", "4xx", "latency"],
)
async def test_each_library_gives_each_signal_without_its_health_checks(side_by_side, signal, ends):
    read, libraries = side_by_side
    for name in libraries:
        assert read.ends(name, signal) == ends, name
        alone = await read.reader.instant(read.of(name, signal).query(None).text, read.now)
        assert alone.series[0].values[0] == pytest.approx(ends[1]), name


async def test_a_service_without_statuses_has_no_error_rate_though_its_metric_has_them():
    name = "http_request_duration_seconds"
    async with reading(
        *timed(name, {"job": "cart", "code": "200"}, 5, 0.1), *timed(name, {"job": "mail"}, 5, 0.1)
    ) as read:
        assert read.ends("cart", ERRORS) == (0, 0)
        assert read.of("mail", ERRORS) is None
        assert read.ends("mail", REQUESTS) == (5, 5)


async def test_what_is_not_a_services_requests_is_not_taken_for_them():
    failing = [
        ("http_client_requests_total", {"status": "500"}),
        ("promhttp_metric_handler_requests_total", {"code": "500"}),
        ("apiserver_request_total", {"code": "500"}),
        ("flask_http_request_exceptions_total", {"status": "500"}),
        ("api_calls_total", {"code": "500", "peer_service": "bank"}),
        ("exits_total", {"code": "2"}),
    ]
    async with reading(
        *requests("cart"),
        *(counter(name, {"app": "cart", **labels}, 90 * LATELY) for name, labels in failing),
        gauge("tasks", {"app": "cart", "status": "failed"}, LATELY * (AGES % 45)),
    ) as read:
        assert read.ends("cart", ERRORS) == (0, 0)
        assert read.ends("cart", REQUESTS) == (50, 50)


async def test_a_request_counter_wins_over_other_counters_with_similar_names():
    async with reading(
        counter("nginx_connections_handled", {"job": "nginx"}, 0.1),
        counter("nginx_http_requests_total", {"job": "nginx"}, 10),
        counter("nginx_connections_handled", {"job": "tunnel"}, 0.1),
        counter("shop_jobs_total", {"job": "shop", "result": "success"}, 30),
        counter("shop_requests_total", {"job": "shop"}, 10),
        counter("till_request_count", {"job": "till"}, 10),
        counter("till_requests_total", {"job": "till"}, 10),
    ) as read:
        chosen = {
            e.name: m.signal_query.metric for (e, s), m in read.measures.items() if s == REQUESTS
        }
    assert chosen == {
        "nginx": "nginx_http_requests_total",
        "shop": "shop_requests_total",
        "till": "till_requests_total",
    }


async def test_busy_and_healthy_http_does_not_hide_failing_grpc_or_jobs():
    def work(name, app, label, good, bad):
        rates = ((good, 4 - 2 * LATELY), (bad, 2 * LATELY))
        return [counter(name, {"app": app, label: value}, rate) for value, rate in rates]

    async with reading(
        *requests("cart"),
        *work("grpc_server_handled_total", "cart", "grpc_code", "OK", "Unavailable"),
        *requests("mail"),
        *work("deliveries_total", "mail", "result", "success", "failure"),
    ) as read:
        for name in ("cart", "mail"):
            assert read.ends(name, ERRORS) == (0, 0.5)
            assert read.ends(name, REQUESTS) == (4, 4)


async def test_a_port_called_metrics_is_not_a_health_check():
    async with reading(*requests("cart", endpoint="metrics")) as read:
        assert read.ends("cart", REQUESTS) == (50, 50)


async def test_failures_count_from_the_first_sample_of_a_new_series_but_not_of_a_new_target():
    name = "http_requests_total"
    async with reading(
        counter(name, {"app": "cart", "code": "200"}, 1),
        gauge(name, {"app": "cart", "code": "500"}, 13, scraped=LATELY),
        *requests("mail", bad=0.5, scraped=LATELY),
        counter("pool_timeouts_total", {"app": "cart"}, 3, scraped=LATELY),
    ) as read:
        assert read.of("cart", ERRORS).values.max() == pytest.approx(13 / 60)
        assert np.nanmax(read.of("mail", ERRORS).values) < 0.011
        assert read.ends("cart", own_metric("pool_timeouts_total")) == (0, 3)


async def test_each_scrape_targets_address_names_its_service_unless_it_is_shared():
    targets = [("cart", "127.0.0.1:8102"), ("mail", "10.0.0.1:80"), ("search", "10.0.0.1:80")]
    async with reading(*(gauge("up", {"job": j, "instance": i}, 0) for j, i in targets)) as read:
        assert read.catalog.metrics.addresses == {"127.0.0.1:8102": Entity("cart")}


@pytest.mark.parametrize("form", ["counter", "histogram", "native"])
def test_a_dotted_family_with_many_labels_can_be_kept_to_a_namespace(form):
    statuses = ["code", "status", "status_code", "result", "http.response.status_code"]
    labels = ["service.name", "http.route", "span.kind", "error.type", *statuses]
    family = FamilyQueries(Family("http.server.duration", form), labels, {"http.route": ["/ping"]})
    for query in (family.census(), *family.signals()):
        for text in (query.fleet(60), query.fleet_part(60), query.of({"service.name": "a"}, 60)):
            fenced = confine_promql(text, frozenset({"shop"}), Layout((), labels))
            assert fenced.count('"/ping"') == fenced.count("exported_job") > 0
