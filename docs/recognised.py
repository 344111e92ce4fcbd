"""The tables of recognised.md, from the code's own tables and from `docs.examples`."""

from agent.actions.definitions import ACTIONS
from agent.actions.request import VERBS
from agent.detect.cluster.problem import FaultKind
from agent.signals.components import COMPONENTS
from agent.signals.components.jobs import reporting_job
from agent.signals.components.schema import Check, alternatives, metrics_of
from agent.signals.proxies import PROXY_VIEWS
from agent.topology.labels import SERVICE_LABELS
from docs import examples
from docs.markdown import codes, table
from stores.types.environments import ENVIRONMENT_LABELS

# By how the names of its metrics begin. Any other is named after its first word.
_PROXIES = {
    "haproxy_": "HAProxy",
    "nginx_ingress_": "ingress-nginx",
    "nginx_vts_": "nginx VTS",
    "apisix_": "APISIX",
    "response_": "Linkerd",
}
# By a check's name, where the label of its signal is not plain enough.
_CHECKS = {
    "hangs": "hanging",
    "slow": "slowness",
    "slower": "slowness",
    "locks": "locks",
    "long_query": "long transactions",
    "misses": "misses",
    "disk_io": "disk load",
    "run_queue": "load",
    "expired": "expiry",
    "expiring": "expiry",
    "late": "late start",
}
# For the faults whose own names are not plain enough.
_FAULTS = {
    FaultKind.BAD_NODE: "node not ready or under pressure",
    FaultKind.PROXY_DOWN: "kube-proxy down",
    FaultKind.OOM_KILLED: "killed for lack of memory",
    FaultKind.IMAGE_PULL: "image cannot be pulled",
    FaultKind.MISSING_SECRET: "missing Secret",
    FaultKind.MISSING_CONFIG_MAP: "missing ConfigMap",
    FaultKind.INIT_FAILING: "init container failing",
    FaultKind.RUN_FAILED: "failed Job or pod",
    FaultKind.CANNOT_START: "container cannot start",
    FaultKind.QUOTA: "quota exceeded",
    FaultKind.UNBOUND_CLAIM: "unbound volume claim",
    FaultKind.WRONG_PORT: "Service with a wrong port",
    FaultKind.NO_ENDPOINTS: "Service with no endpoints",
    FaultKind.ABORTED_ROLLOUT: "aborted Argo Rollout",
}


def parts() -> dict[str, str]:
    faults = (_FAULTS.get(kind, kind.replace("_", " ")) for kind in FaultKind)
    error_lines = ((sign, codes(lines)) for sign, lines in examples.ERROR_LINES.items())
    return {
        "labels": _labels(),
        "requests": _request_metrics(),
        "proxies": _proxies(),
        "components": _components(),
        "faults": f"The bot finds these faults: {'; '.join(faults)}.",
        "error lines": table(("Sign of an error", "Examples"), error_lines),
        "stack traces": f"The bot reads stack traces from {', '.join(examples.STACK_TRACES)}.",
        "actions": table(("Say", "Acts on", "Switch"), map(_action, VERBS)),
        "phrases": _phrases(),
    }


def _labels() -> str:
    services, environments = (
        codes(name.replace(".", "_") for name in names)
        for names in (SERVICE_LABELS, ENVIRONMENT_LABELS)
    )
    return (
        f"A service is named by the first of these labels that a series has: {services}. "
        f"Its environment comes from {environments}."
    )


def _request_metrics() -> str:
    rows = (
        (convention, f'`{metric}{{{label}="{value}"}}`')
        for convention, (metric, label, value) in examples.REQUEST_METRICS.items()
    )
    return table(("Convention", "Example of a failure"), rows)


def _proxies() -> str:
    titles = []
    for view in PROXY_VIEWS:
        for name in (*view.counters, *view.histograms):
            known = (title for prefix, title in _PROXIES.items() if name.startswith(prefix))
            titles.append(next(known, name.partition("_")[0].title()))
    return f"The bot reads the metrics of {', '.join(dict.fromkeys(titles))}."


def _components() -> str:
    """Entries that differ only in their exporter share a row."""
    markers: dict[tuple[str, str], list[str]] = {}
    for each in filter(None, (*COMPONENTS, reporting_job("NAME_last_success_timestamp"))):
        title = each.kind if each.kind == "certificate" else each.title
        checks = ", ".join(dict.fromkeys(map(_subject, each.checks)))
        found_by = markers.setdefault((title[0].upper() + title[1:], checks), [])
        found_by += (metrics_of(marker)[0] for marker in alternatives(each.marker))
    rows = ((title, codes(names), checks) for (title, checks), names in markers.items())
    return table(("Component", "Found by", "Checks"), rows)


def _subject(check: Check) -> str:
    return _CHECKS.get(check.name, check.signal.label)


def _action(verb: str) -> tuple[str, str, str]:
    if verb not in examples.ORDERS:
        raise SystemExit(f"Add an example of {verb!r} to ORDERS in docs/examples.py.")
    action = ACTIONS[verb]
    targets = ", ".join(getattr(action, "kinds", ["A firing alert"]))
    return codes(examples.ORDERS[verb]), targets, f"`{action.opt_in}`" if action.opt_in else ""


def _phrases() -> str:
    rows = [(codes(phrases), result) for result, phrases in examples.SHORTCUTS.items()]
    rows.append((codes(examples.FOLLOW_UPS), "An answer from the findings, or from your model"))
    return table(("Say", "You get"), rows)
