"""Containers that will not start, keep dying, or fail their probes."""

from collections.abc import Iterator
from dataclasses import dataclass

from agent.detect.cluster.problem import (
    RECOVERY_SECONDS,
    SETTLING_SECONDS,
    FaultKind,
    Problem,
    changed_at,
    is_false,
    missing_reference,
    quoted,
)
from agent.topology.cluster_snapshot import Snapshot
from agent.wording import counted
from stores.kubernetes import Event, Json, Object, timestamp
from stores.types.telemetry import Window

_PULL_FAILURES = {"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"}
_START_FAILURES = {"CreateContainerConfigError", "CreateContainerError", "RunContainerError"}
# A kubelet waits this long before each restart.
_BACK_OFFS = (10, 20, 40, 80, 160, 300)
_LOOP_RESTARTS = 3
_STUCK_INIT_SECONDS = 600


@dataclass(frozen=True, slots=True)
class Container:
    """One container of a pod, with its spec and status."""

    pod: Object
    spec: Json
    status: Json
    # Whether it must finish before the others start. False for a sidecar among the init containers.
    init: bool

    @property
    def name(self) -> str:
        return str(self.spec["name"])

    @property
    def has_run(self) -> bool:
        return bool(self.state("running") or self.last_exit)

    @property
    def title(self) -> str:
        return f"{'Init container' if self.init else 'Container'} {self.name}"

    @property
    def restarts(self) -> int:
        return int(self.status.get("restartCount", 0))

    @property
    def last_exit(self) -> Json:
        return self.state("terminated") or self.status.get("lastState", {}).get("terminated", {})

    @property
    def exited_at(self) -> float:
        return timestamp(self.last_exit.get("finishedAt"))

    @property
    def last_run_seconds(self) -> float:
        # A container that never started has the epoch as its start.
        return self.exited_at - (timestamp(self.last_exit.get("startedAt")) or self.exited_at)

    def state(self, name: str) -> Json:
        return self.status.get("state", {}).get(name) or {}


def containers(pod: Object) -> Iterator[Container]:
    for specs, statuses in (
        ("initContainers", "initContainerStatuses"),
        ("containers", "containerStatuses"),
    ):
        by_name = {status["name"]: status for status in pod.status.get(statuses, ())}
        for spec in pod.spec.get(specs, ()):
            init = specs == "initContainers" and spec.get("restartPolicy") != "Always"
            yield Container(pod, spec, by_name.get(spec["name"], {}), init)


def diagnose_container(container: Container, snapshot: Snapshot, window: Window) -> Problem | None:
    """The container's worst problem, or None.

    `window` ends now. An out-of-memory kill from before its start no longer counts.
    """
    may_end = container.init or container.pod.spec.get("restartPolicy", "Always") != "Always"
    if may_end and container.state("terminated").get("exitCode") == 0:
        return None
    return (
        _not_starting(container, snapshot)
        or _out_of_memory(container, snapshot, window)
        or _crashing(container, snapshot, window.end)
        or _not_ready(container, snapshot, window.end)
    )


def _not_starting(container: Container, snapshot: Snapshot) -> Problem | None:
    pod, waiting = container.pod, container.state("waiting")
    reason, message = waiting.get("reason", ""), waiting.get("message", "")
    since = changed_at(pod, "Ready") or pod.created
    if reason in _PULL_FAILURES:
        image = container.spec["image"]
        # While it backs off, only an event has the reason, as the last of a chain of causes.
        failures = [e.message for e in snapshot.events(pod, "Failed") if f'"{image}"' in e.message]
        why = (failures[0] if failures else message).rpartition(f'"{image}": ')[2]
        text = f"Image {image} cannot be pulled: {quoted(why) or reason}"
        return Problem(FaultKind.IMAGE_PULL, pod, text, since)
    if reason in _START_FAILURES:
        kind, why = missing_reference(message) or (FaultKind.CANNOT_START, quoted(message))
        return Problem(kind, pod, f"{container.title} cannot start: {why or reason}", since)
    return None


