"""Which entities depend on which."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from stores.types.telemetry import Entity


class Edge(NamedTuple):
    """`caller` depends on `callee`: it calls it, runs on it or mounts it."""

    caller: Entity
    callee: Entity


class DependencyGraph:
    """A directed graph of entities, from each caller to its callees."""

    def __init__(self, edges: Iterable[Edge]) -> None:
        self.edges = {edge for edge in edges if edge.caller != edge.callee}
        self.callees: dict[Entity, set[Entity]] = defaultdict(set)
        self.callers: dict[Entity, set[Entity]] = defaultdict(set)
        self._below: dict[Entity, set[Entity]] = {}
        for caller, callee in self.edges:
            self.callees[caller].add(callee)
            self.callers[callee].add(caller)

    def knows(self, entity: Entity) -> bool:
        """Whether the entity has any edge."""
        return bool(self.callees[entity] or self.callers[entity])

    def below(self, entity: Entity) -> set[Entity]:
        """Returns the entities that it depends on, directly or not."""
        if entity not in self._below:
            self._below[entity] = _reach(entity, self.callees)
        return self._below[entity]

    def above(self, entity: Entity) -> set[Entity]:
        """Returns the entities that depend on it, directly or not."""
        return _reach(entity, self.callers)


def _reach(start: Entity, links: Mapping[Entity, set[Entity]]) -> set[Entity]:
    found, waiting = {start}, [start]
    while waiting:
        new = links.get(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return found - {start}
