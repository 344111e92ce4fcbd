"""Builds the chart for the findings, and for a signal that someone asks to see."""

import math
from itertools import islice

from agent.events import Chart, Line
from agent.signals.measurement import Floats, Grid, Measurement
from agent.signals.rules.conditions import Term
from agent.signals.rules.reading import AlertReading
from agent.sweep.case import Case
from agent.sweep.symptoms import leading_measure

_CHARTED_SERVICES = 3


def chart_of(case: Case, marks: dict[str, float]) -> Chart | None:
    """Returns a chart of the first suspect's main signal, with up to two affected callers."""
    lead = leading_measure(case)
    if lead is None:
        return None
    service, measure = lead
    signal, first = measure.signal, case.ranking.suspects[0]
    related = [
        each
        for each, suspect in case.unhealthy.items()
        if suspect.entity in first.affected and (each, signal) in case.measures
    ]
    measures = {service: measure} | {each: case.measures[each, signal] for each in related}
    lines = {
        case.topology.title(each): m for each, m in islice(measures.items(), _CHARTED_SERVICES)
    }
    return chart(lines, case.collected.grid, marks)


def rule_chart(alert: AlertReading) -> Chart | None:
    """Returns a chart of the value that an alert's rule measures, with its threshold."""
    evaluation = alert.evaluation
    if evaluation is None or not evaluation.main.measured.has_data:
        return None
    main, grid, held = evaluation.main, evaluation.grid, evaluation.held
    term, limit = main.measured.term, main.condition.threshold
    lines, threshold = [_line(alert.about.title or alert.name, grid, main.measured.values)], None
    if isinstance(limit, Term) and main.threshold is not None:
        lines.append(_line(limit.name, grid, main.threshold))
    elif main.threshold is not None and math.isfinite(main.threshold[-1]):
        threshold = float(main.threshold[-1])
    return Chart(
        title=f"{alert.name}: {term.name}".removeprefix(": "),
        unit=term.unit,
        lines=lines,
        marks={"onset": held.start} if held and not evaluation.is_open_ended else {},
        threshold=threshold,
        query=evaluation.query_of(term),
    )


def chart(measures: dict[str, Measurement], grid: Grid, marks: dict[str, float]) -> Chart:
    """Returns a chart of one signal, with a line for each of `measures`.

    The first gives the title.
    """
    name, first = next(iter(measures.items()))
    label, unit = first.signal.label, first.signal.unit
    lines = [_line(title, grid, measure.values) for title, measure in measures.items()]
    query = first.query(grid.window)
    return Chart(title=f"{name}: {label}", unit=unit, lines=lines, marks=marks, query=query)


def _line(label: str, grid: Grid, values: Floats) -> Line:
    points = [None if math.isnan(value) else value for value in values.tolist()]
    return Line(label=label, times=grid.times.tolist(), values=points)
