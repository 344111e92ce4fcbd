"""The model's tools over Prometheus, and charts of the same queries."""

import asyncio
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from promql_parser import VectorSelector
from pydantic import Field

from agent.events import Chart, Line
from agent.scope import Scope
from agent.signals.promql import Outline, outline, selector_text
from agent.tools.absence import closest, nearest_data, no_such, wrong_matcher
from agent.tools.bounds import Timed, checked_query, fit
from agent.tools.extremes import FINEST, with_extremes
from agent.tools.series import (
    ROWS,
    Trend,
    describe_trend,
    describe_trends,
    faults,
    label_text,
    levels,
    trends,
)
from agent.tools.tool import AnyTool, Arguments, Tool
from agent.tools.totals import IN_THE_WINDOW, Shares, is_additive, over_whole
from agent.wording import clock, counted, duration, excerpt, listing, period, quantity
from stores.errors import BadQuery, StoreError, TooLarge
from stores.prometheus.promql import metric_of
from stores.prometheus.store import MetricStore
from stores.samples import Samples
from stores.selectors import series_of, written
from stores.sources import Sources
from stores.types.evidence import Origin, Reading, Status
from stores.types.telemetry import DAY, Query, Window

LONGEST = 31 * DAY
# With more series than this, only the highest are read, and only at the window's end.
MAX_SERIES = 500
POINTS = 120

# A few series are read more finely, which dates their changes better.
_MOST_POINTS = 1440
_ALL_POINTS = 20_000
_CHART_LINES = 6
_SPAN_METRICS = re.compile(
    r"span[_.]?metrics|traces_service_graph|\bcalls_total|\bspan[_.](name|kind)"
)
_NOT_A_NUMBER = "No value is a finite number: usually 0/0, as there was no traffic."
_NATIVE = (
    "a native histogram, with no _bucket, _sum or _count. Use histogram_quantile(0.95, "
    "sum(rate(x[5m]))), or histogram_count or histogram_sum of rate(x[5m])."
)
_CUT = "Cut at the size limit: there are more. Aggregate with sum by (…)."
_GAPS = "it could not look between the steps, so a brief spike may be missed"
_FIXES = {
    "many-to-many|duplicate series|multiple matches": "Aggregate both sides by the same labels.",
    "expected type range vector": "Give the selector a range, as in rate(x[5m]).",
    "ranges only allowed|expected type instant": "Put the range inside: sum(rate(x[5m])).",
    r"character.*'\.'": 'Quote a dotted name inside the braces: {"a.b", "c.d"="value"}.',
    "same labelset": "Select one metric name at a time.",
    "": 'Check brackets and quotes; the form is sum by (label) (rate(name{label="value"}[5m])).',
}


class QueryMetrics(Timed):
    query: str


class FindMetrics(Arguments):
    match: str = Field("", max_length=200)


def tools(sources: Sources) -> list[AnyTool]:
    if sources.metrics is None:
        return []
    return [
        Tool(
            "query_metrics",
            "Run PromQL. Gives each series' start, true peak, end and when it rose, worst first. "
            "A sum of rates also gets its count over the window, and shares.",
            QueryMetrics,
            partial(_query_metrics, sources.metrics),
            "Reading metrics",
        ),
        Tool(
            "find_metrics",
            "List metric names holding these words, with the best match's labels and values.",
            FindMetrics,
            partial(_find_metrics, sources.metrics),
            "Looking for metrics",
        ),
    ]


async def chart_metrics(
    store: MetricStore, query: str, window: Window, scope: Scope, title: str = ""
) -> tuple[Chart | None, Reading]:
    """Returns a chart of the worst series, or None with no data, and a reading of them all."""
    shape = outline(query)
    reading, found = await _read(store, query, shape, window, scope, most_points=POINTS)
    lines = [_line(trend, _step(window, POINTS)) for trend in found[:_CHART_LINES]]
    if not any(len(line.times) > 1 for line in lines):
        return None, reading
    title = excerpt(title or query, 100)
    return Chart(title=title, unit=shape.unit, lines=lines, query=reading.query), reading


async def _query_metrics(store: MetricStore, given: QueryMetrics, scope: Scope) -> list[Reading]:
    query = checked_query(store.source, given.query)
    window = given.window(scope, store.source, LONGEST)
    shape = outline(query)
    # A range as long as the window asks for one total, as in increase(errors[1h]).
    stepped = not shape.instant_only and shape.shortest < max(window.seconds, 600)
    reading, _ = await _read(
        store, query, shape, window, scope, most_points=_MOST_POINTS if stepped else 1
    )
    return [reading]


