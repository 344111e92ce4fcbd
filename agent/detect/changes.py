"""Finds changes that people made in the cluster: rollouts, ConfigMap updates and manual scaling."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from agent.scope import Scope
from agent.topology.cluster_snapshot import Snapshot, cached_per_snapshot, grouped
from agent.wording import clock, excerpt
from stores.kubernetes import (
    Json,
    Kind,
    Object,
    Releases,
    Revision,
    each_rollout,
    predecessor,
    template_difference,
)
from stores.kubernetes.commands import read_in
from stores.types.evidence import Reading
from stores.types.telemetry import Entity, Query

ChangeKind = Literal["rollout", "restart", "config", "scale"]

_SUMMARY_CHANGES = 3
_READING_CHANGES = 12
# A rollout scales its ReplicaSets up and down for about this long at most.
_ROLLOUT_SECONDS = 900
# Written in either order, depending on the version of Kubernetes.
_SCALED = re.compile(r"(?=.* from (?P<before>\d+))(?=.* to (?P<after>\d+))")
_CONFIG_MAP_KEYS = ("configMap", "configMapRef", "configMapKeyRef")


@dataclass(frozen=True, slots=True)
class ClusterChange:
    """One change to a workload, with the evidence for it."""

    service: Entity
    time: float
    # A restart is a rollout with no real change to the pod template.
    kind: ChangeKind
    # One sentence of plain text.
    summary: str
    reading: Reading
    workload_kind: Kind
    # Set for a rollout or a restart.
    revision: int | None = None
    # The last good revision. Set only if the workload still runs this change's template.
    rollback_to: int | None = None
    # For a rollout: what it changed, and whether it went back to an older template.
    difference: str = ""
    is_undo: bool = False
    # Whether this template has run before. It may be older or newer than the one it replaced.
    is_return: bool = False


@cached_per_snapshot
def find_changes(snapshot: Snapshot, scope: Scope) -> list[ClusterChange]:
    """The changes within the scope's window, newest first."""
    updated = (
        m for m in snapshot.all(Kind.CONFIG_MAP) if _within(max(m.written, m.created), scope)
    )
    config_maps = grouped(updated, lambda each: each.namespace)
    changes: list[ClusterChange] = []
    for service, workload in snapshot.workloads.items():
        changes += _rollouts(service, workload, snapshot, scope)
        changes += _scaling(service, workload, snapshot, scope)
        for config_map in config_maps.get(service.namespace, ()):
            if config_map.name in config_maps_in(workload.template):
                changes += _config_update(service, workload, config_map, scope)
    for service, jobs in snapshot.jobs.items():
        changes += _between_runs(service, jobs, scope)
    changes.sort(key=lambda change: (-change.time, -(change.revision or 0)))
    return [replace(each, reading=read_in(each.reading, snapshot.context)) for each in changes]


def history_command(workload: Object) -> str:
    """The kubectl arguments that show a workload's revisions, without the namespace."""
    if workload.kind is Kind.ROLLOUT:
        return f"argo rollouts get rollout {workload.name}"
    return f"rollout history {workload.kind.lower()}/{workload.name}"


def describe_revision(
    revision: Revision, history: Sequence[Revision], limit: int, *, brief: bool = False
) -> str:
    """What a revision changed, naming at most `limit` fields."""
    before = predecessor(revision, history)
    if before is None:
        images = (container["image"] for container in revision.template["spec"]["containers"])
        return f"image {', '.join(images)}; no earlier revision is kept"
    difference = template_difference(before.template, revision.template)
    if not difference.changes:
        return "a restart, with nothing changed"
    text = "; ".join(
        excerpt(change.brief if brief else str(change), 300)
        for change in difference.changes[:limit]
    )
    if len(difference.changes) > limit:
        text += f"; and {len(difference.changes) - limit} more"
    if revision.earlier_numbers:
        text += f" (a return to revision {revision.earlier_numbers[-1]})"
    return text


