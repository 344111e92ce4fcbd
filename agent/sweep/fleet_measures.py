"""Splits the results of queries for all services into each service's measurements."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from agent.signals import standard
from agent.signals.measurement import Grid, Measurement, covered
from agent.signals.metric_names import is_counter
from agent.signals.queries import SignalQuery
from agent.signals.signal import Signal
from agent.sweep.metric_catalog import Metric, MetricCatalog, Selection, selecting
from agent.sweep.series_cache import Rows


def by_service(
    signal_query: SignalQuery, rows: Rows, rate: float, catalog: MetricCatalog
) -> list[Measurement]:
    """Returns a measurement for each service in a result. For a share, it is only the numerator."""
    proxy = signal_query.proxy
    measures = [
        Measurement(service, signal_query, selecting(labels, proxy), rate, values)
        for labels, values in zip(rows.labels, rows.values, strict=True)
        if (service := catalog.entity(labels, proxy))
    ]
    if signal_query.part or signal_query.signal == standard.REQUESTS:
        measures = _added_up(measures)
    if proxy and proxy.reporter:
        measures = _at_their_destination(measures, catalog.metrics[signal_query.family])
    return measures


def completed(
    measures: Sequence[Measurement],
    whole: Mapping[SignalQuery, bool],
    catalog: MetricCatalog,
    grid: Grid,
) -> list[Measurement]:
    """Turns numerators into shares, fills in zeros, and drops duplicates of a better metric."""
    plain = [measure for measure in measures if not measure.signal_query.part]
    return [
        measure
        for measure in (*_with_zeros(plain, grid), *_shares(measures, whole, catalog))
        if not _is_among(measure, catalog.repeated)
    ]


def _shares(
    measures: Sequence[Measurement], whole: Mapping[SignalQuery, bool], catalog: MetricCatalog
) -> Iterator[Measurement]:
    """Yields the error and 4xx rates, by dividing their counts by the traffic.

    A series of failures does not exist until the first one. Its absence means zero only if the
    query was answered in full, which `whole` says, and the service has an outcome label.
    """
    traffic = defaultdict(list)
    for measure in measures:
        if measure.signal == standard.REQUESTS:
            traffic[measure.signal_query.family].append(measure)
    parts = {(m.source_key, m.signal): m.values for m in measures if m.signal_query.part}
    for query in (query for query in whole if query.part):
        for total in traffic[query.family]:
            share = replace(total, signal_query=query)
            part = parts.get((total.source_key, query.signal))
            if part is None and (not whole[query] or _is_among(share, catalog.lacking)):
                continue
            some = 0.0 if part is None else np.fmax(part, 0)
            # The first failures of a new series are not in the total.
            # Samples that arrived between the two queries have no total, and so no share.
            every = np.maximum(total.values, some)
            yield replace(share, values=some / np.where(every > 0, every, np.nan))


def _with_zeros(measures: Sequence[Measurement], grid: Grid) -> list[Measurement]:
    """Fills in zeros for series that exist only after a failure, where other data exists."""
    scraped = covered(measures, grid)
    of_service = defaultdict(list)
    for measure in measures:
        of_service[measure.service].append(measure)

    def filled(measure: Measurement) -> Measurement:
        if measure.signal == standard.STUCK:
            known = scraped
        elif standard.is_own(measure.signal) and is_counter(measure.signal_query.metric):
            # If the service has no other metrics, its first failure is its first sample, so go by
            # any service's data.
            is_alone = all(standard.is_own(each.signal) for each in of_service[measure.service])
            known = scraped if is_alone else covered(of_service[measure.service], grid)
        else:
            return measure
        return replace(measure, values=np.where(known, np.nan_to_num(measure.values), np.nan))

    return list(map(filled, measures))


def _added_up(measures: Sequence[Measurement]) -> list[Measurement]:
    """Sums the series of each service, which may differ in labels that do not identify it."""
    sums: dict[object, Measurement] = {}
    for measure in measures:
        if (earlier := sums.setdefault(measure.source_key, measure)) is not measure:
            both = np.array([earlier.values, measure.values])
            values = np.where(np.isnan(both).all(axis=0), np.nan, np.nansum(both, axis=0))
            sums[measure.source_key] = replace(earlier, values=values)
    return list(sums.values())


def _at_their_destination(measures: Sequence[Measurement], metric: Metric) -> list[Measurement]:
    """Drops the calls that a caller's proxy reports in a cluster where the callee does not run."""
    names = {(service.name, service.namespace) for service in metric.members}
    return [
        measure
        for measure in measures
        if measure.service in metric.members
        or (measure.service.name, measure.service.namespace) not in names
    ]


def _is_among(
    measure: Measurement, listed: Mapping[tuple[str, Signal], frozenset[Selection]]
) -> bool:
    family, selection = measure.source_key
    return selection in listed.get((family, measure.signal), ())
