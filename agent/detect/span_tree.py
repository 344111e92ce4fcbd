"""A trace as a tree: who called whom, where the time went, and which failure came first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from stores.types.environments import labelled_environment
from stores.types.telemetry import Entity, Span, Trace


class Tree:
    """The parent-child structure of a trace.

    Handles missing parents and cycles. It never recurses, because traces can be very deep.
    """

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._children: dict[str, list[Span]] = defaultdict(list)
        known = {span.span_id for span in trace.spans}
        ordered = sorted(trace.spans, key=lambda span: span.start)
        for span in ordered:
            if span.parent_id != span.span_id:
                self._children[span.parent_id].append(span)
        # More than one root means that some spans' parents never arrived.
        self.roots = [span for span in ordered if span.parent_id not in known] or ordered[:1]

    def children(self, span: Span) -> Sequence[Span]:
        """Returns the span's children, in the order in which they started."""
        return self._children.get(span.span_id, ())

    def walk(self) -> Iterator[tuple[Span, int]]:
        """Each span with its depth, parents first."""
        seen: set[int] = set()
        stack = [(root, 0) for root in reversed(self.roots)]
        while stack:
            span, depth = stack.pop()
            if id(span) not in seen:
                seen.add(id(span))
                yield span, depth
                stack += [(child, depth + 1) for child in reversed(self.children(span))]

    def self_time(self, span: Span) -> float:
        return self_time(span, self.children(span))

    def slowest(self) -> Span:
        """The span with the most self time."""
        return max(self.trace.spans, key=self.self_time)

    def deepest_error(self) -> Span | None:
        """The failed span furthest from the root: the others usually just pass its error on."""
        failed = [(depth, -span.start, span) for span, depth in self.walk() if span.failed]
        return max(failed, key=lambda entry: entry[:2])[2] if failed else None


def self_time(span: Span, children: Iterable[Span]) -> float:
    """The part of a span during which no child ran. `children` are in order of their start."""
    covered, reached = 0.0, 0.0
    for child in children:
        offset = child.start - span.start
        end = min(offset + child.duration, span.duration)
        covered += max(end - max(offset, reached), 0)
        reached = max(reached, end)
    # Unix times in a float are good to a fraction of a microsecond.
    return round(max(span.duration - covered, 0), 6)


def service_of(span: Span) -> Entity:
    if span.owner:
        return span.owner
    environment = labelled_environment(span.attributes)
    return Entity(span.service, span.namespace, span.cluster, environment)
