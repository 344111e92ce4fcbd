"""Decides which entities' data a question may use, when services have namesakes elsewhere."""

from collections.abc import Sequence

from agent.parsing.subject import Subject
from agent.signals.measurement import Measurement
from agent.topology.names import Topology
from stores.types.environments import PRODUCTION, environment_of
from stores.types.telemetry import Entity


class View:
    """Filters entities by the question's namespace, cluster or environment.

    `hidden` are those that it excludes, such as staging's copies in a question about production.
    """

    def __init__(
        self,
        subject: Subject,
        measures: Sequence[Measurement],
        workloads: Sequence[Entity],
        topology: Topology,
    ) -> None:
        self.topology = topology
        self.hidden = subject.elsewhere(topology.entities)
        self._sampled: dict[Entity, Entity | None] = {}
        measured = {m.service for m in measures if m.source == "prometheus"}
        self._local = set(map(topology.resolve, (*measured, *workloads)))
        # Unlabelled spans may be staging's if the service runs there too. A canary's may count as
        # production's.
        others = (s for s in measured if environment_of(s.environment) not in ("", PRODUCTION))
        self._mixed = {(each.name, each.namespace) for each in map(topology.resolve, others)}

    def entity(self, spelled: Entity) -> Entity | None:
        """Returns the known entity for a store's name, or None if the question excludes it."""
        return self.topology.resolve(spelled) if self.shows(spelled) else None

    def sampled_entity(self, spelled: Entity | None) -> Entity | None:
        """Like `entity`, for the service of a span or a log line."""
        if spelled and spelled not in self._sampled:
            self._sampled[spelled] = self.entity(spelled) if self.shows_sample(spelled) else None
        return self._sampled[spelled] if spelled else None

    def shows(self, service: Entity) -> bool:
        """Whether the service's data may be used. Not if it could be a hidden namesake's.

        The exception is a service that the cluster or Prometheus knows while they know none of its
        hidden namesakes.
        """
        if not self.hidden:
            return True
        service = self.topology.resolve(service)
        doubts = self.hidden.intersection(self.topology.alike(service))
        return not doubts or (service in self._local and not doubts & self._local)

    def shows_sample(self, service: Entity) -> bool:
        """Like `shows`, for spans and logs. False if they might come from another environment."""
        known = self.topology.resolve(service)
        assumed = self.topology.environments.leaves_open(service)
        mixed = assumed and (known.name, known.namespace) in self._mixed
        return self.shows(service) and not mixed

    def may_be_meant(self, service: Entity) -> bool:
        """Whether it may be in the place that was asked about."""
        return bool(set(self.topology.alike(self.topology.resolve(service))) - self.hidden)
