"""Queries which part of a service has the errors or latency, such as an instance or a route."""

import asyncio
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from agent.detect.parts import (
    PLACES,
    Comparison,
    Measure,
    Subset,
    Tallies,
    best_parts,
    compared,
    dominant,
)
from agent.detect.period import longest_calm
from agent.signals import outcomes, standard
from agent.signals.dimensions import Dimension, dimensions_in, is_pod_label
from agent.signals.families import Family
from agent.signals.measurement import Measurement, Tally, shortest_rate
from agent.signals.queries import SignalQuery, select
from agent.signals.request_queries import FamilyQueries
from agent.signals.signal import Signal
from agent.sweep.metric_catalog import MetricCatalog
from agent.sweep.metrics import MetricReader
from agent.topology.labels import stem
from stores.selectors import written
from stores.types.evidence import Origin
from stores.types.telemetry import HOUR, Query, Series, Window, fits

# For each label, this many of the busiest values are compared, and this many of the worst.
MAX_VALUES = 100

_BEFORE_SECONDS = HOUR / 2
_LONGEST_SECONDS = HOUR
# With more outcome labels, counting new series from zero makes a query too deep to be parsed.
_MOST_KINDS = 3
# How many labels of no known meaning, such as a tenant or a provider, are also tried.
_MOST_OTHERS = 3
_TAG = "tally"
# Specific statuses only: a class such as 5xx adds nothing to the signal's name.
_STATUS = re.compile(r"\d{3}|0|(?!(?i:status_code|error|fail|server_|client_))[A-Za-z_]{6,30}")


@dataclass(frozen=True, slots=True, kw_only=True)
class Breakdown:
    """Which instances, routes, versions or nodes of a service account for a rise in a signal."""

    signal: Signal
    # At most one of `PLACES`, one route and one other label. Empty if no part stands out.
    parts: Sequence[Subset]
    # The number of instances, if all are about equally affected. Otherwise 0.
    alike: int = 0
    # Whether its instances are named as pods.
    pods: bool = False
    # The status code of most of the new failures or rejections, or "".
    status: str = ""
    # The dimensions with more values than were compared, and how many they have.
    capped: Mapping[Dimension, int] = field(default_factory=dict)
    # A query for the signal, split by the first dimension that is reported.
    query: Query
    origin: Origin
    # Whether no other status is among the failures or rejections.
    is_only_status: bool = False


@dataclass(frozen=True, slots=True)
class SplitSource:
    """A metric by whose labels the signal can be split.

    `amounts` and `trials` take a PromQL `by` clause, and return the templates for the numerator and
    the denominator.
    """

    base: SignalQuery
    labels: Mapping[str, str]
    amounts: Callable[[str], str]
    trials: Callable[[str], str]
    dimensions: Mapping[Dimension, Sequence[str]]
    statuses: Sequence[str] = ()

    def text(self, template: str, seconds: float) -> str:
        return replace(self.base, template=template, single="").of(self.labels, seconds)


@dataclass(frozen=True, slots=True)
class _Split:
    """One source, split by one dimension or, without one, by status."""

    source: SplitSource
    dimension: Dimension | None
    before: Tallies
    during: Tallies
    comparison: Comparison
    pods: bool

    @property
    def labels(self) -> Sequence[str]:
        return self.source.dimensions[self.dimension] if self.dimension else self.source.statuses


async def breakdown(
    reader: MetricReader, measurement: Measurement, trouble: Window, earlier: Sequence[Window] = ()
) -> Breakdown | None:
    """Returns which parts of a service account for a rise, or None if there is nothing to report.

    It works for errors, 4xx, latency and targets down, with two instant queries for each dimension.
    The `earlier` episodes are kept out of the comparison.
    """
    sources = list(_sources(reader.catalog, measurement))
    least = shortest_rate(reader.catalog.interval(measurement.signal_query))
    seconds = math.ceil(min(max(trouble.seconds, least), _LONGEST_SECONDS))
    during = Window(trouble.end - seconds, trouble.end)
    # The onset is known only to within a rate window.
    calm = min(trouble.start, during.start) - measurement.rate
    windows = longest_calm(Window(calm - _BEFORE_SECONDS, calm), earlier), during
    measure = measure_of(measurement.signal)
    reads = (
        _read(reader, source, dimension, measure, windows)
        for source in sources
        for dimension in (*source.dimensions, *([None] if measure == "events" else ()))
    )
    splits = [split for split in await asyncio.gather(*reads) if split]
    return _judged(splits, measurement, Window(windows[0].start, during.end))


