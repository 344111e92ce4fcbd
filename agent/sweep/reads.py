"""Runs a sweep's reads within a deadline for each source, and shares identical concurrent reads."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, Generic, ParamSpec, TypeVar

from agent.sweep.cuts import Cut
from agent.sweep.series_cache import SeriesCache
from stores.errors import Denied, StoreError, Unreachable
from stores.fanout.gaps import PartDown, current_call, note, with_gaps
from stores.kubernetes import Cluster
from stores.types.gaps import Gap
from stores.types.telemetry import Source

T = TypeVar("T")
P = ParamSpec("P")

# The seconds that one sweep waits for each source, over all its stages. Without metrics there is
# little to go on, so they get longer.
DEADLINES: Mapping[Source, float] = {
    "prometheus": 12.0,
    "loki": 4.0,
    "opensearch": 4.0,
    "tempo": 4.0,
    "jaeger": 4.0,
    "kubernetes": 4.0,
}


class Shared:
    """Runs a piece of work once for everyone who asks for it while it is under way."""

    def __init__(self) -> None:
        self._running: dict[Hashable, asyncio.Future[Any]] = {}
        self._waiting: Counter[asyncio.Future[Any]] = Counter()

    def __bool__(self) -> bool:
        return bool(self._running)

    async def run(self, key: Hashable, work: Callable[[], Awaitable[T]]) -> T:
        if key not in self._running:
            self._running[key] = asyncio.ensure_future(work())
        task: asyncio.Future[T] = self._running[key]
        self._waiting[task] += 1
        try:
            return await asyncio.shield(task)
        finally:
            self._waiting[task] -= 1
            if not self._waiting[task]:
                # Cancel work that nobody waits for, to spare a struggling store.
                del self._waiting[task], self._running[key]
                task.cancel()


class Cached(Generic[T]):
    """Caches a value from a source for five minutes. A failure or an empty answer is not cached.

    A value that was read while one of several stores was down is used, and reported as incomplete,
    but is refreshed on each call until that store is back.
    """

    LIFETIME = 300.0
    # The longest wait for a refresh. An old list of services is nearly right, so it is used after
    # that.
    _PATIENCE = 0.5

    def __init__(self, load: Callable[[float], Awaitable[T]]) -> None:
        self._load = load
        self._value: T | None = None
        self._loaded = 0.0
        self._gaps: list[Gap] = []
        self._loading: asyncio.Task[T | StoreError] | None = None

    async def get(self, now: float) -> T:
        if self._value and not self._gaps and abs(now - self._loaded) < self.LIFETIME:
            return self._value
        if self._loading is None or self._loading.done():
            self._loading = asyncio.create_task(self._refresh(now))
        # The load continues if this sweep stops waiting, so that the next sweep can use it.
        loading = self._loading
        await asyncio.wait([loading], timeout=self._PATIENCE if self._value else None)
        note(self._gaps)
        if self._value:
            return self._value
        if isinstance(result := loading.result(), StoreError):
            raise result
        return result

    async def aclose(self) -> None:
        """Stops a load that nobody waits for, which must not outlive the client that it uses."""
        if self._loading and self._loading.cancel():
            await asyncio.wait([self._loading])

    async def _refresh(self, now: float) -> T | StoreError:
        try:
            value, gaps = await with_gaps(partial(self._load, now), current_call().patience)
        except StoreError as error:
            return error
        if not isinstance(value, PartDown):
            self._value, self._loaded = value, now
            self._gaps = [gap for gap in gaps if gap.is_down and not gap.is_covered]
        return value


class Reads:
    """Runs one sweep's reads, and records what could not be read.

    A read that fails returns None, and `failures` keeps the reason.
    """

    def __init__(
        self, shared: Shared, deadlines: Mapping[Source, float], series: SeriesCache | None = None
    ) -> None:
        self._shared = shared
        self.series = series or SeriesCache(0)
        self.deadlines = deadlines
        self._left = dict(deadlines)
        self._open: Counter[Source] = Counter()
        self._since: dict[Source, float] = {}
        self.failures: dict[Source, StoreError] = {}
        # What a limit or a server left out. Each rules out good news about what it concerns.
        self.cuts: set[Cut] = set()
        # Descriptions of optional reads that were left out. They do not rule out good news.
        self.skips: set[str] = set()
        # Whether a source used up its time.
        self.is_late = False
        self._gaps: set[Gap] = set()
        self._of_clusters: dict[Cluster, Reads] = {}

    @property
    def gaps(self) -> list[Gap]:
        """The stores and clusters that did not answer, where a source has several."""
        clusters = (
            Gap("kubernetes", cluster.title, cluster.name, error.reason)
            for cluster, reads in self._of_clusters.items()
            for error in reads.failures.values()
        )
        gravest_last = sorted(self._gaps, key=lambda gap: (not gap.is_covered, gap))
        found = [*{gap.title: gap for gap in gravest_last}.values(), *clusters]
        return sorted(found, key=lambda gap: (gap.source != "prometheus", gap))

    @property
    def left_out(self) -> set[str]:
        """Describes the cuts, except those of a store that is reported as a failure or a gap."""
        down: set[tuple[str, str]] = {(gap.source, gap.name) for gap in self.gaps if not gap.part}
        failed: set[str] = {source for source in self.failures if self.is_down(source)}
        return {
            cut.what
            for cut in self.cuts
            if not (cut.store and (cut.store in down or cut.store[0] in failed))
        }

    def of_clusters(self, clusters: Sequence[Cluster]) -> Mapping[Cluster, "Reads"]:
        """Returns a `Reads` for each cluster, so that each has its own deadline and failures."""
        if len(clusters) == 1:
            return {clusters[0]: self}
        for cluster in clusters:
            self._of_clusters.setdefault(cluster, Reads(self._shared, self.deadlines))
        return self._of_clusters

    def apart(self) -> "Reads":
        """Returns a new `Reads`, with its own deadlines, failures and gaps."""
        return Reads(self._shared, self.deadlines)

    def note(self, gap: Gap) -> None:
        """Records a store, or a part of one, that could not be read."""
        self._gaps.add(gap)

    def is_down(self, source: Source) -> bool:
        return isinstance(self.failures.get(source), Unreachable | Denied)

    async def ask(
        self, source: Source, read: Callable[P, Awaitable[T]], *args: P.args, **kwargs: P.kwargs
    ) -> T | None:
        """Calls `read` within the source's deadline. Returns None if it fails.

        Sweeps that make the same call at the same time share one request.
        """
        key = (read, args, tuple(kwargs.items()))
        return await self._timed(source, partial(read, *args, **kwargs), key)

    async def alone(
        self, source: Source, read: Callable[P, Awaitable[T]], *args: P.args, **kwargs: P.kwargs
    ) -> T | None:
        """Like `ask`, but never shares the request with other sweeps."""
        return await self._timed(source, partial(read, *args, **kwargs), None)

    async def _timed(
        self, source: Source, read: Callable[[], Awaitable[T]], key: Hashable
    ) -> T | None:
        if self.is_down(source):
            return None
        # A source's clock runs only while something is being asked of it.
        if not self._open[source]:
            self._since[source] = time.monotonic()
        self._open[source] += 1
        # One of several stores may use only half of the time left, so that the others get some.
        work = partial(with_gaps, read, self.time_left(source) / 2, self._gaps)
        try:
            async with asyncio.timeout(self.time_left(source)):
                result, gaps = await (self._shared.run(key, work) if key else work())
            self._gaps |= gaps
            return None if isinstance(result, PartDown) else result
        except TimeoutError:
            self.is_late = True
            reason = f"no answer within {self.deadlines[source]:g} s"
            self.failures[source] = Unreachable(source, reason)
        except StoreError as error:
            if not self.is_down(source):
                self.failures[source] = error
        finally:
            if self._open[source] == 1:
                self._left[source] = self.time_left(source)
            self._open[source] -= 1
        return None

    def time_left(self, source: Source) -> float:
        running = time.monotonic() - self._since[source] if self._open[source] else 0
        return self._left[source] - running