def _rollouts(
    service: Entity, workload: Object, snapshot: Snapshot, scope: Scope
) -> Iterator[ClusterChange]:
    history = snapshot.histories.get(workload.uid, ())
    seen = {each.revision: each.time for each in scope.rollouts if each.is_of(service)}
    blamed = [each.revision for each in scope.rollouts if each.is_of(service) and each.is_blamed]
    releases = Releases(history)
    for revision in each_rollout(history, seen):
        before = predecessor(revision, history)
        if before is None or not _within(revision.time, scope):
            continue
        changed = bool(template_difference(before.template, revision.template).changes)
        # Compare templates, not revision numbers: a later restart renumbers the same template.
        running = not template_difference(revision.template, workload.template).changes
        # After an undo, the previous revision is the bad one, so it is no rollback target.
        is_undo = releases.is_older(revision, than=before)
        short, long = (
            describe_revision(revision, history, limit)
            for limit in (_SUMMARY_CHANGES, _READING_CHANGES)
        )
        summary, detail = (f"Revision {revision.number}: {text}." for text in (short, long))
        command = history_command(workload)
        can_go_back = changed and running and not is_undo
        yield ClusterChange(
            service,
            revision.time,
            "rollout" if changed else "restart",
            summary,
            _reading(service, revision.time, detail, command, scope),
            workload.kind,
            revision.number,
            (releases.last_good(blamed) or before).number if can_go_back else None,
            describe_revision(revision, history, _SUMMARY_CHANGES, brief=True),
            is_undo,
            bool(revision.earlier_numbers),
        )


def _between_runs(service: Entity, jobs: Sequence[Object], scope: Scope) -> Iterator[ClusterChange]:
    """Yields a change for each Job whose pod spec differs from the previous Job's.

    A CronJob has no revision history, so its Jobs are the only record of a change.
    """
    for before, job in pairwise(sorted(jobs, key=lambda each: (each.created, each.name))):
        # The labels of the two always differ, because they hold the Job's name.
        specs = ({"spec": each.template["spec"]} for each in (before, job))
        if _within(job.created, scope) and (changes := template_difference(*specs).changes):
            fields = "; ".join(excerpt(str(each), 300) for each in changes[:_SUMMARY_CHANGES])
            summary = f"Job {job.name} differs from the run before it: {fields}."
            reading = _reading(service, job.created, summary, f"describe job {job.name}", scope)
            yield ClusterChange(service, job.created, "config", summary, reading, Kind.JOB)


def _config_update(
    service: Entity, workload: Object, config_map: Object, scope: Scope
) -> Iterator[ClusterChange]:
    time = max(config_map.written, config_map.created)
    new = time == config_map.created
    # A ConfigMap created together with the workload or its rollout is not a separate change.
    if time > max(workload.created, workload.written if new else 0):
        summary = f"ConfigMap {config_map.name} was {'re-created' if new else 'updated'}."
        command = f"get configmap {config_map.name} -o yaml --show-managed-fields"
        reading = _reading(service, time, f"{summary} Its contents were not read.", command, scope)
        yield ClusterChange(service, time, "config", summary, reading, workload.kind)


def _scaling(
    service: Entity, workload: Object, snapshot: Snapshot, scope: Scope
) -> Iterator[ClusterChange]:
    """Yields the workload's latest scaling, if a person did it.

    An autoscaler's scaling is left out, because it is an effect of an incident and not a cause.
    """
    events = snapshot.events(workload, "ScalingReplicaSet")
    if not events or service in snapshot.autoscalers:
        return
    time, scaled = events[0].last, _SCALED.match(events[0].message)
    rollouts = [workload.created, *(r.time for r in snapshot.histories.get(workload.uid, ()))]
    by_hand = time > max(rollouts) + _ROLLOUT_SECONDS
    if scaled and by_hand and _within(time, scope) and int(scaled["after"]) == workload.wanted:
        summary = f"Scaled from {scaled['before']} to {scaled['after']} replicas."
        command = f"describe {workload.kind.lower()} {workload.name}"
        reading = _reading(service, time, summary, command, scope)
        yield ClusterChange(service, time, "scale", summary, reading, workload.kind)


def config_maps_in(part: Json) -> Iterator[str]:
    """The ConfigMaps that a template names in env, envFrom, volumes and projected volumes."""
    for key, value in part.items():
        for inner in value if isinstance(value, list) else (value,):
            if isinstance(inner, dict):
                if key in _CONFIG_MAP_KEYS:
                    yield inner.get("name", "")
                yield from config_maps_in(inner)


def _within(time: float, scope: Scope) -> bool:
    return scope.window.start <= time <= scope.window.end


def _reading(service: Entity, time: float, text: str, command: str, scope: Scope) -> Reading:
    query = Query("kubernetes", f"kubectl {command} -n {service.namespace}", scope.window)
    heading = f"{service.name} in {service.namespace}, at {clock(time, scope, seconds=True)}"
    return Reading(query, "observed", "cluster", f"{heading}: {text}")
