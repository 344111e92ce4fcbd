"""The values that evidence offers a figure: those written in it, and simple sums of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, combinations, permutations

from guards.quantities import CLOCK, Figure, figures_in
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
    text: str
    facts: tuple[Fact, ...]


def facts_of(figure: Figure) -> list[Fact]:
    written = figure.numbers[0].value
    return [Fact(written * unit.size, unit.kind, written, figure.noun) for unit in figure.units]


@lru_cache(maxsize=256)
def rows_of(text: str) -> tuple[Row, ...]:
    return tuple(
        Row(line, tuple(fact for figure in figures_in(line) for fact in facts_of(figure)))
        for line in text.splitlines()
    )


def comparisons(facts: Sequence[Fact]) -> Iterator[Fact]:
    """Ratios, shares, changes and differences between two values of one kind."""
    for a, b in permutations(facts, 2):
        if a.kind == b.kind and a.value > b.value > 0:
            yield Fact(a.value / b.value, "factor")
            yield Fact(b.value / a.value, "share")
            yield Fact(a.value / b.value - 1, "share")
            yield Fact(1 - b.value / a.value, "share")
            yield Fact(a.value - b.value, a.kind)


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


def clock_times(text: str) -> set[int]:
    return {int(h) * 3600 + int(m) * 60 + int(s or 0) for h, m, s in CLOCK.findall(text)}


def time_between(first: int, second: int) -> float:
    return min((first - second) % _DAY, (second - first) % _DAY)


def words_of(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.lower()))
