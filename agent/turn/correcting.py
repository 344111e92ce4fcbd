"""Sweeps again if a source was late, and corrects the findings if the conclusion changes."""

from dataclasses import replace

from agent.events import Findings
from agent.report.facts import joined
from agent.report.result import Report
from agent.turn.context import Turn
from agent.turn.redaction import redacted_entity
from agent.turn.state import State, incident_of
from agent.turn.sweeping import recorded
from stores.types.telemetry import MINUTE

_CORRECTION = "**Correction:** a source that was late has now answered. "
# Onsets this close belong to one incident.
_SAME_ONSET = 10 * MINUTE


async def correction_of(
    posted: Findings, update: State, state: State, turn: Turn
) -> tuple[Findings, State] | None:
    """Returns corrected findings and their state update, or None if the posted ones still hold."""
    if not posted.is_hasty:
        return None
    turn.progress("Waiting for a source that is late")
    report = await turn.deps.sweeper.with_more_time(turn.inquiry)
    if report.is_hasty or _agrees(report, posted, update):
        return None
    report = replace(report, conclusion=joined(_CORRECTION, [report.conclusion]))
    findings, update = await recorded(report, turn.inquiry, state, turn)
    return findings.model_copy(update={"is_correction": True}), update


def _agrees(report: Report, posted: Findings, update: State) -> bool:
    if not (report.suspects and report.onset and (incident := incident_of(update))):
        return report.verdict == posted.verdict
    is_same_cause = redacted_entity(report.suspects[0].identity) == incident.entity
    # A late cluster or log store may show the change behind the same suspect.
    has_new_change = report.change is not None and incident.changed_at is None
    return is_same_cause and not has_new_change and abs(report.onset - incident.onset) < _SAME_ONSET