def _out_of_memory(container: Container, snapshot: Snapshot, window: Window) -> Problem | None:
    if container.last_exit.get("reason") != "OOMKilled":
        return None
    if container.exited_at < window.start and container.state("running"):
        return None
    limit = container.spec.get("resources", {}).get("limits", {}).get("memory")
    text = (
        f"{container.title} ran out of memory and was killed (OOMKilled, "
        f"{f'limit {limit}' if limit else 'no limit'}, {counted(container.restarts, 'restart')})"
    )
    # A container that was killed repeatedly has recovered only once it has run longer than last
    # time.
    stable_after = max(
        RECOVERY_SECONDS, container.last_run_seconds if container.restarts > 1 else 0
    )
    recovered = container.status.get("ready") and window.end - container.exited_at > stable_after
    since, until = _first_exit(container, snapshot), container.exited_at if recovered else None
    return Problem(FaultKind.OOM_KILLED, container.pod, text, since, until)


def _crashing(container: Container, snapshot: Snapshot, now: float) -> Problem | None:
    lately = now - container.exited_at < RECOVERY_SECONDS
    looping = container.state("waiting").get("reason") == "CrashLoopBackOff" or (
        lately
        and container.restarts >= _LOOP_RESTARTS
        and container.last_run_seconds < RECOVERY_SECONDS
    )
    probe = _probe_failure(container, snapshot, "Liveness", "Startup") if lately else None
    # A probe also fails when its container has just died. The kubelet kills only after several.
    threshold = container.spec.get("livenessProbe", {}).get("failureThreshold", 3)
    killed = probe and probe.count >= threshold and abs(probe.last - container.exited_at) < 120
    if not (looping or killed):
        return None
    pod, restarts = container.pod, counted(container.restarts, "restart")
    since = _first_exit(container, snapshot)
    if probe and killed:
        text = f"{container.title} is restarted by its probe ({restarts}): {quoted(probe.message)}"
        return Problem(FaultKind.PROBE_FAILING, pod, text, min(since, probe.first))
    code = container.last_exit.get("exitCode", "unknown")
    text = f"{container.title} keeps crashing (exit code {code}, {restarts})"
    if exit_message := container.last_exit.get("message"):
        text += f": {quoted(exit_message)}"
    return Problem(
        FaultKind.INIT_FAILING if container.init else FaultKind.CRASH_LOOP, pod, text, since
    )


def _not_ready(container: Container, snapshot: Snapshot, now: float) -> Problem | None:
    pod, started = container.pod, timestamp(container.state("running").get("startedAt"))
    if not started or container.status.get("ready"):
        return None
    if container.init:
        text = f"{container.title} has not finished, so the pod cannot start"
        stuck = now - started > _STUCK_INIT_SECONDS
        return Problem(FaultKind.INIT_FAILING, pod, text, started) if stuck else None
    since = max(started, changed_at(pod, "Ready"))
    delay = container.spec.get("readinessProbe", {}).get("initialDelaySeconds", 0)
    starting = container.status.get("started") is False
    if starting or now - since < SETTLING_SECONDS + max(started + delay - since, 0):
        return None
    probe = _probe_failure(container, snapshot, "Readiness")
    why = quoted(probe.message) if probe else "its readiness probe fails"
    return Problem(FaultKind.PROBE_FAILING, pod, f"{container.title} is not ready: {why}", since)


def _probe_failure(container: Container, snapshot: Snapshot, *probes: str) -> Event | None:
    events = _events(container, snapshot, "Unhealthy")
    return next((event for event in events if event.message.startswith(probes)), None)


def _events(container: Container, snapshot: Snapshot, reason: str) -> list[Event]:
    own = ("", container.name)
    return [event for event in snapshot.events(container.pod, reason) if event.container in own]


def _first_exit(container: Container, snapshot: Snapshot) -> float:
    """Estimates when the restarts began.

    Kubernetes does not record this: a pod keeps only its last exit, and its Ready condition changes
    on each restart.
    """
    pod, earlier = container.pod, max(container.restarts - 1, 0)
    started = timestamp(pod.status.get("startTime")) or pod.created
    last = container.exited_at or started
    waits = sum(_BACK_OFFS[:earlier]) + max(earlier - len(_BACK_OFFS), 0) * _BACK_OFFS[-1]
    run = container.last_run_seconds
    # A few restarts in a long life are separate events, not one loop.
    is_regular = container.restarts >= _LOOP_RESTARTS and earlier * run <= last - started
    estimate = max(last - waits - earlier * run, started) if is_regular else last
    back_offs = [event.first for event in _events(container, snapshot, "BackOff")]
    # Unless the loop covers most of the pod's life, the restart count includes older incidents, so
    # use the events instead.
    if back_offs and last - estimate < (last - started) / 2:
        estimate = last
    unready = [changed_at(pod, "Ready")] if is_false(pod, "Ready") else []
    return min(filter(None, (estimate, *back_offs, *unready)))
