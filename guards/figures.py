"""A figure must follow from the evidence that its passage cites."""

from collections.abc import Iterator

from guards.draft import Draft
from guards.facts import rows_of
from guards.quantities import figures_in
from guards.review import Edit, Grounds, shown


def check_figures(draft: Draft, grounds: Grounds) -> Iterator[Edit]:
    for figure in figures_in(draft.text):
        texts = [shown(item.reading) for item in draft.evidence_at(figure.start, grounds)]
        facts = [fact for text in texts for row in rows_of(text) for fact in row.facts]
        if not any(
            abs(number.value * unit.size - fact.value) <= number.step * unit.size
            for fact in facts
            for number in figure.numbers
            for unit in figure.units
        ):
            yield draft.unverified(figure.start, figure.end)
