"""The trace sample, from a real Jaeger."""

import time
from contextlib import aclosing
from dataclasses import replace

import pytest

from agent.detect.period import UNSURE_SECONDS
from agent.parsing.inquiry import Inquiry
from agent.sweep.reads import DEADLINES, Reads, Shared
from agent.sweep.traces import MAX_TRACES, TraceReader, distinct, slices
from agent.sweeper import Sweeper
from agent.topology.names import Topology
from benchmarks.sweep_live import zipkin
from lab.servers.jaeger import jaeger
from lab.sweeping import scope_at
from stores.endpoint import Endpoint
from stores.sources import Sources
from stores.traces.jaeger import Jaeger
from stores.types.telemetry import Entity, Span, Trace, Window

NOW = float(int(time.time()))
HOUR = Window(NOW - 3600, NOW)
ONSET = NOW - 600
NAMES = ["cart", "db", "refunds", "web"]
CAP = MAX_TRACES["jaeger"]


def request(number):
    """One every two seconds, through web, cart and db. One in fifty goes on to refunds."""
    path = ["web", "cart", "db", *(["refunds"] if number % 50 == 0 else [])]
    start = HOUR.start + 2 * number
    spans = (
        Span(f"{at + 1:016x}", f"{at:016x}" if at else "", name, "GET /", start, 0.1)
        for at, name in enumerate(path)
    )
    return Trace(f"{number + 1:032x}", tuple(spans))


@pytest.fixture(scope="module")
async def searches():
    async with jaeger() as server, aclosing(Jaeger(Endpoint(server.url))) as store:
        await server.write(list(zipkin([request(number) for number in range(1800)], 0)))
        reader = TraceReader(store, NAMES, Reads(Shared(), dict.fromkeys(DEADLINES, 60.0)))
        topology = Topology([[Entity(name) for name in NAMES]], {})
        return await reader.around([Entity("db"), Entity("cart")], topology, slices(HOUR, [ONSET]))


def test_searches_that_return_the_same_traces_do_not_shrink_the_sample(searches):
    starts = [trace.window.start for trace in distinct(searches).values()]

    assert 0.8 * CAP <= len(starts) <= 2 * CAP
    assert sum(start < ONSET - UNSURE_SECONDS for start in starts) >= CAP / 3
    assert sum(start >= ONSET for start in starts) >= CAP / 3


def test_the_first_of_the_sample_include_every_trace_of_a_seldom_reached_service(searches):
    """Only the first have their log lines read."""

    def refunds(traces):
        return sum(trace.spans[-1].service == "refunds" for trace in traces)

    sample = list(distinct(searches).values())

    assert refunds(sample[:240]) >= 0.9 * refunds(sample) >= 25


async def test_traces_whose_spans_are_still_arriving_make_no_suspect():
    now = time.time()
    traces = [request(number) for number in range(2, 1793, 5)]
    for number in range(1, 50):
        whole = request(1800 + 50 * number + 1)
        spans = (replace(span, start=NOW - number / 10) for span in whole.spans[:2])
        traces.append(replace(whole, spans=tuple(spans)))
    async with jaeger() as server, aclosing(Jaeger(Endpoint(server.url))) as store:
        await server.write(list(zipkin(traces, now - NOW)))
        inquiry = Inquiry("is cart ok?", scope_at(now), started_at=now - 30)
        assert (
            await Sweeper(Sources(traces=store), {}).sweep(inquiry)
        ).verdict == "nothing_unusual"


def test_the_time_between_two_guesses_at_the_onset_is_searched_but_ends_no_slice():
    found = slices(HOUR, [ONSET - 120, ONSET])

    assert sum(window.seconds for window in found) == HOUR.seconds
    assert not [window for window in found if ONSET - 120 - UNSURE_SECONDS < window.end <= ONSET]
