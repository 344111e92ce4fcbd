"""Writes the lines about services that get no more requests, or are too new to compare."""

from collections.abc import Sequence

import numpy as np

from agent.diagnosis.vitals import new_services, silent
from agent.report.facts import first, joined, title
from agent.report.result import Fact
from agent.signals import standard
from agent.signals.measurement import Measurement
from agent.sweep.case import Case
from agent.wording import clock, quantity, rough
from stores.types.evidence import Reading
from stores.types.telemetry import Entity

_SHOWN = 3


def silences(case: Case) -> Fact | None:
    """Returns a line that lists the services whose requests have stopped, if any."""
    return _listed(
        "Stopped getting requests: ",
        [_silence(case, each) for each in _named_first(case, silent(case))],
    )


def arrivals(case: Case) -> Fact | None:
    """Returns a line that lists the services that are too new to compare, if any."""
    phrases = [_arrival(case, each) for each in _named_first(case, new_services(case))]
    return _listed("New, with no earlier data to compare: ", phrases)


def _silence(case: Case, service: Entity) -> Fact:
    measure = case.measures[service, standard.REQUESTS]
    last = clock(case.collected.grid.times[measure.values > 0][-1], case.scope)
    said = f"traffic: usually {quantity(measure.typical, 'per_second')}, none after {last}"
    return Fact(f"{title(case, service)} since {last}", (_reading(case, service, measure, said),))


def _arrival(case: Case, service: Entity) -> Fact:
    count = case.measures[service, standard.REQUESTS]
    measure = case.measures.get((service, standard.ERRORS), count)
    label, unit = measure.signal.label, measure.signal.unit
    first = clock(case.collected.grid.times[np.isfinite(count.values)][0], case.scope)
    said = f"since {first} ({label} {rough(measure.typical, unit)})"
    return Fact(f"{title(case, service)} {said}", (_reading(case, service, measure, said),))


def _reading(case: Case, service: Entity, measure: Measurement, said: str) -> Reading:
    text = f"{case.topology.title(service)} {said}."
    return measure.reading(case.scope.window, text)


def _named_first(case: Case, services: Sequence[Entity]) -> list[Entity]:
    named = case.named
    return sorted(services, key=lambda service: service not in named)


def _listed(lead: str, phrases: list[Fact]) -> Fact | None:
    return joined(lead, first(phrases, _SHOWN)) if phrases else None
