"""How near a service's memory is to its limit. A leak may hurt nobody until it kills."""

from dataclasses import dataclass, replace

import numpy as np

from agent import ranking
from agent.sweep import probes
from agent.sweep.case import Case
from agent.sweep.cluster_faults import ClusterFault, FaultKind
from agent.sweep.facts import lapse, rough
from agent.sweep.metrics import Grid, Measure
from agent.sweep.result import Fact
from agent.wording import quantity
from stores.evidence import Fault, Reading
from stores.kubernetes import Object, amount
from stores.telemetry import HOUR, Service, Window

# The share of its limit from which a service's memory is worth a line.
_NEAR = 0.75
# A heap that fills up again after a restart stops where it was before.
_ABOVE_USUAL = 1.15
_TREND_SECONDS = 600.0
_FEWEST_STEPS = 3
# A straight line says little about what lies further ahead.
_FORECAST_SECONDS = 6 * HOUR


@dataclass(frozen=True, slots=True)
class _Headroom:
    measure: Measure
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


def headroom_fact(case: Case, service: Service) -> Fact | None:
    told = any(f.service == service and f.kind is FaultKind.MEMORY_NEAR_LIMIT for f in case.faults)
    headroom = None if told else _headroom(case, service)
    return Fact(headroom.text, (_reading(case, service, headroom),)) if headroom else None


def with_leaks(case: Case) -> Case:
    """Ranks the services that will run out of memory within the hour, if there are any."""
    services = [service for service, signal in case.measures if signal == probes.MEMORY]
    leaks = [leak for service in services if (leak := _leak(case, service))]
    if not leaks:
        return case
    faults = [
        ranking.Fault(case.directory.key(f.service), f.kind, f.summary, f.since) for f in leaks
    ]
    recording = replace(case.recording, faults=[*case.recording.faults, *faults])
    ranked = ranking.rank(recording)
    return replace(case, faults=[*leaks, *case.faults], recording=recording, ranking=ranked)


def _leak(case: Case, service: Service) -> ClusterFault | None:
    headroom = _headroom(case, service)
    if headroom is None or headroom.seconds_left > HOUR:
        return None
    known = np.isfinite(headroom.measure.values)
    times, values = case.gathered.grid.times[known], headroom.measure.values[known]
    # Its opening peak, so that the sawtooth of a garbage collector is no climb.
    usual = values[: len(values) // 4 + 1].max()
    if headroom.used < _ABOVE_USUAL * usual:
        return None
    since = float(times[values <= usual][-1])
    shown = Fault(service, Window(since, case.scope.window.end))
    reading = replace(_reading(case, service, headroom), faults=(shown,))
    return ClusterFault(service, FaultKind.MEMORY_NEAR_LIMIT, headroom.text, since, False, reading)


def _headroom(case: Case, service: Service) -> _Headroom | None:
    snapshot, measure = case.gathered.snapshot, case.measures.get((service, probes.MEMORY))
    workload = case.workload(service)
    if not (snapshot and measure and workload and case.is_present):
        return None
    limit, used = _largest_limit(snapshot.workloads[workload]), float(measure.values[-1])
    # More than the limit is not one container's memory.
    if not 0 < _NEAR * limit <= used <= limit:
        return None
    growth = _growth(measure, case.gathered.grid)
    return _Headroom(measure, used, limit, (limit - used) / growth if growth > 0 else np.inf)


def _largest_limit(workload: Object) -> float:
    """The metric is the fullest container's, which is taken to be the one allowed the most."""
    containers = workload.spec["template"]["spec"]["containers"]
    limits = (each.get("resources", {}).get("limits", {}).get("memory") for each in containers)
    return max((amount(limit) for limit in limits if limit), default=0)


def _growth(measure: Measure, grid: Grid) -> float:
    """Bytes a second. The median step ignores a restart, and a jump that has levelled off."""
    steps = np.diff(measure.values[grid.times >= grid.window.end - _TREND_SECONDS])
    steps = steps[np.isfinite(steps)]
    return float(np.median(steps)) / grid.step if len(steps) >= _FEWEST_STEPS else 0


def _reading(case: Case, service: Service, headroom: _Headroom) -> Reading:
    used = quantity(headroom.used, "bytes")
    said = f"{case.directory.title(service)}: {headroom.text}. It is {used} now."
    return Reading(headroom.measure.query(case.scope.window), "observed", "metrics", said)
