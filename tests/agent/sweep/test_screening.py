"""In a large fleet, costly queries are asked only of the services that a cheap one picks."""

import time
from contextlib import aclosing, asynccontextmanager

import numpy as np
import pytest

from agent.parsing.inquiry import Inquiry
from agent.signals import standard
from agent.signals.measurement import Grid
from agent.sweep import metric_catalog
from agent.sweep.failing_parts import failing_parts
from agent.sweep.metric_discovery import discover_metrics
from agent.sweep.metrics import MetricReader
from agent.sweep.reads import Reads, Shared
from agent.sweep.series_cache import SeriesCache
from agent.sweep.versions import version_changes
from agent.sweeper import Sweeper
from lab.estate import Member, estate
from lab.sweeping import PATIENT, QUESTION, scope_at
from stores.endpoint import Endpoint
from stores.prometheus.client import Prometheus
from stores.sources import Sources
from stores.types.telemetry import HOUR, Window
from tests.agent.sweep.counters import AGES, LATELY, counter, gauge, holding, requests

HTTP = "http_requests_total"


@pytest.fixture(autouse=True)
def every_fleet_is_large(monkeypatch):
    monkeypatch.setattr(metric_catalog, "LARGE_FLEET", 0)


@asynccontextmanager
async def store_with(fault, folder):
    members = [Member(number, fault=fault if number == 7 else "") for number in range(12)]
    async with (
        estate(members, folder, ahead=120) as lab,
        aclosing(Prometheus(Endpoint(lab.prometheus_url))) as store,
    ):
        yield store


async def last_hour_of(store):
    now = time.time()
    reader = MetricReader(store, await discover_metrics(store, now), Reads(Shared(), PATIENT))
    return reader, Grid.over(Window(now - HOUR, now), 60)


@pytest.mark.parametrize("fault", ["errors", "cpu"])
async def test_only_the_resources_of_a_suspect_are_read_finely(tmp_path, fault):
    async with store_with(fault, tmp_path) as store:
        sweeper = Sweeper(Sources(metrics=store), {}, PATIENT)
        sweep, recording = await sweeper.record(Inquiry(QUESTION, scope_at(time.time())))
    read = {c.entity.name for c in recording.telemetry.metrics if c.signal == standard.CPU}
    assert sweep.suspects[0].service == "svc0007"
    assert "svc0007" in read
    assert len(read) < 6


async def test_a_failing_pod_passes_the_screen(tmp_path):
    async with store_with("pod", tmp_path) as store:
        (part,) = await failing_parts(*await last_hour_of(store))
    assert part.signal.part == Member(7).pod_names[0]


async def test_a_new_version_passes_the_screen(shop_sources):
    changes = await version_changes(*await last_hour_of(shop_sources.metrics))
    assert "payment" in {change.service.name for change in changes}


async def test_the_cheap_query_and_its_screen_count_the_same_failures(monkeypatch):
    def failing(name, totals, scraped):
        good = counter(HTTP, {"app": name, "code": "200"}, 50)
        return good, gauge(HTTP, {"app": name, "code": "500"}, totals, scraped=scraped)

    series = [
        *requests("calm"),
        *requests("steady", bad=5 * LATELY),
        # One burst, which is over by the first sample of its series.
        *failing("first", 900, LATELY),
        *failing("restarted", np.where(LATELY, 900, 5000), LATELY | (AGES > 1200)),
    ]
    async with holding(*series) as store:
        reader, grid = await last_hour_of(store)
        screened = await reader.fleet(grid)
        monkeypatch.setattr(MetricReader, "_uses_screens", lambda *_: False)
        exact = await MetricReader(store, reader.catalog, Reads(Shared(), PATIENT)).fleet(grid)

    def shares(found):
        return {m.service.name: m.values.tolist() for m in found if m.signal == standard.ERRORS}

    assert shares(screened) == shares(exact)
    failed = {name for name, values in shares(screened).items() if max(values) > 0.05}
    assert failed == {"steady", "first", "restarted"}


async def test_a_second_read_fetches_only_the_new_points(monkeypatch):
    async with holding(*requests("calm"), *requests("failing", bad=5 * LATELY)) as store:
        catalog, cache, read, seconds = (
            await discover_metrics(store, time.time()),
            SeriesCache(),
            store.range,
            [],
        )

        async def noting(query, window, *arguments, **options):
            seconds.append(window.seconds)
            return await read(query, window, *arguments, **options)

        monkeypatch.setattr(store, "range", noting)
        for end in (time.time() - 120, time.time() - 30):
            seconds.clear()
            reader = MetricReader(store, catalog, Reads(Shared(), PATIENT, cache))
            await reader.fleet(Grid.over(Window(end - HOUR, end), 60))
    assert max(seconds) < 600
