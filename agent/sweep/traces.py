"""Samples traces with the same searches before and after an onset, so that they are comparable."""

import asyncio
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, pairwise, zip_longest

from agent.detect.period import UNSURE_SECONDS, latest_calm
from agent.detect.span_tree import Tree, service_of
from agent.sweep.reads import Reads
from agent.topology.names import Topology
from stores.traces.store import Found, TraceStore
from stores.types.telemetry import Entity, Trace, Window

# The limit for each of two rounds of searches. Jaeger returns whole traces; Tempo needs a request
# for each.
MAX_TRACES = {"jaeger": 320, "tempo": 80}
# Each service sends its spans in batches, so a younger trace still lacks some.
ARRIVAL_SECONDS = 15.0

_SEARCHED = 3
_RARE = 4
# A service that is in less than this share of the sampled traces gets its own search.
_RARE_SHARE = 0.3
# Services share traces, so each is sampled at a slightly different moment.
_STAGGER = 15.0
_EXAMPLES = 5
_WELL_BEFORE = 600.0
_ENTRY_SERVICE = re.compile(r"gateway|ingress|front|proxy|edge|web|api", re.IGNORECASE)


def slices(window: Window, onsets: Sequence[float], earlier: Sequence[Window] = ()) -> list[Window]:
    """Splits a window into slices to search, since a search returns only its newest matches.

    Each slice therefore samples the time at its end. `onsets` are the estimates so far. No slice
    ends between them, where it would be neither before nor after, or within an `earlier` episode.
    """
    if onsets:
        first, last = min(onsets), max(onsets)
        calm = {latest_calm(first - ago, 0, earlier).end for ago in (_WELL_BEFORE, UNSURE_SECONDS)}
        cuts = [*sorted(calm), (last + window.end) / 2]
    else:
        cuts = [window.start + share * window.seconds for share in (0.2, 0.5, 0.8, 0.95)]
    edges = [window.start, *(cut for cut in cuts if window.start < cut < window.end), window.end]
    return [Window(start, end) for start, end in pairwise(edges)]


def distinct(searches: Iterable[Found]) -> dict[str, Trace]:
    """Returns the traces by ID, interleaved so that any first few represent all the searches."""
    turns = zip_longest(*(found.traces for found in searches))
    return {trace.trace_id: trace for turn in turns for trace in turn if trace}


def _seldom_reached(traces: Collection[Trace], wanted: Sequence[str]) -> list[str]:
    reach = Counter(name for trace in traces for name in {span.service for span in trace.spans})
    rare = [name for name in reach if reach[name] < _RARE_SHARE * len(traces)]
    rare.sort(key=lambda name: (name not in wanted, -reach[name], name))
    return [*(name for name in wanted if name not in reach), *rare]


def _apart(names: Sequence[str], traces: Collection[Trace]) -> list[str]:
    """Returns the first few names, skipping any that is mostly in the traces of an earlier one."""
    reached = [{span.service for span in trace.spans} for trace in traces]
    taken: list[str] = []
    for name in names:
        along = ([name in services for services in reached if other in services] for other in taken)
        if len(taken) < _RARE and not any(2 * sum(each) > len(each) for each in along):
            taken.append(name)
    return taken


class TraceReader:
    """The sweep's trace searches. Each returns nothing if the store is missing or down."""

    def __init__(self, store: TraceStore | None, names: Sequence[str], reads: Reads) -> None:
        self._store = store
        self._names = names
        self._reads = reads

    async def around(
        self, wanted: Sequence[Entity], topology: Topology, windows: Sequence[Window]
    ) -> list[Found]:
        """Samples traces of the entry service and of `wanted`, then of services those rarely reach.

        Any trace budget left over is spent on older traces of the entry service.
        """
        spelled = [n for service in wanted for n in topology.spellings(service, self._names)[:1]]
        entry = await self._entry_service_of(spelled[0], windows) if spelled else None
        first_names = [entry, *spelled] if entry else [*spelled, *self.entry_services(_SEARCHED)]
        names = list(dict.fromkeys(first_names))[:_SEARCHED]
        if not (self._store and names):
            return []
        first = await self._each(names, windows)
        searches = [*chain(*first)]
        traces = distinct(searches).values()
        rare = _seldom_reached(traces, [name for name in spelled if name not in names])
        # Where traffic is light, searches come back short or with the same traces.
        room = MAX_TRACES[self._store.source] - len(traces)
        more = await asyncio.gather(
            self.sample(_apart(rare, traces), windows), self._older(names[0], first[0], room)
        )
        return [*searches, *chain(*more)]

    def entry_services(self, most: int) -> list[str]:
        """Returns service names, likely entry services first, since their traces cover the most."""
        return sorted(self._names, key=lambda name: not _ENTRY_SERVICE.search(name))[:most]

    async def sample(self, names: Sequence[str], windows: Sequence[Window]) -> list[Found]:
        return [*chain(*await self._each(names, windows))]

    async def failing(self, service: Entity, topology: Topology, window: Window) -> list[Trace]:
        """Returns a few failed traces of the service, which may be too rare for the sample."""
        for name in topology.spellings(service, self._names)[:1]:
            if found := await self._search(name, window, _EXAMPLES, errors=True):
                return [
                    trace
                    for trace in found.traces
                    if {topology.resolve(service_of(s)) for s in trace.spans if s.service == name}
                    == {service}
                ]
        return []

    async def _each(self, names: Sequence[str], windows: Sequence[Window]) -> list[list[Found]]:
        """Searches each window for each service, and returns one list for each service."""
        if self._store is None:
            return []
        limit = MAX_TRACES[self._store.source] // max(len(names) * len(windows), 1)

        def staggered(window: Window, turn: int) -> Window:
            earlier = turn * min(_STAGGER, window.seconds / len(names) / 2)
            return Window(window.start, window.end - earlier)

        return await asyncio.gather(
            *(
                self._searches(name, [staggered(window, turn) for window in windows], limit)
                for turn, name in enumerate(names)
            )
        )

    async def _older(self, name: str, searches: Sequence[Found], room: int) -> list[Found]:
        """Continues each truncated search further back, for `room` more traces in all."""
        rest = [
            Window(found.query.window.start, oldest)
            for found in searches
            if found.truncated
            and found.traces
            and (oldest := found.traces[-1].window.start) > found.query.window.start
        ]
        limit = room // max(len(rest), 1)
        return await self._searches(name, rest, limit) if limit >= _EXAMPLES else []

    async def _searches(self, name: str, windows: Sequence[Window], limit: int) -> list[Found]:
        found = await asyncio.gather(*(self._search(name, window, limit) for window in windows))
        return [each for each in found if each]

    async def _entry_service_of(self, name: str, windows: Sequence[Window]) -> str | None:
        """Returns the service at the root of most traces that reach `name`."""
        found = await self._search(name, Window(windows[0].start, windows[-1].end), _EXAMPLES)
        roots = Counter(Tree(trace).roots[0].service for trace in found.traces) if found else None
        return roots.most_common(1)[0][0] if roots else None

    async def _search(
        self, name: str, window: Window, limit: int, *, errors: bool = False
    ) -> Found | None:
        if (store := self._store) is None:
            return None
        return await self._reads.ask(
            store.source, store.search, name, window, errors=errors, limit=limit
        )
