"""Reads a suspect's pod log from Kubernetes, for when the log store has none of its lines."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from agent.detect.cluster import Container, containers, failed_container
from agent.detect.log_events import events_of
from agent.detect.log_patterns import Group, group_lines
from agent.detect.period import UNSURE_SECONDS
from agent.sweep.logs import SURGE
from agent.sweep.reads import Reads
from stores.kubernetes import Cluster, Object
from stores.kubernetes.commands import in_context
from stores.logs.error_lines import is_error_line
from stores.types.telemetry import LogLine, Query, Window

_LAST_LINES = 3


@dataclass(frozen=True, slots=True)
class PodError:
    """An error pattern in one pod's log that surged during the incident."""

    pod: str
    group: Group
    lines_read: int
    query: Query


@dataclass(frozen=True, slots=True)
class LastLines:
    """The last events that a failed pod logged. A stack trace is one event."""

    pod: str
    lines: Sequence[LogLine]
    query: Query


async def last_lines(cluster: Cluster, pods: Sequence[Object], reads: Reads) -> LastLines | None:
    """Reads the newest failed pod's log. Returns None if there is none, or its log is gone."""
    failed = filter(None, map(failed_container, pods))
    container = max(failed, key=lambda each: each.exited_at, default=None)
    if container is None:
        return None
    log = await reads.alone("kubernetes", cluster.logs, container.pod, container.name)
    if not (log and log.lines):
        return None
    lines = (await asyncio.to_thread(events_of, log.lines))[-_LAST_LINES:]
    window = Window(lines[0].time, log.lines[-1].time)
    query = Query("kubernetes", _command(container, cluster), window)
    return LastLines(container.pod.name, lines, query)


async def pod_error(
    cluster: Cluster, pods: Sequence[Object], trouble: Window, reads: Reads
) -> PodError | None:
    """Returns an error that surged during the incident, from one pod's log, or None."""
    started = [container for pod in pods for container in containers(pod) if container.has_run]
    if not started:
        return None
    # Prefer an unready container. While it waits to restart, its log is that of the crashed run.
    container = min(started, key=lambda each: bool(each.status.get("ready")))
    pod = container.pod
    log = await reads.alone("kubernetes", cluster.logs, pod, container.name)
    group = await asyncio.to_thread(_risen, log.lines, trouble) if log else None
    if log is None or group is None:
        return None
    query = Query("kubernetes", _command(container, cluster), trouble)
    return PodError(pod.name, group, len(log.lines), query)


def _command(container: Container, cluster: Cluster) -> str:
    pod = container.pod
    command = f"kubectl logs {pod.name} -n {pod.namespace} -c {container.name}"
    return in_context(command, cluster.context)


def _risen(lines: Sequence[LogLine], trouble: Window) -> Group | None:
    """Returns the first error pattern whose share of the log surged during the incident."""

    def split(some: Sequence[LogLine]) -> tuple[int, int]:
        before = sum(line.time < trouble.start - UNSURE_SECONDS for line in some)
        return before, sum(trouble.start <= line.time <= trouble.end for line in some)

    events = events_of(lines)
    all_before, all_during = split(events)
    for group in group_lines(filter(is_error_line, events)):
        before, during = split(group.lines)
        if during and during * all_before >= SURGE * before * all_during:
            return group
    return None
