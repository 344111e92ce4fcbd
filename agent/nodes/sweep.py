"""Code looks first: runs the sweep and posts what it found."""

from agent import prompts
from agent.events import Findings
from agent.grounds import grounds_for
from agent.proposing import lead
from agent.state import Incident, State
from agent.sweep import Focus, describe
from agent.turn import Turn
from guards.redaction import redact
from guards.rubric import review_findings


async def sweep(state: State, turn: Turn) -> State:
    turn.progress("Sweeping the telemetry")
    alert = turn.question.alert
    focus = Focus(
        turn.question.subject, turn.scope, alert.labels, alert.expression, alert.started_at
    )
    findings, update = await look(focus, state, turn)
    await turn.publish(findings)
    inventory = await turn.kit.sweeper.inventory(turn.scope, findings.suspects)
    update["brief"] = prompts.brief(findings.text, redact(inventory))
    update["brief_turn"] = state["turn"]
    return update


async def look(focus: Focus, state: State, turn: Turn) -> tuple[Findings, State]:
    """Checked findings, and what the thread should remember of them."""
    found = await turn.kit.sweeper.sweep(focus)
    findings = describe(found, turn.notebook.cite)
    text = redact(findings.text)
    review = await review_findings(text, await grounds_for(text, state, turn))
    findings = findings.model_copy(
        update={
            "text": review.text,
            "evidence": review.evidence,
            "traces": review.traces,
            "suspects": [
                suspect.model_copy(update={"reason": redact(suspect.reason)})
                for suspect in findings.suspects
            ],
        }
    )
    if found.verdict != "suspect":
        return findings, State()
    incident = Incident(
        turn=state["turn"],
        since=found.window.start,
        conclusion=lead(findings),
        symptom=found.symptom,
        rollback=found.rollback,
    )
    return findings, State(incident=incident.model_dump(mode="json"))
