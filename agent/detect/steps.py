"""Judges whether a series of unknown meaning stepped up or down at a given time."""

import math
from dataclasses import dataclass

import numpy as np

from agent.signals.measurement import Floats

_TIMES = 2.5
_FEWEST_SAMPLES = 2
# A rise from zero counts as a hundredfold one.
_FLOOR_SHARE = 0.01


@dataclass(frozen=True, slots=True)
class LevelShift:
    """A series' median before and after a given time."""

    before: float
    after: float

    @property
    def strength(self) -> float:
        """The logarithm of how many times larger the higher level is."""
        low, high = sorted((abs(self.before), abs(self.after)))
        return math.log((1 + _FLOOR_SHARE) * high / (low + _FLOOR_SHARE * high)) if high else 0.0


def level_shift(before: Floats, after: Floats) -> LevelShift | None:
    """Returns both medians if they differ 2.5-fold and by far more than the earlier variation."""
    before, after = before[np.isfinite(before)], after[np.isfinite(after)]
    if min(len(before), len(after)) < _FEWEST_SAMPLES:
        return None
    shift = LevelShift(float(np.median(before)), float(np.median(after)))
    # A series that was already swinging or climbing may have changed without the incident.
    swing = float(np.ptp(np.quantile(before, [0.05, 0.95])))
    is_clear = abs(shift.after - shift.before) > 2 * swing
    return shift if is_clear and shift.strength >= math.log(_TIMES) else None
