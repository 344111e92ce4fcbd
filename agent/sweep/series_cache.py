"""Caches the results of queries for all services, so that a later sweep reads only new points."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from agent.signals.measurement import Floats, Grid
from stores.types.telemetry import Window

LIFETIME_SECONDS = 600.0

_MOST_HELD = 6
# The newest points are always fetched again, because their samples may not all have arrived.
_UNSETTLED_SECONDS = 120.0
_UNSETTLED_STEPS = 3
# Two sums of the same samples may differ by this share, since their order is not fixed.
_ROUNDING = 1e-6


@dataclass(frozen=True, slots=True)
class Rows:
    """A range query's series on a grid, one in each row."""

    labels: Sequence[Mapping[str, str]]
    values: Floats
    # Whether the result is complete.
    whole: bool


def highest(*answers: Rows) -> Rows:
    """Merges results on one grid. A series that is in several gets its highest values."""
    labels, tables = _aligned(*answers)
    return Rows(labels, np.fmax.reduce(tables), all(each.whole for each in answers))


ReadRows = Callable[[str, Grid], Awaitable[Rows]]


@dataclass(slots=True)
class _Held:
    queries: Sequence[str]
    grid: Grid
    answers: Sequence[Rows]
    read_at: float = field(default_factory=time.monotonic)
    # False once the store's points have changed between reads. It is then read in full until this
    # entry expires.
    is_trusted: bool = True


class SeriesCache:
    """Caches complete results for `seconds`, or nothing if that is 0.

    Cached points keep their values, and move to the nearest time of the new grid. One of them is
    read again with the new points. If it has changed, samples came late, and everything is read
    again.
    """

    def __init__(self, seconds: float = LIFETIME_SECONDS) -> None:
        self._seconds = seconds
        self._held: list[_Held] = []

    async def rows(
        self, queries: Sequence[str], grid: Grid, read: ReadRows, *, may_lag: float = 0
    ) -> Sequence[Rows]:
        """Returns the queries' results, cached together so that they cover the same times.

        Cached results that end less than `may_lag` seconds before the grid are returned as they
        are.
        """
        self._held = [h for h in self._held if time.monotonic() - h.read_at < self._seconds]
        held = next((each for each in self._held if self._serves(each, queries, grid)), None)
        if held and grid.window.end - held.grid.window.end < may_lag:
            return held.answers
        if held and held.is_trusted:
            if extended := await _extended(held, grid, read):
                return extended
            held.is_trusted = False
        answers = await asyncio.gather(*(read(query, grid) for query in queries))
        if self._seconds and not held and all(map(_can_be_held, answers)):
            self._held = [_Held(queries, grid, answers), *self._held][:_MOST_HELD]
        return answers

    def clear(self) -> None:
        self._held = []

    def _serves(self, held: _Held, queries: Sequence[str], grid: Grid) -> bool:
        old, new = held.grid.window, grid.window
        is_alike = held.grid.step == grid.step and round(old.seconds - new.seconds) == 0
        is_near = 0 <= new.end - old.end <= min(self._seconds, new.seconds / 4)
        return is_alike and is_near and held.queries == queries


async def _extended(held: _Held, grid: Grid, read: ReadRows) -> list[Rows] | None:
    """Returns the cached results plus the new points, or None if those are partial or disagree."""
    back = max(math.ceil(_UNSETTLED_SECONDS / grid.step), _UNSETTLED_STEPS)
    tail = Window(held.grid.window.end - back * grid.step, grid.window.end)
    steps = round(tail.seconds / grid.step)
    if steps >= len(grid.times):
        return None
    # With this step, one query has a point at both a cached time and the grid's end. Stores count
    # in ms.
    fresh = Grid(tail, math.floor(1000 * tail.seconds / steps) / 1000)
    tails = await asyncio.gather(*(read(query, fresh) for query in held.queries))
    joined = [_joined(old, new, back) for old, new in zip(held.answers, tails, strict=True)]
    return list(filter(None, joined)) if all(joined) else None


def _joined(old: Rows, new: Rows, back: int) -> Rows | None:
    """Appends `new` to `old`, or returns None if they disagree at the point where they meet.

    That is the first point of `new`, which is `back` points before the last of `old`.
    """
    if not _can_be_held(new):
        return None
    labels, (earlier, later) = _aligned(old, new)
    if not np.allclose(earlier[:, -back - 1], later[:, 0], rtol=_ROUNDING, atol=0, equal_nan=True):
        return None
    values = np.hstack([earlier[:, : -back - 1], later])[:, -earlier.shape[1] :]
    return Rows(labels, values, whole=True)


def _aligned(*answers: Rows) -> tuple[list[Mapping[str, str]], list[Floats]]:
    """Returns the labels of all their series, and each answer's values with a row for each."""
    keys = [list(map(_key, answer.labels)) for answer in answers]
    labels = dict(zip(chain(*keys), chain(*(answer.labels for answer in answers)), strict=True))
    row_of = {key: row for row, key in enumerate(labels)}
    tables = [np.full((len(labels), answer.values.shape[1]), np.nan) for answer in answers]
    for table, own, answer in zip(tables, keys, answers, strict=True):
        table[[row_of[key] for key in own]] = answer.values
    return list(labels.values()), tables


def _can_be_held(rows: Rows) -> bool:
    return rows.whole and len(set(map(_key, rows.labels))) == len(rows.labels)


def _key(labels: Mapping[str, str]) -> frozenset[tuple[str, str]]:
    return frozenset(labels.items())
