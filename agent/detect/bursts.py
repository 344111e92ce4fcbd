"""Finds bursts of failures in low-traffic services, from counts instead of error rates.

At three requests a minute, each sample of an error rate is 0% or at least 33%, however reliable the
service is. So consecutive samples are pooled into blocks, and the blocks' error rates are compared.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from agent.signals.measurement import Floats, Measurement, Tally

# Fewer failures than this may be chance, whatever their share.
FEWEST_FAILURES = 5
# Requests per sample from which a single sample's error rate is meaningful.
FEW_REQUESTS = 30

# Gains in log likelihood: the least that justifies one more block, and the least that makes a block
# a burst.
_BLOCK_COST = 4.5
_SURE = 9.0
_TIMES_WORSE = 5.0
# The normal error rate varies, so a burst is tested against this multiple of it.
_DRIFT = 2.0
_TINY = 1e-12


@dataclass(frozen=True, slots=True)
class Burst:
    """Consecutive samples, with their total failures and requests."""

    samples: slice
    tally: Tally


def is_quiet(traffic: Measurement) -> bool:
    """Whether the service has too few requests per sample for an error rate to be meaningful."""
    return bool(np.isfinite(traffic.values).any()) and traffic.typical * traffic.rate < FEW_REQUESTS


def find_bursts(
    failures: Floats, requests: Floats, earlier: Tally, among: int = 1
) -> tuple[list[Burst], Tally]:
    """Returns the bursts, and the total failures and requests outside them.

    Both arrays hold a count for each sample. `earlier` has the totals from before the first sample.
    `among` is the number of series being searched: the more there are, the more evidence a burst
    needs.
    """
    edges = _block_edges(np.append(earlier.amount, failures), np.append(earlier.trials, requests))
    blocks = []
    for start, end in pairwise(edges):
        samples, own = slice(max(start - 1, 0), end - 1), Tally() if start else earlier
        tally = Tally(float(failures[samples].sum()), float(requests[samples].sum()))
        blocks.append(Burst(samples, tally + own))
    # The first block cannot be a burst, since there is nothing earlier to compare it with.
    calm, bursts = blocks[0].tally, []
    for block in blocks[1:]:
        if _is_burst(block.tally, calm, _SURE + math.log(among)):
            bursts.append(block)
        else:
            calm += block.tally
    return bursts, calm


def _is_burst(block: Tally, calm: Tally, sure: float) -> bool:
    drifted = Tally(min(_DRIFT * calm.amount, calm.trials), calm.trials)
    apart = sum(_likelihood(each.amount, each.trials) for each in (block, drifted))
    gain = apart - _likelihood(block.amount + drifted.amount, block.trials + drifted.trials)
    worse = round(block.amount) >= FEWEST_FAILURES and block.level >= _TIMES_WORSE * calm.level
    return worse and bool(gain >= sure)


def _block_edges(failures: Floats, requests: Floats) -> list[int]:
    """Returns the block boundaries of the most likely split, found by optimal partitioning."""
    # A block can only begin where failures start or stop.
    cuts = np.array([0, *np.flatnonzero(np.diff(failures > 0)) + 1, len(failures)])
    failed, total = (np.append(0, np.cumsum(each))[cuts] for each in (failures, requests))
    gains = _likelihood(failed[:, None] - failed, total[:, None] - total) - _BLOCK_COST
    best, starts = np.zeros(len(cuts)), [0]
    for end in range(1, len(cuts)):
        options = best[:end] + gains[end, :end]
        starts.append(int(options.argmax()))
        best[end] = options[starts[-1]]
    edges = [len(cuts) - 1]
    while edges[-1]:
        edges.append(starts[edges[-1]])
    return [int(cuts[each]) for each in reversed(edges)]


def _likelihood(failures: Floats | float, requests: Floats | float) -> Floats:
    """Returns the binomial log likelihood of the counts, at their own error rate."""
    share = np.clip(failures / np.maximum(requests, _TINY), _TINY, 1 - _TINY)
    result: Floats = requests * (share * np.log(share) + (1 - share) * np.log1p(-share))
    return result
