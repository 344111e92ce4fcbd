"""Writes the lines about rollouts and other changes."""

from collections.abc import Sequence

from agent.detect.changes import ClusterChange, history_command
from agent.detect.log_patterns import gist
from agent.detect.observations import Change
from agent.diagnosis.changes import NotBlamedReason
from agent.diagnosis.result import Attribution
from agent.report.facts import first, joined, title
from agent.report.result import Fact, ListedChange
from agent.sweep.case import Case
from agent.wording import clock, code, lapse, period, plain
from stores.kubernetes.commands import in_context
from stores.types.evidence import Reading
from stores.types.telemetry import Entity, LogLine, Query, Window

_NOUNS = {"rollout": "rollout", "restart": "restart", "config": "config change", "scale": "scaling"}
_ROLLOUTS_SHOWN = 3
_NOT_BLAMED_SHOWN = 2


def noun_of(change: Change | ClusterChange) -> str:
    return _NOUNS.get(change.kind, "change")


def change_fact(case: Case, found: Attribution) -> Fact | None:
    """Returns the line about the blamed change, or else about the cause's last change, if any."""
    if found.blamed is None:
        return _unchanged(case, found.cause.entity)
    change, record = found.blamed.change, found.blamed.record
    gap = case.trouble.start - change.time
    when = f"{lapse(gap)} earlier" if gap >= 1 else "just then"
    if record:
        return _recorded(record, when)
    line = next(line for line in case.collected.deploy_lines if line.time == change.time)
    return Fact(f"Logged {when}: {code(gist(line.text))}", (logged_reading(case, line),))


def logged_reading(case: Case, line: LogLine) -> Reading:
    query = Query(line.source, line.stream, Window(line.time - 5, line.time + 5))
    said = f"Logged at {clock(line.time, case.scope, seconds=True)}: {gist(line.text)}"
    return Reading(query, "observed", "logs", said)


def deploys_fact(case: Case, found: Attribution, changes: Sequence[ListedChange]) -> Fact | None:
    """Lists the deploys seen only in metrics or logs, of services affected or asked about."""
    near = [*case.unhealthy, *case.named]
    blamed = found.blamed.change.time if found.blamed else None
    own = [c for c in changes if c.kind in ("version", "logged") and c.entity in near]
    facts = [c.fact for c in own if c.time != blamed]
    return joined("Deployed around then: ", first(facts, _ROLLOUTS_SHOWN), "; ") if facts else None


def successor_fact(case: Case, found: Attribution) -> Fact | None:
    """Returns the rollout that followed the blamed one, unless the first line has it."""
    blamed = found.blamed
    if not (blamed and blamed.successor) or (blamed.undo and case.is_present):
        return None
    verb = "Rolled back" if blamed.undo else "Rolled out again"
    return Fact(
        f"{verb} at {clock(blamed.successor.time, case.scope)}", (blamed.successor.reading,)
    )


def not_blamed_fact(case: Case, found: Attribution) -> Fact | None:
    """Returns the "Not blamed" line: the changes near the onset, each with the reason."""
    reasons: dict[NotBlamedReason, str] = {
        "too_late": "it came after the problem began",
        "no_difference": "it changed nothing",
        "victim": f"its trouble comes from {title(case, found.cause.entity)}",
        "unaffected": "I saw no trouble in that service",
    }
    phrases = [
        Fact(
            f"the {clock(change.time, case.scope)} {noun_of(change)} of "
            f"{title(case, case.topology.resolve(change.service))} ({reasons[reason]})",
            (change.reading,),
        )
        for change, reason in found.not_blamed
    ]
    return joined("Not blamed: ", first(phrases, _NOT_BLAMED_SHOWN), "; ") if phrases else None


def rollouts_fact(case: Case) -> Fact | None:
    """Lists the newest rollouts, and first those of a service that was asked about."""
    rollouts = [change for change in case.changes if change.kind == "rollout"]
    rollouts.sort(key=lambda change: case.topology.resolve(change.service) not in case.named)
    phrases = [
        Fact(
            f"{title(case, case.topology.resolve(change.service))} at "
            f"{clock(change.time, case.scope)} ({plain(change.difference)})",
            (change.reading,),
        )
        for change in rollouts
    ]
    return joined("Recent rollouts: ", first(phrases, _ROLLOUTS_SHOWN), "; ") if phrases else None


def _recorded(change: ClusterChange, when: str) -> Fact:
    if change.kind != "rollout":
        return Fact(f"Changed {when}: {plain(change.summary.removesuffix('.'))}", (change.reading,))
    text = f"Rolled out {when} (revision {change.revision}): {plain(change.difference)}"
    return Fact(text, (change.reading,))


def _unchanged(case: Case, entity: Entity) -> Fact | None:
    snapshot = case.snapshot_of(workload := case.workload(entity))
    near = (c for c in case.changes if c.service == workload and c.kind != "restart")
    if snapshot is None or snapshot.unchecked or workload is None:
        return None
    if earlier := next((change for change in near if change.time <= case.trouble.start), None):
        return _recorded(earlier, f"{lapse(case.trouble.start - earlier.time)} earlier")
    if workload not in snapshot.workloads:
        # A Job or a bare pod has no history that could show that nothing changed.
        return None
    command = f"kubectl {history_command(snapshot.workloads[workload])} -n {workload.namespace}"
    looked = Window(case.scope.window.start, case.trouble.start)
    said = f"{workload.name}: no rollout or config change in {period(looked, case.scope)}."
    query = Query("kubernetes", in_context(command, snapshot.context), looked)
    reading = Reading(query, "observed", "cluster", said)
    return Fact(f"{title(case, entity)} had no rollout or config change before this", (reading,))
