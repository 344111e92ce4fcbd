"""Converts all metrics to levels, so that different signals can be compared.

A level is ln(value + floor), where higher is worse. A difference between levels is then a ratio of
values. The floor keeps a value near zero from appearing to grow a hundredfold.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from agent.detect.bursts import FEW_REQUESTS, FEWEST_FAILURES, Burst, find_bursts
from agent.detect.recording import Column, Recording, Telemetry
from agent.detect.statistics import first_quarters, means, medians
from agent.signals.measurement import Floats, Tally
from agent.signals.signal import Signal
from stores.types.telemetry import Entity

# Among few requests, this many failures give a high error rate but may be chance.
_STRAY_FAILURES = 2.0
_BURST = 3.0
_SHARES = ("errors", "rejections")
# How much one request differs from the next, in log units. A mean of n differs by 1/√n of it.
_REQUEST_SPREAD = 0.5
# Among a handful of requests, one cold start sets the latency. It is about e³, or 20, times slower.
_OUTLIER = 3.0
# A rate is rarely taken over less than this, however often it is sampled.
RATE_SECONDS = 60.0


@dataclass(frozen=True, slots=True)
class Levels:
    """A recording's metrics as matrices, with a row for each of `columns`.

    `values` are in the metrics' own units. `levels` and `baseline` are on the logarithmic scale.
    """

    columns: list[Column]
    times: Floats
    step: float
    values: Floats
    levels: Floats
    baseline: Floats
    # The minimum noise of each row. It is higher for a service with fewer requests.
    least_noise: Floats
    # Usual requests a second, for the services that have a traffic metric.
    traffic: dict[Entity, float]
    # The row of each service's traffic metric.
    traffic_rows: dict[Entity, int]

    def traffic_fall(self, entity: Entity, start: float, end: float) -> float:
        """Returns how far traffic was below its earlier level between two times. NaN if unknown."""
        if entity not in self.traffic_rows:
            return np.nan
        levels = self.levels[[self.traffic_rows[entity]]]
        before = self.times < start - RATE_SECONDS
        during = (self.times >= start) & (self.times < end)
        return float(medians(levels[:, before])[0] - medians(levels[:, during])[0])


def levels_of(recording: Recording) -> Levels:
    """Converts a recording's metrics to levels, and pools the error rates of quiet services."""
    recent = recording.telemetry
    columns = sorted(_telling(recent), key=_order)
    values = np.hstack([_table(recent, columns), _table(recording.baseline, columns)])
    values[~np.isfinite(values)] = np.nan
    step = float(np.median(np.diff(recent.times))) if len(recent.times) > 1 else RATE_SECONDS
    traffic_rows = {c.entity: row for row, c in enumerate(columns) if c.signal.kind == "traffic"}
    rates = {
        entity: values[row] / (step if columns[row].signal.unit == "count" else 1)
        for entity, row in traffic_rows.items()
    }
    plenty = np.full(values.shape[1], np.nan)
    requests = np.array([rates.get(column.entity, plenty) for column in columns])
    requests = np.maximum(requests.reshape(values.shape), 0) * max(step, RATE_SECONDS)
    usual = np.nan_to_num(np.maximum(medians(requests), 1), nan=np.inf)

    levels, least_noise = np.empty_like(values), np.zeros(len(columns))
    for signal, rows in _rows_by(column.signal for column in columns).items():
        if signal.kind in _SHARES:
            badness, least_noise[rows] = _shares(signal, values[rows], requests[rows], usual[rows])
        else:
            # A count of log lines over a longer step is less noisy, so it needs a lower floor.
            scale = min(RATE_SECONDS / step, 1) if signal.counts_lines else 1
            badness = values[rows] + scale * _floor(signal, values[rows])
        if signal.kind in ("latency", "traffic"):
            least_noise[rows] = _REQUEST_SPREAD / np.sqrt(usual[rows])
        if signal.kind == "latency":
            least_noise[rows] = np.maximum(least_noise[rows], _OUTLIER / usual[rows])
        # Exporters write a latency of zero where there was no request to time.
        levels[rows] = np.log(np.where(badness > 0, badness, np.nan))

    split = len(recent.times)
    counts = requests[:, :split] * min(step / RATE_SECONDS, 1)
    failures = np.nan_to_num(values[:, :split].clip(0, 1) * counts)
    searched = (usual < FEW_REQUESTS) & (failures.sum(axis=1).round() >= FEWEST_FAILURES)
    quiet = [row for row in np.flatnonzero(searched).tolist() if _is_share(columns[row].signal)]
    for row in quiet:
        earlier = recent.earlier.get(columns[row], Tally())
        bursts, calm = find_bursts(failures[row], np.nan_to_num(counts[row]), earlier, len(quiet))
        if bursts:
            pooled = _pooled(bursts, calm, columns[row].signal, usual[row], split)
            values[row, :split], levels[row, :split] = np.where(
                np.isnan(counts[row]), np.nan, pooled
            )
            least_noise[row] = 0

    usual_rates = medians(np.array([*rates.values()]).reshape(len(rates), values.shape[1]))
    traffic = dict(zip(rates, np.nan_to_num(usual_rates).tolist(), strict=True))
    parts = values[:, :split], levels[:, :split], levels[:, split:]
    return Levels(columns, recent.times, step, *parts, least_noise, traffic, traffic_rows)


