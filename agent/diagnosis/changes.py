"""Decides which change is to blame, which are not, and whether to offer a rollback.

A rollback is offered only if the first suspect's latest change is a rollout that altered its pod
template before the onset. A config change, a plain restart, an undo and a deploy that is seen only
in logs get none.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from agent.detect.changes import ClusterChange
from agent.detect.cluster import FaultKind
from agent.detect.observations import Change
from agent.ranking.result import Cause
from agent.scope import SeenRollout
from agent.sweep.case import Case
from stores.types.telemetry import Entity

NotBlamedReason = Literal["too_late", "no_difference", "victim", "unaffected"]
"""Why a change near the onset is not blamed. `victim`: its service depends on the cause."""

_MORE_SERVED = 1.2
_NEAR_SECONDS = 600.0


@dataclass(frozen=True, slots=True)
class RollbackTarget:
    """A workload whose newest rollout is blamed for an ongoing incident."""

    service: Entity
    kind: str
    name: str
    # The revision to go back to.
    revision: int


@dataclass(frozen=True, slots=True)
class BlamedChange:
    """The change that is blamed for an incident."""

    change: Change
    # The cluster's record of it. None if it is known only from a log line.
    record: ClusterChange | None
    # The workload's newest rollout, if one has followed the rollout that is blamed.
    successor: ClusterChange | None

    @property
    def undo(self) -> ClusterChange | None:
        """The later rollout that rolled this change back, if there is one."""
        return self.successor if self.successor and self.successor.is_undo else None


def blamed_change(case: Case) -> BlamedChange | None:
    """Returns the change to blame for the first suspect's problem, if there is one.

    Returns None if a traffic surge, a node failure or a dependency explains the incident.
    """
    first = case.ranking.suspects[0]
    change, faults = first.change, {fault.kind for fault in first.faults}
    if change is None or first.inherited or is_surge(first) or faults == {FaultKind.BAD_NODE}:
        return None
    beside_the_point = FaultKind.ZERO_REPLICAS in faults and change.kind != "scale"
    if beside_the_point or change.time > case.trouble.start + case.collected.grid.step:
        return None
    own = [each for each in case.changes if case.topology.resolve(each.service) == first.entity]
    record = next((c for c in own if (c.time, c.kind) == (change.time, change.kind)), None)
    later = (c for c in own if c.kind == change.kind == "rollout" and c.time > change.time)
    return BlamedChange(change, record, next(later, None))


def seen_rollouts(case: Case, blamed: BlamedChange | None) -> tuple[SeenRollout, ...]:
    """Returns the first suspect's rollouts, to be stored with the thread.

    Kubernetes renumbers a revision that it reuses, so a later sweep could not reconstruct them.
    """
    guilty = blamed.record if blamed else None
    return tuple(
        SeenRollout(each.service, each.revision, each.time, each.is_return, each == guilty)
        for each in case.changes
        if each.kind == "rollout" and each.revision
        if case.topology.resolve(each.service) == case.suspects[0]
    )


def is_surge(cause: Cause) -> bool:
    """Whether the cause's traffic has at least doubled, other than through retries.

    Retries are recognised because they add neither successful requests nor traffic in the callers.
    """
    anomalies = {anomaly.kind: anomaly for anomaly in cause.anomalies}
    traffic, errors = anomalies.get("traffic"), anomalies.get("errors")
    if traffic is None or not traffic.after >= 2 * traffic.before > 0:
        return False
    served = traffic.after * (1 - (errors.after if errors else 0))
    return traffic.inherited or served > _MORE_SERVED * traffic.before


def rollback_of(case: Case, blamed: BlamedChange | None) -> RollbackTarget | None:
    """Returns the rollback that would undo the blamed change, if there is one to offer."""
    record = blamed.record if blamed else None
    if record is None or record.rollback_to is None:
        return None
    if not case.subject.admits(record.service, case.topology):
        return None
    return RollbackTarget(
        record.service, record.workload_kind, record.service.name, record.rollback_to
    )


def changes_not_blamed(
    case: Case, blamed: BlamedChange | None
) -> Iterator[tuple[ClusterChange, NotBlamedReason]]:
    """Yields the changes near the onset that are not blamed, each with the reason why not."""
    onset, affected = case.trouble.start, case.ranking.suspects[0].affected
    guilty = (blamed.record, blamed.successor) if blamed else ()
    for change in case.changes:
        entity = case.topology.resolve(change.service)
        near = abs(change.time - onset) <= _NEAR_SECONDS and change.kind != "scale"
        if not near or change in guilty or entity not in {*case.unhealthy, *case.named}:
            continue
        if change.time > onset:
            yield change, "too_late"
        elif change.kind == "restart":
            yield change, "no_difference"
        elif entity in affected:
            yield change, "victim"
        elif entity not in case.unhealthy:
            yield change, "unaffected"
