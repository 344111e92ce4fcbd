"""Measures each service's error lines a second."""

from dataclasses import replace

import numpy as np

from agent.signals import standard
from agent.signals.measurement import Grid, Measurement
from agent.signals.queries import SignalQuery
from agent.sweep.reads import Reads
from agent.sweep.series_cache import Rows, SeriesCache
from agent.topology.labels import identity, service_of
from stores.logs.store import LogSearch, LogStore, matches_of
from stores.types.gaps import Gap
from stores.types.telemetry import MINUTE, Query, Window

ESTIMATED = "some lines in OpenSearch (its error counts are estimates from a sample)"

_ERRORS, _LINES = "error lines", "all lines"


async def count_errors(
    store: LogStore,
    grid: Grid,
    by: tuple[str, ...],
    search: LogSearch,
    reads: Reads,
    cache: SeriesCache,
) -> tuple[list[Measurement], Query | None]:
    """Returns each service's rate of error lines, and the query, which ends at the last log line.

    Counting scans every line, so only the minutes that `cache` lacks are counted.
    """
    over, failing = max(grid.step, MINUTE), replace(search, errors=True)
    unread = []

    async def read(name: str, part: Grid) -> Rows:
        wanted, labels = (failing, by) if name == _ERRORS else (search, ())
        found = await reads.ask(
            store.source, store.rates, wanted, part.window, grid.step, over, labels
        )
        if found is None:
            unread.append(name)
        elif found.truncated:
            reads.note(Gap(store.source, "", "", "too many", is_down=False, part="some services"))
        is_estimate = bool(found and found.estimated)
        if is_estimate:
            reads.skips.add(ESTIMATED)
        series = found.series if found else []
        values = np.array([*map(part.place, series)]).reshape(len(series), len(part.times))
        is_whole = bool(found and found.whole) and all(gap.is_covered for gap in reads.gaps)
        return Rows([each.labels for each in series], values, is_whole and not is_estimate)

    errors, lines = await cache.rows((_ERRORS, _LINES), grid, read)
    if unread or not lines.labels:
        return [], None
    # A store omits zero counts. Fill them in only where it was receiving any lines at all. With
    # several stores, each has its own row.
    receiving = np.isfinite(lines.values)
    query, measures = store.query(failing, grid.window), []
    for given, rates in zip(errors.labels, errors.values, strict=True):
        if service := service_of(labels := identity(given)):
            own = store.query(replace(failing, streams=matches_of(labels)), grid.window).text
            cited = SignalQuery(standard.ERROR_LOGS, query.text, "logs", origin="logs", single=own)
            holders = [each.items() <= given.items() for each in lines.labels]
            values = np.where(receiving[holders].any(axis=0), np.nan_to_num(rates), rates)
            measures.append(Measurement(service, cited, labels, over, values, store.source))
    last = min(float(grid.times[row].max(initial=grid.window.start)) for row in receiving)
    return measures, replace(query, window=Window(grid.window.start, last))
