"""Runs the sweep's spike detector on series of unknown type, such as a tool's result."""

from collections.abc import Sequence

import numpy as np

from agent.detect.levels import levels_of
from agent.detect.recording import Column, Recording, Telemetry
from agent.detect.spikes import find_spikes
from agent.signals.signal import Signal
from stores.types.telemetry import Entity, Series, Window

# About one and a half times beyond the noise.
_CLEAR = 0.3
# Keeps a series that rises from zero on the logarithmic scale.
_LEAST_FLOOR = 1e-9


def rises_of(series: Sequence[Series], floor: float) -> list[Window | None]:
    """Returns the time range of each series' largest clear spike, or None if it has none.

    `floor` is an amount too small to matter.
    """
    if not series:
        return []
    signal = Signal("value", "gauge", "value", "count", floor=max(floor, _LEAST_FLOOR))
    times = np.unique(np.concatenate([each.times for each in series]))
    columns = [Column(Entity(str(number)), signal) for number in range(len(series))]
    table = np.full((len(series), len(times)), np.nan)
    for row, each in zip(table, series, strict=True):
        row[np.searchsorted(times, each.times)] = each.values
    telemetry = Telemetry(times, dict(zip(columns, table, strict=True)))
    heaviest = {
        spike.column: spike.window
        for spike in reversed(find_spikes(levels_of(Recording(telemetry))))
        if spike.peak >= _CLEAR and spike.end > spike.start
    }
    return [heaviest.get(column) for column in columns]
