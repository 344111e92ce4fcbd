"""The names and labels under which common instrumentation reports requests."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from lab.servers.remote_write import NATIVE_BOUNDS
from stores.selectors import matcher, series_of

Labels = Mapping[str, str]

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
_SCRAPED = {"job": "{service}", "namespace": "{namespace}", "pod": "{pod}"}
_PUSHED = {
    "job": "{namespace}/{service}",
    "service_name": "{service}",
    "k8s_namespace_name": "{namespace}",
    "k8s_pod_name": "{pod}",
}
_DOTTED = {
    "job": "{service}",
    "service.name": "{service}",
    "k8s.namespace.name": "{namespace}",
    "k8s.pod.name": "{pod}",
}


@dataclass(frozen=True)
class Convention:
    """Label values are format strings over service, namespace, pod, method, path and call."""

    histogram: str
    # Without one, requests are counted by the histogram alone.
    counter: str | None
    # Which pod reports, and which route it reports on.
    target: Labels
    route: Labels
    succeeded: Labels
    failed: Labels
    bounds: tuple[float, ...] = _SECONDS
    units_per_second: int = 1
    histogram_has_outcome: bool = True

    @property
    def native(self) -> bool:
        return self.bounds == NATIVE_BOUNDS

    def error_ratio(self, namespace: str, service: str, window: str) -> str:
        """PromQL for the share of a service's requests that fail."""
        own = {
            name: value.format(service=service, namespace=namespace)
            for name, value in self.target.items()
            if "{pod}" not in value
        }

        def rate(labels: Labels) -> str:
            matchers = (matcher(name, value) for name, value in labels.items())
            metric = self.counter or (self.histogram if self.native else f"{self.histogram}_count")
            total = f"sum(rate({series_of(metric, *matchers)}[{window}]))"
            return f"histogram_count({total})" if metric == self.histogram else total

        return f"({rate({**own, **self.failed})} or vector(0)) / {rate(own)}"


# What any Prometheus can hold.
CLASSIC_CONVENTIONS = {
    "prometheus": Convention(
        "http_request_duration_seconds",
        "http_requests_total",
        _SCRAPED,
        {"method": "{method}", "handler": "{path}"},
        {"code": "200"},
        {"code": "500"},
        histogram_has_outcome=False,
    ),
    "opentelemetry": Convention(
        "http_server_request_duration_seconds",
        None,
        _PUSHED,
        {"http_request_method": "{method}", "http_route": "{path}"},
        {"http_response_status_code": "200"},
        {"http_response_status_code": "500", "error_type": "500"},
        bounds=(0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10),
    ),
    "spanmetrics": Convention(
        "traces_span_metrics_duration_milliseconds",
        "traces_span_metrics_calls_total",
        _PUSHED,
        {"span_name": "{method} {path}", "span_kind": "SPAN_KIND_SERVER"},
        {"status_code": "STATUS_CODE_UNSET"},
        {"status_code": "STATUS_CODE_ERROR"},
        bounds=(2, 4, 6, 8, 10, 50, 100, 200, 400, 800, 1000, 1400, 2000, 5000, 10000, 15000),
        units_per_second=1000,
    ),
    "micrometer": Convention(
        "http_server_requests_seconds",
        None,
        {**_SCRAPED, "job": "spring-actuator", "application": "{service}"},
        {"method": "{method}", "uri": "{path}"},
        {"status": "200", "outcome": "SUCCESS", "exception": "none"},
        {"status": "500", "outcome": "SERVER_ERROR", "exception": "IllegalStateException"},
    ),
    "grpc": Convention(
        "grpc_server_handling_seconds",
        "grpc_server_handled_total",
        {**_SCRAPED, "job": "kubernetes-pods", "app": "{service}"},
        {"grpc_type": "unary", "grpc_service": "{service}.v1.Api", "grpc_method": "{call}"},
        {"grpc_code": "OK"},
        {"grpc_code": "Internal"},
        histogram_has_outcome=False,
    ),
    "istio": Convention(
        "istio_request_duration_milliseconds",
        "istio_requests_total",
        {**_SCRAPED, "job": "kubernetes-pods", "app": "{service}"},
        {
            "reporter": "destination",
            "destination_workload": "{service}",
            "destination_workload_namespace": "{namespace}",
            "destination_canonical_service": "{service}",
            "destination_service_name": "{service}",
            "destination_service_namespace": "{namespace}",
            "request_protocol": "http",
            "request_operation": "{call}",
        },
        {"response_code": "200", "response_flags": "-"},
        {"response_code": "500", "response_flags": "-"},
        bounds=(0.5, 1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10000, 30000),
        units_per_second=1000,
    ),
}

_OPENTELEMETRY_DOTTED = replace(
    CLASSIC_CONVENTIONS["opentelemetry"],
    histogram="http.server.request.duration_seconds",
    target=_DOTTED,
    route={"http.request.method": "{method}", "http.route": "{path}"},
    succeeded={"http.response.status_code": "200"},
    failed={"http.response.status_code": "500", "error.type": "500"},
)
# These need Prometheus 3. "Dotted" is its NoUTF8EscapingWithSuffixes, "untranslated" NoTranslation.
MODERN_CONVENTIONS = {
    "native": replace(CLASSIC_CONVENTIONS["opentelemetry"], bounds=NATIVE_BOUNDS),
    "tempo-native": replace(
        CLASSIC_CONVENTIONS["spanmetrics"],
        histogram="traces_spanmetrics_latency",
        counter="traces_spanmetrics_calls_total",
        target={"service": "{service}", "k8s_namespace_name": "{namespace}", "pod": "{pod}"},
        bounds=NATIVE_BOUNDS,
        units_per_second=1,
    ),
    "dotted": _OPENTELEMETRY_DOTTED,
    "untranslated-native": replace(
        _OPENTELEMETRY_DOTTED, histogram="http.server.request.duration", bounds=NATIVE_BOUNDS
    ),
    "untranslated-spans": replace(
        CLASSIC_CONVENTIONS["spanmetrics"],
        histogram="traces.span.metrics.duration",
        counter="traces.span.metrics.calls",
        target=_DOTTED,
        route={"span.name": "{method} {path}", "span.kind": "SPAN_KIND_SERVER"},
        succeeded={"status.code": "STATUS_CODE_UNSET"},
        failed={"status.code": "STATUS_CODE_ERROR"},
    ),
}
CONVENTIONS = CLASSIC_CONVENTIONS | MODERN_CONVENTIONS
