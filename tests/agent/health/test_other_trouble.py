"""One symptom's end is no recovery while other trouble of its incident goes on."""

import time
from dataclasses import replace

import pytest

from agent.incidents.alerts import Alert
from lab.servers.prometheus import prometheus
from tests.agent.sweep.counters import AGES, counter, gauge, requests, timed, write_series
from tests.running import Outcome, question

FAILING = (AGES <= 1200) & (AGES > 300)
SINCE_THE_ONSET = AGES <= 1200
SINCE_THE_FIX = AGES <= 300


def service(name, bad=0, seconds=0.4):
    labels = {"app": name}
    return [
        *requests(name, good=50 - bad, bad=bad),
        *timed("http_request_duration_seconds", labels, 50, seconds),
    ]


def crashing(name):
    labels = {"namespace": "", "pod": f"{name}-5d9f7c6b8d-x2x4z", "container": name}
    waiting = labels | {"reason": "CrashLoopBackOff"}
    return [
        counter("kube_pod_container_status_restarts_total", labels, SINCE_THE_FIX / 30),
        gauge("kube_pod_container_status_waiting_reason", waiting, 1, scraped=SINCE_THE_FIX),
    ]


def firing(name):
    labels = {"alertname": "Backlog", "alertstate": "firing", "service": name}
    return [gauge("ALERTS", labels, 1, scraped=SINCE_THE_FIX)]


WEB = service("web", 25 * FAILING)
CASES = {
    "nothing": ([*WEB, *service("cart")], ""),
    "latency that rose with the fix": (
        service("web", 25 * FAILING, 0.4 + SINCE_THE_FIX),
        "But web's mean latency is 1.4",
    ),
    "a crash loop": ([*WEB, *crashing("web")], "But web"),
    "another service": (
        [*WEB, *service("cart", seconds=0.4 + SINCE_THE_ONSET)],
        "But cart's mean latency is 1.4",
    ),
    "another service's alert": (
        [*WEB, *service("cart", seconds=0.4 + FAILING), *firing("cart")],
        "`Backlog` is firing",
    ),
    "a new incident": (
        [*WEB, *service("cart", 10 * SINCE_THE_FIX)],
        "Elsewhere, cart's error rate is 20%",
    ),
}


@pytest.fixture
async def thread(new_core):
    """`await thread(series)` asks during the trouble, and gives a way to ask after it."""
    async with prometheus() as server:

        async def start(series, alert=None):
            now = int(time.time())
            await write_series(server, series, now)
            core = await new_core(PROMETHEUS_URL=server.url)

            async def say(text, at=now):
                said = Outcome([])
                asked = replace(question(text), at=at, alert=alert)
                await core.agent.answer(asked, said.events.append)
                return "\n".join(each.text for each in said.events if hasattr(each, "evidence"))

            assert "Likeliest cause: web" in await say("what is wrong?", now - 360)
            return say

        yield start


@pytest.mark.parametrize("case", CASES)
async def test_good_news_takes_in_the_whole_incident(thread, case):
    series, doubt = CASES[case]
    say = await thread(series)
    still, summary, watch = [
        await say(text) for text in ("is it still failing?", "summary", "tell me when it recovers")
    ]

    assert all(doubt in each for each in (still, summary, watch)), (still, summary, watch)
    assert ("**It has recovered.**" in still) == (not doubt)
    is_over = not doubt or doubt.startswith("Elsewhere")
    assert ("over since" in summary, "recovered already" in watch) == (is_over, not doubt)


async def test_an_alert_that_only_its_sender_can_evaluate_is_no_all_clear(thread):
    alert = Alert(name="Synthetics", started_at=time.time() - 900, labels={"service": "web"})
    say = await thread(WEB, alert)

    still = await say("is it still failing?")

    assert "**It has recovered.**" not in still
    assert "I have not seen the alert `Synthetics` end" in still
