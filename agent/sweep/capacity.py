"""Measures a check as a share of its capacity, so that raising the limit is a recovery."""

import math
from collections.abc import Iterable
from dataclasses import replace

from agent.detect.checks import levels_of
from agent.signals.components.schema import CheckSeries
from agent.signals.measurement import Measurement
from agent.signals.queries import SignalQuery


def against_capacity(
    measure: Measurement, checks: Iterable[CheckSeries]
) -> tuple[Measurement, float | None]:
    """Returns a check's series as a share of its capacity, and the highest share that is healthy.

    A series with no capacity is returned as it is. Neither it nor a trend has a fixed limit.
    """
    key = measure.signal, measure.signal_query.template
    series = next((each for each in checks if (each.check.signal, each.query) == key), None)
    if series is None or not series.share_query:
        return measure, None
    query = SignalQuery(replace(measure.signal, unit="ratio"), series.share_query)
    share = replace(measure, signal_query=query, values=levels_of(series).clip(max=1))
    triggers_at = measure.signal.limit or measure.signal.floor
    if series.check.rule == "filling" or not triggers_at:
        return share, None
    return share, math.nextafter(triggers_at, 0)
