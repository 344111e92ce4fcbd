"""The metric names that the usual instrumentation gives, and which of them a server holds."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from stores.evidence import Origin

MAX_REQUEST_FAMILIES = 8
MAX_OWN_METRICS = 12


@dataclass(frozen=True, slots=True)
class Requests:
    """One way of counting and timing the requests that a service answers."""

    counter: str
    # The histogram's name, or the stem of its parts. Empty if requests are only counted.
    duration: str = ""
    origin: Origin = "metrics"
    # Whether `duration` has `_sum` and `_count`, and whether it is a native histogram. While
    # a fleet moves from one to the other, it is both.
    classic: bool = True
    native: bool = False

    @property
    def in_milliseconds(self) -> bool:
        unitless = ("_server_duration", "_span_metrics_duration")
        return "millis" in self.duration or undotted(self.duration).endswith(("_ms", *unitless))


def undotted(name: str) -> str:
    return name.replace(".", "_")


def translations(name: str, suffix: str) -> tuple[str, ...]:
    """What a server may make of an OpenTelemetry name: it may keep the dots, and add a suffix."""
    return undotted(name) + suffix, name + suffix, undotted(name), name


_KNOWN = (
    # OpenTelemetry, in its present and its earlier names.
    *(
        Requests("", duration)
        for name, unit in (
            ("http.server.request.duration", "_seconds"),
            ("http.server.duration", "_milliseconds"),
            ("rpc.server.duration", "_milliseconds"),
            ("rpc.server.call.duration", "_seconds"),
        )
        for duration in translations(name, unit)
    ),
    # The Prometheus client libraries, Micrometer, gRPC and Istio.
    Requests("http_requests_total", "http_request_duration_seconds"),
    Requests("", "http_server_requests_seconds"),
    Requests("grpc_server_handled_total", "grpc_server_handling_seconds"),
    Requests("istio_requests_total", "istio_request_duration_milliseconds"),
    # Span metrics, from Tempo and from the OpenTelemetry Collector.
    Requests("traces_spanmetrics_calls_total", "traces_spanmetrics_latency", "traces"),
    *(
        Requests(counter, duration, "traces")
        for unit in ("_milliseconds", "_seconds")
        for counter, duration in zip(
            translations("traces.span.metrics.calls", "_total"),
            translations("traces.span.metrics.duration", unit),
            strict=True,
        )
    ),
    Requests("calls_total", "duration_milliseconds", "traces"),
)

# The labels below are found with dots too.
# For each label that tells them apart, the values that mean a call which the service made.
OUTGOING = {"span_kind": "SPAN_KIND_(CLIENT|INTERNAL|PRODUCER)", "reporter": "source"}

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
_OWN_REQUESTS = re.compile(
    r"(\w*?requests?)_(?:total|(?:duration|latency)_\w*seconds(?:_count)?)", re.ASCII
)
# Metrics that rise when things go badly. Sales or logins rise for better reasons.
_PRESSURE = re.compile(
    r"(?:^|_)(queued?|lag|backlog|depth|pending|waiting|waiters|blocked|inflight|in_flight|in_use"
    r"|active_connections|connections_active|connections|saturation|utilization|oldest)(?:_|$)"
)
_MISHAPS = re.compile(
    r"(?:^|_)(errors?|failed|failures?|timeouts?|retries|rejected|dropped|evictions|misses"
    r"|deadlocks)(?:_|$)"
)
_NOT_A_LEVEL = re.compile(
    r"_(bucket|sum|count|created|info|max|min|limit|capacity|idle|timestamp(_seconds)?)$"
)


def possible_natives(names: Collection[str]) -> list[str]:
    """Durations with series under their bare name, as a native histogram or a summary has."""
    durations = dict.fromkeys(family.duration for family in (*_KNOWN, *_own_families(names)))
    return [name for name in durations if name in names][:MAX_REQUEST_FAMILIES]


def request_families(names: Collection[str], natives: Collection[str] = ()) -> list[Requests]:
    """The families among `names`, each cut down to the parts that exist."""
    found: dict[str, Requests] = {}
    for family in (*_KNOWN, *_own_families(names)):
        for each in _existing(family, names, natives):
            if each.counter not in found or (each.duration and not found[each.counter].duration):
                found[each.counter] = each
    return list(found.values())[:MAX_REQUEST_FAMILIES]


def own_metrics(names: Collection[str]) -> list[str]:
    """A service's own gauges and counters of trouble, such as a queue's depth. Gauges first."""
    own = filter(_shows_trouble, names)
    return sorted(own, key=lambda name: (name.endswith("_total"), name))[:MAX_OWN_METRICS]


def is_plumbing(name: str) -> bool:
    """Whether a metric describes a runtime or the platform, and not what a service does."""
    return bool(_PLUMBING.match(undotted(name)))


def _existing(
    family: Requests, names: Collection[str], natives: Collection[str]
) -> Iterator[Requests]:
    count = f"{family.duration}_count"
    classic, native = count in names, family.duration in natives
    if family.counter in names:
        duration = family.duration if classic or native else ""
        yield replace(family, duration=duration, classic=classic, native=native)
        return
    if classic:
        yield replace(family, counter=count)
    if native:
        yield replace(family, counter=family.duration, classic=False, native=True)


def _shows_trouble(name: str) -> bool:
    words = undotted(name)
    # Prometheus 3 allows any text as a name, and this one goes into templates and findings.
    if not re.fullmatch(r"[\w/-]+", words) or is_plumbing(name) or _NOT_A_LEVEL.search(words):
        return False
    if _MISHAPS.search(words):
        # An untranslated counter has no `_total`, and would pass for a level that keeps rising.
        return "." not in name or name.endswith("_total")
    return bool(_PRESSURE.search(words))


def _own_families(names: Collection[str]) -> list[Requests]:
    known = {name for family in _KNOWN for name in (family.counter, family.duration)}
    counters, durations = {}, {}
    for name in sorted(names):
        found, stem = _OWN_REQUESTS.fullmatch(undotted(name)), name.removesuffix("_count")
        if found and stem not in known and not is_plumbing(name):
            prefix = name[: found.end(1)].removesuffix("s")
            if name.endswith("_total"):
                counters[prefix] = name
            else:
                durations[prefix] = stem
    prefixes = sorted(counters | durations)
    return [Requests(counters.get(prefix, ""), durations.get(prefix, "")) for prefix in prefixes]
