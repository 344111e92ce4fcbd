"""Computes the confidence in a cause from the readings that show a fault in it.

Span metrics count as traces, because they repeat what the spans say. "Confirmed" means that two
origins agree that the service was unhealthy. It does not prove that the service failed first.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Literal

from stores.types.environments import environment_of
from stores.types.evidence import Origin, Reading, Trouble
from stores.types.telemetry import SERVER_KINDS, Entity, Source, Window, fits

Confidence = Literal["confirmed", "likely", "possible"]

# Seconds by which two sources may disagree on a fault's time. Scrape intervals and rate windows
# blur it.
_CLOCK_SLACK = 300.0

# What to look at in each origin, the most useful first.
_CHECKS: dict[Origin, str] = {
    "logs": "error logs",
    "traces": "failing or slow traces, or those of its callers",
    "cluster": "pods, events and rollouts",
    "metrics": "error, latency and resource metrics",
}
# What to look at when those have been read and showed nothing.
_LAST_CHECK = "inputs, and dependencies that send no telemetry"
ORIGINS: dict[Source, Origin] = {
    "prometheus": "metrics",
    "loki": "logs",
    "opensearch": "logs",
    "tempo": "traces",
    "jaeger": "traces",
    "kubernetes": "cluster",
}


@dataclass(frozen=True, slots=True)
class Support:
    """The evidence for a cause.

    It is `confirmed` if two origins show a fault in the service at one time, and `likely` if one
    origin shows a fault.
    """

    confidence: Confidence
    # The origins that show a fault in the service.
    origins: tuple[Origin, ...]
    # What the answer cannot know, as a sentence. Empty when confirmed.
    unknown: str
    # What to check next, such as "error logs". Empty when confirmed.
    next_check: str
    # Whether a configured source that could raise the confidence has not been asked yet.
    can_improve: bool


def assess(
    service: Entity, readings: Sequence[Reading], configured: Collection[Origin] = ()
) -> Support:
    """Returns how well the readings support `service` as the cause.

    `configured` lists the origins that this installation can read.
    """
    shown: dict[Origin, set[Trouble]] = {}
    for reading in readings:
        for fault in reading.faults:
            if reading.status in ("observed", "truncated") and _same(fault.service, service):
                shown.setdefault(reading.origin, set()).add(fault)
    origins = tuple(shown)
    if any(_agree(a, b) for pair in combinations(shown.values(), 2) for a, b in product(*pair)):
        return Support("confirmed", origins, unknown="", next_check="", can_improve=False)

    faults: set[Trouble] = set().union(*shown.values())
    asked = _asked(service, faults, readings)
    others = [origin for origin in _CHECKS if origin not in origins] or list(_CHECKS)
    best = min(others, key=lambda origin: (origin not in configured, origin in asked))
    answered = [reading for reading in readings if reading.status != "failed"]
    exhausted = best in _asked(service, faults, answered)
    return Support(
        "likely" if shown else "possible",
        origins,
        unknown=what_is_unknown(origins),
        next_check=_LAST_CHECK if exhausted else _CHECKS[best],
        can_improve=best in configured and best not in asked,
    )


def _same(a: Entity, b: Entity) -> bool:
    """Whether these are one service.

    Sources may have their own words for one environment, so only its kind is compared.
    """
    a, b = (replace(each, environment=environment_of(each.environment)) for each in (a, b))
    same_kind = a.kind == b.kind or {a.kind, b.kind} <= set(SERVER_KINDS)
    return same_kind and a.name.lower() == b.name.lower() and fits(a, b)


def _agree(a: Trouble, b: Trouble) -> bool:
    """Whether two faults are in one service at about the same time."""
    widened = Window(a.window.start - _CLOCK_SLACK, a.window.end + _CLOCK_SLACK)
    return _same(a.service, b.service) and widened.overlaps(b.window)


def _asked(service: Entity, faults: set[Trouble], readings: Sequence[Reading]) -> set[Origin]:
    """Returns the origins not worth asking again: those that are down, or were already read."""
    down = (reading.query.source for reading in readings if reading.status == "failed")
    return {ORIGINS.get(source, "other") for source in down} | {
        reading.origin
        for reading in readings
        if any(reading.query.window.overlaps(fault.window) for fault in faults)
        or (not faults and service.name in reading.query.text + reading.text)
    }


def what_is_unknown(origins: Sequence[Origin]) -> str:
    if not origins:
        return "Nothing read so far points to it."
    if len(origins) > 1:
        return "The sources that show a fault in it disagree on the time or the place."
    return f"{single_source_note(origins[0])}; no second source does."


def single_source_note(origin: Origin) -> str:
    shows = {"cluster": "the cluster shows", "other": "one source shows"}
    return f"Only {shows.get(origin, f'{origin} show')} a fault in it"
