"""Answers "is it still failing?" and "has it recovered?" for the thread's incident."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.health.recovery import NO_ALL_CLEAR, Recovery
from agent.incidents.alerts import Alert
from agent.incidents.incident import Incident
from agent.parsing.times import find_window
from agent.shortcuts.figures import cited_figures
from agent.shortcuts.follow_ups import is_follow_up
from agent.shortcuts.lookups import ASKS_TO_SEE
from agent.turn.context import Turn
from agent.turn.record import read_alerts, read_record
from agent.turn.state import State, incident_of
from agent.wording import code, excerpt
from stores.types.telemetry import Entity

ABOUT_RECOVERY = re.compile(
    r"(?i)\b(still|recover\w*|better|fixed|resolved|back to normal"
    r"|(?:it|this|that|incident|outage) (?:all )?over)\b"
)
_QUESTION = re.compile(r"(?i)^\W*(?:is|are|has|have|did|does|do)\b|\?\W*$")
_OPEN_QUESTION = re.compile(
    r"(?i)\b(?:what|which|who|why|how|when|where|any(?! ?more| better)\w*)\b"
)


@dataclass(frozen=True, slots=True)
class RecoveryAnswer:
    text: str
    # The incident with its end, if that has just been proven.
    update: State


async def recovery_answer(state: State, turn: Turn) -> RecoveryAnswer | None:
    """Returns a yes, a no or "I cannot tell", or None if the question needs another answer."""
    incident = incident_of(state)
    if incident is None or (named := await _services_asked_about(incident, turn)) is None:
        return None
    recovery, update = await _measured(incident, turn), State()
    if recovery is None or recovery.verdict == "unknown":
        if not _is_yes_or_no(turn.question.text):
            return None
        swept, update = await _swept(incident, turn)
        # A sweep can show trouble that the symptom hides, but not settle a doubt about it.
        if recovery is None or (swept and swept.verdict == "not_recovered"):
            recovery = swept
    text = await _answer_text(incident, recovery, named, turn) if recovery else ""
    return RecoveryAnswer(text, update) if text else None


async def asks_if_over(incident: Incident | None, turn: Turn) -> bool:
    """Whether the question asks only if the thread's incident goes on, and names no service."""
    if not (incident and _is_yes_or_no(turn.question.text)):
        return False
    return await _services_asked_about(incident, turn) == []


def _is_yes_or_no(text: str) -> bool:
    asks_more = _OPEN_QUESTION.search(text) or ASKS_TO_SEE.match(text) or is_follow_up(text)
    return bool(_QUESTION.search(text)) and not asks_more


async def _services_asked_about(incident: Incident, turn: Turn) -> list[Entity] | None:
    """Returns the services, if any, that a question about the incident's recovery names.

    Returns None if it is not about a recovery, or names another time or service.
    """
    text, scope = turn.question.text, turn.scope
    if not ABOUT_RECOVERY.search(text) or find_window(text, scope.now, scope.zone):
        return None
    named = await turn.deps.sweeper.named(text, scope)
    # A name that exists in several places means the incident's, unless the question gives a place.
    involved = {each.name for each in named if incident.involves(each)}
    return list(named) if all(each.name in involved for each in named) else None


async def _measured(incident: Incident, turn: Turn) -> Recovery | None:
    """Measures the incident's symptom, if it has one."""
    # An incident that had ended before the sweep is not what the person is seeing now.
    if incident.end is not None or incident.symptom is None:
        return None
    record = await read_record(turn, measured=True)
    return await record.recovery(record.timeline.history_of(incident.symptom))


async def _swept(incident: Incident, turn: Turn) -> tuple[Recovery | None, State]:
    """Sweeps the incident again, and records its end unless a symptom will show that."""
    turn.progress("Sweeping the telemetry")
    entities, update = [incident.entity, *incident.affected], State()
    if (found := await turn.deps.sweeper.recheck(entities, incident.onset, turn.scope)) is None:
        return None, update
    if found.end and not (incident.end or incident.symptom):
        ended = incident.model_copy(update={"end": found.end})
        entry = ended.entry()
        await turn.deps.timelines.add(turn.question.thread, replace(entry, key=f"{entry.key}:end"))
        update = State(incident=ended.model_dump(mode="json"))
    marks = (f"[{turn.evidence_log.cite(reading)}]" for reading in found.readings)
    return replace(found.recovery, text=" ".join([found.recovery.text, *marks])), update


async def _answer_text(
    incident: Incident, recovery: Recovery, named: Sequence[Entity], turn: Turn
) -> str:
    """Returns the answer, after the figures of an affected service that the question names."""
    rule = incident.symptom and incident.symptom.rule
    alerts = await read_alerts(turn) or filter(None, [turn.question.alert])
    # Only a measurement of the symptom evaluates its rule.
    evaluated = rule.name if rule and incident.end is None else None
    verdict = _verdict(recovery, [each for each in alerts if each.name != evaluated])
    measured = incident.symptom.service if incident.symptom else incident.entity
    if all(each.name == measured.name for each in named):
        return verdict
    own = await _own_figures(incident, turn)
    return f"{own}\n\nAs for its cause: {verdict}" if own else ""


def _verdict(recovery: Recovery, alerts: Sequence[Alert]) -> str:
    """Returns the recovery's text behind an opening that answers the question.

    `alerts` are those whose rule was not evaluated, so that only their sender can end them.
    """
    if recovery.verdict == "not_recovered":
        return f"**It is still going on.** {recovery.text}"
    if recovery.verdict == "unknown":
        return f"**I cannot tell yet whether it is over.** {recovery.text}"
    firing = [each.name for each in alerts if each.firing and not each.is_heartbeat]
    if not firing:
        return f"{recovery.lead('**It has recovered.**')} {recovery.text}"
    note = f"I have not seen the alert {code(excerpt(firing[0], 80))} end."
    return f"{NO_ALL_CLEAR} {recovery.text} {note}"


async def _own_figures(incident: Incident, turn: Turn) -> str:
    """Measures the service that the question names, which is not the one with the symptom."""
    sweeper, text, scope = turn.deps.sweeper, turn.question.text, turn.scope
    label = incident.symptom.label if incident.symptom else "errors"
    for words in (text, f"{text} {label}"):
        if drawn := await sweeper.charts(words, scope, onset=incident.onset):
            return cited_figures(drawn, turn)
    return ""
