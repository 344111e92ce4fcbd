"""A day with several incidents: the findings are about the one that the question means."""

import re
import time

import numpy as np
import pytest

from agent.parsing.inquiry import Inquiry
from agent.sweeper import Sweeper
from agent.topology.config import ServiceEntry
from lab.sweeping import PATIENT, QUESTION, findings_text, scope_at
from stores.sources import Sources
from stores.types.telemetry import HOUR, MINUTE, Window
from tests.agent.sweep.counters import holding

NOW = int(time.time())
STEP = 30
AGES = np.arange(9 * HOUR, -1, -STEP)


def during(hours_ago, minutes):
    return (hours_ago * HOUR >= AGES) & (hours_ago * HOUR - minutes * MINUTE < AGES)


def service(name, route, *, rate=20, failing=0, seconds=0.02, version="1.0.0", when=AGES >= 0):
    labels = {"app": name, "route": route, "version": version}
    amounts = {
        ("http_requests_total", "200"): rate * (1 - failing),
        ("http_requests_total", "500"): rate * failing,
        ("http_request_duration_seconds_count", "200"): rate,
        ("http_request_duration_seconds_sum", "200"): rate * seconds,
    }
    return [
        (
            {"__name__": metric, "code": code, **labels},
            AGES[when],
            np.cumsum(np.broadcast_to(amount, AGES.shape)[when] * float(STEP)),
        )
        for (metric, code), amount in amounts.items()
    ]


SLOW, CHARGES, QUOTES, LIVE = during(5.5, 50), during(4, 20), during(2, 10), during(0.2, 99)


@pytest.fixture(scope="module")
async def sweeper():
    series = [
        *service("web", "/", failing=0.2 * CHARGES + 0.2 * QUOTES, seconds=0.1 + 2 * SLOW),
        *service("stock", "/stock", seconds=0.02 + 2 * SLOW),
        *service("payment", "/charge", when=~CHARGES),
        *service("payment", "/charge", failing=0.3, version="1.1.0", when=CHARGES),
        *service("shipping", "/quote", failing=0.3 * QUOTES),
        *service("search", "/search", failing=0.5 * LIVE),
        *service("cart", "/cart"),
    ]
    calls = ServiceEntry(dependencies=["stock", "payment", "shipping", "cart"])
    async with holding(*series, now=NOW) as metrics:
        yield Sweeper(Sources(metrics=metrics), {"web": calls}, PATIENT)


@pytest.fixture
def ask(sweeper):
    return lambda question: sweeper.sweep(Inquiry(question, scope_at(NOW)))


def clock(hours_ago):
    return time.strftime("%H:%M", time.gmtime(NOW - hours_ago * HOUR))


@pytest.mark.parametrize(
    ("question", "cause", "hours_ago", "minutes"),
    [
        ("what caused the payment errors in the last six hours?", "payment", 4, 20),
        ("why did charges fail earlier? I suspect shipping", "payment", 4, 20),
        ("what broke before the rollback?", "payment", 4, 20),
        ("web was slow earlier, but nothing failed", "stock", 5.5, 50),
        (f"what happened at {clock(1.95)}?", "shipping", 2, 10),
    ],
    ids=["by name", "by route", "by deploy", "by symptom", "by time"],
)
async def test_the_episode_that_fits_is_examined_whole(ask, question, cause, hours_ago, minutes):
    sweep = await ask(question)
    onset = NOW - hours_ago * HOUR

    assert sweep.conclusion.text.startswith(f"**Likeliest cause: {cause}.")
    assert (sweep.onset, sweep.end) == pytest.approx((onset, onset + minutes * MINUTE), abs=150)
    assert sweep.facts[0].text.startswith("**Something is wrong right now:** search")
    assert "search" in sweep.doubt
    assert findings_text(sweep).count("Another incident") == 2


async def test_a_deploy_that_only_a_label_shows_is_listed_with_its_episode(ask):
    text = findings_text(await ask("what caused the payment errors in the last six hours?"))
    assert "deploy of payment (1.0.0 → 1.1.0)" in text


async def test_two_episodes_that_fit_are_each_given_with_their_own_cause(ask):
    sweep = await ask("why was web failing earlier?")
    one = r"one at ([^(]+) \(likeliest cause: (\w+)\)"
    opening = re.match(rf"\*\*Two incidents fit: {one} and {one}\.\*\*", sweep.conclusion.text)
    times = {opening[2]: opening[1], opening[4]: opening[3]}
    reported = sweep.suspects[0].service

    assert list(times) == ["payment", "shipping"]
    assert f"**Likeliest cause at {times[reported]}: {reported}.**" in sweep.conclusion.text