def _telling(telemetry: Telemetry) -> Iterator[Column]:
    """Yields all columns except 4xx rates that stay at zero, which most services' do."""
    for column, values in telemetry.metrics.items():
        signal = column.signal
        if signal.kind != "rejections" or signal.bad == "low" or (values > 0).any():
            yield column


def _order(column: Column) -> tuple[str, ...]:
    """Returns a sort key: entity, then signal. Strings sort several times faster than entities."""
    entity = column.entity
    return entity.name, *entity.place, entity.kind, column.signal.name


def _table(telemetry: Telemetry, columns: list[Column]) -> Floats:
    absent = np.full(len(telemetry.times), np.nan)
    rows = [telemetry.metrics.get(column, absent) for column in columns]
    return np.array(rows, dtype=float).reshape(len(columns), len(absent))


def _rows_by(keys: Iterable[Signal]) -> dict[Signal, list[int]]:
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return rows


def _shares(
    signal: Signal, values: Floats, requests: Floats, usual: Floats
) -> tuple[Floats, Floats]:
    """Returns the error rates plus their floor, and each row's sampling noise."""
    shares = np.clip(values / 100 if signal.unit == "percent" else values, 0, 1)
    shares = 1 - shares if signal.bad == "low" else shares
    # Leave bursts out when estimating the usual error rate.
    burst = (shares - _BURST * medians(shares)[:, None]) * requests > 2 * _STRAY_FAILURES
    ordinary = np.where(burst, np.nan, shares)
    chronic = np.fmin(means(first_quarters(ordinary)), means(ordinary))
    # Shrink each sample towards the usual rate, the more so the fewer requests it has.
    trust = np.nan_to_num(requests / (requests + _STRAY_FAILURES), nan=1)
    shares = trust * shares + (1 - trust) * chronic[:, None]
    floor = _floor(signal, values) + _STRAY_FAILURES / usual
    return shares + floor[:, None], np.nan_to_num(np.sqrt(chronic / usual) / (chronic + floor))


def _is_share(signal: Signal) -> bool:
    return signal.kind in _SHARES and (signal.unit, signal.bad) == ("ratio", "high")


def _pooled(
    bursts: Sequence[Burst], calm: Tally, signal: Signal, usual: float, samples: int
) -> tuple[Floats, Floats]:
    """Returns a row's values and levels, which are constant within each burst and between them."""
    values, floor = np.full(samples, calm.level), signal.floor or 0
    levels = np.log(values + floor + _STRAY_FAILURES / usual)
    for burst in bursts:
        stray = floor + _STRAY_FAILURES / burst.tally.trials
        values[burst.samples] = burst.tally.level
        levels[burst.samples] += np.log((burst.tally.level + stray) / (calm.level + stray))
    return values, levels


def _floor(signal: Signal, values: Floats) -> float:
    if signal.floor is not None:
        return signal.floor
    usual = medians(values)
    return float(np.median(usual[usual > 0])) if (usual > 0).any() else 0
