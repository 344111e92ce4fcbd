"""Decides when a failed Job or bare pod is the answer. Most clusters always have a few."""

from collections.abc import Collection
from dataclasses import replace

from agent.detect.cluster import is_of_a_run
from agent.detect.detector import Detector
from agent.detect.observations import Fault
from agent.detect.recording import Telemetry
from agent.ranking.ranker import rank_detected
from agent.sweep.case import Case
from stores.types.telemetry import Entity


def as_asked(fault: Fault, named: Collection[Entity]) -> Fault:
    """Marks a failed run as background unless it was asked about, when it counts at any age."""
    if not is_of_a_run(fault):
        return fault
    if fault.entity not in named:
        return replace(fault, background=True)
    return replace(fault, background=False, since=None) if fault.background else fault


def with_failed_runs(case: Case) -> Case:
    """Ranks a failed run first if it was asked about, or if it is recent and the only problem."""
    runs = [fault for fault in case.faults if is_of_a_run(fault) and fault.until is None]
    if case.named:
        runs = [fault for fault in runs if fault.entity in case.named]
    else:
        runs = [f for f in runs if (f.since or 0) >= case.scope.window.start and not case.suspects]
    if not runs or any(fault.entity in case.suspects[:1] for fault in runs):
        return case
    faults = [replace(fault, background=False) for fault in runs]
    alone = replace(case.recording, telemetry=Telemetry(case.collected.grid.times), faults=faults)
    ranking = rank_detected(Detector.of(alone))
    ranked = {cause.entity for cause in ranking.suspects}
    others = (cause for cause in case.ranking.suspects if cause.entity not in ranked)
    return replace(case, ranking=replace(ranking, suspects=(*ranking.suspects, *others)))
