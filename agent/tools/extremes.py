"""Finds each series' true highest and lowest points, which a coarse query step can miss."""

import asyncio
import math
from collections.abc import Mapping, Sequence

import numpy as np

from stores.prometheus.store import MetricStore
from stores.types.telemetry import DAY, Series, Window

# At this step, in seconds, a query is assumed to miss nothing.
FINEST = 15

_SLICES = 120
# This many of the highest peaks, and of the lowest lows, get an exact time from a second query. The
# others are dated by the middle of their slice.
_PLACED = 10

_Key = frozenset[tuple[str, str]]
_Point = tuple[float, float]


async def with_extremes(
    store: MetricStore, query: str, window: Window, stepped: Sequence[Series], shortest: float
) -> list[Series]:
    """Returns `stepped` with those points, and with any series that exists only between steps.

    `shortest` is the query's shortest range in brackets. Raises `StoreError`.
    """
    found = {_key(each.labels): each for each in stepped}
    # Over weeks, five samples per rate range find the right slice much more cheaply.
    resolution = FINEST if window.seconds <= 2 * DAY else max(FINEST, round(shortest / 5))
    for points in await asyncio.gather(
        *(_extremes(store, query, window, resolution, sign) for sign in (1, -1))
    ):
        for key, point in points.items():
            found[key] = _with(found.get(key) or Series(dict(key), np.empty(0), np.empty(0)), point)
    return list(found.values())


async def _extremes(
    store: MetricStore, query: str, window: Window, resolution: int, sign: int
) -> dict[_Key, _Point]:
    """Returns each series' highest point, or with a `sign` of -1 its lowest."""
    width = math.floor(window.seconds / _SLICES * 1000) / 1000
    function = "max_over_time" if sign > 0 else "min_over_time"
    sliced = f"{function}(({query}\n)[{round(width * 1000)}ms:{resolution}s])"
    samples = await store.range(sliced, Window(window.start + width, window.end), width)
    rough = _best(samples.series, sign)
    first = sorted(rough, key=lambda key: -sign * rough[key][1])[:_PLACED]
    ends = list({rough[key][0] for key in first})
    looks = await asyncio.gather(
        *(store.range(query, _aligned(end, width), FINEST) for end in ends)
    )
    close = {end: _best(look.series, sign) for end, look in zip(ends, looks, strict=True)}
    return {
        key: close.get(end, {}).get(key, (end - width / 2, value))
        for key, (end, value) in rough.items()
    }


def _aligned(end: float, width: float) -> Window:
    """Returns the `width` seconds before `end`, starting at a multiple of `FINEST` seconds.

    A PromQL subquery is evaluated at those multiples, so both see the same points.
    """
    return Window(min(math.ceil((end - width) / FINEST) * FINEST, end), end)


def _best(series: Sequence[Series], sign: int) -> dict[_Key, _Point]:
    points = {}
    for each in series:
        signed = np.where(np.isfinite(each.values), sign * each.values, -np.inf)
        if np.isfinite(signed).any():
            at = signed.argmax()
            points[_key(each.labels)] = float(each.times[at]), float(each.values[at])
    return points


def _with(series: Series, point: _Point) -> Series:
    """Returns the series with the point added, unless its values already span that value."""
    time, value = point
    known = series.values[np.isfinite(series.values)]
    if known.size and known.min() <= value <= known.max():
        return series
    at = int(np.searchsorted(series.times, time))
    return Series(
        series.labels, np.insert(series.times, at, time), np.insert(series.values, at, value)
    )


def _key(labels: Mapping[str, str]) -> _Key:
    """Returns a series' labels without the metric name, which PromQL functions drop."""
    return frozenset(pair for pair in labels.items() if pair[0] != "__name__")