def _judged(splits: Sequence[_Split], measurement: Measurement, window: Window) -> Breakdown | None:
    # Ignore a source that shows under half of the rise, as a service's own series may of what its
    # proxy saw.
    rise = max((split.comparison.rise for split in splits), default=0)
    splits = [split for split in splits if split.comparison.rise >= rise / 2 > 0]
    found = {p: s for s in splits if s.dimension and (p := s.comparison.confined(s.dimension))}
    parts = best_parts(list(found))
    instances = [split for split in splits if split.dimension == "instance"]
    placed = any(part.dimension in PLACES for part in parts)
    even = [split for split in instances if split.comparison.alike() and not placed][:1]
    statuses = {dominant(s.before, s.during): s for s in splits if not s.dimension}
    status = next(filter(None, statuses), "")
    telling = [*(found[part] for part in parts), *even, *([statuses[status]] if status else ())]
    if not telling:
        return None
    first, by = telling[0].source, grouping(telling[0].labels)
    shown = (
        f"{first.amounts(by)} / {first.trials(by)}" if telling[0].dimension else first.amounts(by)
    )
    failures = statuses[status].during.by_value.values() if status else ()
    return Breakdown(
        signal=measurement.signal,
        parts=parts,
        alike=even[0].comparison.alike() if even else 0,
        pods=any(split.pods for split in telling),
        status=status,
        capped={
            s.dimension: s.during.values for s in splits if s.dimension and _is_capped(s.during)
        },
        query=Query("prometheus", first.text(shown, measurement.rate), window),
        origin=first.base.origin,
        is_only_status=sum(tally.amount > 0 for tally in failures) == 1,
    )


def _is_capped(tallies: Tallies) -> bool:
    return tallies.values > len(tallies.by_value)


def measure_of(signal: Signal) -> Measure:
    if signal == standard.DOWN:
        return "downtime"
    return "seconds" if signal.kind == "latency" else "events"


def _sources(catalog: MetricCatalog, measurement: Measurement) -> Iterator[SplitSource]:
    """Yields the metrics that can split the signal: the service's own first, then its proxy's."""
    query, labels = measurement.signal_query, measurement.labels
    signal = standard.MEAN if measurement.signal.kind == "latency" else measurement.signal
    if signal not in (*standard.SHARES, standard.MEAN, standard.DOWN):
        return
    family = catalog.families.get(query.family)
    if family is None:
        if signal == standard.DOWN and query.family in catalog.metrics:
            yield _scrapes(query, labels, catalog.metrics[query.family].labels)
        return
    proxy = family.family.proxy
    if signal == standard.DOWN:
        yield _servers(family, labels)
        return
    if proxy and proxy.backend:
        yield from _own(catalog, measurement, signal)
    if family.family.counts:
        yield request_source(family, labels, signal)
    if proxy and proxy.by_server in catalog.names and signal != standard.MEAN:
        each = Family(proxy.by_server, "counter", proxy)
        yield request_source(FamilyQueries(each, [*family.labels, "server"]), labels, signal)


def _own(catalog: MetricCatalog, proxied: Measurement, signal: Signal) -> list[SplitSource]:
    """For a signal measured at a proxy, returns the service's own best metric for it, if any."""
    service = proxied.service
    found = [
        (catalog.families[query.family], labels)
        for query in catalog.fleet_queries
        if query.signal == signal and query.family in catalog.families and not query.proxy
        for other, labels in catalog.services_of(query)
        if stem(other.name) == stem(service.name) and fits(other, service)
    ]
    # Namesakes in several places may be other services.
    alone = len({catalog.entity(labels) for _, labels in found}) == 1
    return [request_source(*found[0], signal)] if alone else []


def request_source(family: FamilyQueries, labels: Mapping[str, str], signal: Signal) -> SplitSource:
    """Builds the source that splits a request metric's traffic, errors, 4xx or latency."""
    only = family.at_the_callee()
    if signal == standard.MEAN:
        amounts, scale = family.rates(*only, part="sum"), family.scale
    else:
        kinds = [""] if signal == standard.REQUESTS else family.matchers_of(signal)
        rates = family.rates_from_birth if len(kinds) <= _MOST_KINDS else family.rates_of
        amounts, scale = rates(kinds, *only), ""
    return SplitSource(
        family.query(signal, ""),
        labels,
        lambda by: f"(sum{by}({amounts}){scale})",
        lambda by: f"sum{by}({family.rates(*only)})",
        {**family.dimensions, **{label: [label] for label in family.other_labels[:_MOST_OTHERS]}},
        [outcome.name for outcome in family.outcomes if outcome.succeeded],
    )


