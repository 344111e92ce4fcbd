"""The values that evidence offers a figure: those written in it, and simple sums of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, combinations, permutations

from guards.quantities import CLOCK, Figure, figures_in
from guards.review import NAME
from guards.units import PLAIN, Kind
from stores.telemetry import DAY, HOUR

_COUNTED = re.compile(r"[-\s]*(?:at least )?[\d,]+×")


@dataclass(frozen=True, slots=True)
class Fact:
    # In seconds, bytes and so on.
    value: float
    kind: Kind
    # The number as the evidence writes it: 320 for 320 ms.
    written: float | None = None
    noun: str = ""
    # A store's bare number, which may be a share, seconds, bytes or anything else.
    is_raw: bool = False


@dataclass(frozen=True, slots=True)
class Row:
    # Its words, among which are the services that it is about.
    names: frozenset[str]
    facts: tuple[Fact, ...]
    # It opens with how often it occurred, as a pattern of log lines does.
    is_counted: bool


def facts_of(figure: Figure) -> list[Fact]:
    written = figure.numbers[0].value
    is_raw = figure.units == (PLAIN,) and not figure.noun
    return [
        Fact(written * unit.size, unit.kind, written, figure.noun, is_raw)
        for unit in figure.units
        if unit != PLAIN or written.is_integer() or len(figure.units) == 1
    ]


@lru_cache(maxsize=256)
def rows_of(text: str) -> tuple[Row, ...]:
    return tuple(
        Row(
            frozenset(NAME.findall(line.lower())),
            tuple(fact for figure in figures_in(line) for fact in facts_of(figure)),
            bool(_COUNTED.match(line)),
        )
        for line in text.splitlines()
    )


def ratios(facts: Sequence[Fact]) -> Iterator[Fact]:
    return (Fact(large.value / small.value, "factor") for large, small in _pairs(facts))


def shares(facts: Sequence[Fact]) -> Iterator[Fact]:
    return (Fact(small.value / large.value, "share") for large, small in _pairs(facts))


def remainders(facts: Sequence[Fact]) -> Iterator[Fact]:
    parts = (fact for fact in facts if fact.kind == "share" or fact.is_raw)
    return (Fact(1 - part.value, "share") for part in parts if part.value < 1)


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
    """The first duration of each row, the second, and so on. A row's later counts are text."""
    found: dict[tuple[Kind, int], list[Fact]] = {}
    for row in rows:
        for index, fact in enumerate(row.facts):
            place = sum(other.kind == fact.kind for other in row.facts[:index])
            if fact.kind != "plain" or fact.is_raw or not place:
                found.setdefault((fact.kind, place), []).append(fact)
    return list(found.values())


def total(rows: Sequence[Row]) -> Fact | None:
    """The count that a table opens with, as in "1,200 lines"."""
    opening = rows[0].facts[0] if rows and rows[0].facts else None
    return opening if opening and opening.noun and opening.noun != "series" else None


def clock_times(text: str) -> set[int]:
    return {int(h) * HOUR + int(m) * 60 + int(s or 0) for h, m, s in CLOCK.findall(text)}


def time_between(first: int, second: int) -> float:
    return min((first - second) % DAY, (second - first) % DAY)
