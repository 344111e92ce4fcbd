"""Collects the faults that metrics show, and attaches the evidence to each."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from agent.detect.checks import faults_of
from agent.detect.observations import Fault
from agent.detect.service_faults import part_failing, targets_down, traffic_lost
from agent.scope import Scope
from agent.signals import standard
from agent.signals.components.schema import CheckSeries
from agent.signals.components.tense import past_tense
from agent.signals.measurement import Grid, Measurement, Measurements
from agent.signals.queries import SignalQuery
from agent.topology.graph import DependencyGraph
from agent.wording import clock
from stores.types.evidence import Trouble
from stores.types.telemetry import DAY, Entity, Window

# Each fault, with the series that shows it.
SeriesFaults = Mapping[Fault, Measurement]

_LASTING_SECONDS = 120.0
_MAIN_SHARE = 0.2


def check_faults(
    checks: Iterable[CheckSeries], grid: Grid, unseen: Collection[Entity]
) -> Iterator[tuple[Fault, Measurement]]:
    for series in checks:
        query = SignalQuery(series.check.signal, series.query)
        measure = Measurement(series.entity, query, {}, series.interval, series.values)
        yield from (
            (fault, measure) for fault in faults_of(series, grid, unseen=series.entity in unseen)
        )


def down_faults(measures: Measurements, grid: Grid) -> Iterator[tuple[Fault, Measurement]]:
    for (entity, signal), measure in measures.items():
        if signal == standard.DOWN:
            yield from ((fault, measure) for fault in targets_down(entity, measure, grid))


def part_faults(measures: Measurements, grid: Grid) -> Iterator[tuple[Fault, Measurement]]:
    for (entity, signal), measure in measures.items():
        if signal.part:
            yield from ((fault, measure) for fault in part_failing(entity, measure, grid))


def traffic_faults(
    measures: Measurements,
    grid: Grid,
    graph: DependencyGraph,
    named: Collection[Entity],
    yesterday: Measurements,
) -> Iterator[tuple[Fault, Measurement]]:
    """Yields a fault for each main service that has lost its traffic."""
    main = main_services(measures, graph, named)
    for (entity, signal), measure in measures.items():
        if signal == standard.REQUESTS and entity in main:
            errors = measures.get((entity, standard.ERROR_LOGS))
            lost = traffic_lost(entity, measure, grid, yesterday.get((entity, signal)), errors)
            yield from ((fault, measure) for fault in lost)


def main_services(
    measures: Measurements, graph: DependencyGraph, named: Collection[Entity]
) -> set[Entity]:
    """Returns the services that were asked about, have a caller, or are among the busiest.

    That means at least a fifth as busy as the busiest. Only their traffic matters, since a small
    service with no caller may be a batch job.
    """
    usual = {e: m.typical for (e, signal), m in measures.items() if signal == standard.REQUESTS}
    busiest = max(usual.values(), default=0)
    return {e for e in usual if e in named or graph.callers[e] or usual[e] >= _MAIN_SHARE * busiest}


def with_evidence(
    fault: Fault, measure: Measurement, title: str, yesterday: Sequence[Fault], scope: Scope
) -> Fault:
    """Returns the fault with its reading, and marked as background or transient if it is."""
    background = _is_background(fault, yesterday)
    window = Window(fault.since or scope.window.start, fault.until or scope.window.end)
    transient = fault.until is not None and window.seconds < _LASTING_SECONDS
    since = f"{'since' if fault.since else 'since before'} {clock(window.start, scope)}"
    until = f", until {clock(fault.until, scope)}" if fault.until else ""
    part = f" on {fault.part}" if fault.part else ""
    shown = () if background else (Trouble(fault.entity, window),)
    detail = past_tense(fault.detail) if fault.until else fault.detail
    reading = measure.reading(scope.window, f"{title} {detail}{part}, {since}{until}.", shown)
    return replace(
        fault,
        background=background,
        transient=transient,
        readings=(reading,),
        first_seen=window.start if fault.since is None else None,
    )


def _is_background(fault: Fault, yesterday: Sequence[Fault]) -> bool:
    """Whether the fault predates the window, and is only pressure or also held all of yesterday's.

    Something that runs out within a day is never background.
    """
    if fault.since is not None or (fault.seconds_left is not None and fault.seconds_left < DAY):
        return False
    same = (fault.entity, fault.kind, fault.part, None, None)
    return fault.severity == "pressure" or any(
        (each.entity, each.kind, each.part, each.since, each.until) == same for each in yesterday
    )
