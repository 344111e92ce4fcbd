"""Classifies metrics by the words in their names."""

import re
from collections.abc import Collection

from agent.signals.proxies import PROXY_PREFIXES

# Prometheus 3 allows any text as a name. Only these are accepted, since names go into query
# templates and findings.
_PLAIN = re.compile(r"[\w./-]+")
# Runtimes, the platform, the monitoring stack itself, and recording rules.
_PLATFORM = re.compile(
    r"(go|process|python|nodejs|jvm|dotnet|erlang|node|kube|kubelet|kubeproxy|container|machine"
    r"|apiserver|apiextensions|aggregator|storage_operation|csi|etcd|coredns(?!_dns_)"
    r"|authentication_(attempts|duration|token)|authorization_(attempts|duration)"
    r"|workqueue|rest_client|controller_runtime|scheduler|prober|prometheus|promhttp|net_conntrack"
    r"|alertmanager|grafana|loki|promtail|tempo|cortex|thanos|otelcol|jaeger|scrape|probe"
    r"|traces_service_graph|spring_security)_|ALERTS|.*:"
)

_REQUEST_WORDS = {"request", "requests", "req", "reqs", "response", "responses", "call", "calls"}
# Words that say nothing of what is counted: connections and messages are handled too.
_COUNTING_WORDS = {"total", "count", "received", "handled", "handling"}
_PROTOCOL_WORDS = {"http", "grpc", "rpc", "api", "graphql", "span", "spanmetrics"}
_PER_SECOND = {
    **dict.fromkeys(("seconds", "secs"), 1),
    **dict.fromkeys(("milliseconds", "millis", "ms"), 10**3),
    **dict.fromkeys(("microseconds", "us"), 10**6),
    **dict.fromkeys(("nanoseconds", "ns"), 10**9),
}
_DURATION_WORDS = {"duration", "durations", "latency", "latencies", "time", *_PER_SECOND}
_FILLERS = {"summary", "histogram"} | _COUNTING_WORDS | _REQUEST_WORDS | _DURATION_WORDS
# Words that mark outgoing calls.
_OUTGOING_WORDS = {
    *("client", "httpclient", "okhttp", "feign", "outgoing", "outbound", "egress", "upstream"),
    *("external", "dependency", "db", "database", "sql", "jdbc", "redis", "mongodb", "cache"),
}
# Words that mark sizes and requests in progress, which do not count finished requests.
_NOT_A_TALLY = {"bytes", "size", "length", "active", "progress", "inprogress", "inflight", "flight"}
_NOT_A_LEVEL = re.compile(
    r"_(bucket|sum|count|created|info|max|min|limit|capacity|idle|timestamp(_seconds)?)$"
)
# Words that mark a counter of connections whose name lacks `_total`, as nginx's do.
_PAST_EVENTS = {"accepted", "handled", "opened", "closed", "received"}
_SETTING_WORDS = {"max", "min", "maximum", "minimum", "limit", "capacity", "config", "threshold"}
# Words for gauges that rise when a service is overloaded, unlike business metrics such as sales.
_PRESSURE = re.compile(
    r"(?:^|_)(queued?|lag|backlog|depth|pending|waiting|waiters|blocked|inflight|in_flight|in_use"
    r"|connections|saturation|utilization|oldest|busy|checked_?out|overflow"
    r"|pool_(\w+_)?(used|active|wait))(?:_|$)"
)
_BAD_EVENTS = re.compile(
    r"(?:^|_)(errors?|exceptions?|failed|failures?|timeouts?|retries|rejected|dropped|evictions"
    r"|misses|deadlocks|exhausted)(?:_|$)"
)
_FAILURES = re.compile(r"(?:^|_)(errors?|exceptions?|failed|failures?|timeouts?|deadlocks)(?:_|$)")


def undotted(name: str) -> str:
    return name.replace(".", "_")


