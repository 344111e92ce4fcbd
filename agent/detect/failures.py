"""Decides whether a service keeps failing, by the number of its requests that failed."""

import numpy as np

from agent.detect.bursts import FEWEST_FAILURES
from agent.signals.measurement import Floats, Grid

# The lowest error rate that can count as a problem without having risen.
FAILING = 0.05

# How many of the newest requests are judged. It takes more of them to show a lower share.
_SAMPLE_SIZES = (6, 12, 24, 48)
_PARTS = 3


def failing_share(shares: Floats, rates: Floats, grid: Grid, limit: float) -> float | None:
    """Returns the current error rate if it has stayed at or above `limit`, or else None.

    `shares` are error rates and `rates` are requests a second. A busy service is judged by its last
    minutes, and a quiet one from as far back as it takes to gather a few requests.
    """
    if not (shares >= limit).any():
        return None
    counts = np.nan_to_num(rates * grid.step)
    # Both count backwards from the end of the grid.
    requests = np.cumsum([0, *counts[::-1]])
    failures = np.cumsum([0, *(np.nan_to_num(shares) * counts)[::-1]])
    for size in _SAMPLE_SIZES:
        judged = min(max(size, counts[grid.recent].sum()), requests[-1])
        failed = np.interp(np.linspace(0, judged, _PARTS + 1), requests, failures)
        # Every third of the requests must reach the limit, which rules out a burst or an ended
        # incident.
        parts, each = np.diff(failed), judged / _PARTS
        if failed[-1] >= FEWEST_FAILURES and (parts >= limit * each).all():
            return float(parts[0] / each)
    return None
