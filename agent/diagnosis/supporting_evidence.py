"""Selects the evidence to show for a cause, and decides which kinds of source confirm it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent.detect.inferred_spans import is_inferred
from agent.detect.log_patterns import group_lines
from agent.detect.observations import Anomaly
from agent.detect.span_tree import Tree, service_of
from agent.ranking.result import Cause
from agent.signals import standard
from agent.signals.measurement import Measurement
from agent.sweep.case import Case, notable_anomalies
from agent.sweep.logs import FEWEST_LINES, LogChanges, PatternCounts
from agent.sweep.outcome import Outcome
from agent.topology import labels
from stores.logs.error_lines import status_of
from stores.types.evidence import Origin
from stores.types.telemetry import Entity, LogLine, Span, Trace

_METRICS_SHOWN = 3
# Twice as bad as before.
_CLEAR = 0.7
_FELT = ("errors", "span_errors", "rejections", "latency", "new_log", "surging_log")
_OF_SPANS = ("span_errors", "self_time", "call_gap", "missing_span", "missing_log")


@dataclass(frozen=True, slots=True)
class TraceExample:
    """One trace that illustrates a cause, by an anomaly in its spans or else by a failed span."""

    trace: Trace
    anomaly: Anomaly | None
    failed: Span | None
    # Whether `failed` is a caller's span, because the cause itself sent none.
    is_callers: bool = False

    @property
    def origin(self) -> Origin:
        return "logs" if self.anomaly and self.anomaly.kind == "missing_log" else "traces"

    @property
    def shows_own_problem(self) -> bool:
        """Whether it shows a problem of the entity itself, and not an inherited one."""
        return not (self.anomaly and self.anomaly.inherited)


def shown_series(case: Case, cause: Cause) -> list[tuple[Anomaly, Measurement]]:
    """Returns up to three of the cause's metric anomalies, with errors and latency first.

    Those that only repeat one of its faults are left out.
    """
    pairs = (
        (each, case.measures[cause.entity, each.signal])
        for each in notable_anomalies(cause)
        if each.signal
    )
    stated = [
        case.series_faults[each].signal for each in cause.faults if each in case.series_faults
    ]
    fresh = [
        (anomaly, measure)
        for anomaly, measure in pairs
        if measure.signal not in stated
        and not (cause.faults and measure.signal_query.origin == "cluster")
    ]
    return sorted(fresh, key=lambda pair: pair[1].signal not in standard.OF_ANSWERS)[
        :_METRICS_SHOWN
    ]


def trace_example(case: Case, cause: Cause, failing: Sequence[Trace] = ()) -> TraceExample | None:
    """Returns a trace that illustrates the cause, if there is one.

    `failing` are the results of a search for traces with errors.
    """
    anomaly = next((each for each in notable_anomalies(cause) if each.kind in _OF_SPANS), None)
    if anomaly and (trace := case.traces.get(anomaly.trace_id)):
        own = [s for s, _ in Tree(trace).walk() if s.failed and s.owner == cause.entity]
        with_message = [span for span in own if span.message and anomaly.kind == "span_errors"]
        return TraceExample(trace, anomaly, with_message[-1] if with_message else None)
    if failing and any(each.kind == "errors" for each in notable_anomalies(cause)):
        return TraceExample(failing[0], None, Tree(failing[0]).deepest_error())
    return next(_failed_calls(case, cause.entity), None)


def clearest_caller_effect(case: Case, cause: Cause) -> Anomaly | None:
    """Returns the anomaly that best shows the cause's effect on a caller, if there is one.

    It prefers known dependencies, then the nearest caller, then errors.
    """
    felt = [
        (anomaly, each)
        for each in case.ranking.suspects
        if each.entity in cause.affected
        for anomaly in each.anomalies
        if anomaly.strength >= _CLEAR and anomaly.kind in _FELT
    ]

    def clarity(pair: tuple[Anomaly, Cause]) -> tuple[bool, bool, int, bool, float]:
        anomaly, caller = pair
        known, serves = caller.entity not in cause.presumed, caller.entity.kind == "service"
        return known, serves, len(caller.affected), anomaly.kind == "errors", anomaly.strength

    return max(felt, key=clarity)[0] if felt else None


def callers_error(case: Case, cause: Cause) -> tuple[Entity, LogLine] | None:
    """Returns the newest error line in which a caller names the cause, and that caller."""
    # A service that is running has its own logs to quote.
    calls = case.logged_calls.items() if cause.faults or cause.entity.kind != "service" else ()
    lines = [(edge.caller, line) for edge, line in calls if edge.callee == cause.entity]
    return max(lines, key=lambda each: each[1].time, default=None)


def main_error(case: Case, suspect: Entity) -> LogLine | None:
    """Returns the suspect's most telling error line since the onset, if it has logged any."""
    errors = (
        line
        for line in case.collected.errors
        if line.time >= case.trouble.start
        and case.view.sampled_entity(labels.service_of(line.labels)) == suspect
    )
    return next((group.example for group in group_lines(errors)), None)


