"""One trace as a short tree. Calls that repeat share a row, so a huge trace still fits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from agent.detect.span_tree import Tree
from agent.scope import Scope
from agent.wording import clock, counted, duration, excerpt
from stores.types.telemetry import Span

_DEEPEST_INDENT = 8
# Attributes that every span of a kind has, and those shown elsewhere.
_NOT_SHOWN = re.compile(
    r"(otel|telemetry|internal|process|os|host|thread|sampler|exception|error|span)(\.|$)"
    r"|service\.name|k8s\.(namespace|cluster)\.name|.*\.uid"
)


@dataclass(slots=True, eq=False)
class _Step:
    """One row of the tree: the spans with the same name, outcome and call path."""

    parent: "_Step | None"
    depth: int
    number: int
    spans: list[Span] = field(default_factory=list)
    self_time: float = 0

    def lineage(self) -> Iterator["_Step"]:
        step: _Step | None = self
        while step:
            yield step
            step = step.parent


def describe_trace(tree: Tree, scope: Scope, rows: int) -> list[str]:
    trace, error, slowest = tree.trace, tree.deepest_error(), tree.slowest()
    steps = _steps(tree)
    shown = _choose(steps, error, rows)
    hidden = len(trace.spans) - sum(len(step.spans) for step in shown)
    busiest = max(steps, key=lambda step: step.self_time)
    window = trace.window
    return [
        f"Trace {trace.trace_id} at {clock(window.start, scope, seconds=True)}: "
        f"{duration(window.seconds)}, {counted(len(trace.spans), 'span')}, "
        f"{sum(span.failed for span in trace.spans):,} failed.",
        "Cut at the size limit: it has more spans than these." if trace.partial else "",
        "Some spans' parents are missing." if any(root.parent_id for root in tree.roots) else "",
        f"Deepest error: {failure(error)}" if error else "",
        f"Most self time: {_title(busiest)}, {duration(busiest.self_time)}",
        _attributes(error or slowest),
        *(_row(step) for step in shown),
        f"Not shown: {counted(hidden, 'span')}." if hidden else "",
    ]


def span_name(span: Span) -> str:
    return excerpt(f"{span.service} {span.operation}", 90)


def failure(span: Span) -> str:
    return span_name(span) + (f": {excerpt(span.message, 240)}" if span.message else "")


def _steps(tree: Tree) -> list[_Step]:
    steps: dict[tuple[_Step | None, str, str, bool], _Step] = {}
    path: list[_Step] = []
    for span, depth in tree.walk():
        del path[depth:]
        parent = path[-1] if path else None
        key = (parent, span.service, span.operation, span.failed)
        if key not in steps:
            steps[key] = _Step(parent, depth, len(steps))
        steps[key].spans.append(span)
        steps[key].self_time += tree.self_time(span)
        path.append(steps[key])
    return list(steps.values())


def _choose(steps: list[_Step], error: Span | None, rows: int) -> list[_Step]:
    """Returns the steps to show: the error and the slowest, their callers, then the longest."""
    failing = [step for step in steps if any(span is error for span in step.spans)]
    vital = failing + sorted(steps, key=lambda step: -step.self_time)[:2]
    callers = [caller for step in vital for caller in step.lineage()]
    longest = sorted(steps, key=lambda step: -sum(span.duration for span in step.spans))
    chosen = list(dict.fromkeys([steps[0], *vital, *callers, *longest]))[:rows]
    return sorted(chosen, key=lambda step: [each.number for each in step.lineage()][::-1])


def _title(step: _Step) -> str:
    repeats = f" ×{len(step.spans):,}" if len(step.spans) > 1 else ""
    return span_name(step.spans[0]) + repeats


def _row(step: _Step) -> str:
    total = duration(sum(span.duration for span in step.spans))
    return (
        f"{'  ' * min(step.depth, _DEEPEST_INDENT)}- {_title(step)}: {total}"
        f"{' in all' if len(step.spans) > 1 else ''}, self {duration(step.self_time)}"
        f"{', FAILED' if step.spans[0].failed else ''}"
    )


def _attributes(span: Span) -> str:
    shown = [(name, value) for name, value in span.attributes.items() if not _NOT_SHOWN.match(name)]
    # A span's own attributes come after its process's, and say more.
    text = ", ".join(excerpt(f"{name}={value}", 120) for name, value in shown[::-1][:12])
    return f"Attributes of {span_name(span)}: {excerpt(text, 480)}" if text else ""
