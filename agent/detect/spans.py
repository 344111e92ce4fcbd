"""Extracts samples from traces: self times, call gaps, failures and the steps that ran.

Self time is the part of a span in which no child ran. A call gap is the caller's span minus the
callee's, which is time spent in the network or a queue. A failure counts only for a span with no
failed child.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent.detect.log_patterns import template
from agent.detect.recording import Log, Recording, Telemetry
from agent.detect.skipped_steps import MAX_STEPS, Run, TracedOperation, skipped_steps
from agent.detect.span_samples import BASELINE, Sample, SpanKey, SpanSamples
from agent.detect.span_tree import Tree, service_of
from agent.topology.graph import Edge

# The start of a log line identifies the statement that wrote it. The rest is mostly data.
_OPENING = 100
# Log times are often cut to the millisecond.
_CLOCK_SLACK = 0.002
# A file or a logger with a line number, as in `cart.go:52` or `shop.Cart#52`.
_SOURCE_LINE = re.compile(r"\.[A-Za-z]\w{0,80}[#:](\d{1,5})\b")


@dataclass(frozen=True, slots=True)
class Traced:
    """The samples and the calls between services that a recording's traces show."""

    samples: SpanSamples
    edges: set[Edge]


def read_traces(recording: Recording) -> Traced:
    """Extracts the span samples and the calls from a recording's traces and its baseline's."""
    observations: SpanSamples = defaultdict(list)
    runs: dict[TracedOperation, list[Run]] = defaultdict(list)
    edges: set[Edge] = set()
    for part in (recording.baseline, recording.telemetry):
        for tree, logs in _trees(part):
            trace_id, window = tree.trace.trace_id, tree.trace.window
            time = BASELINE if part is recording.baseline else window.start
            for subject, value in _worst_measures(tree).items():
                observations[subject].append(Sample(time, value, trace_id, window.seconds))
            for routine, steps in _steps(tree, logs):
                runs[routine].append(Run(tuple(steps[:MAX_STEPS]), time, trace_id))
            edges.update(_edges(tree))
    for routine, its_runs in runs.items():
        observations |= skipped_steps(routine, its_runs)
    return Traced(observations, edges)


def pattern_of(log: Log) -> str:
    """Returns the first 100 characters of the line's template, which identify its pattern."""
    whole = template(log.message)
    # Cut between words: redaction would not recognise half a secret.
    return whole if len(whole) <= _OPENING else whole[:_OPENING].rpartition(" ")[0]


def _statement(log: Log) -> str:
    """Identifies the statement that wrote a log line, by its pattern and its source line number."""
    place = _SOURCE_LINE.search(log.message, 0, 2 * _OPENING)
    return f"{pattern_of(log)} (line {place[1]})" if place else pattern_of(log)


def _trees(part: Telemetry) -> Iterator[tuple[Tree, Sequence[Log]]]:
    logs = defaultdict(list)
    for log in sorted(part.logs, key=lambda log: log.time):
        if log.trace_id:
            logs[log.trace_id].append(log)
    # Skip truncated traces: their missing spans would look like skipped steps and extra self time.
    whole = (trace for trace in part.traces if trace.spans and not trace.partial)
    return ((Tree(trace), logs[trace.trace_id]) for trace in whole)


def _worst_measures(tree: Tree) -> dict[SpanKey, float]:
    worst: dict[SpanKey, float] = {}
    for subject, value in _measures(tree):
        worst[subject] = max(value, worst.get(subject, 0))
    return worst


def _measures(tree: Tree) -> Iterator[tuple[SpanKey, float]]:
    # A span is the client side of a call only if its parent is in the same service. Otherwise it is
    # a server span, whose time is real work.
    owners = {span.span_id: service_of(span) for span in tree.trace.spans}
    inner = {s.span_id for s in tree.trace.spans if owners.get(s.parent_id) == service_of(s)}
    for span in tree.trace.spans:
        children = tree.children(span)
        failed_first = span.failed and not any(child.failed for child in children)
        yield SpanKey(service_of(span), "span_errors", span.operation), failed_first
        if (
            len(children) == 1
            and service_of(children[0]) != service_of(span)
            and span.span_id in inner
        ):
            # The two ends have different clocks, so only their durations are compared.
            callee = children[0]
            gap = max(span.duration - callee.duration, 0)
            yield SpanKey(service_of(callee), "call_gap", callee.operation, service_of(span)), gap
        else:
            yield SpanKey(service_of(span), "self_time", span.operation), tree.self_time(span)


def _steps(tree: Tree, logs: Sequence[Log]) -> Iterator[tuple[TracedOperation, list[str]]]:
    lines = defaultdict(list)
    known = {span.span_id for span in tree.trace.spans}
    for log in logs:
        span_id = log.span_id if log.span_id in known else _handler(tree, log)
        lines[span_id].append(_statement(log))
    for span in tree.trace.spans:
        calls = [child.operation for child in tree.children(span)]
        yield TracedOperation(service_of(span), span.operation, "missing_span"), calls
        # A trace with no log lines at all means that they were not fetched, not that they were
        # skipped.
        if logs:
            yield (
                TracedOperation(service_of(span), span.operation, "missing_log"),
                lines[span.span_id],
            )


def _handler(tree: Tree, log: Log) -> str:
    """Returns the ID of the outermost span of the line's service that was running at the time."""
    running = (
        span
        for span in tree.trace.spans
        if service_of(span) == log.entity
        and -_CLOCK_SLACK <= log.time - span.start <= span.duration + _CLOCK_SLACK
    )
    outermost = max(running, key=lambda span: span.duration, default=None)
    return outermost.span_id if outermost else ""


def _edges(tree: Tree) -> Iterator[Edge]:
    for span in tree.trace.spans:
        for child in tree.children(span):
            if service_of(child) != service_of(span):
                yield Edge(service_of(span), service_of(child))
