"""Defines the ranker's result."""

from dataclasses import dataclass
from typing import Literal

from agent.detect.observations import Anomaly, Change, Fault
from stores.types.telemetry import Entity, Window

Verdict = Literal["suspect", "nothing_unusual"]

# A first suspect with this many times the second's score was right in nearly every labelled
# incident.
DECISIVE_LEAD = 2.0
# A suspect with less than this share of the first one's score is not mentioned.
RIVAL_SHARE = 0.2


@dataclass(frozen=True, slots=True)
class Cause:
    """An entity that may be the cause, with the observations that bear on it."""

    entity: Entity
    score: float
    # The strongest of each kind, strongest first.
    anomalies: tuple[Anomaly, ...] = ()
    # The entities that depend on it, directly or not, and have a problem too.
    affected: tuple[Entity, ...] = ()
    # The most serious is first.
    faults: tuple[Fault, ...] = ()
    # Its last change before the onset, if that came close enough to be the cause.
    change: Change | None = None
    # Whether its main problem is an effect of another entity's.
    inherited: bool = False
    # The entities of `affected` that are linked to it only by timing, not by a known dependency.
    presumed: frozenset[Entity] = frozenset()


@dataclass(frozen=True, slots=True)
class Ranking:
    """The suspects of one incident, likeliest first.

    `suspects` is empty when nothing is unusual. `end` is None while the incident is ongoing.
    """

    suspects: tuple[Cause, ...] = ()
    onset: float | None = None
    end: float | None = None
    # Episodes that were over when this one began.
    earlier: tuple[Window, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return "suspect" if self.suspects else "nothing_unusual"

    @property
    def decisive(self) -> bool:
        """Whether the first suspect leads by enough to be named with confidence."""
        if len(self.suspects) < 2:
            return bool(self.suspects)
        return self.suspects[0].score >= DECISIVE_LEAD * self.suspects[1].score
