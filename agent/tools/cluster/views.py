"""The `kubernetes` tool: workloads, pods, events, rollouts and nodes."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agent.detect.changes import describe_revision, find_changes, history_command
from agent.detect.cluster import wrong_addresses
from agent.detect.log_patterns import template
from agent.detect.observations import Fault
from agent.scope import Scope
from agent.tools.cluster import rows
from agent.tools.cluster.subject import Selection, find_subject, is_ready
from agent.tools.tool import Arguments
from agent.topology.cluster_snapshot import grouped
from agent.topology.names import GetTopology
from agent.topology.pods import workload_among
from agent.wording import clock, counted, period
from stores.errors import Denied
from stores.kubernetes import WORKLOADS, Cluster, Event, Kind, Object
from stores.types.evidence import Reading, Status
from stores.types.telemetry import DAY, Query, Window

MAX_ROWS = 20
MAX_FAULTS = 8
_CHANGES_SECONDS = DAY
_REVISION_CHANGES = 8


class ViewArguments(Arguments):
    show: Literal["workloads", "pods", "events", "rollouts", "nodes"] = "workloads"
    name: str = ""
    namespace: str = ""


@dataclass(frozen=True, slots=True)
class _Table:
    command: str
    heading: str
    # Worst first.
    rows: Sequence[str]
    # The kinds of object that the rows were read from.
    kinds: Sequence[Kind]
    faults: Sequence[Fault] = ()
    why_empty: str = "Check the namespace."


async def read_view(
    topology: GetTopology, cluster: Cluster, arguments: ViewArguments, scope: Scope
) -> list[Reading]:
    if arguments.show == "nodes":
        subject = await find_subject(cluster, topology, "", "all", scope, since=scope.now)
        return [_reading(_nodes(subject, arguments.name.strip().lower()), subject)]
    lately = Window(min(scope.window.start, scope.now - _CHANGES_SECONDS), scope.now)
    since = lately.start if arguments.show == "rollouts" else scope.window.start
    subject = await find_subject(
        cluster, topology, arguments.name, arguments.namespace, scope, since=since
    )
    match arguments.show:
        case "workloads" if subject.workload:
            table = await _workload(cluster, subject, subject.workload)
        case "workloads" | "rollouts" if subject.jobs:
            table = _jobs(subject)
        case "workloads" if not subject.service:
            table = _workloads(subject)
        case "events":
            table = await _events(cluster, subject)
        case "rollouts" if subject.workload:
            table = await _history(cluster, subject, subject.workload)
        case "rollouts":
            table = _changes(subject, lately)
        case _:
            table = _pods(subject)
    return [_reading(table, subject)]


def _reading(table: _Table, subject: Selection) -> Reading:
    snapshot, scope = subject.snapshot, subject.scope
    heading, status = _outcome(table, subject)
    lines = [heading]
    lines += _capped(
        [f"Fault: {each.text}" for fault in table.faults for each in fault.readings],
        MAX_FAULTS,
        "fault",
    )
    if table.faults and subject.service:
        wrong = wrong_addresses(snapshot, subject.service, scope)
        lines += _capped([f"In its environment: {each.text}." for each in wrong], 3, "address")
    lines += _capped(table.rows, MAX_ROWS, "row")
    if snapshot.unchecked:
        lines.append(f"Not checked: {'; '.join(snapshot.unchecked)}.")
    return Reading(
        Query("kubernetes", f"kubectl {table.command}", Window(scope.window.start, scope.now)),
        status,
        "cluster",
        "\n".join(lines),
        tuple(
            shown
            for fault in table.faults[:MAX_FAULTS]
            for each in fault.readings
            for shown in each.faults
        ),
    )


def _outcome(table: _Table, subject: Selection) -> tuple[str, Status]:
    incomplete = not subject.snapshot.partial.isdisjoint(table.kinds)
    if table.rows:
        cut = incomplete or len(table.rows) > MAX_ROWS or len(table.faults) > MAX_FAULTS
        return f"{table.heading}:", "truncated" if cut else "observed"
    if incomplete:
        return f"Nothing could be seen of {subject.title}.", "failed"
    return f"{table.heading}. {table.why_empty}", "empty"


def _capped(lines: Sequence[str], limit: int, noun: str) -> Sequence[str]:
    if len(lines) <= limit:
        return lines
    return [*lines[:limit], f"Not shown: {counted(len(lines) - limit, f'more {noun}')}."]


def _workloads(subject: Selection) -> _Table:
    workloads = subject.snapshot.workloads
    faulty = grouped((f for f in subject.faults if not f.background), lambda fault: fault.entity)
    ordered = sorted(
        workloads, key=lambda s: (s not in faulty, workloads[s].ready >= workloads[s].wanted, s)
    )
    short = sum(workload.ready < workload.wanted for workload in workloads.values())
    return _Table(
        f"get deployments,statefulsets,daemonsets {subject.flag}",
        f"{counted(len(workloads), 'workload')} in {subject.title}, {short} short of ready pods",
        [
            ", ".join((rows.workload_row(workloads[s]), *(f.kind for f in faulty.get(s, ()))))
            for s in ordered
        ],
        WORKLOADS,
        subject.faults,
    )


async def _workload(cluster: Cluster, subject: Selection, workload: Object) -> _Table:
    snapshot, scope = subject.snapshot, subject.scope
    service = snapshot.service(workload)
    quotas, budgets = await asyncio.gather(
        _if_permitted(cluster, Kind.QUOTA, workload.namespace),
        _if_permitted(cluster, Kind.DISRUPTION_BUDGET, workload.namespace),
    )
    lines = [rows.workload_row(workload), rows.settings_row(workload)]
    if autoscaler := snapshot.autoscalers.get(service):
        lines.append(rows.autoscaler_row(autoscaler))
    lines += (rows.budget_row(budget) for budget in budgets if _covers(budget, workload))
    lines += map(rows.quota_row, quotas)
    changes = [change for change in find_changes(snapshot, scope) if change.service == service]
    lines += (f"At {clock(change.time, scope)}: {change.summary}" for change in changes[:3])
    lines += (rows.pod_row(pod, scope) for pod in subject.pods)
    command = f"describe {workload.kind.lower()} {workload.name} {subject.flag}"
    return _Table(command, subject.title, lines, (workload.kind, Kind.POD), subject.faults)


def _jobs(subject: Selection) -> _Table:
    scope = subject.scope
    changes = (c for c in find_changes(subject.snapshot, scope) if c.service == subject.service)
    return _Table(
        f"get jobs,pods {subject.flag}",
        f"{counted(len(subject.jobs), 'run')} of {subject.title}, newest first",
        [
            *(rows.job_row(job, scope) for job in subject.jobs),
            *(change.summary for change in changes),
            *(rows.pod_row(pod, scope) for pod in subject.pods),
        ],
        (Kind.JOB, Kind.POD),
        subject.faults,
    )


async def _if_permitted(cluster: Cluster, kind: Kind, namespace: str) -> Sequence[Object]:
    try:
        return (await cluster.list(kind, namespace)).items
    except Denied:
        return ()


def _covers(budget: Object, workload: Object) -> bool:
    wanted = budget.spec.get("selector", {}).get("matchLabels")
    return bool(wanted and wanted.items() <= workload.pod_labels.items())


def _pods(subject: Selection) -> _Table:
    pods, workload = subject.pods, subject.workload
    which = subject.pod.name if subject.pod else f"-l '{workload.selector}'" if workload else ""
    return _Table(
        " ".join(filter(None, ("get pods", which, subject.flag, "-o wide"))),
        f"{counted(len(pods), 'pod')} of {subject.title}, {sum(map(is_ready, pods))} ready",
        [rows.pod_row(pod, subject.scope) for pod in pods],
        (Kind.POD,),
        subject.faults,
        f"It wants {workload.wanted}." if workload else "Check the namespace.",
    )


async def _events(cluster: Cluster, subject: Selection) -> _Table:
    found = await cluster.list(Kind.EVENT, subject.namespace)
    groups = [
        alike
        for owned in _events_by_workload(map(Event.parse, found.items), subject).values()
        for alike in grouped(owned, _gist).values()
    ]
    groups.sort(key=lambda alike: (not alike[0].warning, -max(event.last for event in alike)))
    events = [event for alike in groups for event in alike]
    warnings = sum(event.warning for event in events)
    heading = f"{counted(len(events), 'event')} for {subject.title}, {counted(warnings, 'warning')}"
    if found.truncated:
        heading += f" (among the first {len(found.items):,}; there are more)"
    return _Table(
        f"get events {subject.flag}",
        heading,
        [rows.events_row(alike, subject.scope) for alike in groups],
        (Kind.EVENT,),
        subject.faults if subject.service else (),
        "Kubernetes keeps events for about an hour.",
    )


def _gist(event: Event) -> tuple[str, ...]:
    return (
        event.namespace,
        event.kind,
        event.reason,
        template(event.message.replace(event.name, "")),
    )


def _events_by_workload(events: Iterable[Event], subject: Selection) -> dict[str, list[Event]]:
    """Groups events by workload, using the objects' names, since the pods are often gone."""
    snapshot = subject.snapshot
    names = {service.name for service in (*snapshot.workloads, *snapshot.pods, *snapshot.jobs)}
    wanted = (event for event in events if not subject.pod or event.name == subject.pod.name)
    owned = grouped(wanted, lambda event: workload_among(event.name, names))
    return {subject.service.name: owned.get(subject.service.name, [])} if subject.service else owned


