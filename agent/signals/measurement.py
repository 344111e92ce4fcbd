"""A signal's values on a time grid."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np
from numpy.typing import NDArray

from agent.signals.queries import SignalQuery
from agent.signals.signal import Signal
from stores.types.evidence import Reading, SeriesLevels, Trouble
from stores.types.telemetry import Entity, Query, Series, Source, Window

Floats = NDArray[np.float64]

_FRESH_SECONDS = 180.0
# The scrape interval assumed for a metric with no recent samples, and the longest assumed for any.
SLOW_SCRAPE = 60.0
# A rate needs two samples, and scrapes do not come exactly on time.
_SAMPLES_A_RATE = 2.5


def shortest_rate(interval: float) -> float:
    """Returns the shortest range, in seconds, that gives a rate at this scrape interval."""
    return math.ceil(_SAMPLES_A_RATE * interval)


@dataclass(frozen=True, slots=True)
class Grid:
    """Evenly spaced times, `step` seconds apart, on which series are aligned."""

    window: Window
    step: float

    @classmethod
    def over(cls, window: Window, points: int) -> "Grid":
        """Returns a grid of about `points` times that ends at the window's end."""
        step = max(math.ceil(window.seconds / points), 1)
        return cls(Window(window.end - step * math.floor(window.seconds / step), window.end), step)

    @property
    def times(self) -> Floats:
        return self.window.start + self.step * np.arange(round(self.window.seconds / self.step) + 1)

    @property
    def recent(self) -> slice:
        """The points of the last three minutes. A series with no sample in them has stopped."""
        return slice(-max(math.ceil(_FRESH_SECONDS / self.step), 2), None)

    def place(self, series: Series) -> Floats:
        """Aligns one series to the grid, with NaN where it has no sample."""
        return np.asarray(self.place_all([series])[0])

    def place_all(self, found: Sequence[Series]) -> Floats:
        """Aligns series to the grid, one a row. A point is the highest sample since the last."""
        table = np.full((len(found), round(self.window.seconds / self.step) + 1), np.nan)
        if found:
            times = np.concatenate([series.times for series in found])
            values = np.concatenate([series.values for series in found])
            rows = np.repeat(np.arange(len(found)), [len(series.times) for series in found])
            slots = np.ceil((times - self.window.start) / self.step - 1e-3).astype(int)
            cells = rows * table.shape[1] + slots.clip(0, table.shape[1] - 1)
            finite = np.isfinite(values)
            np.fmax.at(table.reshape(-1), cells[finite], values[finite])
        return table


@dataclass(frozen=True, slots=True)
class Tally:
    """A total over some trials, such as 5 failures or 20 seconds over 100 requests.

    For downtime, the trials are scrape targets and the amount is the sum of their shares of time
    down.
    """

    amount: float = 0.0
    trials: float = 0.0

    @property
    def level(self) -> float:
        """The amount per trial: an error rate or a mean duration."""
        return self.amount / self.trials if self.trials > 0 else 0.0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.amount + other.amount, self.trials + other.trials)


@dataclass(frozen=True)
class Measurement:
    """The values of one signal of one service, on a grid.

    `service` is named as in the data source. `rate` is the range of the query's rates, in seconds.
    """

    service: Entity
    signal_query: SignalQuery
    labels: Mapping[str, str]
    rate: float
    values: Floats
    source: Source = "prometheus"
    # For a quiet service's error rate: total failures and requests in the hours before the grid.
    earlier: Tally | None = None

    @property
    def signal(self) -> Signal:
        return self.signal_query.signal

    @property
    def source_key(self) -> tuple[str, frozenset[tuple[str, str]]]:
        """A key that is equal for all signals computed from the same raw series."""
        return self.signal_query.family, frozenset(self.labels.items())

    @cached_property
    def typical(self) -> float:
        """The median of the values, or NaN. `statistics.median` beats numpy on so few points."""
        return float(median(self.values[np.isfinite(self.values)].tolist() or [math.nan]))

    def query(self, window: Window) -> Query:
        return Query(self.source, self.signal_query.of(self.labels, self.rate), window)

    def reading(self, window: Window, text: str, faults: tuple[Trouble, ...] = ()) -> Reading:
        """Returns the evidence for a statement, `text`, about this measurement."""
        origin = self.signal_query.origin
        return Reading(self.query(window), "observed", origin, text, faults, self._levels())

    def _levels(self) -> tuple[SeriesLevels, ...]:
        known = self.values[np.isfinite(self.values)].tolist()
        if not known:
            return ()
        # The newest points may not have been scraped yet.
        end = known[-1] if np.isfinite(self.values[-3:]).any() else None
        kind, unit = self.signal.kind, self.signal.unit
        return (SeriesLevels(self.service.name, kind, unit, known[0], max(known), end),)


Measurements = Mapping[tuple[Entity, Signal], Measurement]


def covered(measures: Iterable[Measurement], grid: Grid) -> NDArray[np.bool_]:
    """Marks the grid points at which any of the measurements has a sample."""
    rows = np.array([measure.values for measure in measures]).reshape(-1, len(grid.times))
    return np.asarray(np.isfinite(rows).any(axis=0))
