"""Finds deploys in metrics, where a service's series appear with a new version or image label."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from agent.detect.onset import stretches
from agent.detect.period import LEAD_SECONDS
from agent.signals import standard
from agent.signals.dimensions import dimensions_in
from agent.signals.measurement import Grid
from agent.signals.queries import SignalQuery, metric_query, new_series
from agent.sweep.metric_catalog import MetricCatalog
from agent.sweep.metrics import MAX_BYTES, MetricReader
from agent.topology.labels import IDENTITY_LABELS
from stores.types.telemetry import Entity, Query, Window

_MOST_METRICS = 6
_POINTS = 60
_AFTER_SECONDS = 180.0
# The name endings of info metrics, which exist only to carry such labels.
_INFO_ENDINGS = ("_build_info", "target_info")
_INFO_LABELS = ("service_version", "version")

Presence = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class VersionChange:
    """A deploy, as seen in a service's version or image label."""

    service: Entity
    # The first point that has the new version.
    time: float
    before: str
    after: str
    query: Query


async def version_changes(reader: MetricReader, grid: Grid) -> list[VersionChange]:
    """Returns the version changes, oldest first, with two queries a metric for all services."""
    wanted = list(_versioned(reader.catalog))[:_MOST_METRICS]
    found = await asyncio.gather(*(_changes_in(reader, grid, *each) for each in wanted))
    return sorted((change for each in found for change in each), key=lambda change: change.time)


async def versions_around(reader: MetricReader, trouble: Window, now: float) -> list[VersionChange]:
    """Returns the version changes near an incident, which may have started or ended it."""
    window = Window(trouble.start - LEAD_SECONDS, min(trouble.end + _AFTER_SECONDS, now))
    return await version_changes(reader, Grid.over(window, _POINTS))


def _versioned(catalog: MetricCatalog) -> Iterator[tuple[SignalQuery, tuple[str, ...]]]:
    """Yields queries with a series for each service, and the labels that may hold its version."""
    for query in catalog.fleet_queries:
        if query.signal in (standard.REQUESTS, standard.MEMORY) and not query.proxy:
            labels = catalog.metrics[query.family].labels
            named = [*dimensions_in(labels).get("version", ()), *{"image"}.intersection(labels)]
            if named:
                yield query, (named[0],)
    for name in sorted(name for name in catalog.names if name.endswith(_INFO_ENDINGS)):
        plain = [label for label in IDENTITY_LABELS if "." not in label]
        yield metric_query(name, plain), _INFO_LABELS


async def _changes_in(
    reader: MetricReader, grid: Grid, query: SignalQuery, labels: tuple[str, ...]
) -> list[VersionChange]:
    rate, window = reader.rate(query, grid), grid.window
    # A new version brings new series.
    screen = new_series(query).fleet(window.seconds + rate)
    by_version = replace(query, by=(*query.by, *labels))
    texts = await reader.narrowed(by_version, rate, screen, window.end)
    found = await asyncio.gather(*(_changes_of(reader, grid, text, labels) for text in texts))
    return [change for each in found for change in each]


async def _changes_of(
    reader: MetricReader, grid: Grid, text: str, labels: tuple[str, ...]
) -> list[VersionChange]:
    versions: dict[Entity, dict[str, Presence]] = defaultdict(dict)
    over = f"({text})[{grid.window.seconds:.0f}s:{grid.step:.0f}s]"
    answer = await reader.instant(over, grid.window.end, MAX_BYTES)
    for series in answer.series if answer else ():
        service = reader.catalog.entity(series.labels)
        if service and (version := next(filter(None, map(series.labels.get, labels)), None)):
            own = versions[service]
            own[version] = np.isfinite(grid.place(series)) | own.get(version, False)
    evidence = Query("prometheus", text, grid.window)
    return [
        VersionChange(service, float(grid.times[at]), _tag(before), _tag(after), evidence)
        for service, own in versions.items()
        for at, before, after in _successions(own)
    ]


def _successions(versions: Mapping[str, Presence]) -> Iterator[tuple[int, str, str]]:
    """Yields the index, old version and new version wherever a new version appeared."""
    for after, present in versions.items():
        for start, _ in stretches(present):
            running = (v for v, there in versions.items() if there[max(start - 2, 0) : start].any())
            # A sidecar's image is not an earlier version of the service's.
            alike = (each for each in running if _repository(each) == _repository(after))
            if (before := next(alike, after)) != after:
                yield start, before, after


def _repository(version: str) -> str:
    return version.partition("@")[0].rpartition(":")[0]


def _tag(version: str) -> str:
    return version.removeprefix(f"{_repository(version)}:")
