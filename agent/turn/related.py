"""Finds the runbook and the earlier incidents that match a sweep's findings."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from agent.events import Findings
from agent.incidents.incident import Incident
from agent.incidents.memory import PastIncident
from agent.incidents.runbooks import Clues, Part
from agent.turn.context import Turn


@dataclass(frozen=True, slots=True)
class Related:
    runbook: Part | None
    # Lines of Markdown, one for each earlier incident.
    hints: list[str]

    def added_to(self, findings: Findings) -> Findings:
        lines = [f"Runbook: {self.runbook.name}"] if self.runbook else []
        text = "\n\n".join([findings.text, *lines, *self.hints])
        return findings.model_copy(update={"text": text})


async def related_to(incident: Incident | None, turn: Turn) -> Related:
    runbook, recalled = await asyncio.gather(runbook_for(incident, turn), _recall(incident, turn))
    return Related(runbook, [_hint(each, turn) for each in recalled])


async def runbook_for(incident: Incident | None, turn: Turn) -> Part | None:
    deps, question = turn.deps, turn.question
    if deps.runbooks is None:
        return None
    named = await deps.sweeper.named(question.subject, turn.scope)
    services = [service.name for service in named]
    errors: Sequence[str] = ()
    if incident:
        services, errors = [incident.entity.name, *services], sorted(incident.signature.messages)
    alert = question.alert
    clues = Clues(
        text="\n".join([question.subject, *errors]),
        alerts=[alert.name] if alert else [],
        services=services,
        other_services={service.name for service in await deps.sweeper.services()},
        page=alert.runbook if alert else "",
        anchor=alert.runbook_anchor if alert else "",
    )
    return await asyncio.to_thread(deps.runbooks.find, clues)


async def _recall(incident: Incident | None, turn: Turn) -> list[PastIncident]:
    if incident is None:
        return []
    memory, question = turn.deps.memory, turn.question
    said = await memory.store.recalled_in(question.thread)

    async def may_recall(thread: str) -> bool:
        is_news = thread != question.thread and said.get(thread, question.turn) == question.turn
        return is_news and await question.may_recall(thread)

    recalled = await memory.recall(incident.entity, incident.signature, may_recall)
    for each in recalled:
        await memory.store.note_recall(question.thread, question.turn, each.thread)
    return recalled


def _hint(past: PastIncident, turn: Turn) -> str:
    day = datetime.fromtimestamp(past.at, turn.scope.zone)
    return f"**Seen before**, on {day.day} {day:%b} (a hint, not evidence). {past.text}"