async def _read(
    store: MetricStore,
    query: str,
    shape: Outline,
    window: Window,
    scope: Scope,
    *,
    most_points: int,
) -> tuple[Reading, list[Trend]]:
    if shape.longest > LONGEST:
        raise TooLarge(store.source, f"a range in brackets is at most {duration(LONGEST)}")
    stepped = most_points > 1
    asked = Query(store.source, query, window)
    origin: Origin = "traces" if _SPAN_METRICS.search(query) else "metrics"
    count = await _count_series(store, query, window.end)
    if count > MAX_SERIES:
        text = await _highest(store, query, count, shape.unit, window, scope)
        return Reading(asked, "truncated", origin, text), []

    step = _step(window, min(max(_ALL_POINTS // max(count, 1), POINTS), most_points))
    try:
        samples = await (
            _with_true_peaks(store, query, shape, window, step)
            if stepped
            else store.instant(query, window.end)
        )
    except BadQuery as error:
        fix = next(fix for sign, fix in _FIXES.items() if re.search(sign, error.reason))
        raise BadQuery(store.source, error.reason, error.fix or fix) from error

    found = trends(samples.series, query, shape.unit)
    warnings = [f"Warning from the server: {warning}" for warning in samples.warnings[:2]]
    if not found:
        no_number = f"The result is {_NATIVE}" if samples.histograms else _NOT_A_NUMBER
        why = no_number if samples.series else await _why_empty(store, shape, window, scope)
        text = fit([f"No data for {period(window, scope)}. {why}", *warnings])
        return Reading(asked, "empty", origin, text), []

    when = f"at {clock(window.end, scope)}"
    if stepped:
        when = f"{period(window, scope)}, every {duration(step)}"
    shares, together = None, ""
    if is_additive(query) and not (shape.raw_counter or samples.truncated):
        shares, together = await _added_up(
            store, query, shape, found, window, step * stepped, scope
        )
    rows = [
        f"{counted(len(found), 'series')}, {when}.",
        _CUT if samples.truncated else "",
        "These are running totals; use rate() or increase()." if shape.raw_counter else "",
        *warnings,
        together,
        *describe_trends(found, shape.unit, window, scope, shares),
    ]
    status: Status = "truncated" if samples.truncated or len(found) > ROWS else "observed"
    shown = () if shape.raw_counter else faults(found, shape.pinned)
    typed = levels(found, query, shape.unit, shape.pinned, window)
    return Reading(asked, status, origin, fit(rows), shown, typed), found


def _step(window: Window, points: int) -> float:
    return FINEST * max(math.ceil(window.seconds / points / FINEST), 1)


async def _with_true_peaks(
    store: MetricStore, query: str, shape: Outline, window: Window, step: float
) -> Samples:
    # The last point must fall on the window's end: it is the one that says how things are now.
    grid = Window(window.end - window.seconds // step * step, window.end)
    samples = await store.range(query, grid, step)
    if step == FINEST or not shape.selectors:
        return samples
    try:
        series = await with_extremes(store, query, window, samples.series, shape.shortest)
    except StoreError:
        return replace(samples, warnings=(_GAPS, *samples.warnings))
    return replace(samples, series=series)


async def _added_up(
    store: MetricStore,
    query: str,
    shape: Outline,
    found: Sequence[Trend],
    window: Window,
    step: float,
    scope: Scope,
) -> tuple[Shares | None, str]:
    """Returns each series' share, and a row for their sum. `step` is 0 for an instant query."""
    series, unit = [trend.series for trend in found], shape.unit
    if not step:
        shares = Shares.of(series, unit, "")
        return shares, f"Total: {shares.describe_total()}" if len(found) > 1 else ""
    if whole := over_whole(query, window):
        counts = await store.instant(whole[0], window.end)
        amount = {"cores": "seconds", "per_second": ""}.get(unit, unit)
        shares = Shares.of(counts.series, amount, IN_THE_WINDOW, whole[1])
    else:
        shares = Shares.of(
            [s for s in series if s.times[-1] > window.end - step], unit, "at the end"
        )
    if len(found) == 1:
        return shares, ""
    summed = await _with_true_peaks(store, f"sum({query}\n)", shape, window, step)
    shown = partial(quantity, unit=unit)
    parts = [
        describe_trend(c, unit, window, scope, shown) for c in trends(summed.series, query, unit)
    ]
    return shares, f"Total: {'; '.join([*parts, shares.describe_total()])}"


async def _count_series(store: MetricStore, query: str, time: float) -> int:
    """Counts the query's series with one cheap evaluation, before a range is asked for."""
    try:
        counts = await store.instant(f"count({query}\n)", time)
    except BadQuery:
        # It is a scalar, or it is wrong; then the query itself gives the clearer error.
        return 0
    return sum(int(series.values[0]) for series in counts.series)


async def _highest(
    store: MetricStore, query: str, count: int, unit: str, window: Window, scope: Scope
) -> str:
    # The comparison drops NaN, which would spoil the mean.
    top, mean = await asyncio.gather(
        store.instant(f"topk({ROWS}, {query}\n)", window.end),
        store.instant(f"avg(({query}\n) > -Inf)", window.end),
    )
    found = trends(top.series, query, unit)
    if not top.series:
        # `topk` skips native histograms.
        return f"{count:,} series, each {_NATIVE}"
    labels = sorted({written(name) for each in top.series for name in each.labels} - {"__name__"})
    return fit(
        [
            f"{count:,} series, too many to follow over time. These are the {len(found)} highest "
            f"at {clock(window.end, scope)}.",
            *(f"The mean of all is {quantity(each.values[0], unit)}." for each in mean.series),
            *(
                f"Total: {quantity(m.values[0] * count, unit)}"
                for m in mean.series
                if is_additive(query)
            ),
            f"For their history, use sum by (…) with some of: {listing(labels, 15)}.",
            *describe_trends(found, unit, window, scope),
        ]
    )


async def _why_empty(store: MetricStore, shape: Outline, window: Window, scope: Scope) -> str:
    with suppress(StoreError):
        for each in shape.selectors[:3]:
            if why := await _why_unmatched(store, each, window, scope):
                return why
        if shape.selectors:
            return (
                "Each selector has data, so the rest of the query removed it: a comparison that "
                "never held, sides whose labels differ, a quantile without `le`, or a range "
                "shorter than two scrapes."
            )
    return ""


async def _why_unmatched(
    store: MetricStore, wanted: VectorSelector, window: Window, scope: Scope
) -> str:
    matchers = wanted.matchers.matchers
    text = selector_text(wanted)
    seconds = round(window.seconds)
    if (await store.instant(f"count(last_over_time({text}[{seconds}s]))", window.end)).series:
        return ""
    around = Window(window.start - DAY, scope.now)
    if name := metric_of(wanted):
        match = series_of(name)
        labels = await _labels(store, around, match)
        if not labels and name not in (names := await store.metric_names(around)):
            stem = re.sub("_(bucket|sum|count)$", "", name)
            if stem in names and await _is_native(store, stem, window):
                return f"{series_of(stem)} is {_NATIVE}"
            return no_such("metric", name, names)
        if why := await wrong_matcher(
            matchers, labels, lambda label: store.label_values(label, around, match)
        ):
            return f"On {name}: {why}"
    edge = await nearest_data(store, text, window, scope)
    return edge or f"No series of {name or 'any metric'} has had all those labels together."


async def _find_metrics(store: MetricStore, given: FindMetrics, scope: Scope) -> list[Reading]:
    window = scope.window
    names = await store.metric_names(window)
    words = re.findall(r"[a-z0-9_:]+", given.match.lower())
    hits = {name: sum(word in name.lower() for word in words) for name in names}
    most = max(hits.values(), default=0)
    matching = closest(given.match, [name for name in names if hits[name] == most])
    if not matching or (words and not most):
        text = no_such("metric name holds", given.match, names)
        return [Reading(Query(store.source, "up", window), "empty", "metrics", text)]
    best = matching[0]
    match = series_of(best)
    labels, native = await asyncio.gather(
        _labels(store, window, match), _is_native(store, best, window)
    )
    values = await asyncio.gather(*(store.label_values(n, window, match) for n in labels[:12]))
    rows = [
        excerpt(f"{counted(len(matching), 'metric')}: {listing(matching, 25)}", 1300),
        f"{match} is {_NATIVE}" if native else "",
        f"Labels of {match}:" if labels else f"{match} has no labels.",
        *(_label_row(label, each) for label, each in zip(labels, values, strict=False)),
        f"Also: {listing(labels[12:], 20)}" if len(labels) > 12 else "",
    ]
    status: Status = "truncated" if len(matching) > 25 else "observed"
    return [Reading(Query(store.source, match, window), status, "metrics", fit(rows))]


async def _is_native(store: MetricStore, name: str, window: Window) -> bool:
    """Whether it is a native histogram. Errors count as no, since only a hint depends on it."""
    with suppress(StoreError):
        return await store.is_native_histogram(name, window.end)
    return False


async def _labels(store: MetricStore, window: Window, match: str) -> list[str]:
    return [name for name in await store.label_names(window, match) if name != "__name__"]


def _label_row(label: str, values: Sequence[str]) -> str:
    return excerpt(f"{written(label)} ({len(values):,}): {listing(values, 8)}", 160)


def _line(trend: Trend, step: float) -> Line:
    """Returns the series as a chart line. A missing point becomes None, which draws a gap."""
    times: list[float] = []
    values: list[float | None] = []
    for time, value in zip(trend.series.times, trend.series.values, strict=True):
        if times and time - times[-1] > 1.5 * step:
            times.append(times[-1] + step)
            values.append(None)
        times.append(time)
        values.append(value)
    labels = trend.series.labels
    label = excerpt(" ".join(labels.values()), 60) if len(labels) < 3 else label_text(labels)
    return Line(label=label, times=times, values=values)
