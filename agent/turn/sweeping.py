"""Runs a sweep inside a turn, and records the incident that it finds."""

from dataclasses import replace

from agent.events import Findings
from agent.incidents.episodes import with_symptom
from agent.incidents.incident import Incident
from agent.parsing.inquiry import Inquiry
from agent.report.result import Report, Topic
from agent.turn.check_context import check_context
from agent.turn.commits import start_commits
from agent.turn.context import Turn
from agent.turn.findings import checked_findings
from agent.turn.pasted import is_about_a_paste
from agent.turn.redaction import redacted_entity
from agent.turn.related import Related, related_to
from agent.turn.state import State, incident_of
from agent.turn.unevaluated import with_unevaluated_rule
from stores.types.evidence import Symptom
from stores.types.telemetry import Entity


async def run_sweep(inquiry: Inquiry, state: State, turn: Turn) -> tuple[Findings, State]:
    """Returns the checked findings, and a state update that holds the incident if there is one."""
    turn.progress("Sweeping the telemetry")
    return await recorded(await turn.deps.sweeper.sweep(inquiry), inquiry, state, turn)


async def recorded(
    report: Report, inquiry: Inquiry, state: State, turn: Turn
) -> tuple[Findings, State]:
    """Like `run_sweep`, for a sweep that has already run."""
    turn.sweeps.append(report)
    report = await with_unevaluated_rule(report, inquiry, turn)
    findings = await checked_findings(
        report, turn.evidence_log, lambda text: check_context(text, state, turn)
    )
    if report.signature is None or report.onset is None:
        return findings, State()
    entity, now = findings.suspects[0].identity, turn.scope.now
    await turn.deps.memory.observe(turn.question.thread, entity, now, report.signature)
    lines: dict[Topic, list[str]] = {}
    for fact, line in zip(report.facts, findings.facts, strict=True):
        if fact.topic:
            lines.setdefault(fact.topic, []).append(line)
    incident = Incident(
        turn=state["turn"],
        seen_at=now,
        since=report.window.start,
        entity=entity,
        affected=[redacted_entity(each) for each in report.affected],
        signature=report.signature,
        changed_at=report.change.time if report.change else None,
        onset=report.onset,
        end=report.end,
        conclusion=findings.lead(),
        symptom=_symptom(report, entity),
        rollback=report.rollback,
        remedy=report.remedy,
        cause=findings.cause,
        rollouts=list(report.rollouts),
        release=report.release,
        lines=lines,
    )
    await turn.deps.timelines.add(turn.question.thread, incident.entry())
    if incident.symptom is None:
        timeline = await turn.deps.timelines.of(turn.question.thread)
        incident = with_symptom(incident, timeline.incidents)
    return findings, State(incident=incident.model_dump(mode="json"))


def _symptom(report: Report, suspect: Entity) -> Symptom | None:
    """Returns the report's symptom, with the entities on which an action could fix it."""
    suspects = [suspect, *filter(None, [report.workload])]
    if remedy := report.remedy:
        suspects.append(Entity(remedy.name, remedy.namespace))
    if suspect.kind != "service":
        # A problem in a queue, volume or database is often fixed in the services that use it.
        suspects += map(redacted_entity, report.affected)
    symptom = report.symptom
    return symptom and replace(symptom, onset=report.onset, suspects=tuple(dict.fromkeys(suspects)))


async def post_findings(findings: Findings, update: State, turn: Turn) -> Related:
    """Publishes the findings with the runbook and the earlier incidents that match them."""
    related = await related_to(incident_of(update), turn)
    # "Nothing unusual" would read as an all-clear for what was pasted, which the sweep did not
    # read.
    if not (findings.verdict == "nothing_unusual" and is_about_a_paste(turn)):
        await turn.publish(related.added_to(findings))
        start_commits(incident_of(update), turn)
    return related
