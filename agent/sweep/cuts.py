"""Defines `Cut`: something that a sweep could not read, and that could hide trouble."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from agent.topology.labels import stem
from stores.types.telemetry import Entity

EntityFilter = Callable[[Entity], bool]


@dataclass(frozen=True, slots=True)
class Cut:
    # Completes "I could not read".
    what: str
    # Whether it could hide trouble in an entity. None if it could in any.
    concerns: EntityFilter | None = None
    # The cluster whose data it is, or "" if that is not known.
    cluster: str = ""
    # For an outage: the source, and which of its stores if it has several.
    store: tuple[str, str] | None = None

    def hides(self, about: Collection[Entity], cluster: str) -> bool:
        """Whether it could hide trouble in one of these entities, or in any if there are none."""
        if cluster and self.cluster and cluster != self.cluster:
            return False
        return not (about and self.concerns) or any(map(self.concerns, about))


def among(entities: Iterable[Entity]) -> EntityFilter:
    """Matches these entities by name alone, since each source spells their place differently."""
    names = {stem(each.name) for each in entities}
    return lambda entity: stem(entity.name) in names
