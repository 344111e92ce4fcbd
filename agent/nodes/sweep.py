"""Code looks first: runs the sweep and posts what it found."""

from agent import prompts
from agent.events import Findings
from agent.experience import Experience, experience_of
from agent.grounds import grounds_for
from agent.proposing import lead
from agent.state import Incident, State, incident_of
from agent.sweep import Focus, describe
from agent.turn import Turn
from agent.wording import admitted
from guards.rubric import review_findings


async def sweep(state: State, turn: Turn) -> State:
    turn.progress("Sweeping the telemetry")
    findings, update = await look(turn.focus, state, turn)
    known = await post(findings, update, turn)
    inventory = await turn.kit.sweeper.inventory(turn.scope, findings.suspects)
    brief = prompts.brief(findings.text, admitted(inventory))
    if known.runbook:
        brief += prompts.runbook(known.runbook.name, known.runbook.text)
        update["runbook"] = known.runbook.model_dump()
    return update | State(brief=brief + prompts.hints(known.hints), brief_turn=state["turn"])


async def post(findings: Findings, learnt: State, turn: Turn) -> Experience:
    """Publishes the findings together with what the team knows of such trouble."""
    known = await experience_of(incident_of(learnt), turn)
    await turn.publish(known.added_to(findings))
    return known


async def look(focus: Focus, state: State, turn: Turn) -> tuple[Findings, State]:
    """Checked findings, and what the thread should remember of them."""
    found = await turn.kit.sweeper.sweep(focus)
    findings = describe(found, turn.notebook.cite)
    text = admitted(findings.text)
    review = await review_findings(text, await grounds_for(text, state, turn))
    findings = findings.model_copy(
        update={
            "text": review.text,
            "evidence": review.evidence,
            "traces": review.traces,
            "suspects": [
                suspect.model_copy(update={"reason": admitted(suspect.reason)})
                for suspect in findings.suspects
            ],
        }
    )
    if found.signature is None or found.onset is None:
        return findings, State()
    service, now = found.suspects[0].service, turn.scope.now
    await turn.kit.memory.observe(turn.question.thread, service, now, found.signature)
    incident = Incident(
        turn=state["turn"],
        seen_at=now,
        since=found.window.start,
        service=service,
        namespace=found.suspects[0].namespace,
        affected=[each.name for each in found.affected],
        signature=found.signature,
        changed_at=found.change.time if found.change else None,
        onset=found.onset,
        end=found.end,
        conclusion=lead(findings),
        symptom=found.symptom,
        rollback=found.rollback,
    )
    return findings, State(incident=incident.model_dump(mode="json"))
