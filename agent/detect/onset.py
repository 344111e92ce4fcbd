"""Finds the moment at which samples turned bad."""

import numpy as np
from numpy.typing import NDArray


def first_bad(bad: NDArray[np.bool_]) -> int:
    """Returns the index that best splits the samples into mostly good, then mostly bad.

    A single outlier does not move it.
    """
    count = len(bad)
    if count < 2:
        return 0
    earlier = np.arange(1, count)
    shortfall = np.cumsum(bad.mean() - bad)[:-1]
    return int(np.argmax(shortfall / np.sqrt(earlier * (count - earlier)))) + 1


def stretches(holds: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Returns the first index of each run of true values, and the index after its last."""
    edges = np.flatnonzero(np.diff(holds, prepend=False, append=False))
    return [(int(start), int(end)) for start, end in zip(edges[::2], edges[1::2], strict=True)]
