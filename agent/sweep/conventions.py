"""The metric names that the usual instrumentation gives, and which of them a server holds."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from stores.evidence import Origin

MAX_REQUEST_FAMILIES = 8
MAX_OWN_METRICS = 12


@dataclass(frozen=True, slots=True)
class Requests:
    """One way of counting and timing the requests that a service answers."""

    counter: str
    # The stem of `_sum`, `_count` and `_bucket`. Empty if requests are only counted.
    duration: str = ""
    # Matchers that leave out the calls that a service makes.
    only: str = ""
    origin: Origin = "metrics"

    @property
    def in_milliseconds(self) -> bool:
        return "millis" in self.duration or self.duration.endswith(("_ms", "_server_duration"))


_SERVER_SPANS = 'span_kind!~"SPAN_KIND_(CLIENT|INTERNAL|PRODUCER)"'
_KNOWN = (
    # OpenTelemetry, in its present and its earlier names.
    Requests("", "http_server_request_duration_seconds"),
    Requests("", "http_server_duration_milliseconds"),
    Requests("", "http_server_duration"),
    Requests("", "rpc_server_duration_milliseconds"),
    Requests("", "rpc_server_call_duration_seconds"),
    # The Prometheus client libraries, Micrometer, gRPC and Istio.
    Requests("http_requests_total", "http_request_duration_seconds"),
    Requests("", "http_server_requests_seconds"),
    Requests("grpc_server_handled_total", "grpc_server_handling_seconds"),
    Requests("istio_requests_total", "istio_request_duration_milliseconds", 'reporter!="source"'),
    # Span metrics, from Tempo and from the OpenTelemetry Collector.
    *(
        Requests(f"{prefix}calls_total", f"{prefix}{duration}", _SERVER_SPANS, "traces")
        for prefix, duration in (
            ("traces_spanmetrics_", "latency"),
            ("traces_span_metrics_", "duration_milliseconds"),
            ("traces_span_metrics_", "duration_seconds"),
            ("", "duration_milliseconds"),
        )
    ),
)

# For each label that can hold an outcome, the values that mean the server failed.
_GRPC_FAILURES = "Unknown|DeadlineExceeded|ResourceExhausted|Internal|Unavailable|DataLoss"
FAILURES = {
    "http_response_status_code": "5..",
    "http_status_code": "5..",
    "http_status": "5..",
    "response_code": "5..",
    "status_code": "5..|STATUS_CODE_ERROR",
    "status": "5..|error|failed|failure",
    "code": "5..",
    "grpc_code": _GRPC_FAILURES,
    "rpc_grpc_status_code": "2|4|8|13|14|15",
    "grpc_response_status": "2|4|8|13|14|15",
}

_PLUMBING = re.compile(
    r"(go|process|python|nodejs|jvm|node|kube|kubelet|container|machine|apiserver|etcd|coredns"
    r"|workqueue|rest_client|scheduler|prometheus|promhttp|net_conntrack|alertmanager|grafana|loki"
    r"|tempo|cortex|thanos|otelcol|envoy|istio|scrape)_|.*:|.*client"
)
# A team's own prefix on the client libraries' usual names.
_OWN_REQUESTS = re.compile(r"(\w*?requests?)_(?:total|(?:duration|latency)_\w*seconds_count)")
# Metrics that rise when things go badly. Sales or logins rise for better reasons.
_TROUBLE = re.compile(
    r"(?:^|_)(queued?|lag|backlog|depth|pending|waiting|waiters|blocked|inflight|in_flight|in_use"
    r"|active_connections|connections_active|connections|saturation|utilization|errors?|failed"
    r"|failures?|timeouts?|retries|rejected|dropped|evictions|misses|deadlocks|oldest)(?:_|$)"
)
_NOT_A_LEVEL = re.compile(
    r"_(bucket|sum|count|created|info|max|min|limit|capacity|idle|timestamp(_seconds)?)$"
)


def request_families(names: Collection[str]) -> list[Requests]:
    """The families among `names`, each cut down to the parts that exist."""
    found: dict[str, Requests] = {}
    for family in (*_KNOWN, *_own_families(names)):
        timed = f"{family.duration}_count" in names
        counter = family.counter if family.counter in names else f"{family.duration}_count"
        if counter in names and (counter not in found or (timed and not found[counter].duration)):
            duration = family.duration if timed else ""
            found[counter] = Requests(counter, duration, family.only, family.origin)
    return list(found.values())[:MAX_REQUEST_FAMILIES]


def own_metrics(names: Collection[str]) -> list[str]:
    """A service's own gauges and counters of trouble, such as a queue's depth. Gauges first."""
    own = [
        name
        for name in names
        if _TROUBLE.search(name) and not _PLUMBING.match(name) and not _NOT_A_LEVEL.search(name)
    ]
    return sorted(own, key=lambda name: (name.endswith("_total"), name))[:MAX_OWN_METRICS]


def is_plumbing(name: str) -> bool:
    """Whether a metric describes a runtime or the platform, and not what a service does."""
    return bool(_PLUMBING.match(name))


def _own_families(names: Collection[str]) -> list[Requests]:
    known = {name for family in _KNOWN for name in (family.counter, f"{family.duration}_count")}
    counters, durations = {}, {}
    for name in sorted(names):
        found = _OWN_REQUESTS.fullmatch(name)
        if found and name not in known and not is_plumbing(name):
            prefix = found[1].removesuffix("s")
            if name.endswith("_total"):
                counters[prefix] = name
            else:
                durations[prefix] = name.removesuffix("_count")
    prefixes = sorted(counters | durations)
    return [Requests(counters.get(prefix, ""), durations.get(prefix, "")) for prefix in prefixes]
