"""The values that evidence offers a figure: those written in it, and simple sums of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, combinations, permutations

from guards.quantities import CLOCK, Figure, figures_in
from guards.review import NAME
from guards.units import Kind

_DAY = 86400


@dataclass(frozen=True, slots=True)
class Fact:
    # In seconds, bytes and so on.
    value: float
    kind: Kind
    # The number as the evidence writes it: 320 for 320 ms.
    written: float | None = None
    noun: str = ""


@dataclass(frozen=True, slots=True)
class Row:
    # Its words, among which are the services that it is about.
    names: frozenset[str]
    facts: tuple[Fact, ...]


def facts_of(figure: Figure) -> list[Fact]:
    written = figure.numbers[0].value
    return [Fact(written * unit.size, unit.kind, written, figure.noun) for unit in figure.units]


@lru_cache(maxsize=256)
def rows_of(text: str) -> tuple[Row, ...]:
    return tuple(
        Row(
            frozenset(NAME.findall(line.lower())),
            tuple(fact for figure in figures_in(line) for fact in facts_of(figure)),
        )
        for line in text.splitlines()
    )


def ratios(facts: Sequence[Fact]) -> Iterator[Fact]:
    return (Fact(large.value / small.value, "factor") for large, small in _pairs(facts))


def shares(facts: Sequence[Fact]) -> Iterator[Fact]:
    return (Fact(small.value / large.value, "share") for large, small in _pairs(facts))


def changes(facts: Sequence[Fact]) -> Iterator[Fact]:
    for large, small in _pairs(facts):
        difference = large.value - small.value
        yield Fact(difference, large.kind)
        yield Fact(difference / small.value, "share")
        yield Fact(difference / large.value, "share")


def _pairs(facts: Sequence[Fact]) -> Iterator[tuple[Fact, Fact]]:
    return ((a, b) for a, b in permutations(facts, 2) if a.kind == b.kind and a.value > b.value > 0)


def sums(facts: Sequence[Fact]) -> Iterator[Fact]:
    """Of any two values of one kind, and of the first three, four and so on."""
    for kind in {fact.kind for fact in facts} - {"factor"}:
        values = [fact.value for fact in facts if fact.kind == kind]
        yield from (Fact(a + b, kind) for a, b in combinations(values, 2))
        yield from (Fact(total, kind) for total in list(accumulate(values))[2:])


def columns(rows: Sequence[Row]) -> list[list[Fact]]:
    """The first count of each row, the second, the first duration, and so on."""
    found: dict[tuple[Kind, int], list[Fact]] = {}
    for row in rows:
        for index, fact in enumerate(row.facts):
            place = sum(other.kind == fact.kind for other in row.facts[:index])
            found.setdefault((fact.kind, place), []).append(fact)
    return list(found.values())


def total(rows: Sequence[Row]) -> Fact | None:
    """The count that a table opens with, as in "1,200 lines"."""
    counts = [fact for row in rows[:2] for fact in row.facts if fact.noun and fact.kind == "plain"]
    return max(counts, key=lambda fact: fact.value, default=None)


def clock_times(text: str) -> set[int]:
    return {int(h) * 3600 + int(m) * 60 + int(s or 0) for h, m, s in CLOCK.findall(text)}


def time_between(first: int, second: int) -> float:
    return min((first - second) % _DAY, (second - first) % _DAY)
