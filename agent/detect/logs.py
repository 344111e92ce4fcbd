"""Finds anomalies in the rates of log patterns: new or surging errors, and lines that stopped."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from agent.detect.observations import Anomaly, LogKind
from agent.detect.period import Period
from agent.detect.recording import Log, Recording
from agent.detect.spans import pattern_of
from agent.detect.statistics import share_bounds
from stores.logs.error_lines import is_error
from stores.types.telemetry import Entity

Templates = dict[str, list[Log]]

_FEWEST_LINES = 3
# A pattern counts as gone only if at least this many of its lines were expected.
_FEWEST_MISSED = 20
# One failure often writes several lines, so a count of lines overstates it.
_LINE_WEIGHT = 0.5
_LARGEST_RATIO = 20.0


def log_anomalies(recording: Recording, period: Period) -> list[Anomaly]:
    """Compares each log pattern's rate in the period with its rate before, and in the baseline."""
    logs, baseline = recording.telemetry.logs, recording.baseline.logs
    earlier = [log for log in logs if period.is_calm(log.time)]
    later = [log for log in logs if period.holds(log.time)]
    # If only errors were fetched, the normal time may have no lines, so take its length from the
    # metrics.
    unlogged = (period.calm_until - min(recording.telemetry.times, default=math.inf)) / 60
    minutes = float(_minutes(earlier) + _minutes(baseline) or unlogged), _minutes(later)
    if not later or minutes[0] <= 0:
        return []
    calm, during = _by_template([*baseline, *earlier]), _by_template(later)
    found = (
        anomaly
        for entity in during
        for find in (_errors, _gone)
        for anomaly in find(entity, calm[entity], during[entity], minutes)
    )
    return [anomaly for anomaly in found if anomaly.strength > 0]


def _errors(
    entity: Entity, calm: Templates, during: Templates, minutes: tuple[float, float]
) -> Iterator[Anomaly]:
    expected = minutes[1] / minutes[0]
    if _count(calm) >= _FEWEST_LINES:
        # The lines may be a capped sample, so an error must also grow relative to the service's
        # other lines.
        expected = max(expected, _count(during) / _count(calm))
    for name, lines in during.items():
        if len(lines) >= _FEWEST_LINES and is_error(lines[0].message):
            before = len(calm.get(name, ()))
            kind: LogKind = "surging_log" if before else "new_log"
            rates = before / minutes[0], len(lines) / minutes[1]
            strength, example = _surplus(len(lines), before, expected), lines[-1].trace_id
            yield Anomaly(entity, kind, name, *rates, strength, example, since=lines[0].time)


def _gone(
    entity: Entity, calm: Templates, during: Templates, minutes: tuple[float, float]
) -> Iterator[Anomaly]:
    """Yields an anomaly for each regular log pattern that stopped.

    Counts are relative to the service's other lines, since a fall in all of them only means less
    traffic or a capped sample.
    """
    expected = _count(during) / max(_count(calm), 1)
    for name, lines in calm.items():
        missed = name not in during and len(lines) * expected >= _FEWEST_MISSED
        if missed and not is_error(lines[0].message):
            strength = _surplus(len(lines), 0, 1 / expected)
            yield Anomaly(entity, "gone_log", name, len(lines) / minutes[0], 0, strength)


def _surplus(many: int, few: int, expected_ratio: float) -> float:
    """Returns a strength from the lower bound of `many / few`, relative to the expected ratio."""
    share, _ = share_bounds(many, many + few)
    return _LINE_WEIGHT * math.log(min(share / (1 - share) / expected_ratio, _LARGEST_RATIO))


def _count(templates: Templates) -> int:
    return sum(map(len, templates.values()))


def _minutes(logs: Sequence[Log]) -> float:
    times = [log.time for log in logs]
    return max((max(times) - min(times)) / 60, 1) if times else 0


def _by_template(logs: Iterable[Log]) -> dict[Entity, Templates]:
    groups: dict[Entity, Templates] = defaultdict(dict)
    for log in sorted(logs):
        groups[log.entity].setdefault(pattern_of(log), []).append(log)
    return groups
