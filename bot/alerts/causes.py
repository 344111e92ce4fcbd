"""Which fault an alert comes from, by the sweep. One sweep explains a whole storm."""

import time

from agent.alerts import Alert
from agent.scope import Scope
from agent.sweep import Focus, Sweep, Sweeper
from bot.alerts.episode import Cause
from stores.telemetry import Service

FRESH_SECONDS = 20
# A storm that the sweep cannot explain must not become a storm of queries.
MOST_FRESH_SWEEPS = 4


class Causes:
    def __init__(self, sweeper: Sweeper) -> None:
        self._sweeper = sweeper
        # By the service that each was aimed at.
        self._sweeps: dict[Service, tuple[float, Sweep]] = {}

    async def of(self, alert: Alert, scope: Scope) -> Cause | None:
        """None if the alert names no known service, or no sweep sees trouble in it."""
        focus = Focus(alert.text, scope, alert.labels, alert.expression, alert.started_at)
        service = next(iter(await self._sweeper.subjects(focus)), None)
        if service is None:
            return None
        cutoff = time.monotonic() - FRESH_SECONDS
        self._sweeps = {key: each for key, each in self._sweeps.items() if each[0] > cutoff}
        if not (
            self._explained(service)
            or service in self._sweeps
            or len(self._sweeps) >= MOST_FRESH_SWEEPS
        ):
            sweep = await self._sweeper.sweep(focus)
            self._sweeps[service] = time.monotonic(), sweep
        return self._explained(service) or self._unwell(service)

    def _explained(self, service: Service) -> Cause | None:
        for sweep, onset, suspects in self._troubles():
            if service in (suspects[0], *sweep.affected):
                return Cause(service=suspects[0], onset=onset)
        return None

    def _unwell(self, service: Service) -> Cause | None:
        """It has trouble of its own, beside a greater one elsewhere."""
        onsets = (onset for _, onset, suspects in self._troubles() if service in suspects)
        return next((Cause(service=service, onset=onset) for onset in onsets), None)

    def _troubles(self) -> list[tuple[Sweep, float, list[Service]]]:
        return [
            (
                sweep,
                sweep.onset,
                [suspect.identity for suspect in sweep.suspects],
            )
            for _, sweep in self._sweeps.values()
            if sweep.onset is not None and sweep.suspects
        ]
