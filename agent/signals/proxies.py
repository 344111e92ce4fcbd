"""A table of the metrics of proxies, gateways and meshes. No other code names these products."""

from dataclasses import dataclass, replace

from agent.signals.dimensions import Dimension
from stores.selectors import matcher


@dataclass(frozen=True, slots=True)
class Servers:
    """A gauge of the health of a backend's servers. By default it is 0 for one that is down."""

    metric: str
    # For a gauge with a series for each state: patterns for those that are down, and in use.
    down: str = ""
    in_use: str = ""
    # For a gauge that counts the healthy servers: the gauge that counts them all.
    total: str = ""


@dataclass(frozen=True, slots=True)
class ProxyView:
    """One set of a proxy's metrics: about its backends or, if `backend` is empty, about itself."""

    counters: tuple[str, ...] = ()
    histograms: tuple[str, ...] = ()
    # Gauges of the mean latency, in seconds.
    averages: tuple[str, ...] = ()
    servers: tuple[Servers, ...] = ()
    # Gauges of overload, such as the requests that wait for a server.
    gauges: tuple[str, ...] = ()
    # Set for a histogram in milliseconds whose name has no unit.
    in_milliseconds: bool = False
    # The labels that name a backend, and its namespace. The first that a series has counts.
    backend: tuple[str, ...] = ()
    namespace: tuple[str, ...] = ()
    # Matchers that every query has.
    only: tuple[str, ...] = ()
    # A matcher for the 4xx answers that came from the backend, and not from the proxy.
    passed_on: str = ""
    # The labels that name a part of the backend.
    parts: tuple[tuple[Dimension, str], ...] = ()
    # A counter like `counters`, with a `server` label.
    by_server: str = ""
    # A label that must be present. Without it, the metric only happens to have the same name.
    marker: str = ""
    # Distinguishes two views of the same metrics.
    name: str = ""
    # Whether the proxy is a sidecar of each service, and so not an entity of its own.
    mesh: bool = False
    # A mesh's labels for the caller's name and namespace.
    caller: tuple[str, ...] = ()
    # If both ends report a call: the label that says which end did, and its value for the caller.
    reporter: tuple[str, str] | None = None
    # Labels that are "unknown" for a call that reached no pod, each with the one to use instead.
    stand_ins: tuple[tuple[str, str], ...] = ()


def _exported(*labels: str) -> tuple[str, ...]:
    """Returns each label with and without `exported_`, which Prometheus adds on a name clash."""
    return tuple(name for label in labels for name in (f"exported_{label}", label))


def _front(backends: ProxyView) -> ProxyView:
    """Returns a view of the proxy's own totals, for one that has only per-backend metrics."""
    return ProxyView(
        backends.counters,
        backends.histograms,
        in_milliseconds=backends.in_milliseconds,
        only=backends.only,
        name="front",
    )


def _without(pattern: str, *labels: str) -> tuple[str, ...]:
    return tuple(matcher(label, pattern, "!~") for label in labels)


_ADMIN = "(?i:.*(stats|metrics|prometheus|health|admin|ready).*)"
_ENVOY_INTERNAL = r"[xs]ds.*|prometheus_stats|envoy-admin|admin_port_cluster|local_app|inbound\|.*"

# The built-in endpoint says `proxy`, where haproxy_exporter says `backend` and `frontend`.
_HAPROXY = ProxyView(
    ("haproxy_backend_http_responses_total",),
    averages=(
        "haproxy_backend_response_time_average_seconds",
        "haproxy_backend_http_response_time_average_seconds",
    ),
    servers=(Servers("haproxy_server_status", "DOWN", "UP|DOWN"), Servers("haproxy_server_up")),
    gauges=("haproxy_backend_current_queue",),
    backend=_exported("proxy", "backend"),
    only=_without("stats", "proxy", "backend"),
    parts=(("instance", "server"),),
    by_server="haproxy_server_http_responses_total",
)
_INGRESS_NGINX = ProxyView(
    ("nginx_ingress_controller_requests",),
    ("nginx_ingress_controller_request_duration_seconds",),
    backend=_exported("service"),
    namespace=_exported("namespace"),
    parts=(("route", "path"),),
)
# The second counter is that of versions before 3.
_KONG = ProxyView(
    ("kong_http_requests_total", "kong_http_status"),
    ("kong_request_latency_ms",),
    backend=_exported("service"),
    parts=(("route", "route"),),
    passed_on='source!="kong"',
)
_APISIX = ProxyView(
    ("apisix_http_status",),
    ("apisix_http_latency",),
    in_milliseconds=True,
    backend=("exported_service", "route"),
    parts=(("instance", "node"), ("route", "matched_uri")),
    only=_without("apisix|upstream", "type"),
)
_LINKERD = ProxyView(
    ("response_total",),
    ("response_latency_ms",),
    backend=("deployment", "statefulset", "daemonset"),
    namespace=("namespace",),
    # The proxy's own port for scrapes, and the kubelet's probes.
    only=('direction="inbound"', 'target_port!="4191"', 'route_name!="probe"'),
    parts=(("instance", "pod"),),
    marker="direction",
    mesh=True,
)

