"""Summarises a fault so that a later incident can be recognised as a repeat of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from agent.detect.log_patterns import gist, template
from agent.detect.observations import Change
from agent.sweep.case import notable_anomalies
from agent.sweep.outcome import Outcome

# Different kinds of anomaly that indicate the same problem.
_SAME_SIGN = {"span_errors": "errors", "self_time": "latency", "new_log": "surging_log"}


@dataclass(frozen=True, slots=True)
class Signature:
    """The kind of problem that the first suspect has, without its figures and its time."""

    # The kind of change that is blamed, if any.
    change: str
    faults: frozenset[str]
    signs: frozenset[str]
    # The patterns of its error messages.
    messages: frozenset[str]


def signature_of(outcome: Outcome, blamed: Change | None) -> Signature:
    """Returns the signature of the first suspect."""
    case = outcome.case
    first = case.ranking.suspects[0]
    signs = {
        signal.name if signal.kind == "gauge" else _SAME_SIGN.get(signal.kind, signal.kind)
        for signal in notable_anomalies(first)
    }
    return Signature(
        change=blamed.kind if blamed else "",
        faults=frozenset(fault.kind for fault in first.faults),
        signs=frozenset(signs),
        messages=frozenset(template(gist(text)) for text in _errors(outcome)),
    )


def _errors(outcome: Outcome) -> Iterator[str]:
    """Yields the first suspect's commonest error in each source. Rare errors may be unrelated."""
    shifts = outcome.log_changes.shifts if outcome.log_changes else ()
    yield from [shift.example.text for shift in shifts if shift.is_error and shift.during][:1]
    if outcome.pod_error:
        yield outcome.pod_error.group.lines[-1].text
    name = outcome.case.suspects[0].name
    failed = [
        span.message
        for trace in outcome.failing
        for span in trace.spans
        if span.failed and span.message and span.service == name
    ]
    if failed:
        yield max(failed, key=failed.count)
