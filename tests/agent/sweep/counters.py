"""Two hours of made-up series, in which things change ten minutes before the end."""

import time
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass

import numpy as np
import pytest

from agent.parsing.inquiry import Inquiry
from agent.signals.measurement import Grid, Measurements
from agent.sweep.discovery import Catalog, Discovery
from agent.sweep.metric_choice import choose
from agent.sweep.metrics import MetricReader
from agent.sweep.reads import DEADLINES, Reads, Shared
from agent.sweeper import Sweeper
from lab.servers.prometheus import prometheus
from lab.servers.remote_write import Samples
from lab.sweeping import scope_at
from stores.endpoint import Endpoint
from stores.prometheus.client import Prometheus
from stores.sources import Sources
from stores.types.telemetry import HOUR, Window

STEP = 15
AGES = np.arange(7200, -1, -STEP)
LATELY = AGES <= 600
ALWAYS = AGES >= 0


def gauge(name, labels, values, *, scraped=ALWAYS):
    """`values` is one number, or one for each of `AGES`."""
    return {"__name__": name, **labels}, AGES[scraped], np.broadcast_to(values, AGES.shape)[scraped]


def counter(name, labels, rate, *, scraped=ALWAYS):
    totals = np.cumsum(np.broadcast_to(rate, AGES.shape) * float(STEP))
    return gauge(name, labels, totals, scraped=scraped)


def requests(service, *, good=50, bad=0, scraped=ALWAYS, **labels):
    return [
        counter(
            "http_requests_total", {"app": service, "code": code, **labels}, rate, scraped=scraped
        )
        for code, rate in (("200", good), ("500", bad))
    ]


async def write_series(server, series, now):
    # Prometheus refuses what is over an hour older than the first sample that it was given.
    oldest_first = sorted(series, key=lambda each: -each[1][0])
    await server.write([Samples([labels], now - ages, [v]) for labels, ages, v in oldest_first])


@asynccontextmanager
async def holding(*series, now=None, allowed=frozenset()):
    """A real Prometheus with these series, which end `now`."""
    now = now or int(time.time())
    async with (
        prometheus() as server,
        aclosing(Prometheus(Endpoint(server.url), allowed)) as metrics,
    ):
        await write_series(server, series, now)
        yield metrics


@asynccontextmanager
async def asking(*series, **sources):
    """Gives a function from a question to its sweep."""
    now = int(time.time())
    async with holding(*series, now=now) as metrics:
        sweeper = Sweeper(Sources(metrics=metrics, **sources), {})
        yield lambda question: sweeper.sweep(Inquiry(question, scope_at(now)))


def timed(name, labels, rate, seconds, *, scraped=ALWAYS):
    """The count and the sum of a histogram, for requests that each take `seconds`."""
    return [
        counter(f"{name}_count", labels, rate, scraped=scraped),
        counter(f"{name}_sum", labels, rate * seconds, scraped=scraped),
    ]


@dataclass(frozen=True)
class Read:
    """What a sweep of the last hour has to judge by."""

    catalog: Catalog
    reader: MetricReader
    measures: Measurements
    now: int

    def of(self, name, signal):
        """The measurement that was chosen, or None."""
        (service,) = self.catalog.known.called(name)
        return self.measures.get((service, signal))

    def ends(self, name, signal):
        """Its first value and its last."""
        values = self.of(name, signal).values
        return pytest.approx((values[0], values[-1]), rel=0.01)


@asynccontextmanager
async def reading(*series, allowed=frozenset()):
    now = int(time.time())
    async with holding(*series, now=now, allowed=allowed) as store:
        reads = Reads(Shared(), dict.fromkeys(DEADLINES, 120.0))
        catalog = await Discovery(Sources(metrics=store), {}).catalog(reads, now)
        reader = MetricReader(store, catalog.metrics, reads)
        measures = await reader.fleet(Grid.over(Window(now - HOUR, now), 120))
        assert not reads.failures
        yield Read(catalog, reader, choose(measures, catalog.known), now)
