"""The `LogStore` interface, and the search and result types that all log stores share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypeGuard

from stores.http import MEGABYTE
from stores.prometheus.rules import Ruler
from stores.samples import Samples
from stores.types.telemetry import LogLine, Query, Source, Window

# Loki's default ceiling; it refuses a larger limit outright.
MAX_LINES = 5000
MAX_LOG_BYTES = 16 * MEGABYTE


@dataclass(frozen=True, slots=True)
class LabelMatch:
    """A label or field has one of `values`, where "" means that it is absent.

    With no values, it only has to be present.
    """

    name: str
    values: tuple[str, ...] = ()
    ignore_case: bool = False


@dataclass(frozen=True, slots=True)
class LogSearch:
    """The lines that meet every one of these conditions."""

    # Matchers on the labels that `label_names` lists. Without `native`, at least one must require a
    # value.
    streams: tuple[LabelMatch, ...] = ()
    # A query for lines in the store's own language.
    native: str = ""
    # The line holds one of these texts, in any case.
    texts: tuple[str, ...] = ()
    # The line names one of these traces, in its text or in a field.
    trace_ids: tuple[str, ...] = ()
    # The line matches all of these RE2 expressions.
    patterns: tuple[str, ...] = ()
    # On the fields of a line. Nested names are joined by dots.
    fields: tuple[LabelMatch, ...] = ()
    # The line is an error, as `stores.logs.error_lines` defines it.
    errors: bool = False
    # The labels and metadata that the lines may have, if known. That can spare the store a scan.
    known_labels: frozenset[str] | None = None


@dataclass(frozen=True, slots=True)
class Lines:
    # Oldest first.
    lines: list[LogLine]
    # A limit was reached, so more lines may match, even if none was found.
    truncated: bool


@dataclass(frozen=True, slots=True)
class Counts:
    # The values of the labels or fields asked for, and their number of lines. Largest first.
    groups: Sequence[tuple[Mapping[str, str], int]]
    # The store could not run the whole search, so its counts were scaled by a random sample.
    estimated: bool = False
    # There are more groups than were read.
    truncated: bool = False

    @property
    def total(self) -> int:
        return sum(count for _, count in self.groups)


@dataclass(frozen=True, slots=True)
class Spread:
    """The values of a numeric field in one group of lines."""

    group: Mapping[str, str]
    least: float
    greatest: float
    # By percent. A store may approximate them.
    percentiles: Mapping[float, float]
    # Durations such as "12ms" are given in seconds.
    unit: Literal["", "seconds"] = ""
    # The figures are those of a random sample of the lines.
    estimated: bool = False


class LogStore(Protocol):
    """A store of logs. Lines of namespaces that may not be read are left out."""

    source: Source

    async def aclose(self) -> None: ...

    def query(self, search: LogSearch, window: Window) -> Query:
        """The search as a query that people can open.

        It is short enough for a link, so it may show more lines than the search matches.
        """
        ...

    def streams_of(self, search: LogSearch) -> LogSearch:
        """The search without its conditions on a line's content."""
        ...

    async def search(
        self,
        search: LogSearch,
        window: Window,
        *,
        limit: int,
        oldest: bool = False,
        max_bytes: int = MAX_LOG_BYTES,
    ) -> Lines:
        """The newest `limit` lines that match, or the oldest."""
        ...

    async def count(self, search: LogSearch, window: Window, by: tuple[str, ...] = ()) -> Counts:
        """The number of lines for each combination of the labels `by`."""
        ...

    async def count_by_field(self, search: LogSearch, window: Window, field: str) -> Counts:
        """The number of lines for each value of a field or label. Lines without it form a group."""
        ...

    async def spread(
        self,
        search: LogSearch,
        window: Window,
        field: str,
        *,
        percents: tuple[float, ...] = (),
        by: str = "",
    ) -> list[Spread]:
        """The range and percentiles of a numeric field, for each value of the field `by`."""
        ...

    async def rates(
        self, search: LogSearch, window: Window, step: float, over: float, by: tuple[str, ...] = ()
    ) -> Samples:
        """Lines a second in the `over` seconds up to each multiple of `step`, where that is not 0.

        The window is widened to such multiples.
        """
        ...

    async def label_names(self, window: Window) -> list[str]: ...

    async def label_values(self, name: str, window: Window) -> list[str]: ...

    async def fields(self, search: LogSearch, window: Window) -> dict[str, str]:
        """Each field of the search's streams, with the parser it needs: json, logfmt or ""."""
        ...


class LogQLStore(LogStore, Ruler, Protocol):
    """One Loki or several. It also runs metric queries as written, and has rules."""

    async def instant(self, query: str, time: float) -> Samples: ...

    async def range(self, query: str, window: Window, step: float) -> Samples: ...


def speaks_logql(store: LogStore | None) -> TypeGuard[LogQLStore]:
    return store is not None and store.source == "loki"


def matches_of(labels: Mapping[str, str]) -> tuple[LabelMatch, ...]:
    return tuple(LabelMatch(name, (value,)) for name, value in labels.items())


def short_trace_id(trace_id: str) -> str:
    """The last digits of an ID, which a line holds even if it was logged without leading zeros."""
    return (trace_id.lower().lstrip("0") or "0")[-16:]
