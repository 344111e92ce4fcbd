"""Reads a low-traffic service's failures from the 12 hours before the window.

The window itself has too few requests to show its normal error rate.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from agent.detect.bursts import FEWEST_FAILURES, is_quiet
from agent.signals import standard
from agent.signals.measurement import Grid, Measurement, Tally
from agent.sweep.metrics import MetricReader
from stores.types.telemetry import HOUR, Window

_HOURS = 12
_MOST_SERIES = 6
# The share of those hours that is kept. The worst may have been incidents too.
_ORDINARY_SHARE = 0.75


async def with_earlier_counts(
    reader: MetricReader, measures: Sequence[Measurement], grid: Grid
) -> list[Measurement]:
    """Sets `earlier` on the error rates of the quiet services that have the most failures."""
    traffic = {m.source_key: m for m in measures if m.signal == standard.REQUESTS}
    failures: dict[int, float] = {}
    for at, share in enumerate(measures):
        total = traffic.get(share.source_key) if share.signal in standard.SHARES else None
        if total and share.signal_query.family and is_quiet(total):
            count = float(np.nansum(share.values * total.values)) * grid.step
            if round(count) >= FEWEST_FAILURES:
                failures[at] = count
    worst = sorted(failures, key=lambda at: -failures[at])[:_MOST_SERIES]
    reads = (_earlier(reader, measures[at], traffic[measures[at].source_key], grid) for at in worst)
    found = dict(zip(worst, await asyncio.gather(*reads), strict=True))
    return [replace(m, earlier=found[at]) if at in found else m for at, m in enumerate(measures)]


async def _earlier(
    reader: MetricReader, share: Measurement, total: Measurement, grid: Grid
) -> Tally | None:
    end = grid.window.start - share.rate
    hours = Grid(Window(end - (_HOURS - 1) * HOUR, end), HOUR)
    shares, rates = await asyncio.gather(*(reader.again(m, hours, HOUR) for m in (share, total)))
    if not (shares and rates):
        return None
    known = np.flatnonzero(np.isfinite(shares.values * rates.values))
    ordinary = known[shares.values[known].argsort()][: round(_ORDINARY_SHARE * len(known))]
    requests = rates.values[ordinary] * HOUR
    return Tally(float(shares.values[ordinary] @ requests), float(requests.sum()))
