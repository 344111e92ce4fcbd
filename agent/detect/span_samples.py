"""Finds anomalies in traces, by comparing samples from before and after an onset."""

import math
from statistics import median
from typing import NamedTuple

import numpy as np

from agent.detect.observations import Anomaly, AnomalyKind
from agent.detect.onset import first_bad
from agent.detect.period import Period
from agent.detect.statistics import by_chance, quantile_bounds, share_bounds
from stores.types.telemetry import Entity

# The time given to baseline samples, so that they count as earlier than any period.
BASELINE = -math.inf

_FEWEST = 3
# The upper one sees a fault that only some of the requests meet, such as one bad replica of three.
_QUANTILES = (0.5, 0.75)
# A delay is measured against the span's usual time plus this share of the whole trace's duration.
_DELAY_FLOOR = 0.1
_SHARE_FLOOR = 0.05
# The accepted probability that healthy traces show some step as skipped or failing.
_FALSE_ALARMS = 0.1
_TIMED = ("self_time", "call_gap")


class SpanKey(NamedTuple):
    """What a sample measures, such as the self time of one operation of one service."""

    entity: Entity
    kind: AnomalyKind
    name: str
    peer: Entity | None = None
    # The steps that lead up to it, where the same step can be reached in several ways.
    context: tuple[str, ...] = ()


class Sample(NamedTuple):
    """One measurement from one trace.

    A trace gives only one for each key, since the spans of a request are not independent evidence.
    """

    time: float
    value: float
    trace_id: str
    trace_seconds: float = 0.0


SpanSamples = dict[SpanKey, list[Sample]]


def compare(observations: SpanSamples, period: Period) -> list[Anomaly]:
    """Returns an anomaly for each key whose samples are clearly worse in the period than before."""
    # Bonferroni correction: among hundreds of randomly branching steps, one will always seem to be
    # skipped more.
    varying = sum(
        subject.kind not in _TIMED and sum(each.value for each in seen) >= _FEWEST
        for subject, seen in observations.items()
    )
    rarity = _FALSE_ALARMS / max(varying, 1)
    anomalies = []
    for subject, seen in observations.items():
        calm = [each for each in seen if period.is_calm(each.time)]
        if len(calm) < _FEWEST:
            calm = [each for each in seen if each.time < period.start]
        during = [each for each in seen if period.holds(each.time)]
        if min(len(calm), len(during)) < _FEWEST:
            continue
        timed = subject.kind in _TIMED
        shift = _slower(calm, during) if timed else _more_often(calm, during, rarity)
        if shift.strength > 0:
            entity, kind, name, peer, _ = subject
            since = _since(seen, (shift.before + shift.after) / 2)
            figures = shift.before, shift.after, shift.strength, shift.trace_id
            delay = shift.after - shift.before if timed else 0
            anomalies.append(Anomaly(entity, kind, name, *figures, peer, since, delay=delay))
    return anomalies


class _Shift(NamedTuple):
    strength: float
    before: float
    after: float
    trace_id: str


def _slower(calm: list[Sample], during: list[Sample]) -> _Shift:
    """Compares durations: the lower bound of a quantile now, against its upper bound before."""
    floor = _DELAY_FLOOR * median(each.trace_seconds for each in calm) + 1e-6
    before = sorted(each.value for each in calm)
    after = sorted(during, key=lambda each: each.value)
    shifts = []
    for share in _QUANTILES:
        at_most = before[quantile_bounds(share, len(before))[1]]
        at_least = after[quantile_bounds(share, len(after))[0]].value
        usual, example = before[int(share * len(before))], after[int(share * len(after))]
        strength = math.log((at_least + floor) / (at_most + floor))
        shifts.append(_Shift(strength, usual, example.value, example.trace_id))
    return max(shifts)


def _more_often(calm: list[Sample], during: list[Sample], rarity: float) -> _Shift:
    """Compares how often a step failed or was skipped. Each sample's value is 1 or 0."""
    wrong_before = sum(bool(each.value) for each in calm)
    wrong = [each for each in during if each.value]
    if len(wrong) < _FEWEST:
        return _Shift(0, 0, 0, "")
    _, at_most = share_bounds(wrong_before, len(calm))
    at_least, _ = share_bounds(len(wrong), len(during))
    ratio = max(
        (at_least + _SHARE_FLOOR) / (at_most + _SHARE_FLOOR),
        (1 - at_most + _SHARE_FLOOR) / (1 - at_least + _SHARE_FLOOR),
    )
    counts = len(wrong), len(during), wrong_before, len(calm)
    if ratio <= 1 or by_chance(*counts) > rarity:
        return _Shift(0, 0, 0, "")
    shares = wrong_before / len(calm), len(wrong) / len(during)
    return _Shift(math.log(ratio), *shares, wrong[len(wrong) // 2].trace_id)


def _since(seen: list[Sample], threshold: float) -> float:
    ordered = sorted(seen)
    rise = first_bad(np.array([each.value > threshold for each in ordered]))
    return next(each.time for each in ordered[rise:] if each.time > BASELINE)
