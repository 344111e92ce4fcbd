"""Cluster objects as short lines of text."""

from collections.abc import Iterator, Sequence

from agent.detect.cluster import Container, containers, failed_container, job_state
from agent.scope import Scope
from agent.tools.cluster.subject import is_ready, restarts
from agent.topology.pods import has_failed
from agent.wording import clock, counted, excerpt, listing
from stores.kubernetes import Event, Object, template_difference

_NODE_TROUBLES = ("Pressure", "Unavailable")
_SETTINGS = 30
_DULL_SETTINGS = (
    "terminationMessage",
    "imagePullPolicy",
    "volumeMounts",
    "securityContext",
    ".protocol",
    ".scheme",
    "successThreshold",
)


def workload_row(workload: Object) -> str:
    images = [container["image"] for container in workload.template["spec"]["containers"]]
    parts = [f"{workload.ready} of {workload.wanted} ready"]
    if workload.updated < workload.wanted:
        parts.append(f"{workload.updated} updated")
    if workload.spec.get("paused"):
        parts.append("paused")
    if owner := workload.controller:
        parts.append(f"managed by {owner['kind']} {owner['name']}")
    return f"{_named(workload)} ({workload.kind}): {', '.join(parts)}, {listing(images, 3)}"


def job_row(job: Object, scope: Scope) -> str:
    images = [container["image"] for container in job.template["spec"]["containers"]]
    state = job_state(job, scope)
    failures = counted(job.status.get("failed", 0), "failed pod")
    created = f"created {clock(job.created, scope)}"
    return f"{_named(job)} (Job): {state}, {failures}, {created}, {listing(images, 3)}"


def settings_row(workload: Object) -> str:
    """Returns the containers' settings. They go through the template diff, which hides secrets."""
    spec = {"spec": {"containers": workload.template["spec"]["containers"]}}
    settings = [
        excerpt(f"{change.field}={change.after}", 160)
        for change in template_difference({}, spec).changes
        if not any(dull in change.field for dull in _DULL_SETTINGS)
    ]
    settings.sort(key=lambda setting: ("resources." not in setting, "Probe." in setting))
    return f"Settings: {listing(settings, _SETTINGS)}"


def autoscaler_row(autoscaler: Object) -> str:
    spec, current = autoscaler.spec, autoscaler.status.get("currentReplicas", 0)
    row = f"Autoscaler: {current} replicas, range {spec.get('minReplicas')}–{spec['maxReplicas']}"
    if autoscaler.condition("ScalingActive").get("status") == "False":
        return (
            f"{row}, not working: {excerpt(autoscaler.condition('ScalingActive')['message'], 200)}"
        )
    return f"{row}, at its maximum" if current >= spec["maxReplicas"] else row


def budget_row(budget: Object) -> str:
    allowed = counted(budget.status.get("disruptionsAllowed", 0), "eviction")
    return f"Disruption budget {budget.name} allows {allowed} now"


def quota_row(quota: Object) -> str:
    used, hard = quota.status.get("used", {}), quota.status.get("hard", {})
    amounts = [f"{name} {used.get(name, 0)} of {limit}" for name, limit in hard.items()]
    return f"Quota {quota.name}: {listing(amounts, 8)}"


def pod_row(pod: Object, scope: Scope) -> str:
    parts = [_pod_state(pod), counted(restarts(pod), "restart")]
    latest = max(containers(pod), key=lambda container: (container.restarts, container.exited_at))
    latest = failed_container(pod) or latest
    if latest.last_exit and (latest.restarts or has_failed(pod)):
        parts.append(f"last exit {exit_phrase(latest, scope)}")
    parts.append(f"created {clock(pod.created, scope)}")
    if node := pod.spec.get("nodeName"):
        parts.append(f"on {node}")
    return f"{_named(pod)}: {', '.join(parts)}"


def exit_phrase(container: Container, scope: Scope) -> str:
    """Returns a phrase such as `OOMKilled (code 137) at 14:05`."""
    ended = container.last_exit
    when = clock(container.exited_at, scope)
    return f"{ended.get('reason', 'Error')} (code {ended.get('exitCode')}) at {when}"


def node_row(node: Object, pods: int) -> str:
    return f"{node.name}: {', '.join(node_troubles(node)) or 'Ready'}, {counted(pods, 'pod')} seen"


def node_troubles(node: Object) -> Iterator[str]:
    for condition in node.status.get("conditions", ()):
        if condition["type"] == "Ready" and condition["status"] != "True":
            yield "NotReady"
        elif condition["status"] == "True" and condition["type"].endswith(_NODE_TROUBLES):
            yield condition["type"]
    if node.spec.get("unschedulable"):
        yield "cordoned"


def events_row(alike: Sequence[Event], scope: Scope) -> str:
    """Returns one line for similar events about several objects, quoting the newest."""
    newest = max(alike, key=lambda event: event.last)
    first = min(event.first for event in alike)
    times = "–".join(dict.fromkeys(clock(time, scope) for time in (first, newest.last)))
    others = len({event.name for event in alike}) - 1
    about = f"{newest.kind} {newest.namespace}/{newest.name}".replace(" /", " ")
    return (
        f"{'Warning ' if newest.warning else ''}{newest.reason} "
        f"{sum(event.count for event in alike):,}× {times}, {about}"
        f"{f' and {others} more' if others else ''}: {excerpt(newest.message, 240)}"
    )


def _named(item: Object) -> str:
    return f"{item.namespace}/{item.name}"


def _pod_state(pod: Object) -> str:
    if "deletionTimestamp" in pod.metadata:
        return "Terminating"
    if is_ready(pod):
        return "ready"
    for container in containers(pod):
        if reason := container.state("waiting").get("reason"):
            return f"Init:{reason}" if container.init else str(reason)
    phase = pod.status.get("reason") or pod.status.get("phase", "Unknown")
    return "running but not ready" if phase == "Running" else str(phase)
