"""PromQL templates that can be filled in for all services at once, or for a single one.

Also holds the templates for resource usage, services' own metrics, and the queries in oncall.toml.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import promql_parser as ast

from agent.signals import standard
from agent.signals.metric_names import is_counter, translations
from agent.signals.proxies import ProxyView
from agent.signals.signal import Signal
from agent.topology.config import RATE_INTERVAL, Queries
from agent.topology.labels import IDENTITY_LABELS, SERVICE_LABELS
from agent.topology.pods import POD_SUFFIX
from stores.prometheus.promql import nodes_of, parse_promql
from stores.selectors import escape, matcher, quote, series_of, written
from stores.types.environments import ENVIRONMENT_LABELS, labelled_environment
from stores.types.evidence import Origin

SAMPLES = Signal("samples", "gauge", "samples", "count")
# The label in which `movement` names each metric.
MOVED = "moved"

# Calls as a trace pipeline counts them, with the labels that name the caller and the callee.
SERVICE_GRAPH = "traces_service_graph_request_total"
SERVICE_GRAPH_ENDS = (
    ("client", "client_k8s_namespace_name"),
    ("server", "server_k8s_namespace_name"),
)

_CONTAINERS = 'container!="POD"'
_STUCK = 'reason=~"CrashLoopBackOff|ImagePullBackOff|ErrImagePull|CreateContainerConfigError"'


@dataclass(frozen=True, slots=True)
class SignalQuery:
    """The query for one signal, as a template.

    The placeholders are `<by>` for the grouping, `<match>` for label matchers and `<rate>` for the
    range of a rate.
    """

    signal: Signal
    template: str
    # The catalog key of the underlying metric. Signals of one family describe the same requests.
    family: str = ""
    # The labels that tell its services apart.
    by: tuple[str, ...] = ()
    origin: Origin = "metrics"
    # The template for one service, if that differs from `template`.
    single: str = ""
    # For a share of requests: the numerator alone. The sweep already reads the denominator as
    # traffic.
    part: str = ""
    # The name of its raw series.
    metric: str = ""
    proxy: ProxyView | None = None
    # Whether its `workload` label is made from the names of pods.
    from_pods: bool = False
    # Like `part`, at a quarter of the cost, but without what a new series holds when it begins.
    quick_part: str = ""

    def fleet(self, rate: float) -> str:
        """Returns the query that gives one series for each service."""
        return _fill(self.template, self.by, "", rate)

    def fleet_part(self, rate: float) -> str:
        """Like `fleet`, but gives only the numerator of a share."""
        return _fill(self.part or self.template, self.by, "", rate)

    def among(self, label: str, names: Sequence[str], rate: float) -> str:
        """Like `fleet`, for the services that have one of `names` in this label."""
        pattern = f"({'|'.join(map(escape, names))})"
        if label == "workload" and self.from_pods:
            label, pattern = "pod", pattern + POD_SUFFIX
        return _fill(self.template, self.by, matcher(label, pattern, "=~"), rate)

    def of(self, labels: Mapping[str, str], rate: float) -> str:
        """Returns the query for the one service that has these labels."""
        renamed = dict(self.proxy.stand_ins) if self.proxy else {}
        stand_ins = {renamed.get(name, name): value for name, value in labels.items()}
        parts = (self.single or self.template).split("<stand-ins>")
        filled = (_fill(part, (), self._matchers(labels), rate) for part in parts)
        return self._matchers(stand_ins).join(filled)

    def selector(self, labels: Mapping[str, str]) -> str:
        """Returns the selector of the raw series that `of` reads."""
        return series_of(self.metric, self._matchers(labels))

    def _matchers(self, labels: Mapping[str, str]) -> str:
        if labels and not labelled_environment(labels):
            # Require empty environment labels, or it would also match this service's other
            # environments.
            labels = {**labels, **{name: "" for name in self.by if name in ENVIRONMENT_LABELS}}
        return ",".join(
            matcher("pod", escape(value) + POD_SUFFIX, "=~")
            if name == "workload" and self.from_pods
            else matcher(name, value)
            for name, value in labels.items()
        )


_START_UP = "2m"
# In order of preference. The highest container is used, since a sum would double during each
# rollout.
RESOURCES: dict[str, tuple[Signal, str]] = {
    "container_cpu_usage_seconds_total": (standard.CPU, "rate"),
    "process_cpu_seconds_total": (standard.CPU, "rate"),
    **dict.fromkeys(translations("process.cpu.time", "_seconds_total"), (standard.CPU, "rate")),
    **dict.fromkeys(translations("jvm.cpu.time", "_seconds_total"), (standard.CPU, "rate")),
    "container_cpu_cfs_throttled_periods_total": (standard.THROTTLING, "throttled"),
    "container_memory_working_set_bytes": (standard.MEMORY, "level"),
    "process_resident_memory_bytes": (standard.MEMORY, "level"),
    **dict.fromkeys(translations("process.memory.usage", "_bytes"), (standard.MEMORY, "level")),
    **dict.fromkeys(translations("jvm.memory.used", "_bytes"), (standard.MEMORY, "level")),
    "kube_pod_container_status_restarts_total": (standard.RESTARTS, "increase"),
    "kube_pod_container_status_waiting_reason": (standard.STUCK, "stuck"),
    "up": (standard.DOWN, "down"),
}


def metric_query(name: str, labels: Collection[str]) -> SignalQuery:
    """The query for one of `RESOURCES`, or for a service's own gauge or counter."""
    own = standard.own_metric(name), "rate" if is_counter(name) else "level"
    signal, form = RESOURCES.get(name, own)
    only = _CONTAINERS if name.startswith("container_") and "container" in labels else ""
    # A target that is down, but did not exist two minutes ago, is only starting.
    starting = f"({select(name)} == 0 unless {select(name)} offset {_START_UP})"
    inner = {
        "level": select(name, only),
        "rate": rate_of(name, only),
        "increase": f"increase({select(name)}[<rate>])",
        "throttled": f"{rate_of(name, only)} / {rate_of('container_cpu_cfs_periods_total', only)}",
        "stuck": select(name, _STUCK),
        "down": f"1 - ({select(name)} unless {starting})",
    }[form]
    how = {"down": "avg", "stuck": "sum"}.get(form, "max")
    signal_query = _combined(signal, how, inner, name, labels)
    if form != "stuck":
        return signal_query
    # The series vanishes when the fault ends, so read it as zero while the pods are still reported.
    pods = select("kube_pod_container_status_restarts_total")
    return replace(signal_query, single=f"sum({inner}) or 0 * sum({pods})")


