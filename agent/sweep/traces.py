"""Samples traces with the same searches on both sides of an onset, so that they compare."""

import asyncio
import re
from collections.abc import Sequence
from itertools import pairwise

from agent.spans import service_of
from agent.sweep.names import Directory, fits
from agent.sweep.reads import Reads
from stores.telemetry import Service, Trace, Window
from stores.traces import Found, TraceStore

MAX_SERVICES = 4
# Jaeger returns whole traces. Tempo needs a request for each, so it is asked for fewer.
MAX_TRACES = {"jaeger": 400, "tempo": 120}

_EXAMPLES = 5
# A stated start is often late, so the last minute before it is not taken for normal.
_DOUBT = 60.0
_WELL_BEFORE = 600.0
_FRONT_DOOR = re.compile(r"gateway|ingress|front|proxy|edge|web|api", re.IGNORECASE)


def slices(window: Window, onset: float | None) -> list[Window]:
    """A search gives the newest matches, so each slice is a sample of the time at its end."""
    if onset is None:
        cuts = [window.start + share * window.seconds for share in (0.2, 0.5, 0.8, 0.95)]
    else:
        cuts = [onset - _WELL_BEFORE, onset - _DOUBT, onset, (onset + window.end) / 2]
    edges = [window.start, *(cut for cut in cuts if window.start < cut < window.end), window.end]
    return [Window(start, end) for start, end in pairwise(edges) if end != onset]


class TraceReader:
    """Without a store, or with one that is down, every read gives nothing."""

    def __init__(self, store: TraceStore | None, names: Sequence[str], reads: Reads) -> None:
        self._store = store
        self._names = names
        self._reads = reads

    def pick(self, wanted: Sequence[Service], directory: Directory) -> list[str]:
        """The store's names for the first of `wanted`, then for likely front doors."""
        spelled = [n for service in wanted for n in directory.spellings(service, self._names)[:1]]
        return list(dict.fromkeys([*spelled, *self.doors(MAX_SERVICES)]))[:MAX_SERVICES]

    def doors(self, most: int) -> list[str]:
        """Names that suggest a front door come first: their traces reach furthest."""
        return sorted(self._names, key=lambda name: not _FRONT_DOOR.search(name))[:most]

    async def sample(self, names: Sequence[str], windows: Sequence[Window]) -> list[Found]:
        if self._store is None:
            return []
        limit = MAX_TRACES[self._store.source] // max(len(names) * len(windows), 1)
        found = await asyncio.gather(
            *(self._search(name, window, limit) for name in names for window in windows)
        )
        return [each for each in found if each]

    async def failing(self, service: Service, directory: Directory, window: Window) -> list[Trace]:
        """For an example, when failures are too rare to turn up in the sample."""
        for name in directory.spellings(service, self._names)[:1]:
            if found := await self._search(name, window, _EXAMPLES, errors=True):
                return [
                    trace
                    for trace in found.traces
                    if all(fits(service_of(s), service) for s in trace.spans if s.service == name)
                ]
        return []

    async def _search(
        self, name: str, window: Window, limit: int, *, errors: bool = False
    ) -> Found | None:
        if (store := self._store) is None:
            return None
        return await self._reads.ask(
            store.source, store.search, name, window, errors=errors, limit=limit
        )
