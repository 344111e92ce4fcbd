"""Estimates the time until a steadily moving value reaches a limit, such as a full disk."""

import numpy as np

from agent.signals.measurement import Floats
from stores.types.telemetry import DAY

_TREND_SECONDS = 900.0
_FEWEST_POINTS = 5
_STILL_POINTS = 10
_STEADY = 0.95
_FURTHEST_SECONDS = 30 * DAY


def by_trend(times: Floats, values: Floats, end: float) -> float | None:
    """Returns the seconds until `end`, or None unless the values move steadily towards it."""
    recent = np.isfinite(values) & (times >= times[-1] - _TREND_SECONDS)
    times, values = times[recent], values[recent]
    if len(values) < _FEWEST_POINTS or len(np.unique(values)) < _FEWEST_POINTS:
        return None
    if abs(np.corrcoef(times, values)[0, 1]) < _STEADY:
        return None
    slope = np.polyfit(times - times[-1], values, 1)[0]
    return _within_reach(float((end - values[-1]) / slope))


def by_forecast(values: Floats, predicted: float, ahead: float, end: float) -> float | None:
    """Returns the seconds until `end`, given a forecast of `predicted` in `ahead` seconds.

    Returns None if the values have stopped moving, because `predict_linear` mistakes a single jump
    for a trend.
    """
    now = float(values[-1])
    if predicted == now or (values[-_STILL_POINTS:] == now).all():
        return None
    return _within_reach(ahead * (end - now) / (predicted - now))


def _within_reach(seconds: float) -> float | None:
    return seconds if 0 < seconds <= _FURTHEST_SECONDS else None
