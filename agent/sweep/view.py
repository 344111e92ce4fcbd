"""Whose data a question is answered from, where services have namesakes in other places."""

from collections.abc import Sequence

from agent.sweep.aim import Aim
from agent.sweep.metrics import Measure
from agent.sweep.names import Directory
from stores.environments import PRODUCTION, environment_of
from stores.telemetry import Service


class View:
    def __init__(
        self,
        aim: Aim,
        measures: Sequence[Measure],
        workloads: Sequence[Service],
        directory: Directory,
    ) -> None:
        self._directory = directory
        self.hidden = aim.elsewhere(directory.services)
        measured = {m.service for m in measures if m.source == "prometheus"}
        self._local = set(map(directory.resolve, (*measured, *workloads)))
        # A canary's spans are as good as production's. Staging's are not.
        others = (s for s in measured if environment_of(s.environment) not in ("", PRODUCTION))
        self._mixed = {(each.name, each.namespace) for each in map(directory.resolve, others)}

    def shows(self, service: Service) -> bool:
        """Data that does not say where it is from may be a hidden namesake's, and accuses none.

        But a cluster and its own Prometheus often know one copy, where shared stores know several.
        """
        service = self._directory.resolve(service)
        doubts = self.hidden.intersection(self._directory.alike(service))
        return not doubts or (service in self._local and not doubts & self._local)

    def shows_sample(self, service: Service) -> bool:
        """For spans and logs. Where the metrics come from several environments, so may they."""
        known = self._directory.resolve(service)
        assumed = self._directory.environments.is_assumed(service)
        mixed = assumed and (known.name, known.namespace) in self._mixed
        return self.shows(service) and not mixed

    def may_be_meant(self, service: Service) -> bool:
        """Whether it may be in the place that was asked about."""
        return bool(set(self._directory.alike(self._directory.resolve(service))) - self.hidden)
