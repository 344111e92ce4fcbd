"""Reads the same time yesterday, but only for the series and faults of the suspects."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from agent.detect.service_faults import FAILING_PART, TRAFFIC_LOST
from agent.signals import standard
from agent.signals.components.schema import CheckSeries
from agent.signals.measurement import Grid, Measurement
from agent.sweep.case import Case, Collected
from agent.sweep.metrics import MetricReader
from stores.types.telemetry import DAY, Window

ReadChecks = Callable[[Grid], Awaitable[list[CheckSeries]]]

# The baseline is optional, so the sweep waits only briefly for it.
BASELINE_SECONDS = 1.0
# It waits longer for faults, since without a baseline a days-old fault becomes a suspect.
_FAULT_SECONDS = 3.0
_MOST_SERIES = 8


async def read_baseline(case: Case, metrics: MetricReader, checks: ReadChecks) -> Collected:
    today = case.collected.grid
    grid = Grid(Window(today.window.start - DAY, today.window.end - DAY), today.step)
    series, faults = await asyncio.gather(
        _series(case, metrics, grid), _faults(case, metrics, checks, grid)
    )
    return replace(faults, measures=[*series, *faults.measures])


async def _series(case: Case, metrics: MetricReader, grid: Grid) -> list[Measurement]:
    faulty = [m for f, m in case.series_faults.items() if f.kind in (TRAFFIC_LOST, FAILING_PART)]
    risen = [
        case.measures[cause.entity, anomaly.signal]
        for cause in case.ranking.suspects
        for anomaly in cause.anomalies
        if anomaly.signal and anomaly.noticeable
    ]
    wanted = [m for m in (*faulty, *risen) if m.signal_query.family and m.source == "prometheus"]
    reads = (metrics.again(measure, grid) for measure in wanted[:_MOST_SERIES])
    with suppress(TimeoutError):
        async with asyncio.timeout(BASELINE_SECONDS):
            return list(filter(None, await asyncio.gather(*reads)))
    return []


async def _faults(case: Case, metrics: MetricReader, checks: ReadChecks, grid: Grid) -> Collected:
    """Reads yesterday's checks and targets, if some fault began before today's window."""
    if any(fault.since is None and not fault.background for fault in case.series_faults):
        others = [
            query.signal for query in metrics.catalog.fleet_queries if query.signal != standard.DOWN
        ]
        with suppress(TimeoutError):
            async with asyncio.timeout(_FAULT_SECONDS):
                reads = metrics.fleet(grid, others), checks(grid)
                return Collected(grid, *await asyncio.gather(*reads))
    return Collected(grid)