def _scrapes(query: SignalQuery, labels: Mapping[str, str], names: Sequence[str]) -> SplitSource:
    down = f"1 - avg_over_time({select(query.metric)}[<rate>])"
    places = dimensions_in(names)
    places.pop("route", None)
    return SplitSource(
        query, labels, lambda by: f"sum{by}({down})", lambda by: f"count{by}({down})", places
    )


def _servers(family: FamilyQueries, labels: Mapping[str, str]) -> SplitSource:
    dimensions = family.dimensions
    each = family.servers_down(grouping(dimensions.get("instance", ())))
    # An unused server slot gives NaN, which `>= 0` drops before it spoils the sums.
    down = f"avg_over_time(({each} >= 0)[<rate>:15s])"
    return SplitSource(
        family.query(standard.DOWN, ""),
        labels,
        lambda by: f"sum{by}({down})",
        lambda by: f"count{by}({down})",
        dimensions,
    )


async def _read(
    reader: MetricReader,
    source: SplitSource,
    dimension: Dimension | None,
    measure: Measure,
    windows: Sequence[Window],
) -> _Split | None:
    labels = source.dimensions[dimension] if dimension else source.statuses
    template = _tallying(source, grouping(labels))
    answers = await asyncio.gather(
        *(reader.instant(source.text(template, each.seconds), each.end) for each in windows)
    )
    found = [answer.series for answer in answers if answer and answer.whole]
    if len(found) < len(windows):
        return None
    before, during = (
        _tallies(series, labels, dimension, 1 if measure == "downtime" else window.seconds)
        for series, window in zip(found, windows, strict=True)
    )
    pods = dimension == "instance" and any(
        is_pod_label(label) for series in found[1] for label in series.labels
    )
    return _Split(source, dimension, before, during, compared(measure, before, during), pods)


def _tallying(source: SplitSource, by: str) -> str:
    """Returns one query for the tallies of the worst and busiest values, and for their totals."""
    worst, trials = f"topk({MAX_VALUES}, {source.amounts(by)} > 0)", source.trials(by)
    busiest = f"topk({MAX_VALUES}, {trials} > 0)"
    pieces = {
        "amount": f"{worst} or ({source.amounts(by)} and {busiest})",
        "trials": f"{busiest} or ({trials} and {worst})",
        "amounts": source.amounts(""),
        "all": source.trials(""),
        "values": f"count({trials} > 0)",
    }
    tagged = (f'label_replace({text}, "{_TAG}", "{tag}", "", "")' for tag, text in pieces.items())
    return " or ".join(tagged)


def _tallies(
    found: Sequence[Series], labels: Sequence[str], dimension: Dimension | None, seconds: float
) -> Tallies:
    """Parses the result of `_tallying`. Multiplying by `seconds` turns its rates into counts."""
    sums: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for series in found:
        if math.isfinite(number := float(series.values[0])):
            sums[series.labels[_TAG]][_value(series.labels, labels, dimension)] += number
    amounts, trials = sums["amount"], sums["trials"]
    by_value = {
        value: Tally(amounts[value] * seconds, trials[value] * seconds)
        for value in dict.fromkeys((*amounts, *trials))
    }
    count = int(sums["values"][""])
    whole = Tally(sums["amounts"][""] * seconds, sums["all"][""] * seconds)
    # Several series may have one value, where a dimension has several labels.
    listed = sum(tally.trials > 0 for tally in by_value.values())
    return Tallies(by_value, whole, count if count > MAX_VALUES else listed)


def _value(found: Mapping[str, str], labels: Sequence[str], dimension: Dimension | None) -> str:
    """Returns the first value among `labels` that names the series' part, or its status."""

    def tells(label: str, value: str) -> bool:
        if dimension == "route":
            return bool(re.fullmatch(outcomes.route_values(label), value))
        return bool(value if dimension else _STATUS.fullmatch(value))

    return next((found[label] for label in labels if tells(label, found.get(label, ""))), "")


def grouping(labels: Sequence[str]) -> str:
    """Returns PromQL's `by` clause, or "" for no labels."""
    return f" by ({', '.join(map(written, labels))}) " if labels else ""