PROXY_VIEWS = (
    _HAPROXY,
    ProxyView(
        ("haproxy_frontend_http_responses_total",), only=_without(_ADMIN, "proxy", "frontend")
    ),
    _INGRESS_NGINX,
    _front(_INGRESS_NGINX),
    ProxyView(
        ("traefik_service_requests_total",),
        ("traefik_service_request_duration_seconds",),
        servers=(Servers("traefik_service_server_up"),),
        backend=_exported("service"),
        parts=(("instance", "url"),),
        only=_without(".*@internal", *_exported("service")),
    ),
    ProxyView(
        ("traefik_entrypoint_requests_total",),
        ("traefik_entrypoint_request_duration_seconds",),
        only=_without(f"traefik|{_ADMIN}", "entrypoint"),
    ),
    ProxyView(
        ("envoy_cluster_upstream_rq_xx",),
        ("envoy_cluster_upstream_rq_time",),
        in_milliseconds=True,
        servers=(
            Servers("envoy_cluster_membership_healthy", total="envoy_cluster_membership_total"),
        ),
        backend=("envoy_cluster_name",),
        only=_without(_ENVOY_INTERNAL, "envoy_cluster_name"),
    ),
    ProxyView(
        ("envoy_http_downstream_rq_xx",),
        ("envoy_http_downstream_rq_time",),
        in_milliseconds=True,
        only=_without(_ADMIN, "envoy_http_conn_manager_prefix"),
    ),
    _KONG,
    _front(_KONG),
    ProxyView(
        servers=(Servers("kong_upstream_target_health", "unhealthy|dns_error", ".+"),),
        backend=("upstream",),
        parts=(("instance", "address"),),
    ),
    _APISIX,
    _front(_APISIX),
    # nginx with the virtual host traffic status module.
    ProxyView(
        ("nginx_vts_upstream_requests_total",),
        averages=("nginx_vts_upstream_request_seconds",),
        backend=("upstream",),
        parts=(("instance", "backend"),),
        only=('code!="total"', 'upstream!="::nogroups"'),
    ),
    ProxyView(("nginx_vts_server_requests_total",), only=('code!="total"', 'host!="*"')),
    # Caddy does not say which backend answered.
    ProxyView(histograms=("caddy_http_request_duration_seconds",), only=('handler!="metrics"',)),
    ProxyView(
        ("istio_requests_total",),
        ("istio_request_duration_milliseconds",),
        backend=("destination_workload",),
        namespace=("destination_workload_namespace",),
        parts=(("instance", "pod"), ("version", "destination_version")),
        mesh=True,
        caller=("source_workload", "source_workload_namespace"),
        reporter=("reporter", "source"),
        stand_ins=(
            ("destination_workload_namespace", "destination_service_namespace"),
            ("destination_workload", "destination_service_name"),
        ),
    ),
    _LINKERD,
    # Only the caller's proxy counts the requests that reached no pod.
    replace(
        _LINKERD,
        histograms=(),
        backend=("dst_deployment", "dst_statefulset", "dst_daemonset"),
        namespace=("dst_namespace",),
        only=('direction="outbound"',),
        parts=(("instance", "dst_pod"),),
        name="callers",
        caller=("deployment", "namespace"),
    ),
)

# Other metrics with these prefixes duplicate those above, or describe the proxy's internals.
PROXY_PREFIXES = (
    *("haproxy_", "nginx_ingress_controller_", "nginx_vts_", "traefik_", "envoy_", "kong_"),
    *("apisix_", "caddy_", "istio_"),
    # Linkerd's have no prefix of their own.
    *("route_response_", "route_request_", "route_actual_", "control_re", "inbound_", "outbound_"),
)
