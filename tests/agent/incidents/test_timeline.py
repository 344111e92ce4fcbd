"""Summary and postmortem say what happened, in order, and measure how it stands now."""

import sys
from dataclasses import replace
from pathlib import Path

from aiohttp import web

from agent.incidents.episodes import ThreadEpisode
from agent.incidents.record import _impact
from benchmarks.timeline.judge import Facts, contradictions
from lab.sweeping import scope_at
from stores.types.telemetry import Window
from tests.agent.shortcuts.test_outdated_findings import ONGOING
from tests.running import ask, run_program
from tests.stores.servers import answering

ROOT = Path(__file__).parents[3]


async def test_a_random_incident_is_told_as_it_happened():
    """In a process of its own, whose clock it moves. This seed has a relapse and a restart."""
    run = ("-m", "benchmarks.timeline", "--runs", "1", "--steps", "6", "--seed", "322")
    code, out, errors = await run_program(sys.executable, *run, env={"PYTHONPATH": str(ROOT)})

    assert code == 0, out + errors
    assert "0 with a contradiction" in out


def test_the_judge_of_those_runs_finds_each_kind_of_false_record():
    facts = Facts(
        now=1800,
        faults={"payment": [Window(60, 600), Window(1200, 1800)], "cart": []},
        releases=[50],
        actions=[("cart", 590), ("payment", 595)],
        given="a cut cable",
        forgotten=[],
    )
    summary = "- **Cause:** payment\n- **Now:** over since 00:10."
    moments = [
        "00:01:00** The trouble began in payment.",
        "00:10:30** The trouble in payment ended, after 10 min.",
        "00:11:00** Restart `cart`: recovered.",
    ]
    postmortem = "\n- **".join([summary, *moments])

    assert set(contradictions(summary, postmortem, facts)) == {
        "good news while payment fails",
        "the given cause is lost: a cut cable",
        "payment failed at 00:21:15, in no episode",
        "the first rollout is missing",
        "credit for what ended no fault: Restart `cart`: recovered.",
    }


async def test_a_sweep_that_finds_no_symptom_starts_no_second_episode(new_core, shop, monkeypatch):
    core = await new_core(**shop.env)
    await ask(core, "why is checkout failing?")
    sweep = core.deps.sweeper.sweep

    async def without_symptom(inquiry):
        return replace(await sweep(inquiry), symptom=None)

    monkeypatch.setattr(core.deps.sweeper, "sweep", without_symptom)
    for text in ("what is wrong now?", "restart payment"):
        await ask(core, text)
    timeline = await core.deps.timelines.of("terminal:test")

    assert (len(timeline.incidents), len(timeline.histories)) == (2, 1)
    assert timeline.proposals[-1].symptom


async def test_the_impact_is_unknown_while_nothing_can_be_read(new_core):
    async def unavailable(_):
        return web.Response(status=503)

    async with answering(unavailable) as url:
        core = await new_core(PROMETHEUS_URL=url)
        await ask(core, "what is wrong?")
        summary, draft = [(await ask(core, text)).answer.text for text in ("summary", "postmortem")]

    for text in (summary, draft):
        assert "**Impact:** unknown: Prometheus could not be read." in text
        assert "I may have missed a problem" in text


async def test_alerts_shows_the_alert_that_another_bot_posted(start_bot, slack):
    await start_bot()
    root = slack.alert("[FIRING:1] HighErrorRate checkout")

    listed = await slack.wait_for("Another bot", thread=slack.mention("alerts", thread=root))

    assert "HighErrorRate checkout" in listed.visible


def test_a_later_episode_that_no_sweep_saw_is_not_given_the_first_ones_cause():
    episodes = [ThreadEpisode(600, 900, ONGOING), ThreadEpisode(1500, 1800, ONGOING, False)]

    first, *_ = _impact(episodes, scope_at(2000))

    assert first.endswith("to 00:15, and again from 00:25 to 00:30 (cause not checked).")
