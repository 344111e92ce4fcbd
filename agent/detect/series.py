"""Finds anomalies in metrics, by comparing a period with the normal time before it."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from agent.detect.levels import Levels
from agent.detect.observations import Anomaly
from agent.detect.period import Period
from agent.detect.recording import Column
from agent.detect.spikes import ROUTINE_WEIGHT
from agent.detect.statistics import medians, noise_ceilings, worse_half
from agent.signals.measurement import Floats

# With fewer samples, one that the fault has already affected could shift the median.
_FEWEST_CALM_SAMPLES = 3


def metric_anomalies(
    table: Levels, period: Period, routine: Collection[Column], starts: Mapping[Column, float]
) -> list[Anomaly]:
    """Returns one anomaly for each entity and kind of signal that got worse.

    `routine` series count for less. One that is in `starts` counts only from that time on.
    """
    calm = _calm(table.times, period)
    firsts = np.array(
        [max(starts.get(column, period.start), period.start) for column in table.columns]
    )
    during = (table.times >= firsts[:, None]) & (table.times <= period.end)
    weights = [ROUTINE_WEIGHT if column in routine else 1 for column in table.columns]
    ceiling = noise_ceilings(table.levels[:, calm], table.least_noise)
    excess = worse_half(np.where(during, table.levels, np.nan)) - ceiling
    strengths: list[float] = (np.maximum(excess, 0) * weights).tolist()
    before: list[float] = medians(table.values[:, calm]).tolist()
    after: list[float] = _worse_values(table, during).tolist()

    rows_by_kind = defaultdict(list)
    for row in np.flatnonzero(np.isfinite(excess)).tolist():
        rows_by_kind[table.columns[row].entity, table.columns[row].signal.kind].append(row)
    anomalies = []
    for (entity, kind), rows in rows_by_kind.items():
        row = max(rows, key=strengths.__getitem__)
        if not strengths[row]:
            continue
        signal, figures = table.columns[row].signal, (before[row], after[row], strengths[row])
        anomaly = Anomaly(entity, kind, signal.name, *figures, signal=signal)
        if kind == "latency":
            # A service that is itself slow is slow in every quantile, but its callers often only in
            # the tail. So the strength is the mean over quantiles, and the delay comes from the
            # lowest affected one.
            lowest = min((each for each in rows if strengths[each]), key=before.__getitem__)
            strength = fmean(strengths[each] for each in rows)
            anomaly = replace(anomaly, strength=strength, delay=after[lowest] - before[lowest])
        anomalies.append(anomaly)
    return anomalies


def _calm(times: Floats, period: Period) -> NDArray[np.bool_]:
    """Marks the samples that count as normal. If too few do, accepts ones closer to the onset."""
    surely = np.array([period.is_calm(time) for time in times.tolist()], dtype=bool)
    for calm in (surely, times < period.calm_until, times < period.start):
        if calm.sum() >= _FEWEST_CALM_SAMPLES:
            return calm
    calm[1:] = False
    return calm


def _worse_values(table: Levels, during: NDArray[np.bool_]) -> Floats:
    signs = np.where([column.signal.bad == "low" for column in table.columns], -1.0, 1.0)
    return np.abs(worse_half(np.where(during, table.values * signs[:, None], np.nan)))
