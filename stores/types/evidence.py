"""The result of a read of a store, and the numbered evidence that answers cite."""

from dataclasses import dataclass
from typing import Literal

from stores.types.telemetry import Entity, Query, Window

Unit = Literal["ratio", "percent", "seconds", "bytes", "cores", "per_second", "count"]
Status = Literal["observed", "truncated", "empty", "failed"]

# The kind of telemetry that a reading is from. Span metrics are "traces", since they repeat what
# the spans say.
Origin = Literal["metrics", "traces", "logs", "cluster", "other"]


@dataclass(frozen=True, slots=True)
class Trouble:
    """A fault that a reading shows, in this service at this time."""

    service: Entity
    window: Window


@dataclass(frozen=True, slots=True)
class SeriesLevels:
    """What one series of a reading measures, and its values, in seconds, bytes and so on."""

    # Empty if the series is not about a single entity.
    entity: str
    # A kind of signal, such as "errors", "latency", "traffic", "cpu" or "memory". Empty if unknown.
    signal: str
    # A `Unit`, or empty if unknown.
    unit: str
    start: float
    peak: float
    # None if its data stops before the window does.
    end: float | None


@dataclass(frozen=True, slots=True)
class Reading:
    """The result of one query.

    Its status is "observed" for the whole result, "truncated" for a part, "empty" if the store
    answered with nothing, and "failed" if it did not answer or refused.
    """

    query: Query
    status: Status
    origin: Origin
    # A short summary with the figures worked out. The model reads this, and its answer is checked
    # against it.
    text: str
    faults: tuple[Trouble, ...] = ()
    # With these, a figure's service, signal and time are checked too.
    levels: tuple[SeriesLevels, ...] = ()


@dataclass(frozen=True, slots=True)
class Evidence:
    """A redacted reading. `id` is e1, e2, … within a thread, and is cited as `[e1]`."""

    id: str
    turn: str
    reading: Reading


@dataclass(frozen=True, slots=True)
class Bound:
    """A limit that one series must stay within. `query` is PromQL."""

    entity: Entity
    label: str
    query: str
    unit: Unit
    limit: float
    bad: Literal["high", "low"] = "high"


@dataclass(frozen=True, slots=True)
class RuleCheck:
    """An alert rule that must stop firing. Its PromQL returns a series while it fires."""

    name: str
    query: str
    # Whether the rule alone decides recovery. The symptom is then the value that the rule compares,
    # with no normal level.
    is_symptom: bool = False


@dataclass(frozen=True, slots=True)
class Symptom:
    """The signal that showed an incident, kept so that recovery can be measured on it.

    `query` is PromQL for one series, which rises when things are bad and looks back
    `lookback` seconds.
    """

    service: Entity
    label: str
    query: str
    unit: Unit
    normal: float
    during: float
    lookback: float
    # Its service runs in several environments, and the connected cluster may not be the affected
    # one.
    maybe_elsewhere: bool = False
    # Other signals that must also be normal for a recovery.
    bounds: tuple[Bound, ...] = ()
    rule: RuleCheck | None = None
    # When the problem began, and the entities that an action must target to get credit for the
    # recovery.
    onset: float | None = None
    suspects: tuple[Entity, ...] = ()
    # All that was in trouble with it. Any trouble that is left in these is no recovery.
    involved: tuple[Entity, ...] = ()
    # The highest healthy level, for a signal that need not fall back to `normal` to recover.
    limit: float | None = None

    @property
    def entities(self) -> set[Entity]:
        """All the entities that the symptom's incident is about."""
        bounded = (bound.entity for bound in self.bounds)
        return {self.service, *bounded, *self.suspects, *self.involved}
