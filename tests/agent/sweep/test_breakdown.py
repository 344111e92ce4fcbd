"""A change is placed in the part of a service that has it, and an even one in none."""

import numpy as np
import pytest

from agent.detect.parts import Comparison, Tallies, Tally
from agent.report.parts import describe, reading
from agent.signals.standard import DOWN, ERRORS, MEAN, REJECTIONS, REQUESTS
from agent.sweep.breakdown import breakdown
from stores.types.telemetry import Window
from tests.agent.sweep import counters
from tests.agent.sweep.counters import LATELY, counter, gauge, timed
from tests.agent.sweep.test_proxies import SERVERS

ROUTES = {"/orders": 9.4, "/orders/{id}": 0.6}
PODS = [
    {"pod": f"p{at}", "node": f"n{at // 2}", "version": f"v{at % 2}", "zone": f"z{at // 4}"}
    for at in range(6)
]


def service(name, is_hit, *, code="503", share=0.8):
    """Six pods with two routes. In those that are hit, requests fail and take a second longer."""
    for pod in PODS:
        for route, rate in ROUTES.items():
            labels = {"job": name, "endpoint": "web", "route": route, **pod}
            hit = LATELY * is_hit(labels)
            yield counter("http_requests_total", labels | {"code": "200"}, rate * (1 - share * hit))
            yield counter("http_requests_total", labels | {"code": code}, rate * share * hit)
            yield from timed("http_request_duration_seconds", labels, rate, 0.1 + hit)


def where(label, *values):
    return lambda labels: labels[label] in values


def haproxy(name, label, labels, failing):
    rates = {"2xx": 10 - 10 * failing * LATELY, "5xx": 10 * failing * LATELY}
    labels = {"job": "lb", "instance": "lb:80", "proxy": f"be_{name}", **labels}
    metric = f"haproxy_{label}_http_responses_total"
    return [counter(metric, labels | {"code": code}, rate) for code, rate in rates.items()]


@pytest.fixture(scope="module")
async def read():
    many = (
        counter("http_requests_total", {"job": "wide", "path": f"/{at}", "code": code}, rate)
        for at in range(150)
        for code, rate in (("200", 1 + at - LATELY * (at == 0)), ("500", LATELY * (at == 0)))
    )
    async with counters.reading(
        *service("pod", where("pod", "p2")),
        *service("pods", where("pod", "p0", "p3")),
        *service("route", where("route", "/orders/{id}")),
        *service("node", where("node", "n1")),
        *service("version", where("version", "v1")),
        *service("zone", where("zone", "z0")),
        *service("even", lambda _: True, code="429"),
        *service("calm", lambda _: False),
        *many,
        *(
            counter("http_requests_total", {"job": "login", "path": path, "code": code}, rate)
            for path, code, rate in (("/", "200", 50), ("/login", "401", 1 + 40 * LATELY))
        ),
        *haproxy("proxied", "backend", {}, 0.4),
        *haproxy("proxied", "server", {"server": "s1"}, 0),
        *haproxy("proxied", "server", {"server": "s2"}, 0.8),
        # What it admits itself is too little to explain what the proxy sees.
        *service("proxied", where("route", "/orders/{id}"), share=0.1),
        *(gauge("up", {"job": "pod", **pod}, 1 - LATELY * (pod["pod"] == "p2")) for pod in PODS),
        *SERVERS["HAProxy"],
    ) as found:
        yield found


async def broken_down(read, name, signal):
    return await breakdown(read.reader, read.of(name, signal), Window(read.now - 585, read.now))


