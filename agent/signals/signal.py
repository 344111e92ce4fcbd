"""Defines `Signal`, which says what a series measures, and the severities of faults."""

from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Literal

from stores.types.evidence import Unit

SignalKind = Literal[
    "errors", "rejections", "failures", "latency", "traffic", "cpu", "memory", "gauge"
]

# A share can exceed 1, since its two rates are not sampled at quite the same time. Above this, it
# is not a share.
LARGEST_SHARE = 1.5

# How a fault affects others:
# - outage: callers are affected now.
# - warning: it will affect them, but explains no failure yet.
# - pressure: it is a cause only if something is slow at the same time.
# - symptom: users are affected, but any other problem at the time is the likelier cause.
Severity = Literal["outage", "warning", "pressure", "symptom"]


@dataclass(frozen=True, slots=True)
class Signal:
    """The type of a series. Detection depends on these fields, and never on the name.

    The kinds `errors` and `rejections` are shares of requests. `failures` counts other bad events,
    such as restarts or error lines.
    """

    # Its column in a recording.
    name: str
    kind: SignalKind
    # What people call it.
    label: str
    unit: Unit
    bad: Literal["high", "low"] = "high"
    # An amount too small to matter. It is added to both sides of a ratio, so that a value near zero
    # cannot appear to grow a hundredfold. None means the median of all services' usual values.
    floor: float | None = 0.0
    # The value past which it is a fault, whatever it was before.
    limit: float | None = None
    # Whether it counts log lines. The ranker must not count it and those lines as separate
    # evidence.
    counts_lines: bool = False
    # The route or instance that it measures. Empty for the whole entity.
    part: str = ""

    # A sweep compares and hashes signals some 100,000 times, and the name nearly always decides.
    def __eq__(self, other: object) -> bool:
        if self is other or not (isinstance(other, Signal) and self.name == other.name):
            return self is other
        return _fields(self) == _fields(other)

    def __hash__(self) -> int:
        return hash(self.name)


_fields = attrgetter(*(each.name for each in fields(Signal)))
