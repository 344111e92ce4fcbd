"""Finds the span attribute whose values account for a service's new failures or slowness."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from agent.detect.parts import Measure, Subset, Tallies, best_parts, compared
from agent.signals.dimensions import dimensions_in
from agent.signals.measurement import Tally
from stores.types.telemetry import Span

# An attribute with more values than this is an ID, or nearly.
_MOST_VALUES = 30
# These attributes describe a request's outcome, so they correlate with failure without explaining
# it.
_OF_THE_OUTCOME = re.compile("status|error|exception|response|result|outcome|level", re.IGNORECASE)


def span_parts(before: Sequence[Span], during: Sequence[Span], measure: Measure) -> list[Subset]:
    """Returns the attribute values to which the rise is confined.

    `before` and `during` are samples of one service's spans. `measure` is "events" for failures.
    """
    total = sum(_amount(span, measure) for span in _own_work(during))
    found: list[Subset] = []
    # A request and a step within it cannot be compared, though both may name a route.
    for kind in sorted({span.kind for span in _own_work(during)}):
        was, now = ([span for span in spans if span.kind == kind] for spans in (before, during))
        found += _confined(was, now, measure, total)
    return best_parts(found)


def _own_work(spans: Sequence[Span]) -> Iterator[Span]:
    """Leaves out client and producer spans, whose attributes describe the callee."""
    return (span for span in spans if span.kind.lower() not in ("client", "producer"))


def _confined(
    before: Sequence[Span], during: Sequence[Span], measure: Measure, total: float
) -> Iterator[Subset]:
    names = sorted({name for span in during for name in span.attributes})
    known = {label: key for key, labels in dimensions_in(names).items() for label in labels}
    for name in names:
        tallies = _tallies(during, name, measure)
        # Skip an attribute whose spans have under a quarter of all the failures or time.
        if (
            1 < tallies.values <= _MOST_VALUES
            and not _OF_THE_OUTCOME.search(name)
            and 4 * tallies.whole.amount >= total
        ):
            comparison = compared(measure, _tallies(before, name, measure), tallies)
            if part := comparison.confined(known.get(name, name)):
                yield part


def _tallies(spans: Sequence[Span], name: str, measure: Measure) -> Tallies:
    by_value: dict[str, Tally] = defaultdict(Tally)
    for span in spans:
        if value := span.attributes.get(name):
            by_value[value] += Tally(_amount(span, measure), 1)
    return Tallies(dict(by_value), sum(by_value.values(), Tally()), len(by_value))


def _amount(span: Span, measure: Measure) -> float:
    return span.duration if measure == "seconds" else float(span.failed)
