"""Turns the index's counts of candidates into counts of the lines that match."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from stores.types.telemetry import Series, Window

# Reading more candidates than this for one count would take seconds.
MAX_SAMPLE = 4000


class Cell(NamedTuple):
    """The values of the labels that lines are counted by, and the start of a step."""

    group: tuple[str, ...]
    start_ms: int = 0


def shares_to_read(cells: Mapping[Cell, float]) -> dict[float, list[str]]:
    """Returns the share to sample for each value of the last label that has too many candidates.

    Each value gets an equal part of the sample, so a noisy service cannot hide a quiet one. Shares
    are powers of two, which keeps the query short.
    """
    sizes: dict[str, float] = defaultdict(float)
    for cell, count in cells.items():
        sizes[cell.group[-1] if cell.group else ""] += count
    room, shares = float(MAX_SAMPLE), defaultdict(list)
    for at, (value, size) in enumerate(sorted(sizes.items(), key=lambda item: item[1])):
        share = min(2.0 ** math.floor(math.log2(room / (len(sizes) - at) / size)), 1)
        room -= share * size
        if share < 1:
            shares[share].append(value)
    return shares


def scaled(cells: Mapping[Cell, float], sample: Iterable[tuple[Cell, bool]]) -> dict[Cell, float]:
    """Scales each cell's count by the share of its sample, or its group's, that matches."""
    read: Counter[Cell | tuple[str, ...]] = Counter()
    matched: Counter[Cell | tuple[str, ...]] = Counter()
    for cell, matches in sample:
        for key in (cell, cell.group):
            read[key] += 1
            matched[key] += matches
    keys = {cell: cell if read[cell] else cell.group for cell in cells}
    return {c: cells[c] * matched[key] / read[key] for c, key in keys.items() if matched[key]}


def rate_series(
    cells: Mapping[Cell, float], by: tuple[str, ...], window: Window, step: float, steps: int
) -> list[Series]:
    """Lines a second over the `steps` steps up to each point of the window."""
    points = round(window.seconds / step) + 1
    times = window.end - step * np.arange(points)[::-1]
    first = times[0] - steps * step
    counts: dict[tuple[str, ...], np.ndarray] = defaultdict(lambda: np.zeros(points + steps - 1))
    for cell, count in cells.items():
        counts[cell.group][round((cell.start_ms / 1000 - first) / step)] = count
    rates = {group: np.convolve(each, np.ones(steps), "valid") for group, each in counts.items()}
    return [
        Series(named(by, group), times[rate > 0], rate[rate > 0] / (steps * step))
        for group, rate in rates.items()
    ]


def named(by: tuple[str, ...], group: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in zip(by, group, strict=True) if value}
