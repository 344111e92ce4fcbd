"""Other series that moved at the onset are shown as what they are, whatever their names."""

import re
import time
from contextlib import aclosing

import numpy as np
import pytest
from aiohttp import web

from agent.parsing.inquiry import Inquiry
from agent.sweeper import Sweeper
from lab.servers.prometheus import prometheus
from lab.sweeping import PATIENT, QUESTION, findings_text, scope_at
from lab.tasks import until
from stores.endpoint import Endpoint
from stores.prometheus.client import Prometheus
from stores.sources import Sources
from tests.agent.sweep.counters import (
    AGES,
    LATELY,
    asking,
    counter,
    gauge,
    requests,
    timed,
    write_series,
)
from tests.stores.servers import answering

WEB = {"app": "web"}
NOISE = np.random.default_rng(1).integers(0, 3, len(AGES))


@pytest.mark.parametrize(
    ("series", "expected"),
    [
        (gauge("held_locks_count", WEB, 1 + 29 * LATELY), "`held_locks_count` 1 → 30"),
        (gauge("open_carts_total", WEB, 400 * LATELY + NOISE), "`open_carts_total` 1 → 401"),
        (counter("widgets_total", WEB, 1 + 9 * LATELY), "`widgets_total` 1/s → 10/s"),
        (counter("lookups_count", WEB, 1 + 9 * LATELY), "`lookups_count` 1/s → 10/s"),
    ],
)
async def test_only_a_counter_is_shown_as_a_rate(series, expected):
    async with asking(*requests("web", bad=30 * LATELY), series) as ask:
        assert expected in findings_text(await ask(QUESTION))


def moved_in(sweep):
    (line,) = re.findall(r"Moved at the same time: (.*)", findings_text(sweep))
    return re.sub(r"`| \[e\d+\]", "", line).split("; ")


async def test_the_largest_change_comes_first_and_lost_traffic_is_not_repeated():
    rate = 3 * ~LATELY
    async with asking(
        *requests("web", good=rate),
        *timed("job_duration_seconds", WEB, rate, 0.1),
        counter("nodejs_gc_runs_total", WEB, 0.05 + rate / 6),
        gauge("bullmq_job_count", {**WEB, "state": "active"}, 2 * LATELY),
        gauge("bullmq_job_count", {**WEB, "state": "waiting"}, 1 + 237 * LATELY),
        gauge("nodejs_heap_space_size_available_bytes", WEB, 35e3 + 150e3 * LATELY),
        counter("reconnects_total", WEB, 0.2 * LATELY),
    ) as ask:
        assert moved_in(await ask(QUESTION)) == [
            'bullmq_job_count{state="waiting"} 1 → 238',
            "reconnects_total 0/s → 0.2/s",
        ]


async def test_a_gauge_that_only_climbs_is_known_by_its_metadata():
    page = "# TYPE nodejs_active_handles_total gauge\nnodejs_active_handles_total 9\n"

    async def exporter(_request):
        return web.Response(text=page)

    # Prometheus refuses samples that are over an hour older than a scrape.
    recent = AGES <= 3000
    series = [
        *requests("web", bad=30 * LATELY, scraped=recent),
        gauge("nodejs_active_handles_total", WEB, 9 + np.cumsum(LATELY) * 2, scraped=recent),
    ]
    async with (
        answering(exporter) as url,
        prometheus(scrape_url=url) as server,
        aclosing(Prometheus(Endpoint(server.url))) as metrics,
    ):
        await until(lambda: metrics.declared_types("nodejs_active_handles_total"), "a scrape")
        now = int(time.time())
        await write_series(server, series, now)
        sweeper = Sweeper(Sources(metrics=metrics), {}, PATIENT)
        sweep = await sweeper.sweep(Inquiry(QUESTION, scope_at(now)))
    shown = dict(each.split(" ", 1) for each in moved_in(sweep))
    assert re.fullmatch(r"9 → \d+", shown["nodejs_active_handles_total"])
