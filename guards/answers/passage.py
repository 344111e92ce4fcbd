"""The evidence and messages that can support the figures of one passage of an answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from guards.answers import values
from guards.answers.draft import MARKER
from guards.answers.review import CheckContext, supporting_text
from guards.answers.values import EvidenceValue, Row
from stores.types.evidence import Reading, SeriesLevels

# A reading that ends this many seconds before a newer one no longer gives the current value.
_OUTDATED = 60


@dataclass(frozen=True)
class Passage:
    """The evidence for one paragraph or list item, narrowed to the services that it names."""

    readings: Sequence[Reading]
    # What people and alerts said, and lines of the brief.
    said: Sequence[str]
    brief: Sequence[str]
    subjects: set[str]
    # Whether the clause begins with a service's name. If so, other services' figures are ignored.
    is_pinned: bool
    context: CheckContext

    @cached_property
    def series(self) -> list[list[SeriesLevels]]:
        """Each reading's metric series, with percentages converted to ratios."""
        return [list(map(values.in_base_unit, reading.levels)) for reading in self.readings]

    @cached_property
    def tables(self) -> list[tuple[Row, ...]]:
        tables = []
        for reading, series in zip(self.readings, self.series, strict=True):
            rows = values.rows_of(supporting_text(reading))
            named = [[each for each in series if each.entity.lower() in row.names] for row in rows]
            rows = tuple(
                values.typed(row, own if any(named) else series)
                for row, own in zip(rows, named, strict=True)
            )
            if self._is_about_others(*rows):
                rows = ()
            elif reading.origin in ("metrics", "traces"):
                # A line of logs may name a callee, but a series or a span is about one service.
                rows = tuple(row for row in rows if not self._is_about_others(row))
            tables.append(rows)
        return tables

    def _message_values(self, texts: Sequence[str]) -> Iterator[EvidenceValue]:
        every = [each for series in self.series for each in series]
        for row in (row for text in texts for row in values.rows_of(text)):
            if not self._is_about_others(row):
                yield from values.typed(
                    row, [s for s in every if s.entity.lower() in row.names]
                ).facts

    def _stated_values(self) -> Iterator[EvidenceValue]:
        """Yields the figures that people and alerts stated.

        Each is tied to the series with the same kind of unit, so that a measurement overrules it.
        Durations and plain numbers are accepted as stated.
        """
        every = [each for series in self.series for each in series]
        for fact in self._message_values(self.said):
            rivals = tuple(each for each in every if values.kind_of(each) == fact.kind)
            is_free = fact.series or fact.kind in ("time", "plain")
            yield fact if is_free else replace(fact, series=rivals, is_from_message=True)

    def _is_about_others(self, *rows: Row) -> bool:
        if not self.is_pinned:
            return False
        names = {name for row in rows for name in row.names}
        # A pod or a workload is its service's name with a suffix.
        own = any(name.startswith(tuple(self.subjects)) for name in names)
        return not own and not self.context.service_names.isdisjoint(names)

    @cached_property
    def relevant(self) -> list[list[Row]]:
        """Each table without its rows about services that the passage does not name."""
        tables = []
        for rows in self.tables:
            named = [self.context.service_names & row.names for row in rows]
            kept = zip(rows, named, strict=True)
            narrowed = [row for row, names in kept if not names or names & self.subjects]
            tables.append(narrowed if self.subjects & set().union(*named) else list(rows))
        return tables

    @cached_property
    def near(self) -> list[EvidenceValue]:
        """The values that a figure may round: those of the relevant rows, messages and windows."""
        facts = (fact for table in self.relevant for row in table for fact in row.facts)
        windows = (EvidenceValue(reading.query.window.seconds, "time") for reading in self.readings)
        return [*facts, *self._message_values(self.brief), *self._stated_values(), *windows]

    @cached_property
    def everything(self) -> list[EvidenceValue]:
        return [fact for table in self.tables for row in table for fact in row.facts]

    @cached_property
    def words(self) -> set[str]:
        return {name for table in self.tables for row in table for name in row.names}


def brief_on(cited: Sequence[str], context: CheckContext) -> list[str]:
    """Returns the brief's lines that cite the same evidence, or all lines if nothing is cited."""
    lines = context.brief.splitlines()
    return [line for line in lines if not cited or set(MARKER.findall(line)) & set(cited)]


def as_of_now(reading: Reading, context: CheckContext) -> Reading:
    """Returns the reading with each series' last value taken from a newer reading, if any."""
    newer = {
        (series.entity, series.signal, series.unit): series.end
        for item in context.evidence
        if item.reading.query.window.end > reading.query.window.end + _OUTDATED
        for series in item.reading.levels
        if series.entity and series.signal
    }
    levels = (
        replace(s, end=newer.get((s.entity, s.signal, s.unit), s.end)) for s in reading.levels
    )
    return replace(reading, levels=tuple(levels))
