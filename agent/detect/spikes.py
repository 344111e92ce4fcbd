"""Finds spikes: time ranges in which one series was above its normal noise.

A spike's weight is its strength times its minutes. Spikes in resources and traffic weigh a quarter.
So do routine spikes, which are those that the series repeats or also had in the baseline.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from agent.detect.levels import Levels
from agent.detect.recording import Column
from agent.detect.statistics import first_quarters, noise_ceilings
from agent.signals.signal import Signal, SignalKind
from stores.types.telemetry import Entity, Window

Indexes = NDArray[np.intp]

# The weight that makes an incident: five times the noise for two minutes, or twice for five.
INCIDENT_WEIGHT = 3.0
# The weight factor for a spike that recurs, as one caused by a cron job does.
ROUTINE_WEIGHT = 0.25

# The signals that affect callers. Resources rise for many harmless reasons, so they count for less.
_HARMFUL: tuple[SignalKind, ...] = ("errors", "rejections", "latency", "failures")
_RESOURCE_WEIGHT = 0.25
# A margin above the noise, of about 10%, that absorbs slow daily drift.
_DRIFT = 0.1
# Five times the noise. A spike this severe is not routine just because it has happened before.
_SEVERE = math.log(5)
_RAISED = math.log(2)
# A dip this short does not end a spike.
_LULL_SECONDS = 30.0
# The most time that one sample counts for, since a coarse sample may reflect only a short spike.
_SAMPLE_SECONDS = 120.0
# Weight stops growing after this long, so that a slight rise never adds up to an incident.
_LONGEST_MINUTES = 10.0


@dataclass(frozen=True, slots=True)
class Spike:
    """A time range in which one series was above its normal noise."""

    start: float
    # The time of its last bad sample.
    end: float
    # Whether that is the last sample of its series.
    ongoing: bool
    entity: Entity
    signal: Signal
    # Minutes times ln(how many times worse than the noise).
    weight: float
    # That logarithm at its worst sample, and at its last.
    peak: float
    last: float
    # For a routine spike, the number of similar ones in the series. Otherwise 0.
    repeats: int = 0

    @property
    def window(self) -> Window:
        return Window(self.start, self.end)

    @property
    def column(self) -> Column:
        return Column(self.entity, self.signal)

    @property
    def is_harmful(self) -> bool:
        """Whether its signal is one that affects callers: errors, 4xx, latency or failures."""
        return self.signal.kind in _HARMFUL

    @property
    def is_raised(self) -> bool:
        """Whether it affects callers and is now at least twice the noise, however new it is."""
        return self.ongoing and self.is_harmful and not self.repeats and self.last >= _RAISED

    def overlaps(self, other: "Spike") -> bool:
        return self.start <= other.end and other.start <= self.end


def find_spikes(table: Levels) -> list[Spike]:
    """Returns the spikes of every series, heaviest first."""
    if len(table.times) < 2:
        return []
    by_entity = defaultdict(list)
    for spike in _measured(table):
        by_entity[spike.entity].append(spike)
    latencies = Counter(c.entity for c in table.columns if c.signal.kind == "latency")
    found = [
        replace(spike, weight=_joint_weight(spike, own, latencies[entity]))
        for entity, own in by_entity.items()
        for spike in own
    ]
    return sorted(found, key=lambda spike: -spike.weight)


def _measured(table: Levels) -> Iterator[Spike]:
    rows, firsts, lasts, severe = _stretches(table)
    # Measure each candidate against the samples before it, which rules out a series that only
    # drifts.
    index, levels = np.arange(len(table.times)), table.levels[rows]
    before = np.where((index < firsts[:, None]) & ~severe[rows], levels, np.nan)
    ceiling = noise_ceilings(before, table.least_noise[rows])[:, None] + _DRIFT
    within = (index >= firsts[:, None]) & (index <= lasts[:, None])
    excess = np.where(within, np.fmax(levels - ceiling, 0), 0)
    peaks, areas = excess.max(axis=1), excess.sum(axis=1)
    starts = np.argmax(excess > peaks[:, None] / 10, axis=1)
    later_samples = (np.isfinite(levels) & (index > lasts[:, None])).sum(axis=1)
    baseline_areas = np.fmax(table.baseline[rows] - ceiling, 0).sum(axis=1)
    counts = np.maximum((excess > 0).sum(axis=1), 1)
    minutes = np.minimum(min(table.step, _SAMPLE_SECONDS) / 60, _LONGEST_MINUTES / counts)
    # Half of the worst sample is left out, so that one sample alone makes a light spike.
    weights = (areas - peaks / 2) * minutes

    by_row = defaultdict(list)
    for at in np.flatnonzero(areas).tolist():
        by_row[rows[at]].append(at)
    for row, own in by_row.items():
        for at in own:
            start, end = table.times[[starts[at], lasts[at]]].tolist()
            figures = float(weights[at]), float(peaks[at]), float(excess[at, lasts[at]])
            entity, signal = table.columns[row]
            spike = Spike(start, end, not later_samples[at], entity, signal, *figures)
            # An outage does not make a milder spike routine.
            similar = (
                e
                for e in own
                if areas[e] >= areas[at] / 2 and peaks[e] < max(_SEVERE, 2 * peaks[at])
            )
            alike = [float(table.times[starts[each]]) for each in similar]
            repeats = _repeats(spike, alike, baseline_areas[at] >= areas[at] / 2, table.step)
            harm = (1 if spike.is_harmful else _RESOURCE_WEIGHT) * (
                ROUTINE_WEIGHT if repeats else 1
            )
            yield replace(spike, weight=spike.weight * harm, repeats=repeats)


def _repeats(spike: Spike, alike: Sequence[float], in_baseline: bool, step: float) -> int:
    """Returns the number of repeats if the spike is routine, or else 0.

    `alike` has the start times of this spike and of similar ones. A match in the baseline counts
    twice. A severe, lasting spike is not routine, unless it is latency that recurs on a schedule.
    """
    repeats = len(alike) - 1 + 2 * bool(in_baseline)
    if spike.peak < _SEVERE or not spike.is_harmful or spike.end - spike.start < 2 * step:
        return repeats
    gaps = np.diff(alike)
    scheduled = in_baseline or (len(gaps) >= 2 and np.ptp(gaps) <= step)
    return repeats if scheduled and spike.signal.kind == "latency" else 0


def _joint_weight(spike: Spike, own: list[Spike], latencies: int) -> float:
    """Returns the spike's weight plus that of its entity's smaller, overlapping spikes.

    Several signals that rise together are less likely to be chance. Latency quantiles count by
    their mean, since a tail that rises alone is mostly noise.
    """
    slow: dict[Signal, float] = defaultdict(float)
    other: dict[SignalKind, float] = defaultdict(float)
    for each in own:
        if each.weight <= spike.weight and each.overlaps(spike):
            if (kind := each.signal.kind) == "latency":
                slow[each.signal] = max(slow[each.signal], each.weight / latencies)
            else:
                other[kind] = max(other[kind], each.weight)
    return sum(slow.values()) + sum(other.values())


def _stretches(table: Levels) -> tuple[Indexes, Indexes, Indexes, NDArray[np.bool_]]:
    """Returns the rows, first indexes and last indexes of the candidate spikes, and a mask.

    The mask marks severe samples, which must be left out when estimating a series' usual level.
    """
    # Take the lower of two estimates, from the first quarter and from the whole series: a long
    # fault distorts the latter.
    ceiling = np.fmin(
        *(
            noise_ceilings(part, table.least_noise)
            for part in (first_quarters(table.levels), table.levels)
        )
    )
    excess = table.levels - ceiling[:, None]
    rows, at = np.nonzero(excess > _DRIFT)
    # Missing samples neither continue a spike nor end it.
    calm_so_far = np.cumsum(excess <= _DRIFT, axis=1)[rows, at]
    breaks = (np.diff(rows) != 0) | (np.diff(calm_so_far) * table.step > _LULL_SECONDS)
    opens, closes = np.append(True, breaks)[: len(rows)], np.append(breaks, True)[: len(rows)]
    return rows[opens], at[opens], at[closes], excess >= _SEVERE
