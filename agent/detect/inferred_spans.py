"""Adds a span for each callee that sends none, such as a database.

Without one, the time that a caller spends waiting would count as its own.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from agent.detect.span_tree import service_of
from stores.types.telemetry import Entity, Span, Trace


def with_inferred_spans(
    trace: Trace, callee_of: Callable[[Span], Entity | None], monitored: Collection[Entity]
) -> Trace:
    """Returns the trace with a child span added for each call to an untraced callee.

    Spans for `monitored` entities are never marked as failed, since their own metrics show that
    better.
    """
    inferred = tuple(_inferred(trace, callee_of, monitored))
    return replace(trace, spans=trace.spans + inferred) if inferred else trace


def is_inferred(span: Span) -> bool:
    return span.kind == "inferred"


def _inferred(
    trace: Trace, callee_of: Callable[[Span], Entity | None], monitored: Collection[Entity]
) -> Iterator[Span]:
    parents = {span.parent_id for span in trace.spans}
    for span in trace.spans:
        if span.kind in ("client", "producer") and span.span_id not in parents:
            callee = callee_of(span)
            if callee and callee != service_of(span):
                # A call also fails through the caller's own mistake, such as a bad statement.
                failed = span.failed and callee not in monitored and _is_unanswered(span)
                yield replace(
                    span,
                    span_id=f"{span.span_id}:callee",
                    parent_id=span.span_id,
                    service=callee.name,
                    owner=callee,
                    kind="inferred",
                    failed=failed,
                )


def _is_unanswered(span: Span) -> bool:
    """Whether the call got a 5xx status, or failed with a connection error or a timeout."""
    status = span.attributes.get("http.response.status_code") or span.attributes.get(
        "http.status_code"
    )
    if status:
        return status.startswith("5")
    message = span.message.casefold()
    return any(word in message for word in ("connect", "timeout", "timed out", "unavailable"))
