"""Robust statistics for many series at once: one series a row, NaN where a sample is missing."""

import math

import numpy as np

from agent.signals.measurement import Floats

# A change counts only by how far it exceeds this many standard deviations of the noise.
_NOISE_BAND = 3.0
_MAD_TO_DEVIATION = 1.4826
# Two intervals of this many standard errors stop overlapping when the difference is significant at
# 5%.
_Z = 1.4


def medians(rows: Floats) -> Floats:
    """Returns each row's median, ignoring NaN.

    It is many times faster than numpy.nanmedian, and does not warn about rows with no sample.
    """
    if not rows.shape[1]:
        return np.full(len(rows), np.nan)
    ordered, counts = np.sort(rows, axis=1), np.isfinite(rows).sum(axis=1)
    each = np.arange(len(rows))
    middle: Floats = (ordered[each, (counts - 1) // 2] + ordered[each, counts // 2]) / 2
    return middle


def means(rows: Floats) -> Floats:
    counts = np.isfinite(rows).sum(axis=1)
    result: Floats = np.nansum(rows, axis=1) / np.where(counts, counts, np.nan)
    return result


def first_quarters(rows: Floats) -> Floats:
    """Keeps the first quarter of each row's known samples, and sets the rest to NaN."""
    seen = np.cumsum(np.isfinite(rows), axis=1)
    return np.where(seen <= np.maximum(seen[:, -1:] // 4, 1), rows, np.nan)


def noise_ceilings(calm: Floats, least_noise: Floats) -> Floats:
    """Returns each row's upper noise limit: the median plus three robust standard deviations."""
    middle = medians(calm)
    noise = _MAD_TO_DEVIATION * medians(np.abs(calm - middle[:, None]))
    return middle + _NOISE_BAND * np.maximum(noise, least_noise)


def worse_half(rows: Floats) -> Floats:
    """Returns the mean of the larger half of each row's values.

    This shows a fault that covers only half the window, and dilutes a single outlier.
    """
    descending = -np.sort(-rows, axis=1)
    half = (np.isfinite(rows).sum(axis=1) + 1) // 2
    return means(np.where(np.arange(rows.shape[1]) < half[:, None], descending, np.nan))


def share_bounds(hits: int, trials: int) -> tuple[float, float]:
    """Returns the Wilson confidence interval for the proportion `hits / trials`."""
    if not trials:
        return 0.0, 1.0
    z2 = _Z**2
    reach = _Z * math.sqrt(hits * (trials - hits) / trials + z2 / 4)
    return (hits + z2 / 2 - reach) / (trials + z2), (hits + z2 / 2 + reach) / (trials + z2)


def by_chance(hits: int, trials: int, other_hits: int, other_trials: int) -> float:
    """Returns the one-sided p-value of Fisher's exact test that the first group has more hits."""
    total = hits + other_hits
    ways = sum(
        math.comb(trials, each) * math.comb(other_trials, total - each)
        for each in range(hits, min(total, trials) + 1)
    )
    return ways / math.comb(trials + other_trials, total)


def quantile_bounds(share: float, count: int) -> tuple[int, int]:
    """Returns a confidence interval for a quantile, as two indexes into `count` sorted values."""
    reach = _Z * math.sqrt(share * (1 - share) * count)
    return max(int(share * count - reach) - 1, 0), min(int(share * count + reach), count - 1)
