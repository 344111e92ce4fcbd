"""One incident's telemetry, from files or from the live sweep. Times are Unix seconds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from agent.detect.observations import Change, Fault, SymptomKind
from agent.signals.measurement import Floats, Tally
from agent.signals.signal import Signal
from agent.topology.graph import Edge
from stores.types.telemetry import Entity, Trace


class Column(NamedTuple):
    """Identifies one series: a signal of an entity."""

    entity: Entity
    signal: Signal


class Log(NamedTuple):
    time: float
    entity: Entity
    message: str
    trace_id: str = ""
    span_id: str = ""


@dataclass(frozen=True, slots=True)
class Telemetry:
    """The metrics, traces and logs of one time range.

    `times` ascend, and each metric has one value for each of them, NaN where it is missing.
    """

    times: Floats = field(default_factory=lambda: np.empty(0))
    metrics: Mapping[Column, Floats] = field(default_factory=dict)
    traces: Sequence[Trace] = ()
    logs: Sequence[Log] = ()
    # For the error rates of some quiet services: total failures and requests in the hours before
    # `times`.
    earlier: Mapping[Column, Tally] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Hint:
    """The service and symptom that an alert or question names.

    They affect the scores, but exclude no entity from the ranking.
    """

    entity: Entity | None = None
    symptom: SymptomKind | None = None


@dataclass(frozen=True, slots=True)
class Recording:
    """All input to detection and ranking.

    `baseline` is telemetry from another time, such as this hour yesterday.
    """

    telemetry: Telemetry
    baseline: Telemetry = field(default_factory=Telemetry)
    edges: Sequence[Edge] = ()
    faults: Sequence[Fault] = ()
    changes: Sequence[Change] = ()
    started_at: float | None = None
    alert: Hint = Hint()
    # Entities that stand for totals over many others. They can show an incident, but are never
    # suspects.
    totals: Collection[Entity] = frozenset()
