"""What a read of a store showed, and the numbered record that answers cite."""

from dataclasses import dataclass
from typing import Literal

from stores.types.telemetry import Entity, Query, Window

Unit = Literal["ratio", "percent", "seconds", "bytes", "cores", "per_second", "count"]
Status = Literal["observed", "truncated", "empty", "failed"]

# Where the data was born. Span metrics are "traces": they repeat what the spans say.
Origin = Literal["metrics", "traces", "logs", "cluster", "other"]


@dataclass(frozen=True, slots=True)
class Trouble:
    """A reading shows something wrong in this service at this time."""

    service: Entity
    window: Window


@dataclass(frozen=True, slots=True)
class SeriesLevels:
    """What one series of a reading measures, and its values, in seconds, bytes and so on."""

    # Empty if the series is about no one entity.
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
    query: Query
    status: Status
    origin: Origin
    # Compact and worked out. This is what the model reads and what its claims are held to.
    text: str
    faults: tuple[Trouble, ...] = ()
    # With these, a figure is held to its entity, its signal and its moment too.
    levels: tuple[SeriesLevels, ...] = ()


@dataclass(frozen=True, slots=True)
class Evidence:
    """A redacted reading. `id` is e1, e2, … within a thread, and is cited as `[e1]`."""

    id: str
    turn: str
    reading: Reading


@dataclass(frozen=True, slots=True)
class Bound:
    """A limit that one series must keep to. `query` is PromQL."""

    entity: Entity
    label: str
    query: str
    unit: Unit
    limit: float
    bad: Literal["high", "low"] = "high"


@dataclass(frozen=True, slots=True)
class RuleCheck:
    """An alert rule that must stop holding. Its PromQL gives a series while it holds."""

    name: str
    query: str
    # Whether the rule alone decides. The symptom is then its measured side, and has no levels.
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
    # Its service runs in several environments, and the connected cluster may be another of them.
    maybe_elsewhere: bool = False
    # The other signals that must be normal too before its end is a recovery.
    bounds: tuple[Bound, ...] = ()
    rule: RuleCheck | None = None
    # When the trouble began, and what an action must act on to be credited with its end.
    onset: float | None = None
    suspects: tuple[Entity, ...] = ()
    # All that was in trouble with it. Any trouble that is left in these is no recovery.
    involved: tuple[Entity, ...] = ()

    @property
    def entities(self) -> set[Entity]:
        """All that its incident is about."""
        bounded = (bound.entity for bound in self.bounds)
        return {self.service, *bounded, *self.suspects, *self.involved}
