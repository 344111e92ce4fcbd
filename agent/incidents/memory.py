"""Remembers past incidents: causes that people confirmed, and fixes that were measured to work.

A memory is a hint and never evidence. The model sees it, but it cannot support a figure in an
answer, and the ranking does not use it.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from agent.actions import Proposal
from agent.actions.credit import acts_on
from agent.diagnosis.signature import Signature
from agent.incidents.incident import may_be_same
from agent.incidents.timeline import Timelines
from agent.incidents.verdicts import accepted_causes, uncited
from stores.db.memories import Memories, MemoryRow
from stores.types.environments import PRODUCTION, marked_environment
from stores.types.telemetry import Entity

MOST_RECALLED = 2


@dataclass(frozen=True, slots=True)
class PastIncident:
    thread: str
    at: float
    # Markdown.
    text: str


class Memory:
    def __init__(self, store: Memories, timelines: Timelines) -> None:
        self.store = store
        self._timelines = timelines
        self._json = TypeAdapter(Signature)

    async def observe(self, thread: str, entity: Entity, at: float, signature: Signature) -> None:
        """Stores an incident. It is not recalled until a person confirms a cause or a fix works."""
        plain = self._json.dump_python(signature, mode="json")
        await self.store.add(MemoryRow(thread, entity, at, plain))

    async def learn(self, thread: str) -> bool:
        """Copies the causes that people confirmed or gave to the thread's stored incidents.

        Returns False if no sweep in the thread found an incident.
        """
        rows = await self.store.of_thread(thread)
        kept = accepted_causes((await self._timelines.of(thread)).verdicts)
        for row in rows:
            own = (each for each in kept if _row_for(each.entity, rows) is row)
            await self.store.set_cause(row, " Also: ".join(uncited(each.cause) for each in own))
        return bool(rows)

    async def recall(
        self, entity: Entity, signature: Signature, may_recall: Callable[[str], Awaitable[bool]]
    ) -> list[PastIncident]:
        """Returns the newest similar incidents on `entity` that have a confirmed cause or a fix."""
        found: list[PastIncident] = []
        for row in await self.store.named(entity.name):
            earlier = self._json.validate_python(row.signature)
            if not (_is_about(row, entity) and is_alike(signature, earlier)):
                continue
            if (lessons := await self._lessons(row)) and await may_recall(row.thread):
                found.append(PastIncident(row.thread, row.at, lessons))
            if len(found) == MOST_RECALLED:
                break
        return found

    async def _lessons(self, row: MemoryRow) -> str:
        timeline = await self._timelines.of(row.thread)
        fixes = [
            f"This fixed it: {each.plan.title}."
            for each in timeline.proposals
            if _fixed(each, row.entity) and not timeline.was_undone(each)
        ]
        return " ".join([f"A responder confirmed: {row.cause}", *fixes] if row.cause else fixes)


def is_alike(a: Signature, b: Signature) -> bool:
    """Whether two incidents look like the same fault.

    Strict, as a wrong hint is worse than none.
    """
    if (a.change, a.faults) != (b.change, b.faults):
        return False
    if a.messages and b.messages and not a.messages & b.messages:
        return False
    return ("errors" in a.signs) == ("errors" in b.signs) and (
        2 * len(a.signs & b.signs) >= len(a.signs | b.signs)
    )


def _is_about(row: MemoryRow, entity: Entity) -> bool:
    """Whether the memory is about `entity`, in the same environment.

    A namespace or cluster with no environment in its name counts as production. A memory with no
    location at all matches anywhere: it is from a stack with only one, or from an older version.
    """
    then, now = (marked_environment(each) or PRODUCTION for each in (row.entity, entity))
    return may_be_same(row.entity, entity) and (then == now or not any(row.entity.place))


def _row_for(entity: Entity | None, rows: Sequence[MemoryRow]) -> MemoryRow:
    """Returns the row on `entity`, or else the newest."""
    name = entity and entity.name
    return max(rows, key=lambda row: (row.entity == entity, row.entity.name == name))


def _fixed(proposal: Proposal, entity: Entity) -> bool:
    """Whether the action ended the incident on `entity`. Version 0.1.0 credited any action."""
    suspects = proposal.symptom.suspects if proposal.symptom else ()
    is_about = acts_on(proposal, [entity]) or any(may_be_same(each, entity) for each in suspects)
    return proposal.is_fix and is_about
