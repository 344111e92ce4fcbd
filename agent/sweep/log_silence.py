"""Finds services that show only in logs, and have stopped logging.

Error lines also stop when their service dies, so their absence alone proves no health.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from agent.health.proof import Vital
from agent.ranking.episodes import Episode, episodes
from agent.signals import standard
from agent.sweep.case import Case
from agent.sweep.logs import LogReader
from stores.types.telemetry import Entity, Window

# A service must have logged this recently to count as running.
_LATELY_SECONDS = 180.0


async def with_silent_services(logs: LogReader, case: Case) -> Case:
    """Adds a stale vital for the first suspect, and each service asked about, if it is silent."""
    services = [
        each
        for each in dict.fromkeys([*case.suspects[:1], *case.named])
        if logs.holds(each, case.topology) and _shows_only_in_logs(each, case)
    ]
    if not services:
        return case
    found = await asyncio.to_thread(episodes, case.detector)
    silent = await asyncio.gather(*(_is_silent(logs, each, case, found) for each in services))
    stale = [Vital(each, "log lines", "stale") for each in compress(services, silent)]
    return replace(case, collected=replace(case.collected, vitals=[*case.collected.vitals, *stale]))


def _shows_only_in_logs(service: Entity, case: Case) -> bool:
    """Whether no metric, check or span shows that the service has been running lately."""
    counts, since = case.measures.get((service, standard.REQUESTS)), _lately(case).start
    spans = (span for trace in case.traces.values() for span in trace.spans)
    return service.kind in ("service", "proxy") and not (
        service in case.checked
        or (counts and case.is_fresh(counts))
        or any(span.owner == service and span.start >= since for span in spans)
    )


async def _is_silent(
    logs: LogReader, service: Entity, case: Case, found: Sequence[Episode]
) -> bool:
    """Whether it has no recent line from after the end of its last trouble."""
    ended = (e for e in found if service in e.entities and not e.ongoing)
    end = max((each.window.end for each in ended), default=0)
    lines = await logs.sample([service], case.topology, [_lately(case)])
    return not any(line.time >= end for line in lines)


def _lately(case: Case) -> Window:
    end = case.scope.window.end
    return Window(end - max(_LATELY_SECONDS, case.collected.grid.step), end)
