"""Withdraws the findings and their card when the model's checked answer names another cause."""

from contextlib import suppress

from agent.actions import Status
from agent.actions.proposal import VersionConflict
from agent.events import Answer, Findings, Superseded
from agent.incidents.incident import Incident
from agent.turn.context import Turn
from agent.turn.proposing import ORDERED, agrees, has_new_evidence, suggestion, waiting_cards
from agent.turn.state import State, incident_of
from agent.wording import plain
from stores.types.telemetry import Window


async def superseding(answer: Answer, state: State, turn: Turn) -> tuple[Answer, State]:
    """Returns the answer, with a note if it replaces the findings, and a state update.

    It does so only if a new reading shows a fault in its cause, during the same incident.
    Otherwise an answer that contradicts this turn's findings gets a note that they stand.
    """
    if not (state["model_wrote"] and answer.cause):
        return answer, State()
    posted = await turn.deps.journal.read(turn.question.thread, ["findings"])
    if not posted:
        return answer, State()
    findings, found_in = Findings.model_validate(posted[-1].data), posted[-1].turn
    blamed = findings.suspects[0].service if findings.suspects else ""
    incident = incident_of(state)
    # The model's own sweep may have replaced the incident that was posted.
    if incident and (incident.turn, incident.entity.name) != (found_in, blamed):
        incident = None
    if answer.cause == blamed or (
        incident and (agrees(answer, incident) or incident.superseded_by)
    ):
        return answer, State()
    if found_in != state["turn"] and not (incident and _is_about(answer, incident, turn)):
        return answer, State()
    if blamed and not has_new_evidence(answer, state, turn):
        stand = (
            f"_The findings blame {plain(blamed)}, and they still stand: nothing new was found._"
        )
        return answer.model_copy(update={"text": f"{answer.text}\n\n{stand}"}), State()
    if answer.confidence == "possible":
        return answer, State()
    cards = await _withdraw(incident, answer.cause, turn) if incident else []
    which = f"which blamed {plain(blamed)}" if blamed else "which named no cause"
    note = f"_This supersedes the findings, {which}{', and their card' if cards else ''}._"
    marked = {
        "text": f"{answer.text}\n\n{note}",
        "supersedes": Superseded(turn=found_in, cards=cards),
    }
    if incident is None:
        return answer.model_copy(update=marked), State()
    set_aside = incident.model_copy(update={"superseded_by": answer.cause})
    return answer.model_copy(update=marked), State(incident=set_aside.model_dump(mode="json"))


def _is_about(answer: Answer, incident: Incident, turn: Turn) -> bool:
    """Whether the answer cites a fault in its cause that overlaps the incident's time."""
    during = Window(incident.onset, incident.end or incident.seen_at)
    cited = (turn.evidence_log.by_id.get(name) for name in answer.evidence)
    return any(
        fault.service.name == answer.cause and fault.window.overlaps(during)
        for evidence in filter(None, cited)
        for fault in evidence.reading.faults
    )


async def _withdraw(incident: Incident, cause: str, turn: Turn) -> list[str]:
    """Withdraws the waiting cards that the findings suggested. Cards that people ordered stay."""
    request, withdrawn = suggestion(incident), []
    why = f"Superseded: a later answer found that the cause is {plain(cause)}."
    for card in await waiting_cards(request, turn) if request else ():
        if card.reason and not card.reason.text.startswith(ORDERED):
            # If someone approves it at this very moment, their decision stands.
            with suppress(VersionConflict):
                withdrawn.append((await turn.deps.ledger.move(card, Status.STALE, why)).id)
    return withdrawn
