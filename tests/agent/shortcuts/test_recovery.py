"""A question about recovery gets a yes, a no or "I cannot tell" about the thread's incident."""

import time
from contextlib import AsyncExitStack
from dataclasses import replace

import numpy as np
import pytest

from agent.events import Findings
from lab.servers.loki import loki
from lab.servers.prometheus import prometheus
from tests.agent.sweep.counters import AGES, gauge, requests, write_series
from tests.running import Outcome, question
from tests.stores.servers import needs

YES, NO = "**It has recovered.**", "**It is still going on.**"
UNSURE = "**I cannot tell yet whether it is over.**"
# In seconds before the end of the data.
ONSET, FIX = 900, 600
DURING = (AGES <= ONSET) & (AGES > FIX)
SINCE_THE_FIX = AGES <= FIX
OLDER_INCIDENT = requests("cart", bad=50 * ((AGES <= 1800) & (AGES > 1500)))


def mailer(afterwards=50, **more):
    return requests("mailer", good=np.select([DURING, SINCE_THE_FIX], [0, afterwards], 50), **more)


def error_lines(now, silent_for=0):
    def stream(app, lines):
        values = [[str(int((now - ago) * 1e9)), line] for ago, line in sorted(lines, reverse=True)]
        return {"stream": {"app": app}, "values": values}

    served = [(ago, "INFO served") for ago in range(1, 4000, 5)]
    errors = [(ago + 0.5, "ERROR limiting requests") for ago in range(FIX, ONSET)]
    own = [line for line in (*served, *errors) if line[0] > silent_for]
    return [stream("gateway", own), stream("cart", served)]


@pytest.fixture
async def thread(new_core):
    """`await thread(series)` gives `say(text, seconds_ago)`."""
    async with AsyncExitStack() as stack:

        async def start(series, streams=None):
            now, server = int(time.time()), await stack.enter_async_context(prometheus())
            await write_series(server, series, now)
            env = {"PROMETHEUS_URL": server.url}
            if streams:
                needs("loki")
                logs = await stack.enter_async_context(loki())
                await logs.write(streams(now))
                env["LOKI_URL"] = logs.url
            core = await new_core(**env)

            async def say(text, ago=0):
                said = Outcome([])
                await core.agent.answer(replace(question(text), at=now - ago), said.events.append)
                return said

            return say

        yield start


async def test_lost_traffic_is_followed_to_its_end(thread):
    say = await thread([*mailer(), *OLDER_INCIDENT])
    assert "mailer has lost" in (await say("what is wrong?", FIX + 60)).findings.text

    still = await say("is it still failing?", FIX + 30)
    assert still.answer.text.startswith(NO)
    assert still.answer.evidence
    for text in ("has it recovered?", "is it over?", "is mailer back to normal?"):
        over = await say(text)
        assert over.answer.text.startswith(YES)
        assert "mailer had lost" in over.answer.text
        assert "cart" not in over.answer.text
        assert not over.only(Findings)
    assert (await say("how long did it last?")).answer.text.startswith("**From ")
    assert (await say("is anything still failing?")).only(Findings)


ALERT = {"alertname": "Backlog", "alertstate": "firing", "service": "mailer"}
NO_RECOVERIES = {
    "the traffic stays away": (mailer(0), NO, "lost"),
    "a part of it comes back": (mailer(20), NO, "lost"),
    "it comes back failing": (mailer(25, bad=25 * SINCE_THE_FIX), NO, "error rate"),
    "its metrics stop": (mailer(scraped=AGES > 300), UNSURE, "no requests"),
    "an alert fires": ([*mailer(), gauge("ALERTS", ALERT, 1, scraped=AGES < 300)], "", "Backlog"),
    "another service fails": (
        [*mailer(), *requests("web", bad=50 * (AGES < 200))],
        "**That symptom is gone, but this is no all-clear.**",
        "Elsewhere, web",
    ),
}


@pytest.mark.parametrize("case", NO_RECOVERIES)
async def test_lost_traffic_gets_no_all_clear_without_proof(thread, case):
    series, opening, reason = NO_RECOVERIES[case]
    say = await thread([*series, *OLDER_INCIDENT])
    await say("what is wrong?", FIX + 60)

    answer = (await say("has it recovered?")).answer.text

    assert answer.startswith(opening or (NO, UNSURE))
    assert reason in answer


async def test_error_lines_are_followed_to_their_end(thread):
    say = await thread(OLDER_INCIDENT, error_lines)
    assert "cause: gateway" in (await say("what is wrong?", FIX + 60)).findings.text

    for ago, opening in ((FIX + 30, NO), (FIX - 50, UNSURE), (FIX - 90, UNSURE), (0, YES)):
        answer = (await say("has it recovered?", ago)).answer.text
        assert answer.startswith(opening), (ago, answer)
        assert "gateway: error lines" in answer


async def test_error_lines_that_stop_with_all_other_lines_are_no_recovery(thread):
    say = await thread(OLDER_INCIDENT, lambda now: error_lines(now, silent_for=FIX))
    await say("what is wrong?", FIX + 60)

    answer = (await say("has it recovered?", FIX - 200)).answer.text

    assert answer.startswith(UNSURE)
    assert "no fresh data for gateway (log lines)" in answer


async def test_a_symptom_that_cannot_be_measured_is_no_answer_either_way(thread):
    say = await thread([*requests("web", bad=50 * DURING, scraped=AGES > 300), *OLDER_INCIDENT])
    await say("what is wrong?", FIX + 60)

    answer = (await say("has it recovered?")).answer.text

    assert answer.startswith(f"{UNSURE} There is no fresh data for web")
