"""Finds an alert's cause with a sweep, so that alerts with one cause can share a thread."""

import time

from agent.incidents.alerts import Alert
from agent.report.result import Report
from agent.scope import Scope
from agent.sweeper import Sweeper
from bot.alerts.alert_thread import AlertCause
from stores.types.telemetry import Entity

FRESH_SECONDS = 20
# Caps the sweeps in a storm of unrelated alerts, which would otherwise overload the stores.
MAX_FRESH_SWEEPS = 4


class Causes:
    def __init__(self, sweeper: Sweeper) -> None:
        self._sweeper = sweeper
        # Keyed by the entity that each sweep was asked about.
        self._sweeps: dict[Entity, tuple[float, Report]] = {}

    async def of(self, alert: Alert, scope: Scope) -> AlertCause | None:
        """The alert's cause. None if it names no known entity, or no sweep finds a fault in it."""
        inquiry = alert.inquiry(alert.text, scope)
        entity = next(iter(await self._sweeper.subjects(inquiry)), None)
        if entity is None:
            return None
        cutoff = time.monotonic() - FRESH_SECONDS
        self._sweeps = {key: each for key, each in self._sweeps.items() if each[0] > cutoff}
        if not (
            self._explained(entity)
            or entity in self._sweeps
            or len(self._sweeps) >= MAX_FRESH_SWEEPS
        ):
            sweep = await self._sweeper.sweep(inquiry)
            self._sweeps[entity] = time.monotonic(), sweep
        return self._explained(entity) or self._own_fault(entity)

    def _explained(self, entity: Entity) -> AlertCause | None:
        """The cause from a recent sweep that has the entity as first suspect, or as affected."""
        for sweep, onset, suspects in self._incidents():
            if entity in (suspects[0], *sweep.affected):
                return AlertCause(entity=suspects[0], onset=onset)
        return None

    def _own_fault(self, entity: Entity) -> AlertCause | None:
        """Returns the entity itself as the cause, if a recent sweep ranks it as another suspect."""
        onsets = (onset for _, onset, suspects in self._incidents() if entity in suspects)
        return next((AlertCause(entity=entity, onset=onset) for onset in onsets), None)

    def _incidents(self) -> list[tuple[Report, float, list[Entity]]]:
        return [
            (
                sweep,
                sweep.onset,
                [suspect.identity for suspect in sweep.suspects],
            )
            for _, sweep in self._sweeps.values()
            if sweep.onset is not None and sweep.suspects
        ]