def supports_cause(shift: PatternCounts, cause: Cause) -> bool:
    """Whether a change in a log pattern is evidence for the cause.

    One error line is enough for a service that is known to fail. Otherwise it takes several, since
    any service logs a stray error. Lines with a 4xx status support a rise in the 4xx rate.
    """
    if shift.is_error:
        return shift.during >= (1 if is_seen_to_fail(cause) else FEWEST_LINES)
    rejects = any(each.kind == "rejections" for each in notable_anomalies(cause))
    return rejects and shift.during >= FEWEST_LINES and status_of(shift.example.text)[:1] == "4"


def reportable_patterns(log_changes: LogChanges) -> list[PatternCounts]:
    """Returns the log changes to report. Errors that stopped belong to an earlier incident."""
    return [shift for shift in log_changes.shifts if shift.during or not shift.is_error]


def has_log_news(outcome: Outcome, cause: Cause) -> bool:
    """Whether there are log lines to quote about the cause, even if they do not confirm it."""
    shifts = outcome.log_changes and reportable_patterns(outcome.log_changes)
    own = shifts or outcome.pod_error or outcome.last_lines
    return bool(own or callers_error(outcome.case, cause))


def is_seen_to_fail(cause: Cause) -> bool:
    """Whether the cause has an outage, or a clear rise in errors in metrics or traces."""
    broken = any(fault.severity == "outage" for fault in cause.faults)
    return broken or any(
        each.kind in ("errors", "span_errors") for each in notable_anomalies(cause)
    )


def origins_of(outcome: Outcome, example: TraceExample | None) -> tuple[Origin, ...]:
    """Returns the kinds of source that show a problem in the first suspect itself."""
    case, cause = outcome.case, outcome.case.ranking.suspects[0]
    origins = [reading.origin for fault in cause.faults for reading in fault.readings]
    origins += [m.signal_query.origin for a, m in shown_series(case, cause) if not a.inherited]
    logged = (
        any(supports_cause(shift, cause) for shift in outcome.log_changes.shifts)
        if outcome.log_changes
        else False
    )
    # With no earlier count to compare, an error line confirms only a service that is known to fail.
    if logged or ((outcome.pod_error or callers_error(case, cause)) and is_seen_to_fail(cause)):
        origins.append("logs")
    if example and example.shows_own_problem:
        origins.append(example.origin)
    return tuple(dict.fromkeys(origins))


def _failed_calls(case: Case, callee: Entity) -> Iterator[TraceExample]:
    """Yields the failed calls to `callee`. A service that is down sends no spans of its own."""
    for trace in case.traces.values():
        calls = {s.parent_id for s in trace.spans if is_inferred(s) and service_of(s) == callee}
        for span in trace.spans:
            if span.span_id in calls and span.failed and span.start >= case.trouble.start:
                yield TraceExample(trace, None, span, is_callers=True)
