"""The `pod_logs` tool."""

import asyncio
from dataclasses import dataclass

from agent.detect.cluster import Container, containers, failed_container
from agent.detect.log_events import entries_of, events_of
from agent.parsing.times import parse_window
from agent.scope import Scope
from agent.tools.cluster.rows import exit_phrase
from agent.tools.cluster.subject import Selection, find_subject, is_ready
from agent.tools.log_rows import describe_lines
from agent.tools.tool import Arguments
from agent.topology.names import GetTopology
from agent.wording import counted, excerpt, listing, period
from stores.errors import BadQuery, StoreError
from stores.kubernetes import Cluster, Object, PodLog
from stores.logs.error_lines import is_error_line
from stores.types.evidence import Reading, Status, Trouble
from stores.types.telemetry import Query, Window

MAX_PODS = 2
_PATTERNS = 6
_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"
_SIDECARS = ("istio-proxy", "linkerd-proxy")


class PodLogArguments(Arguments):
    name: str
    namespace: str = ""
    container: str = ""
    contains: str = ""
    start: str = ""


@dataclass(frozen=True, slots=True)
class _Run:
    container: Container
    previous: bool

    @property
    def command(self) -> str:
        pod, flag = self.container.pod, " --previous" if self.previous else ""
        return f"kubectl logs {pod.name} -n {pod.namespace} -c {self.container.name}{flag}"


async def read_pod_logs(
    topology: GetTopology, cluster: Cluster, arguments: PodLogArguments, scope: Scope
) -> list[Reading]:
    try:
        since = parse_window(arguments.start, "", scope).start if arguments.start else None
    except ValueError as error:
        raise BadQuery("kubernetes", str(error)) from error
    name, namespace = arguments.name, arguments.namespace
    subject = await find_subject(cluster, topology, name, namespace, scope, since=scope.now)
    if subject.service is None:
        raise BadQuery("kubernetes", "no name was given", "Name a workload or a pod.")
    if not subject.pods:
        why = [fault.detail for fault in subject.faults] + list(subject.snapshot.unchecked)
        query = Query("kubernetes", f"kubectl get pods {subject.flag}", scope.window)
        text = f"No pod of {subject.title} was found, so there are no logs. {' '.join(why)}"
        return [Reading(query, "empty", "cluster", text.strip())]
    runs = [
        run
        for pod in subject.pods[:MAX_PODS]
        for run in _runs(_container(pod, arguments.container.strip()))
    ]
    return await asyncio.gather(
        *(_read(cluster, run, subject, since, arguments.contains) for run in runs)
    )


def _container(pod: Object, name: str) -> Container:
    """Returns the named container, or else one that is not ready, or else the application's."""
    choices = list(containers(pod))
    if name:
        if named := [container for container in choices if container.name == name]:
            return named[0]
        names = listing([container.name for container in choices], 10)
        raise BadQuery("kubernetes", f"{pod.name} has no such container", f"It has {names}.")
    if failed := failed_container(pod):
        return failed
    if not is_ready(pod):
        for container in choices:
            if not container.status.get("ready") and container.has_run:
                return container
    default = pod.annotations.get(_DEFAULT_CONTAINER)
    regular = [container for container in choices if container.spec in pod.spec["containers"]]
    return min(regular, key=lambda c: (c.name != default, c.name in _SIDECARS))


def _runs(container: Container) -> list[_Run]:
    """Returns the runs whose logs to read.

    While a container waits to restart, its current log is the crashed run's, so that is read once.
    """
    if "terminated" not in container.status.get("lastState", {}):
        return [_Run(container, previous=False)]
    crashed = [_Run(container, previous=True)]
    return crashed if container.state("waiting") else [_Run(container, previous=False), *crashed]


async def _read(
    cluster: Cluster, run: _Run, subject: Selection, since: float | None, contains: str
) -> Reading:
    container, scope = run.container, subject.scope
    heading = f"Pod {container.pod.name} (one of {len(subject.pods)}), container {container.name}"
    if run.previous:
        heading += f", the run that ended {exit_phrase(container, scope)}"
    try:
        log = await cluster.logs(container.pod, container.name, since=since, previous=run.previous)
    except StoreError as error:
        query = Query("kubernetes", run.command, scope.window)
        return Reading(query, "failed", "logs", f"{heading}: {error.reason}.")
    # Grouping thousands of lines would block the event loop.
    return await asyncio.to_thread(_summarise, log, run, heading, subject, contains)


def _summarise(log: PodLog, run: _Run, heading: str, subject: Selection, contains: str) -> Reading:
    scope = subject.scope
    if not log.lines:
        query = Query("kubernetes", run.command, scope.window)
        why = "It wrote nothing then" if run.container.has_run else "It has not started"
        if log.truncated:
            why = "Its lines were too long to read"
        return Reading(query, "empty", "logs", f"{heading}: no lines. {why}.")
    span = Window(log.lines[0].time, log.lines[-1].time)
    lines = [
        event
        for event in events_of(log.lines)
        if any(contains.casefold() in entry.text.casefold() for entry in entries_of(event))
    ]
    heading += f": {counted(len(log.lines), 'line')}, {period(span, scope)}"
    if log.truncated:
        heading += " (there are more; counts are of these only)"
    if contains:
        heading += f"; {len(lines):,} hold {excerpt(contains, 60)!r}"
    errors = [line.time for line in lines if is_error_line(line)]
    service = subject.snapshot.service(run.container.pod)
    status: Status = "truncated" if log.truncated else "observed" if lines else "empty"
    return Reading(
        Query("kubernetes", run.command, span),
        status,
        "logs",
        "\n".join((f"{heading}.", *describe_lines(lines, scope, _PATTERNS))),
        (Trouble(service, Window(errors[0], errors[-1])),) if errors else (),
    )
