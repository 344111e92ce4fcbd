"""Finds services whose memory is near its limit. A leak may show no symptom until the OOM kill."""

from dataclasses import dataclass, replace

import numpy as np

from agent.detect.cluster import FaultKind, containers
from agent.detect.detector import Detector
from agent.detect.observations import Fault
from agent.detect.onset import first_bad
from agent.ranking.ranker import rank_detected
from agent.signals import standard
from agent.signals.measurement import Grid, Measurement
from agent.sweep.case import Case
from agent.wording import lapse, quantity, rough
from stores.kubernetes import Object, amount
from stores.types.evidence import Trouble
from stores.types.telemetry import HOUR, Entity, Window

# The share of its limit from which a service's memory is reported.
_NEAR = 0.75
# A leak must exceed the earlier peak by this factor, since a heap that refills after a restart
# stops there.
_ABOVE_USUAL = 1.15
# Memory drifts with the load, so this much of the climb does not yet mark its start.
_DRIFT_SHARE = 0.05
_TREND_SECONDS = 600.0
# Growth must keep this share of its earlier pace: a heap that is warming up slows down, and a leak
# does not.
_UNABATED = 0.6
_FEWEST_STEPS = 3
# A straight line says little about what lies further ahead.
_FORECAST_SECONDS = 6 * HOUR


@dataclass(frozen=True, slots=True)
class _Headroom:
    measure: Measurement
    used: float
    limit: float
    seconds_left: float

    @property
    def text(self) -> str:
        share, limit = rough(self.used / self.limit, "ratio"), quantity(self.limit, "bytes")
        text = f"Memory is at {share} of its {limit} limit"
        if self.seconds_left > _FORECAST_SECONDS:
            return text
        return f"{text}, and at this pace reaches it in about {lapse(self.seconds_left)}"


def memory_warning(case: Case, service: Entity) -> Fault | None:
    """Returns a warning if the service's memory is near its limit and it has no such fault yet."""
    known = any(f.entity == service and f.kind == FaultKind.MEMORY_NEAR_LIMIT for f in case.faults)
    workload = case.workload(service)
    headroom = _headroom(case, workload) if workload and not known else None
    return _fault(case, service, headroom) if headroom else None


def with_leaks(case: Case) -> Case:
    """Returns the case with a fault for each service that will run out of memory in an hour."""
    leaks = [leak for workload in case.collected.workloads if (leak := _leak(case, workload))]
    if not leaks:
        return case
    detector = Detector.of(replace(case.recording, faults=[*leaks, *case.faults]))
    return replace(case, detector=detector, ranking=rank_detected(detector))


def _leak(case: Case, workload: Entity) -> Fault | None:
    headroom, service = _headroom(case, workload), case.topology.resolve(workload)
    if headroom is None or headroom.seconds_left > HOUR:
        return None
    known = np.isfinite(headroom.measure.values)
    times, values = case.collected.grid.times[known], headroom.measure.values[known]
    # Compare with the peak of the first quarter, so that garbage collection's sawtooth is not taken
    # for growth.
    usual = values[: len(values) // 4 + 1].max()
    if headroom.used < _ABOVE_USUAL * usual:
        return None
    climbing = values > usual + _DRIFT_SHARE * (headroom.used - usual)
    return _fault(case, service, headroom, float(times[first_bad(climbing) - 1]))


def _headroom(case: Case, workload: Entity) -> _Headroom | None:
    snapshot = case.snapshot_of(workload)
    measure = case.measures.get((case.topology.resolve(workload), standard.MEMORY))
    pods = snapshot.pods.get(workload) if snapshot else None
    if not (measure and pods and case.is_present):
        return None
    limit, used = _largest_limit(max(pods, key=lambda pod: pod.created)), float(measure.values[-1])
    # A value above the limit cannot be one container's memory.
    if not 0 < _NEAR * limit <= used <= limit:
        return None
    grid = case.collected.grid
    growth, earlier = (_growth(measure, grid, ago) for ago in (0, _TREND_SECONDS))
    steady = growth > max(_UNABATED * earlier, 0)
    return _Headroom(measure, used, limit, (limit - used) / growth if steady else np.inf)


def _largest_limit(pod: Object) -> float:
    """Returns the largest memory limit of the pod's containers, or 0 if one has none.

    The metric is that of the fullest container, which is assumed to have the largest limit.
    """
    specs = (container.spec for container in containers(pod) if not container.init)
    limits = [spec.get("resources", {}).get("limits", {}).get("memory") for spec in specs]
    return max(map(amount, limits)) if all(limits) else 0


def _growth(measure: Measurement, grid: Grid, ago: float) -> float:
    """Returns the growth in bytes a second, as a median so as to ignore restarts and jumps."""
    ages = grid.window.end - grid.times
    steps = np.diff(measure.values[(ages >= ago) & (ages <= ago + _TREND_SECONDS)])
    steps = steps[np.isfinite(steps)]
    return float(np.median(steps)) / grid.step if len(steps) >= _FEWEST_STEPS else 0


def _fault(case: Case, service: Entity, headroom: _Headroom, since: float | None = None) -> Fault:
    used, window = quantity(headroom.used, "bytes"), case.scope.window
    said = f"{case.topology.title(service)}: {headroom.text}. It is {used} now."
    shown = (Trouble(service, Window(since, window.end)),) if since else ()
    fault = Fault(service, FaultKind.MEMORY_NEAR_LIMIT, headroom.text, since, severity="warning")
    return replace(fault, readings=(headroom.measure.reading(window, said, shown),))
