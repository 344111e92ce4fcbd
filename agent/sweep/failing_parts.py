"""Finds a route, instance or version that fails while its service's error rate looks fine."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace

from agent.detect.bursts import FEWEST_FAILURES
from agent.detect.service_faults import FAILING_PART_SHARE
from agent.signals import standard
from agent.signals.measurement import Grid, Measurement
from agent.signals.queries import SignalQuery
from agent.signals.request_queries import FamilyQueries
from agent.sweep.metric_catalog import selecting
from agent.sweep.metrics import MetricReader
from agent.sweep.screening import queries_for
from stores.selectors import written
from stores.types.telemetry import Entity

_SECONDS = 300.0
_MOST_PARTS = 4
# A part must fail this many times more often than its whole service.
_CONTRAST = 3


async def failing_parts(
    reader: MetricReader, grid: Grid, is_wanted: Callable[[Entity], bool] | None = None
) -> list[Measurement]:
    """Returns the error rates of the parts that fail most at the end of the grid.

    It takes a query or two for each family of request metrics, however many services there are.
    `is_wanted` limits it to some services.
    """
    wanted = [q for q in reader.catalog.fleet_queries if q.signal == standard.ERRORS and q.family]
    found = await asyncio.gather(*(_of_family(reader, query, grid, is_wanted) for query in wanted))
    return [measure for measures in found for measure in measures]


async def _of_family(
    reader: MetricReader,
    errors: SignalQuery,
    grid: Grid,
    is_wanted: Callable[[Entity], bool] | None,
) -> list[Measurement]:
    family = reader.catalog.families[errors.family]
    labels = [names[0] for names in family.dimensions.values()]
    if not labels:
        return []
    query = replace(errors, template=_worst_parts(family, labels), part="")
    if is_wanted:
        members = reader.catalog.metrics[errors.family].members
        texts = queries_for(query, (members[each] for each in filter(is_wanted, members)), _SECONDS)
    else:
        screen = replace(query, template=_failing_anywhere(family, labels)).fleet(_SECONDS)
        texts = await reader.narrowed(query, _SECONDS, screen, grid.window.end)
    answers = await asyncio.gather(*(reader.instant(text, grid.window.end) for text in texts))
    found = (series for answer in answers if answer for series in answer.series)
    reads = {}
    # Ascending, so that each service's part with the highest error rate is the one that is kept.
    for series in sorted(found, key=lambda each: each.values[0]):
        service = reader.catalog.entity(series.labels, errors.proxy)
        label = next((name for name in labels if series.labels.get(name)), None)
        if service and label:
            value = series.labels[label]
            own = replace(errors, signal=standard.errors_of_part(value), part="")
            reads[service] = own, {**selecting(series.labels, errors.proxy), label: value}
    measures = (reader.one(service, *each, grid) for service, each in reads.items())
    return list(filter(None, await asyncio.gather(*measures)))


def _failing_anywhere(family: FamilyQueries, labels: Sequence[str]) -> str:
    """Returns a cheap query for the services that may have a failing part.

    A part can reach an error rate only if some combination of all the labels does.
    """
    only, by = family.at_the_callee(), ", ".join(map(written, (*family.by, *labels)))
    failed = family.rates_of(family.matchers_of(standard.ERRORS), *only)
    shares = f"sum by ({by}) ({failed}) / sum by ({by}) ({family.rates(*only)})"
    return f"count<by>({shares} >= {FAILING_PART_SHARE})"


def _worst_parts(family: FamilyQueries, labels: Sequence[str]) -> str:
    only, service = family.at_the_callee(), ", ".join(map(written, family.by))
    failed = family.rates_of(family.matchers_of(standard.ERRORS), *only)
    every = family.rates(*only)
    whole = f"sum<by>({failed}) / sum<by>({every})"

    def shares(label: str) -> str:
        by = f"by ({service}, {written(label)})"
        often = f"sum {by} ({failed}) * <seconds> >= {FEWEST_FAILURES}"
        share = f"({often}) / <seconds> / sum {by} ({every}) >= {FAILING_PART_SHARE}"
        return f"({share} > on ({service}) group_left () {_CONTRAST} * ({whole}))"

    return f"topk({_MOST_PARTS}, {' or '.join(map(shares, labels))})"
