"""Works through the inbox: one task per lane, each lane in order, through crashes and outages."""

import asyncio
import time
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import structlog

from stores.db.inbox import LEASE_SECONDS, Batch, Inbox
from stores.errors import DatabaseDown

log = structlog.get_logger()

MAX_ATTEMPTS = 6
# A crash counts as an attempt for every running batch. So after this many attempts, a batch waits
# until the process has been up for this many seconds. An unrelated crash loop then uses up no
# attempts, and a batch that does crash the process leaves time for the others.
UPTIME_NEEDED = {3: 10, 4: 20, 5: 30}
# Polling finds delayed items, and items that other replicas added or abandoned.
POLL_SECONDS = 0.25
# While the database fails a lane, the pause before its next try doubles up to this.
LONGEST_PAUSE = 8.0
# An item of this kind also interrupts the batch that is running in its lane.
STOP = "stop"


@dataclass(frozen=True, slots=True)
class Handler:
    """How one kind of lane is handled.

    `handle` may get the same batch again after a failure, so each of its steps must be safe to
    repeat. Its event argument is set when someone says "stop".
    """

    handle: Callable[[Batch, asyncio.Event], Awaitable[None]]
    # Tells people that a batch kept failing and was set aside.
    give_up: Callable[[Batch], Awaitable[None]]
    # The most lanes of this kind at once.
    limit: int = 16
    # Called with the lane's name before its batch is taken, so that it can add items.
    prepare: Callable[[str], Awaitable[None]] | None = None
    # A quarter of `limit` is kept for lanes with a new item of this kind.
    urgent: str = ""


@dataclass(slots=True)
class _Running:
    task: asyncio.Task[None]
    stop: asyncio.Event = field(default_factory=asyncio.Event)
    leased: bool = False


@dataclass(frozen=True, slots=True)
class _Pause:
    seconds: float
    until: float


class Worker:
    def __init__(
        self,
        inbox: Inbox,
        handlers: Mapping[str, Handler],
        held: Callable[[], bool] = lambda: False,
    ) -> None:
        """`handlers` are keyed by the kind of lane. No lane is started while `held`."""
        self._held = held
        self._inbox = inbox
        self._handlers = handlers
        self._owner = uuid.uuid4().hex
        self._running: dict[str, _Running] = {}
        self._pauses: dict[str, _Pause] = {}
        self._wake = asyncio.Event()
        self._draining = False
        self._started_at = self._renewed_at = self._polled_at = time.monotonic()
        inbox.on_add = self._wake.set

    @property
    def is_stalled(self) -> bool:
        """Whether a lane is waiting to be retried after a database failure."""
        return bool(self._pauses)

    async def run(self) -> None:
        while True:
            self._wake.clear()
            try:
                await self._start_ready_lanes()
                await self._check_running_lanes()
            except DatabaseDown as error:
                log.warning("waiting for the database", error=str(error))
                await asyncio.sleep(1)
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._wake.wait()

    async def drain(self, seconds: float) -> None:
        """Waits up to `seconds` for running batches. Unfinished ones resume after the restart."""
        self._draining = True
        if tasks := [running.task for running in self._running.values()]:
            # While draining, `run` starts nothing, but it keeps renewing the leases.
            renewing = asyncio.create_task(self.run())
            try:
                await asyncio.wait(tasks, timeout=seconds)
            finally:
                # The database is closed next, even if this wait was cancelled.
                for task in (*tasks, renewing):
                    task.cancel()
                await asyncio.wait([*tasks, renewing])

    async def _start_ready_lanes(self) -> None:
        ready = await self._inbox.ready()
        kinds = {each.urgent for each in self._handlers.values() if each.urgent and ready}
        urgent = {lane for kind in kinds for lane in await self._inbox.lanes_waiting_on(kind)}
        if self._draining or self._held():
            return
        busy = Counter(_kind(lane) for lane in self._running)
        now = time.monotonic()
        uptime = now - self._started_at
        # A lane that is long overdue was finished by another replica.
        self._pauses = {k: v for k, v in self._pauses.items() if now < v.until + 2 * LEASE_SECONDS}
        for lane, attempts in ready.items():
            handler = self._handlers.get(_kind(lane))
            if lane in self._running or handler is None or uptime < UPTIME_NEEDED.get(attempts, 0):
                continue
            if lane in self._pauses and now < self._pauses[lane].until:
                continue
            kept = handler.limit // 4 if handler.urgent and lane not in urgent else 0
            if busy[_kind(lane)] < handler.limit - kept:
                busy[_kind(lane)] += 1
                self._running[lane] = _Running(asyncio.create_task(self._work(lane, handler)))

    async def _check_running_lanes(self) -> None:
        """Passes stop requests on to the running batches, and renews their leases."""
        now = time.monotonic()
        if not self._running or now - self._polled_at < POLL_SECONDS:
            return
        self._polled_at = now
        # Read before the query, so that a stop can only reach the batch that it was meant for.
        stops = {lane: running.stop for lane, running in self._running.items()}
        for lane in await self._inbox.lanes_waiting_on(STOP) & stops.keys():
            stops[lane].set()
        if now - self._renewed_at > LEASE_SECONDS / 4:
            await self._renew_leases()
            self._renewed_at = now

    async def _renew_leases(self) -> None:
        leased = {lane: running for lane, running in self._running.items() if running.leased}
        for lane in leased.keys() - await self._inbox.renew(leased, self._owner):
            if leased[lane].leased:
                log.warning("another replica has taken over", lane=lane)
                leased[lane].task.cancel()

    async def _work(self, lane: str, handler: Handler) -> None:
        structlog.contextvars.bind_contextvars(**{_kind(lane): lane.partition(":")[2]})
        running = self._running[lane]
        try:
            running.leased = await self._inbox.lease(lane, self._owner)
            if running.leased and handler.prepare:
                await handler.prepare(lane.partition(":")[2])
            if running.leased and (batch := await self._inbox.take(lane)):
                running.stop = asyncio.Event()
                await self._attempt(batch, handler, running.stop)
            self._pauses.pop(lane, None)
        except DatabaseDown as error:
            last = self._pauses.get(lane)
            seconds = min(2 * last.seconds, LONGEST_PAUSE) if last else POLL_SECONDS
            self._pauses[lane] = _Pause(seconds, time.monotonic() + seconds)
            log.warning("the database failed; this batch will be resumed", error=str(error))
        finally:
            running.leased = False
            with suppress(DatabaseDown):
                await self._inbox.release(lane, self._owner)
            del self._running[lane]
            self._wake.set()

    async def _attempt(self, batch: Batch, handler: Handler, stop: asyncio.Event) -> None:
        out_of_attempts = batch.attempts > MAX_ATTEMPTS
        try:
            await (handler.give_up(batch) if out_of_attempts else handler.handle(batch, stop))
        except DatabaseDown:
            await self._inbox.uncount_attempt(batch.lane)
            raise
        except Exception:
            # The last resort: a bug in one batch must not stop the lane or the bot.
            log.exception("a batch failed", attempt=batch.attempts)
            if not out_of_attempts:
                await asyncio.sleep(0.1 * batch.attempts)
                return
        await self._inbox.finish(batch)


def _kind(lane: str) -> str:
    return lane.partition(":")[0]
