"""Loads the record of a thread's incident."""

from agent.incidents.alerts import Alert, AlertGroup
from agent.incidents.record import IncidentRecord
from agent.turn.context import Turn


async def read_record(turn: Turn, *, measured: bool = False) -> IncidentRecord:
    """Loads the thread's record. With `measured`, each symptom is first measured up to now."""
    deps, thread = turn.deps, turn.question.thread
    metrics = deps.sources.metrics
    return IncidentRecord(
        scope=turn.scope,
        timeline=await deps.timelines.measured(
            thread, metrics if measured else None, turn.scope.now
        ),
        entries=await deps.journal.read(thread, ["alert", "findings", "answer"]),
        alerts=await read_alerts(turn),
        metrics=metrics,
        confirm=deps.sweeper.confirm,
        cite=turn.evidence_log.cite,
    )


async def read_alerts(turn: Turn) -> list[Alert]:
    """Returns the alerts that were gathered in the thread, oldest first."""
    rows = await turn.deps.episodes.in_thread(turn.question.thread)
    members = (each for row in rows for each in AlertGroup.model_validate(row.body).members)
    return sorted((member.alert for member in members), key=lambda alert: alert.started_at)