async def _history(cluster: Cluster, subject: Selection, workload: Object) -> _Table:
    history = await cluster.history(workload)
    lines = [
        f"Revision {revision.number}{' (current)' if revision is history[-1] else ''}, "
        f"{'about' if revision.earlier_numbers else 'at'} "
        f"{clock(revision.time, subject.scope, seconds=True)}: "
        f"{describe_revision(revision, history, _REVISION_CHANGES)}"
        for revision in reversed(history)
    ]
    return _Table(
        f"{history_command(workload)} {subject.flag}",
        f"{counted(len(history), 'revision')} of {rows.workload_row(workload)}",
        lines,
        (workload.kind,),
        [fault for fault in subject.faults if not fault.background],
        "Its controller has not made one yet.",
    )


def _changes(subject: Selection, window: Window) -> _Table:
    scope = replace(subject.scope, window=window)
    changes = [
        change
        for change in find_changes(subject.snapshot, scope)
        if subject.service in (None, change.service)
    ]
    return _Table(
        f"get replicasets,controllerrevisions {subject.flag}",
        f"{counted(len(changes), 'change')} to {subject.title}, {period(window, scope)}",
        [
            f"{clock(change.time, scope, seconds=True)} "
            f"{change.service.namespace}/{change.service.name}: {change.summary}"
            for change in changes
        ],
        WORKLOADS,
        why_empty="Only workloads, their ConfigMaps and the runs of CronJobs are tracked.",
    )


def _nodes(subject: Selection, name: str) -> _Table:
    snapshot = subject.snapshot
    pods = Counter(pod.spec.get("nodeName") for pod in snapshot.all(Kind.POD))
    nodes = [node for node in snapshot.all(Kind.NODE) if name in node.name]
    nodes.sort(key=lambda node: (not any(rows.node_troubles(node)), node.name))
    return _Table(
        "get nodes",
        counted(len(nodes), "node"),
        [rows.node_row(node, pods[node.name]) for node in nodes],
        (Kind.NODE,),
        [fault for fault in subject.faults if fault.kind == "bad_node"],
        "Leave the name out to see them all.",
    )