def translations(name: str, suffix: str) -> tuple[str, ...]:
    """Returns the names that a server may store for an OpenTelemetry metric.

    It may or may not replace the dots, and may or may not add the unit `suffix`.
    """
    return undotted(name) + suffix, name + suffix, undotted(name), name


def is_platform_metric(name: str) -> bool:
    """Whether a metric describes a runtime, a proxy or the platform, and not a service's work."""
    return bool(_PLATFORM.match(undotted(name))) or name.startswith(PROXY_PREFIXES)


def may_describe_requests(name: str) -> bool:
    """Whether its name leaves it possible that the metric counts or times incoming requests."""
    words = set(_words(name))
    return not (
        is_platform_metric(name)
        or not _PLAIN.fullmatch(name)
        or (words & _OUTGOING_WORDS and "server" not in words)
        or words & _NOT_A_TALLY
        or name.endswith(("_created", "_info", "_max"))
        or _BAD_EVENTS.search(undotted(name))
    )


def is_about_requests(name: str) -> bool:
    """Whether its name says that it is about requests, rather than other work such as jobs."""
    return not subject_of(name) or bool({*_words(name)} & (_REQUEST_WORDS | _PROTOCOL_WORDS))


def is_counted_name(name: str) -> bool:
    """Whether the name ends like `requests_total`, `request_count` or `calls`.

    So does a name with only a protocol for what is handled, such as `grpc_server_handled_total`.
    """
    words = [word for word in _words(name) if word not in {*_COUNTING_WORDS, "server"}]
    counted = {"request", "requests", "calls", *(_PROTOCOL_WORDS if "_handled" in name else ())}
    return bool(counted.intersection(words[-1:]))


def is_duration(name: str) -> bool:
    return bool(_DURATION_WORDS & {*_words(name)})


def units_per_second(name: str) -> int:
    """Returns how many of a duration metric's units make a second: 1000 for milliseconds."""
    stated = [_PER_SECOND[word] for word in _words(name) if word in _PER_SECOND]
    # OpenTelemetry's older durations are in milliseconds, with no unit in their raw names.
    unitless = undotted(name).endswith(("_server_duration", "_span_metrics_duration"))
    return stated[-1] if stated else 1000 if unitless else 1


def subject_of(name: str) -> tuple[str, ...]:
    """Returns the name's distinctive words, which a counter and its matching histogram share."""
    words = _words(undotted(name).partition("_by_")[0])
    return tuple(word for word in words if word not in _FILLERS)


def own_metrics(names: Collection[str]) -> list[str]:
    """Returns the service-specific metrics that may show a problem, gauges first.

    Examples are a queue's depth and a count of timeouts.
    """
    own = filter(_shows_trouble, names)
    return sorted(own, key=lambda name: (is_counter(name), name))


def is_counter(name: str) -> bool:
    return name.endswith("_total")


def names_failures(name: str) -> bool:
    """Whether the name has a word for failure, such as `errors`. Retries and misses are not."""
    return bool(_FAILURES.search(undotted(name)))


def _shows_trouble(name: str) -> bool:
    words = undotted(name)
    if not _PLAIN.fullmatch(name) or is_platform_metric(name) or _NOT_A_LEVEL.search(words):
        return False
    if _BAD_EVENTS.search(words):
        # A dotted counter may lack `_total`, and would be mistaken for a gauge that keeps rising.
        return "." not in name or is_counter(name)
    if _SETTING_WORDS.intersection(_words(name)) - _worst(name):
        return False
    # A counter of connections opened only reflects traffic.
    counts = is_counter(name) or _PAST_EVENTS.intersection(_words(name))
    return bool(_PRESSURE.search(words.replace("connections", "") if counts else words))


def _worst(name: str) -> set[str]:
    """Returns {"max"} if it means the worst value, as in `lag_max_seconds`, and not a setting."""
    return {"max"} if {"lag", "oldest", "wait"} & {*_words(name)} else set()


def _words(name: str) -> list[str]:
    return undotted(name).lower().split("_")
