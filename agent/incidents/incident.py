"""The incident that a thread is about."""

from pydantic import BaseModel

from agent.commits.clues import SuspectRelease
from agent.diagnosis.changes import RollbackTarget
from agent.diagnosis.remedies import Remedy
from agent.diagnosis.signature import Signature
from agent.events import Prose
from agent.report.result import Topic
from agent.scope import SeenRollout
from stores.db.journal import Entry
from stores.types.evidence import Symptom
from stores.types.telemetry import SERVER_KINDS, Entity, fits


class Incident(BaseModel):
    """The result of one sweep that named a suspect."""

    turn: str
    seen_at: float
    # The start of the window that was swept.
    since: float
    # The first suspect, and the entities that suffer because of it.
    entity: Entity
    affected: list[Entity]
    signature: Signature
    changed_at: float | None
    onset: float
    end: float | None
    # The first line of the findings.
    conclusion: Prose
    symptom: Symptom | None
    rollback: RollbackTarget | None
    remedy: Remedy | None = None
    # The cause that a checked answer has since named instead.
    superseded_by: str = ""
    # The other lines of the findings, with their citations.
    lines: dict[Topic, list[str]] = {}
    # The likeliest cause as a phrase, and the rollouts of the first suspect.
    cause: str = ""
    rollouts: list[SeenRollout] = []
    release: SuspectRelease | None = None

    def entry(self) -> Entry:
        # A turn may sweep more than once.
        shown = self.symptom and (self.symptom.service.name, self.symptom.label)
        key = f"{self.turn}:incident:{self.entity}:{self.onset:.0f}:{shown}"
        return Entry(key, "incident", data=self.model_dump(mode="json"), at=self.seen_at)

    def involves(self, entity: Entity) -> bool:
        """Whether `entity` is the first suspect or is affected by it."""
        return any(may_be_same(entity, each) for each in (self.entity, *self.affected))


def may_be_same(a: Entity, b: Entity) -> bool:
    """Whether the two have one name, and nothing in their kinds or places tells them apart.

    A database or a cache counts as a plain service until its exporter is read, so all kinds of
    server are alike here.
    """
    same_kind = a.kind == b.kind or (a.kind in SERVER_KINDS and b.kind in SERVER_KINDS)
    return a.name == b.name and same_kind and fits(a, b)