def census(name: str, labels: Collection[str]) -> SignalQuery:
    """Returns a query for which services have a metric, and their samples per rate window."""
    return _combined(SAMPLES, "max", f"count_over_time({select(name)}[<rate>])", name, labels)


def new_series(of: SignalQuery) -> SignalQuery:
    """Returns a query for the services with a new series of the metric in the last rate window."""
    began = f"last_over_time({select(of.metric)}[<rate>]) unless {select(of.metric)} offset <rate>"
    labels = (*of.by, "pod") if of.from_pods else of.by
    return _combined(SAMPLES, "count", began, of.metric, labels)


def movement(names: Sequence[str]) -> SignalQuery:
    """Returns a query that scores how much each metric changed. A constant gives 0, or nothing."""

    def score(name: str) -> str:
        series = f"{select(name)}[<rate>]"
        if is_counter(name):
            # A steady counter rises at nearly every sample, and one that has just begun at few.
            return f"1.01 - (changes({series}) > 0) / count_over_time({series})"
        return f"stddev_over_time({series}) / (abs(avg_over_time({series})) + 1)"

    each = (f'label_replace(max({score(n)}), "{MOVED}", {quote(n)}, "", "")' for n in names)
    return SignalQuery(SAMPLES, " or ".join(each))


def only_rises(name: str) -> str:
    """A query that gives a series if the metric behaves as a counter does."""
    series = f"{series_of(name)}[15m]"
    return f"sum(changes({series})) > 10 * sum(resets({series})) + 3"


