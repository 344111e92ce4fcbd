"""The single rule that allows an all-clear.

A responder stops looking after "nothing unusual", "as usual", "back to normal", "now over" or
"recovered". So each may be said only if `doubts` returns nothing.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from stores.types.evidence import Unit
from stores.types.telemetry import Entity, Query

# The states of a vital, in the order in which they are reported.
State = Literal[
    # Its source failed, or a limit cut it short.
    "unread",
    # It has no recent sample.
    "stale",
    # An alert rule holds.
    "firing",
    "abnormal",
    # An alert rule holds, but not yet for long enough to fire.
    "pending",
    # Steady requests have stopped.
    "silent",
    # It is too new to have earlier data to compare with.
    "new",
    # Nothing that was read would show failing requests.
    "unseen",
    "normal",
]


@dataclass(frozen=True, slots=True)
class Vital:
    """The current state of one signal, alert or source. `entity` is None if it concerns all."""

    entity: Entity | None
    label: str
    state: State
    # Whether it would reveal that the entity is failing. CPU or latency would not.
    shows_failure: bool = False
    value: float | None = None
    unit: Unit = "count"
    query: Query | None = None
    # The time of its last sample, if it is stale.
    last_seen: float | None = None


def doubts(vitals: Sequence[Vital], about: Collection[Entity]) -> list[Vital]:
    """Returns the reasons against an all-clear for these entities, the most serious first.

    Every vital must be fully read, fresh and normal. Each entity must also have a vital that would
    reveal failures, and there must be at least one such vital even if `about` is empty.
    """
    watched = {vital.entity for vital in vitals if vital.shows_failure}
    unseen: list[Entity | None] = (
        [each for each in about if each not in watched] if watched else [None]
    )
    found = [vital for vital in vitals if vital.state != "normal"]
    found += (Vital(entity, "errors", "unseen") for entity in unseen)
    return sorted(found, key=lambda vital: get_args(State).index(vital.state))
