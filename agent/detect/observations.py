"""Defines the results of detection: anomalies, faults and changes."""

from dataclasses import dataclass
from typing import Literal

from agent.signals.signal import Severity, Signal, SignalKind
from stores.types.evidence import Reading
from stores.types.telemetry import Entity

SpanKind = Literal["span_errors", "self_time", "call_gap", "missing_span"]
LogKind = Literal["new_log", "surging_log", "gone_log", "missing_log"]
AnomalyKind = SignalKind | SpanKind | LogKind
SymptomKind = Literal["latency", "errors"]


# The least strength that is worth reporting: about a third worse.
NOTICEABLE = 0.3


@dataclass(frozen=True, slots=True)
class Anomaly:
    """One thing that got worse. `strength` is about ln(how many times worse than before).

    `name` is a metric, an operation or a log pattern. `before` and `after` are in the metric's own
    unit; seconds for `self_time` and `call_gap`; lines a minute for `new_log`, `surging_log` and
    `gone_log`; and for `span_errors`, `missing_span` and `missing_log`, the share of requests that
    failed or skipped that step.
    """

    entity: Entity
    kind: AnomalyKind
    name: str
    before: float
    after: float
    strength: float
    trace_id: str = ""
    # The caller of a `call_gap`.
    peer: Entity | None = None
    # When it first appeared in traces or logs. None for an anomaly in a metric.
    since: float | None = None
    # Whether it is only an effect of another entity's problem.
    inherited: bool = False
    # For the kinds that measure time: the delay added to a typical request, in the unit of
    # `before`.
    delay: float = 0.0
    # Set for an anomaly in a metric.
    signal: Signal | None = None

    @property
    def noticeable(self) -> bool:
        return self.strength >= NOTICEABLE

    @property
    def symptom(self) -> SymptomKind | None:
        """How it affects callers: "latency", "errors", or None for traffic and resource usage."""
        if self.kind in ("traffic", "cpu", "memory", "gauge"):
            return None
        return "latency" if self.kind in ("latency", "self_time", "call_gap") else "errors"

    @property
    def affects_callers(self) -> bool:
        """Whether it is a noticeable rise in errors or latency."""
        return self.noticeable and self.symptom is not None


@dataclass(frozen=True, slots=True)
class Fault:
    """A bad state, such as a crash loop, reported by the cluster or by a component's check.

    Unlike an anomaly, it needs no comparison with earlier data.
    """

    entity: Entity
    kind: str
    # Plain text.
    detail: str = ""
    # None if it began before the data did.
    since: float | None = None
    # None while it lasts.
    until: float | None = None
    severity: Severity = "outage"
    # The instance that has it, where the entity has several.
    part: str = ""
    # For something that is running out, such as disk space: the time until it does.
    seconds_left: float | None = None
    # Whether it has lasted a day or more, and so is unlikely to be the incident in question.
    background: bool = False
    # Whether it ended quickly, like a restart during a deploy. It then counts only together with
    # another problem.
    transient: bool = False
    # Its evidence. Empty for a fault from a saved recording.
    readings: tuple[Reading, ...] = ()
    # Set only if `since` is None: the start of its series, at which the fault already existed.
    first_seen: float | None = None

    @property
    def began_by(self) -> float | None:
        """The latest time at which it can have begun, or None if that is unknown."""
        return self.first_seen if self.since is None else self.since


@dataclass(frozen=True, slots=True)
class Change:
    """A rollout or a configuration edit. A change alone never makes an entity a suspect."""

    entity: Entity
    time: float
    kind: str
    detail: str = ""


Observation = Anomaly | Fault | Change