def service_graph(rate: float) -> str:
    by = tuple(label for end in SERVICE_GRAPH_ENDS for label in end)
    return _fill(f"sum<by>({rate_of(SERVICE_GRAPH)}) > 0", by, "", rate)


def team_queries(queries: Queries) -> list[SignalQuery]:
    """Returns the queries that a service's entry in oncall.toml gives, as templates."""
    given = {
        standard.ERRORS: queries.errors,
        standard.LATENCY: queries.latency,
        standard.REQUESTS: queries.traffic,
        standard.CPU: queries.cpu,
        standard.MEMORY: queries.memory,
    }
    found = []
    for signal, query in given.items():
        if query:
            scale = " / 100" if signal == standard.ERRORS and _gives_percent(query) else ""
            template = f"max({query.replace(RATE_INTERVAL, '<rate>')}){scale}"
            found.append(SignalQuery(signal, template))
    return found


def select(metric: str, *matchers: str) -> str:
    """Returns a selector with a `<match>` placeholder for a service's label matchers."""
    return series_of(metric, "<match>", *matchers)


def rate_of(metric: str, *matchers: str) -> str:
    return f"rate({select(metric, *matchers)}[<rate>])"


def _gives_percent(query: str) -> bool:
    """Whether the query multiplies by 100. Its values cannot show that: 0.5 may be 50% or 0.5%."""
    try:
        nodes = nodes_of(parse_promql(query.replace(RATE_INTERVAL, "1m")))
    except ValueError:
        return False
    operations = [(str(n.op), n.lhs, n.rhs) for n in nodes if isinstance(n, ast.BinaryExpr)]
    multiplied = any(sign == "*" and any(map(_is_100, sides)) for sign, *sides in operations)
    return multiplied and not any(sign == "/" and _is_100(right) for sign, _, right in operations)


def _is_100(node: ast.Expr) -> bool:
    if isinstance(node, ast.ParenExpr):
        return _is_100(node.expr)
    return isinstance(node, ast.NumberLiteral) and node.val == 100


def _combined(
    signal: Signal, how: str, inner: str, metric: str, labels: Collection[str]
) -> SignalQuery:
    by = tuple(label for label in IDENTITY_LABELS if label in labels)
    if not (metric.startswith(("container_", "kube_pod_")) and "pod" in labels):
        return SignalQuery(signal, f"{how}<by>({inner})", metric, by, metric=metric)
    # Here `job` and `service` name the kubelet or the exporter, so the workload comes from the
    # pod's name.
    by = (*(label for label in by if label not in SERVICE_LABELS), "workload")
    named = f'label_replace({inner}, "workload", "$1", "pod", "(.+?){POD_SUFFIX}")'
    # kube-state-metrics only repeats what the cluster says, so it is not independent evidence.
    origin: Origin = "cluster" if metric.startswith("kube_") else "metrics"
    template, single = f"{how}<by>({named})", f"{how}({inner})"
    return SignalQuery(signal, template, metric, by, origin, single, metric=metric, from_pods=True)


def _fill(template: str, by: Sequence[str], matchers: str, rate: float) -> str:
    seconds = math.ceil(rate)
    text = template.replace("<by>", f" by ({', '.join(map(written, by))}) " if by else "")
    text = text.replace("<rate>", f"{seconds}s" if seconds % 60 else f"{seconds // 60}m")
    text = text.replace("<seconds>", str(seconds))
    if not matchers:
        return text.replace("{<match>}", "").replace("<match>,", "").replace(",<match>}", "}")
    # Last, so that nothing in a label's value is mistaken for a placeholder.
    return text.replace("<match>", matchers)
