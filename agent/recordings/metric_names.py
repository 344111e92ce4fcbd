"""Guesses the signal of a recorded metric from the words in its name."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from agent.signals import standard
from agent.signals.measurement import Floats
from agent.signals.signal import LARGEST_SHARE, Signal, SignalKind

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

# Metrics with these words describe the machine, a peer or the network, and are ignored.
_NOT_ITS_OWN = {"node", "client", "source", "destination", "network", "syscall"}
_SUCCESS = {"success", "availability"}
_THROTTLING = {"throttled", "throttling", "cfs"}
_RESTARTS = {"restart", "restarts"}
_FAILURE = {"error", "errors", "failed", "failure", "failures"}
_SHARE = {"ratio", "share", "fraction"}
_PERCENT = {"percent", "percentage", "pct"}
_LINES = {"log", "logs"}
_COUNT = _LINES | {"count", "total", "sum"}
# The first that matches wins: `request_duration` is a latency, `cpu_requests` is not traffic.
_KINDS: tuple[tuple[SignalKind, set[str]], ...] = (
    ("failures", _RESTARTS),
    ("errors", _FAILURE | _SUCCESS),
    ("latency", {"latency", "duration"}),
    ("cpu", {"cpu"} | _THROTTLING),
    ("memory", {"memory", "mem", "rss", "heap"}),
    ("traffic", {"requests", "rps", "qps", "throughput", "workload", "calls", "traffic"}),
)


@lru_cache(maxsize=1024)
def kind_of(metric: str) -> SignalKind | None:
    """Returns the kind of signal, or None for a metric that is not about the service itself."""
    if metric.startswith(standard.OWN):
        return "gauge"
    words = _words(metric)
    if words & _NOT_ITS_OWN:
        return None
    if words & _FAILURE and words & _COUNT:
        return "failures"
    return next((kind for kind, names in _KINDS if words & names), "gauge")


def signals_of(metric: str, series: Sequence[Floats]) -> list[Signal]:
    """Guesses the signal of each service's series of one metric. Empty if it is to be ignored."""
    kind, words = kind_of(metric), _words(metric)
    if kind is None:
        return []
    signal = Signal(metric, kind, metric, "count", floor=_floor(kind, words))
    if kind == "errors":
        signal = replace(signal, bad="low" if words & _SUCCESS else "high")
        percents = _in_percent(metric, series)
        return [replace(signal, unit="percent" if each else "ratio") for each in percents]
    if kind == "traffic" and not words & _COUNT:
        signal = replace(signal, unit="per_second")
    return [replace(signal, counts_lines=kind == "failures" and bool(words & _LINES))] * len(series)


def _floor(kind: SignalKind, words: set[str]) -> float | None:
    match kind:
        case "errors":
            return standard.ERRORS.floor
        case "failures":
            return (standard.RESTARTS if words & _RESTARTS else standard.ERROR_LOGS).floor
        case "gauge":
            return standard.GAUGE_FLOOR
        case "latency":
            # Its unit is not known.
            return 0
    return standard.THROTTLING.floor if words & _THROTTLING else None


def _in_percent(metric: str, series: Sequence[Floats]) -> list[bool]:
    """Returns, for each series, whether it is in percent rather than from 0 to 1.

    Low values could be either, so the metric's name decides, or else the other services' values.
    """
    high = [bool((values[np.isfinite(values)] > LARGEST_SHARE).any()) for values in series]
    named = "%" in metric or bool(_words(metric) & _PERCENT)
    return high if _words(metric) & _SHARE and not named else [named or any(high)] * len(series)


def _words(metric: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(metric)}
