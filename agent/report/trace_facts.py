"""Writes the line about what the sampled traces show."""

from collections.abc import Collection
from dataclasses import replace

from agent.detect.log_patterns import gist
from agent.detect.observations import Anomaly
from agent.detect.span_tree import service_of
from agent.diagnosis.supporting_evidence import TraceExample
from agent.report.facts import title
from agent.report.result import Fact
from agent.sweep.case import Case
from agent.wording import code, excerpt, period, plain, rough
from stores.types.evidence import Reading, Trouble
from stores.types.telemetry import Entity, Query


def trace_fact(case: Case, entity: Entity, example: TraceExample, quoted: Collection[str]) -> Fact:
    """Returns the line about traces. `quoted` are the messages that other lines already show."""
    phrase = trace_phrase(case, entity, example, quoted)
    return replace(phrase, text=f"Traces, such as {example.trace.trace_id}: {phrase.text}")


def trace_phrase(
    case: Case, entity: Entity, example: TraceExample, quoted: Collection[str] = ()
) -> Fact:
    trace, text = example.trace, _what_happens(case, example)
    message = excerpt(example.failed.message, 160) if example.failed else ""
    ending = f" with {code(message)}" if message else ""
    said = (
        f"Sampled traces of {case.topology.title(entity)}, {period(case.trouble, case.scope)}, "
        f"such as {trace.trace_id}: {text}{ending}"
    )
    query = Query(
        "jaeger" if "jaeger" in case.collected.sources else "tempo", trace.trace_id, trace.window
    )
    shown = (Trouble(entity, case.trouble),) if example.shows_own_problem else ()
    if message and message in quoted:
        ending = " with the same message"
    return Fact(text + ending, (Reading(query, "observed", example.origin, said, shown),))


def _what_happens(case: Case, example: TraceExample) -> str:
    if example.anomaly:
        return _anomaly_words(case, example.anomaly)
    if (span := example.failed) is None:
        return "requests fail"
    if example.is_callers:
        return f"{title(case, service_of(span))}'s call to it fails"
    return f"{code(excerpt(span.operation, 80))} fails in {plain(span.service)}"


def _anomaly_words(case: Case, anomaly: Anomaly) -> str:
    operation = code(excerpt(anomaly.name, 80))
    unit = "seconds" if anomaly.symptom == "latency" else "ratio"
    change = f"{rough(anomaly.before, unit)} → {rough(anomaly.after, unit)}"
    match anomaly.kind:
        case "span_errors":
            return f"{operation} fails ({change} of spans)"
        case "self_time":
            return f"{operation} itself is slower, {change}"
        case "call_gap":
            caller = title(case, anomaly.peer) if anomaly.peer else "another service"
            return f"network or queue time between {caller} and it, in {operation}, {change}"
        case "missing_log":
            return f"the log line {code(gist(anomaly.name))} is missing ({change} of requests)"
    return f"{operation} is skipped ({change} of requests)"
