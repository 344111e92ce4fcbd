"""The values that can support a figure: those in the evidence, and simple arithmetic on them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, combinations, permutations

from guards.answers.quantities import CLOCK, Figure, figures_in
from guards.answers.review import NAME
from guards.answers.units import PLAIN, Kind
from guards.answers.vocabulary import resources_in
from stores.types.evidence import SeriesLevels
from stores.types.telemetry import DAY, HOUR

_COUNTED = re.compile(r"[-\s]*(?:at least )?[\d,]+×")
_KINDS: dict[str, Kind] = {
    "ratio": "share",
    "percent": "share",
    "seconds": "time",
    "bytes": "bytes",
    "cores": "cores",
    "per_second": "rate",
}
_RESOURCES = {"bytes": ["memory"], "cores": ["cpu"]}
# Rounding to two digits can put a value this factor above the series' peak.
_ROUNDED_UP = 1.05
_MOST_COMPARED = 8


@dataclass(frozen=True, slots=True)
class EvidenceValue:
    # In seconds, bytes and so on.
    value: float
    kind: Kind
    # The number as the evidence writes it: 320 for 320 ms.
    written: float | None = None
    noun: str = ""
    # A store's bare number, which may be a share, seconds, bytes or anything else.
    is_raw: bool = False
    # The metric series that this value may come from.
    series: tuple[SeriesLevels, ...] = ()
    # A person or an alert said it.
    is_from_message: bool = False
    # The resources that it may be a share of. Empty if that is unknown.
    resources: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Row:
    # The row's words, which include the names of the services that it is about.
    names: frozenset[str]
    facts: tuple[EvidenceValue, ...]
    # It begins with how often it occurred, as a pattern of log lines does.
    is_counted: bool
    times: frozenset[int]


def facts_of(figure: Figure) -> list[EvidenceValue]:
    written = figure.numbers[0].value
    is_raw = figure.units == (PLAIN,) and not figure.noun
    return [
        EvidenceValue(written * unit.size, unit.kind, written, figure.noun, is_raw)
        for unit in figure.units
        if unit != PLAIN or written.is_integer() or len(figure.units) == 1
    ]


@lru_cache(maxsize=256)
def rows_of(text: str) -> tuple[Row, ...]:
    return tuple(
        Row(
            frozenset(NAME.findall(line.lower())),
            tuple(
                replace(fact, resources=resources) if fact.kind == "share" else fact
                for figure in figures_in(line)
                for fact in facts_of(figure)
            ),
            bool(_COUNTED.match(line)),
            frozenset(clock_times(line)),
        )
        for line in text.splitlines()
        for resources in [resources_in(line)]
    )


def kind_of(series: SeriesLevels) -> Kind:
    return _KINDS.get(series.unit, "plain")


def in_base_unit(series: SeriesLevels) -> SeriesLevels:
    """The series with percentages as ratios, as all shares are here."""
    if series.unit != "percent":
        return series
    start, peak, end = series.start / 100, series.peak / 100, series.end and series.end / 100
    return replace(series, unit="ratio", start=start, peak=peak, end=end)


def typed(row: Row, series: Sequence[SeriesLevels]) -> Row:
    """Returns the row with each value linked to the series that it may come from."""

    def tied(fact: EvidenceValue) -> EvidenceValue:
        alike = (each for each in series if kind_of(each) == fact.kind and not fact.noun)
        return replace(fact, series=tuple(s for s in alike if fact.value <= s.peak * _ROUNDED_UP))

    return replace(row, facts=tuple(map(tied, row.facts)))


def ratios(facts: Sequence[EvidenceValue]) -> Iterator[EvidenceValue]:
    return (EvidenceValue(large.value / small.value, "factor") for large, small in _pairs(facts))


def shares(facts: Sequence[EvidenceValue]) -> Iterator[EvidenceValue]:
    for large, small in _pairs(facts):
        resources = frozenset(_RESOURCES.get(large.kind, ()))
        yield EvidenceValue(small.value / large.value, "share", resources=resources)


def remainders(facts: Sequence[EvidenceValue]) -> Iterator[EvidenceValue]:
    parts = (fact for fact in facts if fact.kind == "share" or fact.is_raw)
    return (
        EvidenceValue(1 - part.value, "share", resources=part.resources)
        for part in parts
        if part.value < 1
    )


def differences(facts: Sequence[EvidenceValue]) -> Iterator[EvidenceValue]:
    return (EvidenceValue(large.value - small.value, large.kind) for large, small in _pairs(facts))


def changes(facts: Sequence[EvidenceValue]) -> Iterator[EvidenceValue]:
    """Yields the difference of each pair, and the relative change in both directions."""
    yield from differences(facts)
    for large, small in _pairs(facts):
        yield EvidenceValue(large.value / small.value - 1, "share")
        yield EvidenceValue(1 - small.value / large.value, "share")


def _pairs(facts: Sequence[EvidenceValue]) -> Iterator[tuple[EvidenceValue, EvidenceValue]]:
    return ((a, b) for a, b in permutations(facts, 2) if a.kind == b.kind and a.value > b.value > 0)


def sums(facts: Sequence[EvidenceValue]) -> Iterator[EvidenceValue]:
    """The sums of any two values of one kind, and of the first three, four and so on."""
    for kind in {fact.kind for fact in facts} - {"factor"}:
        values = [fact.value for fact in facts if fact.kind == kind]
        yield from (EvidenceValue(a + b, kind) for a, b in combinations(values, 2))
        yield from (EvidenceValue(total, kind) for total in list(accumulate(values))[2:])


def between_series(
    tables: Sequence[Sequence[SeriesLevels]], named: set[str]
) -> Iterator[EvidenceValue]:
    """Yields each result's total, the named series' shares of it, and ratios between series.

    If no series is named, a result's first series is used. Only values of the same moment (start,
    peak or end) are combined.
    """
    for moment in ("end", "start", "peak"):
        chosen: list[tuple[SeriesLevels, EvidenceValue]] = []
        for table in tables:
            known = [(s, v) for s in table if (v := getattr(s, moment)) is not None]
            every = [(series, EvidenceValue(v, kind_of(series))) for series, v in known]
            own = [each for each in every if each[0].entity.lower() in named] or every[:1]
            chosen += own
            if every and every[0][1].kind not in ("share", "time"):
                yield from _totals([fact for _, fact in every], [fact for _, fact in own])
        for (one, a), (other, b) in combinations(chosen[:_MOST_COMPARED], 2):
            if one.entity == other.entity or not other.entity or one.signal == other.signal:
                kind = b.kind if a.kind == "plain" else a.kind
                pair = [replace(x, kind=kind) if x.kind == "plain" else x for x in (a, b)]
                yield from (*ratios(pair), *shares(pair), *differences(pair))


def _totals(every: Sequence[EvidenceValue], own: Sequence[EvidenceValue]) -> list[EvidenceValue]:
    whole, part = (EvidenceValue(sum(f.value for f in x), x[0].kind) for x in (every, own))
    parts = [*own, part] if len(own) > 1 else own
    found = [share for each in parts for share in shares([each, whole])]
    return [*found, *([whole] if len(every) > 1 else []), *([part] if len(own) > 1 else [])]


def columns(rows: Sequence[Row]) -> list[list[EvidenceValue]]:
    """The rows' values by kind and position: each row's first duration, its second, and so on.

    Counts after a row's first are left out, because they belong to its text.
    """
    found: dict[tuple[Kind, int], list[EvidenceValue]] = {}
    for row in rows:
        for index, fact in enumerate(row.facts):
            place = sum(other.kind == fact.kind for other in row.facts[:index])
            if fact.kind != "plain" or fact.is_raw or not place:
                found.setdefault((fact.kind, place), []).append(fact)
    return list(found.values())


def total(rows: Sequence[Row]) -> EvidenceValue | None:
    """The count that a table begins with, as in "1,200 lines", or None."""
    counts = (fact for row in rows[:1] for fact in row.facts if fact.noun not in ("", "series"))
    return next(counts, None)


def tallies(tables: Sequence[Sequence[Row]]) -> Iterator[EvidenceValue]:
    """Yields sums of the counted rows and of totals, also across results, and their shares."""
    counts = [row.facts[0] for rows in tables for row in rows if row.is_counted and row.facts]
    counts = [EvidenceValue(each.value, "plain") for each in counts[:_MOST_COMPARED]]
    totals = [each for each in map(total, tables) if each]
    whole = EvidenceValue(sum(each.value for each in totals), "plain")
    for part in (*sums(counts), *counts, *_sums_of_like_rows(tables)):
        yield from (part, *shares([part, whole]))
    yield from sums(totals[:_MOST_COMPARED])


def _sums_of_like_rows(tables: Sequence[Sequence[Row]]) -> Iterator[EvidenceValue]:
    """Each count's sum over the rows that differ only in their numbers, as two pods' logs do."""
    alike: dict[frozenset[str], list[Row]] = {}
    for row in (row for rows in tables for row in rows if row.is_counted):
        alike.setdefault(frozenset(filter(str.isalpha, row.names)), []).append(row)
    for rows in (each for each in alike.values() if len(each) > 1):
        counts = ([fact.value for fact in row.facts if fact.kind == "factor"] for row in rows)
        yield from (EvidenceValue(sum(column), "plain") for column in zip(*counts, strict=False))


def clock_times(text: str) -> set[int]:
    return {int(h) * HOUR + int(m) * 60 + int(s or 0) for h, m, s in CLOCK.findall(text)}


def time_between(first: int, second: int) -> float:
    return min((first - second) % DAY, (second - first) % DAY)