@pytest.mark.parametrize(
    ("name", "signal", "said"),
    [
        ("pod", ERRORS, "only on p2: 80% of requests there, 0% elsewhere; all with status 503"),
        ("pod", MEAN, "only on p2: mean 1.1 s there, 100 ms elsewhere"),
        ("pod", DOWN, "only on p2: down 100% of the time there, 0% elsewhere"),
        (
            "pods",
            ERRORS,
            "only on 2 of 6 pods (p0, p3): 80% of requests there, 0% elsewhere; "
            "all with status 503",
        ),
        (
            "route",
            ERRORS,
            "only on `/orders/{id}`: 80% of requests there, 0% elsewhere; "
            "about the same on all 6 pods; all with status 503",
        ),
        (
            "node",
            ERRORS,
            "only on node n1: 80% of requests there, 0% elsewhere; all with status 503",
        ),
        ("version", MEAN, "only on version v1: mean 1.1 s there, 100 ms elsewhere"),
        (
            "zone",
            ERRORS,
            "only on zone z0: 80% of requests there, 0% elsewhere; all with status 503",
        ),
        ("even", REJECTIONS, "about the same on all 6 pods; all with status 429"),
        (
            "login",
            REJECTIONS,
            "only on `/login`: 100% of requests there, 0% elsewhere; all with status 401",
        ),
        ("even", MEAN, "about the same on all 6 pods"),
        ("proxied", ERRORS, "only on s2: 80% of requests there, 0% elsewhere"),
        ("orders", DOWN, "only on a: down 100% of the time there, 0% elsewhere"),
        (
            "wide",
            ERRORS,
            "only on `/0`: 100% of requests there, 0% elsewhere; all with status 500; "
            "of 150 routes, the 100 busiest and worst were compared",
        ),
    ],
)
async def test_the_part_is_named(read, name, signal, said):
    found = await broken_down(read, name, signal)
    assert describe(found) == said
    assert (await read.reader.instant(reading(found, name).query.text, read.now)).series


@pytest.mark.parametrize("signal", [ERRORS, MEAN, REQUESTS], ids=lambda signal: signal.name)
async def test_what_did_not_change_has_no_breakdown(read, signal):
    assert await broken_down(read, "calm", signal) is None


def drawn(random, shares, requests):
    trials = random.poisson(requests, len(shares))
    failed = random.binomial(trials, shares)
    by_value = {f"p{at}": Tally(*pair) for at, pair in enumerate(zip(failed, trials, strict=True))}
    return Tallies(by_value, Tally(failed.sum(), trials.sum()), len(shares))


@pytest.mark.parametrize("requests", [5, 30, 1000])
@pytest.mark.parametrize("pods", [2, 6, 40])
def test_chance_does_not_single_out_a_part_of_an_even_fault(pods, requests):
    random = np.random.default_rng(0)
    comparisons = (
        Comparison("events", *(drawn(random, [share] * pods, requests) for share in (0.01, 0.2)))
        for _ in range(200)
    )
    assert sum(bool(each.confined("instance")) for each in comparisons) <= 2


def test_a_part_is_found_among_noise_and_beside_one_that_always_fails():
    random = np.random.default_rng(0)
    for _ in range(50):
        periods = (drawn(random, [0.5, share, 0.01, 0.01], 600) for share in (0.01, 0.6))
        assert Comparison("events", *periods).confined("route").values == ("p1",)


def test_a_slow_route_is_not_blamed_when_all_take_ten_times_longer():
    def period(times):
        by_value = {"slow": Tally(100.0 * times, 100), "quick": Tally(1.0 * times, 100)}
        return Tallies(by_value, Tally(101.0 * times, 200), 2)

    assert Comparison("seconds", period(1), period(10)).confined("route") is None


async def test_a_metric_with_many_status_labels_is_split_within_the_allowed_namespaces():
    spellings = ("status", "status_code", "statuscode", "result", "outcome", "http_status")
    others = (counter("http_requests_total", {"job": "b", name: "200"}, 1) for name in spellings)
    series = (*service("pod", where("pod", "p2")), *others)
    async with counters.reading(*series, allowed=frozenset({"shop"})) as read:
        assert describe(await broken_down(read, "pod", ERRORS)).startswith("only on p2: 80%")


def test_rounding_leaves_no_failures_in_the_rest():
    before = Tallies({"a": Tally(0, 100), "b": Tally(0, 100)}, Tally(0, 200), 2)
    during = Tallies({"a": Tally(80, 100), "b": Tally(0, 100)}, Tally(80 + 1e-13, 200), 2)
    assert Comparison("events", before, during).confined("route").elsewhere == 0
