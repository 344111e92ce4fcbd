"""Writes the lines about what a suspect, its caller or its rival logged."""

from agent.detect.log_patterns import gist, trace_id_of
from agent.diagnosis.supporting_evidence import (
    callers_error,
    is_seen_to_fail,
    main_error,
    reportable_patterns,
    supports_cause,
)
from agent.ranking.result import Cause
from agent.report.facts import title
from agent.report.result import Fact
from agent.sweep.case import Case
from agent.sweep.logs import LogChanges, PatternCounts
from agent.sweep.outcome import Outcome
from agent.sweep.pod_logs import LastLines, PodError
from agent.wording import clock, code, counted, excerpt, lapse, period, plain
from stores.types.evidence import Reading, Status, Trouble
from stores.types.telemetry import Entity, LogLine, Query

_SHIFTS_SHOWN = 2


def log_facts(outcome: Outcome, cause: Cause, *, follows_another: bool) -> dict[str, Fact]:
    """Returns the log facts, keyed by the message that each quotes so that none is quoted twice.

    After a line about another service, "its" would be misread, so the cause is named.
    """
    case, log_changes = outcome.case, outcome.log_changes
    whose = f"{title(case, cause.entity)}'s" if follows_another else "its"
    facts: dict[str, Fact] = {}
    if last := outcome.last_lines:
        facts[gist(last.lines[-1].text)] = _last_lines_fact(case, last, whose)
    if log_changes:
        for shift in reportable_patterns(log_changes)[:_SHIFTS_SHOWN]:
            fact = _shift_fact(case, cause, shift, log_changes, whose)
            facts.setdefault(gist(shift.example.text), fact)
    if error := outcome.pod_error:
        facts.setdefault(gist(error.group.lines[-1].text), pod_fact(case, error, cause))
    if not facts and (logged := callers_error(case, cause)):
        caller, line = logged
        facts[gist(line.text)] = _line_fact(case, caller, line, _shown(case, cause))
    if log_changes and not facts:
        facts[""] = _nothing_new(case, cause, log_changes)
    return facts


def rival_fact(case: Case, rival: Cause | None) -> Fact | None:
    """Quotes a close rival's error, which often tells a responder which of the two is the cause."""
    line = main_error(case, rival.entity) if rival else None
    return _line_fact(case, rival.entity, line) if rival and line else None


def pod_fact(case: Case, error: PodError, cause: Cause | None = None) -> Fact:
    last, lines = error.group.lines[-1], counted(len(error.group.lines), "line")
    said = (
        f"Pod {error.pod}: {lines} like this among its last {error.lines_read:,}. "
        f"At {clock(last.time, case.scope, seconds=True)}: {excerpt(last.text, 600)}"
    )
    lead = "Pod log" if cause else f"Errors in the log of pod {plain(error.pod)} ({lines})"
    reading = Reading(error.query, "observed", "logs", said, _shown(case, cause) if cause else ())
    return Fact(f"{lead}: {code(gist(last.text))}", (reading,))


def _line_fact(case: Case, writer: Entity, line: LogLine, shown: tuple[Trouble, ...] = ()) -> Fact:
    said = f"{case.topology.title(writer)} logged at {clock(line.time, case.scope, seconds=True)}"
    query = Query(line.source, line.stream, case.trouble)
    reading = Reading(query, "observed", "logs", f"{said}: {excerpt(line.text, 600)}", shown)
    return Fact(f"{title(case, writer)} logs: {code(gist(line.text))}", (reading,))


def _last_lines_fact(case: Case, last: LastLines, whose: str) -> Fact:
    said = "\n".join(excerpt(line.text, 600) for line in last.lines)
    heading = f"The last lines of pod {last.pod}, until {clock(last.query.window.end, case.scope)}"
    reading = Reading(last.query, "observed", "logs", f"{heading}:\n{said}")
    quoted = ", ".join(code(gist(line.text)) for line in last.lines)
    return Fact(f"{'Its' if whose == 'its' else whose} last lines: {quoted}", (reading,))


def _shown(case: Case, cause: Cause) -> tuple[Trouble, ...]:
    return (Trouble(cause.entity, case.trouble),) if is_seen_to_fail(cause) else ()


def _nothing_new(case: Case, cause: Cause, log_changes: LogChanges) -> Fact:
    name = title(case, cause.entity)
    text = f"{'Nothing new' if log_changes.has_past else 'No errors'} in {name}'s logs"
    text = text if log_changes.has_lines else f"No log lines from {name} since then"
    when = period(log_changes.query.window, case.scope)
    said = f"{when}: {text}."
    status: Status = "observed" if log_changes.has_lines else "empty"
    return Fact(text, (Reading(log_changes.query, status, "logs", said),))


def _shift_fact(
    case: Case, cause: Cause, shift: PatternCounts, changes: LogChanges, whose: str
) -> Fact:
    if not shift.during:
        lead, counts = f"Gone from {whose} logs", f"{counted(shift.before, 'line')} before"
    elif not shift.before:
        lead = f"New in {whose} logs" if changes.has_past else f"In {whose} logs"
        counts = counted(shift.during, "line")
    else:
        lead = f"Surging in {whose} logs"
        counts = f"{shift.before:,} → {counted(shift.during, 'line')}"
    if (counted_seconds := changes.query.window.seconds) < case.trouble.seconds:
        counts += f" in {lapse(counted_seconds)}"
    about = "about " if shift.estimated else ""
    trace_id = trace_id_of(shift.example)
    said = (
        f"{case.topology.title(cause.entity)}, {period(shift.query.window, case.scope)}: "
        f"{about}{shift.before:,} such lines before the trouble, "
        f"{about}{shift.during:,} in the same length of time during it. "
        f"At {clock(shift.example.time, case.scope, seconds=True)}: "
        f"{excerpt(shift.example.text, 600)}{f' (trace {trace_id})' if trace_id else ''}"
    )
    shown = (Trouble(cause.entity, case.trouble),) if supports_cause(shift, cause) else ()
    reading = Reading(shift.query, "observed", "logs", said, shown)
    return Fact(f"{lead} ({about}{counts}): {code(gist(shift.example.text))}", (reading,))
