"""How a turn proposes actions: the model's, a person's, and the one that a sweep suggests."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.actions import Proposal, Request, Status, outcome
from agent.actions.backend import NO_CLUSTER
from agent.events import Answer, Proposed, Prose
from agent.incidents.incident import Incident
from agent.topology.components import Labels
from agent.turn.context import Turn
from agent.turn.record import read_alerts
from agent.turn.state import State, incident_of
from stores.types.telemetry import EntityKind

# How the reason of a card begins if a person ordered it.
ORDERED = "Asked for by"

# The kinds that hold no data, so that an older release or a new pod is safe to suggest.
_STATELESS: tuple[EntityKind, ...] = ("service", "proxy")
_NOUNS = {
    "rollback": "a rollback",
    "abort": "an abort",
    "evict": "an eviction",
    "cordon": "a cordon",
}


@dataclass(frozen=True, slots=True)
class Offer:
    # What was proposed, or why nothing was.
    text: str
    ids: list[str] = field(default_factory=list)


async def propose(
    request: Request, state: State, turn: Turn, *, asked_by: str = "", reason: Prose | None = None
) -> Offer:
    if turn.deps.proposer is None:
        return Offer(NO_CLUSTER)
    incident = incident_of(state)
    made = await turn.deps.proposer.propose(
        turn.question.thread,
        f"{state['turn']}:{request.model_dump_json()}",
        request,
        turn.scope,
        reason=reason,
        symptom=incident.symptom if incident else None,
        alerts=await _thread_alerts(turn),
        asked_by=asked_by,
    )
    return Offer(made) if isinstance(made, str) else Offer(outcome(made), [made.id])


async def _thread_alerts(turn: Turn) -> list[Labels]:
    """Returns the labels of the thread's alerts. Another bot's alert may have only a name."""
    alerts = await read_alerts(turn) or filter(None, [turn.question.alert])
    return [{"alertname": alert.name} | alert.labels for alert in alerts]


async def offer_cards(ids: Sequence[str], answer: Answer | None, turn: Turn) -> None:
    """Publishes a card for each proposal, with the checked answer as its reason."""
    # A card is published early if the model is slow.
    asked = turn.question
    entries = (
        await turn.deps.journal.read(asked.thread, ["proposal"], turn=asked.turn) if ids else []
    )
    published = {entry.key for entry in entries}
    for proposal_id in (each for each in dict.fromkeys(ids) if each not in published):
        if answer and turn.deps.proposer:
            await turn.deps.proposer.explain(proposal_id, answer.lead())
        await turn.publish(Proposed(proposal_id=proposal_id))


async def suggested_action(answer: Answer | None, state: State, turn: Turn) -> Offer | None:
    """Proposes what this turn's sweep suggests: a rollback, an abort, an eviction or a cordon.

    Returns None if the model has new evidence for another cause, if it proposed something for the
    same target, or if such a card is waiting.
    """
    incident = incident_of(state)
    if not incident or incident.turn != state["turn"] or not (request := suggestion(incident)):
        return None
    if answer and not agrees(answer, incident) and has_new_evidence(answer, state, turn):
        return None
    for proposal_id in state["proposals"]:
        own = await turn.deps.ledger.get(proposal_id)
        if own and _has_target(own, request):
            return None
    offer = await propose(request, state, turn, reason=incident.conclusion)
    if offer.ids or await waiting_cards(request, turn):
        return offer if offer.ids else None
    return Offer(f"No new card for {_NOUNS[request.action]}: {offer.text}")


def suggestion(incident: Incident) -> Request | None:
    """Returns the action that the incident suggests, or None.

    A database, cache or broker is never evicted or rolled back unasked, since it holds data.
    """
    remedy, blamed = incident.remedy, incident.rollback
    if incident.superseded_by:
        return None
    if incident.entity.kind not in _STATELESS and not (remedy and remedy.action == "cordon"):
        return None
    if remedy:
        return Request(
            action=remedy.action,
            target=remedy.name,
            namespace=remedy.namespace,
            cluster=remedy.cluster,
        )
    if blamed is None:
        return None
    return Request(
        action="rollback",
        target=f"{blamed.kind}/{blamed.name}",
        namespace=blamed.service.namespace,
        cluster=blamed.service.cluster,
        revision=blamed.revision,
    )


def agrees(answer: Answer, incident: Incident) -> bool:
    """Whether the answer names no cause, or the one that the findings name."""
    parts = (each.name for each in (incident.rollback, incident.remedy) if each)
    return answer.cause in (None, incident.entity.name, *parts)


def has_new_evidence(answer: Answer, state: State, turn: Turn) -> bool:
    """Whether the answer's cause shows a fault in a reading that the model was not given at first.

    The sweep has weighed what is in the brief. A weak model blames whatever the question names.
    """
    return any(
        fault.service.name == answer.cause
        for each in turn.evidence_log.evidence
        if f"[{each.id}]" not in state.get("brief", "")
        for fault in each.reading.faults
    )


async def waiting_cards(request: Request, turn: Turn) -> list[Proposal]:
    """Returns the thread's cards for this action and target that nobody has decided on."""
    return [
        each
        for each in await turn.deps.ledger.in_thread(turn.question.thread)
        if each.status in (Status.PENDING, Status.MANUAL)
        and each.plan.action.verb == request.action
        and _has_target(each, request)
    ]


def _has_target(proposal: Proposal, request: Request) -> bool:
    is_named = proposal.plan.target.name == request.target.rpartition("/")[2]
    return is_named and request.cluster in ("", proposal.plan.cluster)
