"""Finds steps that requests used to take and now skip, as after an early return.

A step is a child span or a log statement. Skipped steps reveal faults that raise no error.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from agent.detect.observations import AnomalyKind
from agent.detect.span_samples import Sample, SpanKey, SpanSamples
from stores.logs.error_lines import is_error
from stores.types.telemetry import Entity

# The work grows with the square of the steps, and the first ones are enough to show an early
# return.
MAX_STEPS = 40
_MOST_FOLLOWERS = 12
_START = ""
# A span's name is an identifier, such as `BasicErrorController.error`, and has no level.
_ERROR_HANDLER = re.compile("(?i)error|exception")


class TracedOperation(NamedTuple):
    """One operation of one service. `kind` says whether its steps are child spans or log lines."""

    entity: Entity
    operation: str
    kind: AnomalyKind


class Run(NamedTuple):
    """The steps that one request took through an operation."""

    steps: tuple[str, ...]
    time: float
    trace_id: str


def skipped_steps(routine: TracedOperation, runs: Sequence[Run]) -> SpanSamples:
    """Returns samples for each pair of steps A and B in which B has been seen to follow A.

    Each trace that ran A gives one sample: 1 if it skipped B, and 0 if not.
    """
    paths = Counter(run.steps for run in runs)
    if len(paths) < 2:
        return {}
    # Ignore error-handling steps: their absence is no fault, and they are not an alternative path.
    is_failure = is_error if routine.kind == "missing_log" else _ERROR_HANDLER.search
    verdicts = _judge_paths(paths, {step for step in set[str]().union(*paths) if is_failure(step)})
    by_trace: dict[tuple[str, str], dict[str, Sample]] = defaultdict(dict)
    for run in runs:
        for pair, skipped in verdicts[run.steps]:
            by_trace[pair][run.trace_id] = Sample(run.time, skipped, run.trace_id)
    entity, operation, kind = routine
    return {
        SpanKey(entity, kind, following, context=(operation, step)): list(seen.values())
        for (step, following), seen in by_trace.items()
    }


def _judge_paths(
    paths: Counter[tuple[str, ...]], failures: set[str]
) -> dict[tuple[str, ...], list[tuple[tuple[str, str], bool]]]:
    followers: dict[str, Counter[str]] = defaultdict(Counter)
    companions: dict[str, set[str]] = defaultdict(set)
    for path, runs in paths.items():
        for step, following in pairwise((_START, *path)):
            companions[following].update(path)
            if following != step and following not in failures:
                followers[step][following] += runs
    # Keep the commonest: names that hold an ID are all different, and would always look skipped.
    usual = {step: dict(seen.most_common(_MOST_FOLLOWERS)) for step, seen in followers.items()}

    def judge(path: tuple[str, ...]) -> Iterator[tuple[tuple[str, str], bool]]:
        for step in dict.fromkeys((_START, *path)):
            later = set(path[(_START, *path).index(step) :]) - failures
            for following in usual.get(step, ()):
                # If a later step never occurs together with the missing one, the request just took
                # another branch.
                yield (step, following), following not in later and later <= companions[following]

    return {path: list(judge(path)) for path in paths}