async def test_that_nothing_fits_is_said_first_and_is_no_all_clear(ask):
    sweep = await ask(f"why did cart fail between {clock(6)} and {clock(1)}?")
    assert "**I found no incident in cart in" in sweep.conclusion.text
    assert (sweep.verdict, sweep.suspects) == ("no_data", ())


async def test_an_incident_that_is_not_at_the_time_given_is_said_not_to_be(ask):
    sweep = await ask(f"what happened to shipping at {clock(2.25)}?")
    assert sweep.conclusion.text.startswith("**The incident that fits best is not at the time")
    assert sweep.suspects[0].service == "shipping"


async def test_naming_a_service_changes_no_cause(ask):
    plain, named = await ask(QUESTION), await ask("is cart slow?")
    assert named.suspects == plain.suspects
    assert named.conclusion.text.startswith("**I found no incident in cart")


async def test_a_time_that_cannot_be_read_is_said_to_be(ask):
    sweep = await ask("what happened on Dec 45?")
    assert sweep.conclusion.text.startswith("**I cannot read `dec 45` as a past time.**")


async def test_the_overview_lists_the_days_episodes_and_changes(sweeper):
    day = await sweeper.overview(scope_at(NOW))
    leads = [(each.entities[0].name, each.ongoing) for each in day.episodes]

    assert leads == [("stock", False), ("payment", False), ("shipping", False), ("search", True)]
    assert [(each.entity.name, each.kind) for each in day.changes] == [("payment", "version")] * 2


async def test_traffic_that_was_lost_hours_ago_is_still_the_cause():
    series = service("web", "/", rate=np.where(AGES > 2 * HOUR, 20, 0))
    async with holding(*series, now=NOW) as metrics:
        sweep = await Sweeper(Sources(metrics=metrics), {}, PATIENT).sweep(
            Inquiry(QUESTION, scope_at(NOW))
        )
    assert sweep.conclusion.text.startswith("**Likeliest cause: web has lost its traffic")
    assert sweep.onset == pytest.approx(NOW - 2 * HOUR, abs=3 * MINUTE)


async def test_an_episode_gives_its_own_peak_though_a_caller_fails_on_into_a_worse_one():
    first, second, last = during(0.6, 6), during(0.5, 6), during(0.1, 99)
    series = [
        *service("web", "/", failing=0.3 * first + 0.8 * second),
        *service("cart", "/cart", failing=0.1 * first),
        *service("stock", "/stock", failing=0.9 * second),
        *service("search", "/search", failing=0.5 * last),
    ]
    async with holding(*series, now=NOW) as metrics:
        sweeper = Sweeper(Sources(metrics=metrics), {}, PATIENT)
        overview = await sweeper.overview(scope_at(NOW), Window(NOW - HOUR, NOW))
    assert "web error rate 0% → 30%" in overview.episodes[0].fact.text


@pytest.fixture(scope="module")
async def last_hour():
    """`await last_hour(question, seconds_ago)`, where cart failed, and later search did."""
    series = [
        *service("cart", "/cart", failing=0.9 * during(0.6, 4)),
        *service("search", "/search", failing=0.5 * during(0.3, 8)),
        *service("stock", "/stock", when=~during(0.9, 12)),
        *service("ads", "/ads", when=AGES > 25 * MINUTE),
    ]
    async with holding(*series, now=NOW) as metrics:
        sweeper = Sweeper(Sources(metrics=metrics), {}, PATIENT)
        yield lambda question, ago: sweeper.sweep(Inquiry(question, scope_at(NOW - ago)))


async def test_an_earlier_incident_of_the_service_asked_about_is_not_denied(last_hour):
    sweep = await last_hour("is cart ok?", 12 * MINUTE)
    opening = sweep.conclusion.text

    assert opening.startswith("**cart is as usual now, but was in trouble** about ")
    assert "cart error rate 0% → 90%" in opening
    assert sweep.suspects[0].service == "search"


async def test_no_incident_is_said_only_of_a_time_that_has_data(last_hour):
    with_gap = (await last_hour("is stock ok?", 12 * MINUTE)).conclusion.text
    stopped = (await last_hour("is ads ok?", 12 * MINUTE)).conclusion.text

    start = re.match(r"\*\*I found no incident in stock in \D*(?:\d+ \D*)?(\d\d:\d\d)", with_gap)
    assert start[1] in {clock(minutes / 60) for minutes in range(40, 44)}
    assert stopped.startswith("**I cannot rule out an incident in ads")


@pytest.mark.parametrize("seconds_since", [45, 60, 75])
async def test_an_incident_that_has_just_ended_is_not_its_own_rival(last_hour, seconds_since):
    text = findings_text(await last_hour("why did search fail?", 10 * MINUTE - seconds_since))

    assert "Likeliest cause: search" in text
    assert not re.search("You may mean|Two incidents|Something is wrong right now", text)
