"""Gathers what was observed in one period, by entity."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from agent.detect.detector import Detector
from agent.detect.observations import Anomaly, Change, Fault
from agent.detect.period import LEAD_SECONDS, Period
from agent.detect.spikes import INCIDENT_WEIGHT
from agent.topology.graph import DependencyGraph
from stores.types.telemetry import Entity, Window

# One anomaly can explain another of the same kind if it is at least this share as strong.
COMPARABLE = 0.5

# Spikes of less weight are too common to mark an entity's onset.
_LEAST_ONSET_WEIGHT = INCIDENT_WEIGHT / 20
# Rates and retries show a fault for up to this long after its end.
_AFTERMATH_SECONDS = 180.0


@dataclass(frozen=True, slots=True)
class Observed:
    """One entity's anomalies, faults and last change in the period."""

    # The strongest of each kind.
    anomalies: Sequence[Anomaly] = ()
    faults: Sequence[Fault] = ()
    # Its last change before its onset, if that came close enough to be the cause.
    change: Change | None = None
    # When its first spike or fault began, if that is known.
    onset: float | None = None
    # When its worst spike began, which may be later than `onset`.
    worsened: float | None = None

    @property
    def affects_callers(self) -> bool:
        return any(anomaly.affects_callers for anomaly in self.anomalies)

    @property
    def is_slow(self) -> bool:
        return any(
            anomaly.affects_callers and anomaly.symptom == "latency" for anomaly in self.anomalies
        )


Observations = Mapping[Entity, Observed]


def observe(detector: Detector, period: Period, graph: DependencyGraph) -> Observations:
    """Returns an entry for each entity that has an anomaly or a fault."""
    strongest: dict[Entity, dict[str, Anomaly]] = defaultdict(dict)
    found = _with_shared_gaps_moved(detector.anomalies(period), graph)
    for anomaly in sorted(found, key=lambda anomaly: anomaly.strength):
        strongest[anomaly.entity][anomaly.kind] = anomaly
    harmful = [spike for spike in detector.spikes_in(period) if spike.is_harmful]
    harm_until = min(max((spike.end for spike in harmful), default=0), period.end)
    faults = defaultdict(list)
    for fault in detector.faults:
        if _bears_on(fault, period) and not _is_outlasted(fault, harm_until):
            faults[fault.entity].append(fault)
    onsets, observations = _onsets(detector, period), {}
    worsened = {spike.entity: spike.start for spike in sorted(harmful, key=lambda s: s.peak)}
    for entity in {*strongest, *faults}.difference(detector.recording.totals):
        own = Observed(
            [*strongest[entity].values()],
            faults[entity],
            onset=onsets.get(entity),
            worsened=worsened.get(entity),
        )
        changes = (each for each in detector.recording.changes if each.entity == entity)
        observations[entity] = replace(own, change=_change(changes, own, period, detector))
    return observations


def _bears_on(fault: Fault, period: Period) -> bool:
    if fault.since is not None and fault.since > period.end:
        return False
    if fault.until is None:
        return True
    earlier = Window(fault.since or fault.until, fault.until) in period.earlier
    return not earlier and fault.until >= period.calm_until


def _is_outlasted(fault: Fault, harm_until: float) -> bool:
    """Whether the fault was brief and the incident continued long after it ended."""
    return fault.transient and harm_until > (fault.until or 0) + _AFTERMATH_SECONDS


def _with_shared_gaps_moved(
    anomalies: Sequence[Anomaly], graph: DependencyGraph
) -> Iterator[Anomaly]:
    """Attributes call gaps to the caller if most of its callees show one.

    The delay is then at the caller's end, such as in its network.
    """
    gaps: dict[Entity | None, dict[Entity, float]] = defaultdict(dict)
    for anomaly in sorted(anomalies, key=lambda anomaly: anomaly.strength):
        if anomaly.kind == "call_gap":
            gaps[anomaly.peer][anomaly.entity] = anomaly.strength
    for anomaly in anomalies:
        alike = sum(gap >= COMPARABLE * anomaly.strength for gap in gaps[anomaly.peer].values())
        if anomaly.peer and alike > max(len(graph.callees[anomaly.peer]) / 2, 1):
            yield replace(anomaly, entity=anomaly.peer, peer=None)
        else:
            yield anomaly


def _onsets(detector: Detector, period: Period) -> dict[Entity, float]:
    """Returns the start of each entity's first spike or fault.

    Resource spikes count too: a leak shows in memory long before it shows in latency. A spike that
    continues from an earlier episode counts from the start of this period.
    """
    signs = [
        (spike.entity, spike.start)
        for spike in detector.spikes_in(period)
        if spike.weight >= _LEAST_ONSET_WEIGHT and not spike.repeats
    ]
    earlier = max((e.start for e in period.earlier if e.end >= period.calm_until), default=math.inf)
    signs = [(who, period.start if earlier < period.start > at else at) for who, at in signs]
    signs += [
        (fault.entity, fault.since)
        for fault in detector.faults
        if fault.until is None and fault.since is not None and period.is_timely(fault.since)
        if fault.since <= period.end
    ]
    return dict(sorted(signs, key=lambda sign: -sign[1]))


def _change(
    changes: Iterable[Change], own: Observed, period: Period, detector: Detector
) -> Change | None:
    first = period.start if own.onset is None else own.onset
    # A change after a brief spike may still be the cause, but one after a lasting fault began is an
    # attempt to fix it.
    lasting = (fault.since for fault in own.faults if fault.until is None)
    broken = (since for since in lasting if since is not None and period.is_timely(since))
    # An onset is known only to within a sample.
    latest = min([max(first, period.start), *broken]) + detector.table.step
    near = (change for change in changes if first - LEAD_SECONDS <= change.time <= latest)
    return max(near, key=lambda change: change.time, default=None)
