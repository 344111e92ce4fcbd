"""Summarises metric series for the model: start, peak, end and change, the worst first.

A series shows a fault if an error, latency, restart, throttling or queue signal rises, if an error
ratio is 5% or more, or if `up` is 0.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from agent.detect.onset import stretches
from agent.detect.rises import rises_of
from agent.scope import Scope
from agent.signals.meaning import Meaning, kind_of, meaning_of, selects_failures
from agent.tools.totals import Shares
from agent.topology.labels import service_of
from agent.wording import clock, excerpt, in_one_unit, number, quantity
from stores.selectors import matcher, series_of
from stores.types.evidence import SeriesLevels, Trouble
from stores.types.telemetry import Series, Window

ROWS = 10

# The smallest change worth reporting, by unit. A rise from 1 ms to 3 ms is ignored.
_NOTICEABLE = {"ratio": 0.01, "seconds": 0.02, "cores": 0.05, "bytes": 10e6}
_HIGH_ERROR_RATIO = 0.05


@dataclass(frozen=True, slots=True)
class Trend:
    """One series, with only its finite points, and the periods in which it moved."""

    series: Series
    # When it was well above, or below, where it began.
    rise: Window | None
    fall: Window | None
    # When it showed a fault.
    trouble: Window | None


def trends(series: Sequence[Series], query: str, unit: str) -> list[Trend]:
    """Analyses each series, and returns the worst first. One with no finite point is left out."""
    known = ((each, np.isfinite(each.values)) for each in series)
    kept = [
        Series(s.labels, s.times[finite], s.values[finite]) for s, finite in known if finite.any()
    ]
    meaning, rises = meaning_of(query), rises_of(kept, _NOTICEABLE.get(unit, 0))
    found = [_trend(each, rise, meaning, unit) for each, rise in zip(kept, rises, strict=True)]
    return sorted(
        found, key=lambda c: (not c.trouble, not (c.rise or c.fall), -c.series.values.max())
    )


def faults(found: Sequence[Trend], pinned: Mapping[str, str]) -> tuple[Trouble, ...]:
    troubled = ((service_of({**pinned, **c.series.labels}), c.trouble) for c in found[:ROWS])
    return tuple(dict.fromkeys(Trouble(who, when) for who, when in troubled if who and when))


def levels(
    found: Sequence[Trend], query: str, unit: str, pinned: Mapping[str, str], window: Window
) -> tuple[SeriesLevels, ...]:
    """Returns the start, peak and end of the series shown, for checking the answer's figures."""
    kind = kind_of(query, unit)

    def of(series: Series) -> SeriesLevels:
        service, values = service_of({**pinned, **series.labels}), series.values.tolist()
        signal = "errors" if kind == "traffic" and selects_failures(series.labels) else kind
        end = None if series.times[-1] < window.end - _slack(window) else values[-1]
        return SeriesLevels(
            service.name if service else "", signal, unit, values[0], max(values), end
        )

    return tuple(of(trend.series) for trend in found[:ROWS])


def describe_trends(
    found: Sequence[Trend], unit: str, window: Window, scope: Scope, shares: Shares | None = None
) -> list[str]:
    peaks = [float(trend.series.values.max()) for trend in found]
    shown = in_one_unit(peaks, unit) if len(found) > 1 else partial(quantity, unit=unit)
    shared = _shared([trend.series.labels for trend in found])
    rows = [f"All have {label_text(shared)}"] if shared else []
    if len(found) > ROWS:
        rows.append(
            f"The worst {ROWS} are shown; the other {len(found) - ROWS:,} peak at "
            f"{shown(max(peaks[ROWS:]))} or less."
        )
    for trend in found[:ROWS]:
        own = {name: value for name, value in trend.series.labels.items() if name not in shared}
        parts = [describe_trend(trend, unit, window, scope, shown)]
        if shares:
            parts.append(shares.describe(trend.series.labels))
        rows.append(f"{label_text(own) or 'value'}: {'; '.join(filter(None, parts))}")
    return rows


def label_text(labels: Mapping[str, str]) -> str:
    pairs = (matcher(name, value) for name, value in labels.items() if name != "__name__")
    return excerpt(series_of(labels.get("__name__", ""), *pairs), 180)


def _trend(series: Series, rise: Window | None, meaning: Meaning, unit: str) -> Trend:
    values = series.values
    usual = float(np.median(values[: max(len(values) // 10, 1)]))
    fall = (
        _longest(series, values < min(usual / 2, usual - _NOTICEABLE.get(unit, 0)), 2)
        if usual > 0
        else None
    )
    if meaning == "neutral" and selects_failures(series.labels):
        meaning = "failures"
    trouble = rise if meaning in ("failures", "load") else None
    if meaning == "availability":
        trouble = _longest(series, values == 0)
    elif meaning == "failures" and unit == "ratio" and not rise:
        # It may have failed since before the window.
        trouble = _longest(series, values >= _HIGH_ERROR_RATIO)
    return Trend(series, rise, fall, trouble)


def _longest(series: Series, holds: NDArray[np.bool_], fewest: int = 1) -> Window | None:
    start, end = max(reversed(stretches(holds)), key=lambda s: s[1] - s[0], default=(0, 0))
    return Window(*series.times[[start, end - 1]].tolist()) if end - start >= fewest else None


def describe_trend(
    trend: Trend, unit: str, window: Window, scope: Scope, shown: Callable[[float], str]
) -> str:
    """Returns one series in words. `shown` writes a value."""
    times, values = trend.series.times, trend.series.values
    first, last = float(values[0]), float(values[-1])
    if values.min() == values.max():
        parts = [shown(last) + (" throughout" if len(values) > 1 else "")]
    else:
        peak, low = values.argmax(), values.argmin()
        parts = [
            f"start {shown(first)}",
            f"peak {shown(values[peak])} at {clock(times[peak], scope)}",
            f"low {shown(values[low])} at {clock(times[low], scope)}"
            if trend.fall or values[low] < min(first, last) / 2
            else "",
            f"end {shown(last)}{_change(first, last, unit)}",
        ]
    for word, span in (("raised", trend.rise), ("lowered", trend.fall)):
        if span:
            until = "the end" if span.end == times[-1] else clock(span.end, scope)
            parts.append(f"{word} from {clock(span.start, scope)} to {until}")
    slack = _slack(window)
    if len(times) > 1 and times[0] > window.start + slack:
        parts.append(f"data starts at {clock(times[0], scope)}")
    if times[-1] < window.end - slack:
        parts.append(f"data ends at {clock(times[-1], scope)}")
    return ", ".join(filter(None, parts))


def _slack(window: Window) -> float:
    """Returns how far from an edge of the window a series may start or stop, and still be whole."""
    return max(window.seconds / 20, 60)


def _change(first: float, last: float, unit: str) -> str:
    if abs(last - first) <= _NOTICEABLE.get(unit, 0):
        return ""
    if first <= 0 or last < 0 or abs(last / first - 1) < 0.05:
        return ""
    return f" (×{number(last / first)})" if last >= 2 * first else f" ({last / first - 1:+.0%})"


def _shared(labels: Sequence[Mapping[str, str]]) -> dict[str, str]:
    if len(labels) < 2:
        return {}
    return {k: v for k, v in labels[0].items() if all(other.get(k) == v for other in labels)}
