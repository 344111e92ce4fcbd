"""The lab's faults, swept on real servers. benchmarks/sweep_faults.py runs them all."""

import asyncio
import re
import time
from dataclasses import replace

import pytest

from agent.parsing.inquiry import Inquiry
from agent.sweeper import Sweeper
from lab.fleet import fleet
from lab.programs import program
from lab.scenarios import SCENARIOS
from lab.shop.model import Effect, Event
from lab.sweeping import QUESTION, findings_text, scope_at, sources_of
from lab.world import world
from stores.types.telemetry import HOUR, MINUTE


async def sweeps(lab, *questions):
    async with sources_of(lab) as sources:
        sweeper = Sweeper(sources, {})
        return [await sweeper.sweep(Inquiry(each, scope_at(lab.start))) for each in questions]


async def test_a_config_change_is_blamed_and_gets_no_rollback(new_world):
    [sweep] = await sweeps(await new_world("config-change", live=False), QUESTION)
    assert "config change of shipping" in sweep.conclusion.text
    assert sweep.rollback is None


async def test_a_leak_is_named_before_it_hurts_with_the_time_that_is_left(new_world):
    lab = await new_world("memory-leak", live=False)
    async with sources_of(lab) as sources:
        earlier = scope_at(lab.start - 5 * MINUTE)
        early = await Sweeper(sources, {}).sweep(Inquiry(QUESTION, earlier))
    [late] = await sweeps(lab, QUESTION)

    assert "rollout of catalog.** Running out of memory since" in early.conclusion.text
    assert (early.confidence, early.rollback.name) == ("likely", "catalog")
    forecast = r"at 8\d% of its 512 MiB limit, .* reaches it in about [4-8] min"
    assert re.search(forecast, findings_text(early))
    assert "Slow since" in late.conclusion.text
    assert "of its 512 MiB limit" in findings_text(late)


async def test_rollouts_of_a_victim_or_after_the_onset_are_not_blamed(kubernetes):
    innocent = SCENARIOS["innocent-rollout"]
    too_late = Event("inventory", innocent.cause.ago - 35, rollout={"version": "4.0.4"})
    scenario = replace(innocent, background=(*innocent.background, too_late))
    async with world(scenario, kubernetes=kubernetes, namespace="innocent", live=False) as lab:
        [sweep] = await sweeps(lab, "why is checkout failing?")
    assert "Likeliest cause: inventory." in sweep.conclusion.text
    assert sweep.rollback is None
    assert "rollout of inventory (it came after the problem began)" in findings_text(sweep)
    assert "rollout of checkout (its trouble comes from inventory)" in findings_text(sweep)


async def test_kubernetes_alone_names_a_crash_loop_with_its_last_words(new_world):
    lab = await new_world("crash-loop", live=False)
    async with sources_of(lab) as sources:
        sweeper = Sweeper(replace(sources, metrics=None, traces=None), {})
        sweep = await sweeper.sweep(Inquiry(QUESTION, scope_at(lab.start)))
    assert (sweep.rollback.name, sweep.rollback.revision) == ("shipping", 1)
    assert "rates table has no column zone_id" in findings_text(sweep)


async def test_a_fault_in_staging_never_implicates_production():
    questions = ("is payment failing?", "is payment ok in prod?", "is billing down in prod?")
    async with world(SCENARIOS["staging-fault"], kubernetes=False, live=False) as lab:
        anywhere, in_prod, unknown = await sweeps(lab, *questions)
    assert anywhere.suspects[0].service == "payment"
    assert {suspect.namespace for suspect in anywhere.suspects} == {"shop-staging"}
    assert in_prod.verdict == "nothing_unusual"
    assert "Outside production: payment in shop-staging" in findings_text(in_prod)
    assert unknown.verdict == "no_data"
    assert unknown.conclusion.text.startswith("**I know no service called `billing`.**")


async def test_a_services_own_gauge_is_scored():
    async with world(SCENARIOS["queue-lag"].using("grpc"), kubernetes=False, live=False) as lab:
        [sweep] = await sweeps(lab, "checkout's emails are late")
    assert sweep.suspects[0].service == "notifier"
    assert "checkout is as usual" in findings_text(sweep)


async def test_a_past_episode_is_listed_and_can_be_asked_about():
    scenario = replace(SCENARIOS["past-episode"], history=9 * HOUR, step=60).using("istio")
    async with world(scenario, kubernetes=False, live=False) as lab:
        now, then = await sweeps(lab, QUESTION, "what broke about six hours ago?")
        async with sources_of(lab) as sources:
            soon = Inquiry("is shipping ok now?", scope_at(lab.truth.end + 3 * MINUTE))
            mended = await Sweeper(replace(sources, traces=None), {}).sweep(soon)
    assert mended.conclusion.text.startswith("**shipping is back to normal:** error rate")
    assert now.verdict == "nothing_unusual"
    assert "Earlier, about" in findings_text(now)
    assert then.suspects[0].service == "shipping"
    assert (then.onset, then.end) == pytest.approx((lab.truth.onset, lab.truth.end), abs=3 * MINUTE)


async def test_trouble_older_than_the_window_is_not_taken_for_normal():
    slow = SCENARIOS["slow-dependency"].using("micrometer")
    scenario = replace(slow, cause=replace(slow.cause, ago=2 * HOUR), history=5 * HOUR, step=60)
    async with world(scenario, kubernetes=False, live=False) as lab:
        [sweep] = await sweeps(lab, QUESTION)
    assert sweep.suspects[0].service == "inventory"
    assert sweep.onset == pytest.approx(lab.truth.onset, abs=3 * MINUTE)


async def test_an_untidy_fleet_has_no_suspect_until_a_fault_strikes():
    """The short form of benchmarks/sweep_healthy.py."""
    scenario = fleet(40, series=3000, history=2 * HOUR, fault=Effect(delay=0.4))
    async with world(scenario, kubernetes=False, live=False) as lab, sources_of(lab) as sources:
        sweeper = Sweeper(sources, {})
        moments = [lab.start - minutes * MINUTE for minutes in (0, 12, 23, 37)]
        struck, *before = [await sweeper.sweep(Inquiry(QUESTION, scope_at(at))) for at in moments]
        inventory = await sweeper.inventory(scope_at(lab.start), struck.suspects)
    assert struck.suspects[0].service == lab.truth.culprit
    assert {sweep.verdict for sweep in before} == {"nothing_unusual"}
    assert len(findings_text(struck) + inventory) < 7000


async def test_a_glaring_fault_is_found_in_its_first_minute():
    bad = SCENARIOS["bad-rollout"]
    scenario = replace(bad, cause=replace(bad.cause, ago=31))
    async with world(scenario, kubernetes=False, live=False) as lab:
        [sweep] = await sweeps(lab, "why is checkout failing?")
    assert sweep.suspects[0].service == "payment"


async def test_a_rollout_that_was_rolled_back_is_not_offered_again(new_world):
    lab = await new_world("bad-rollout", live=False)
    undo = ("--kubeconfig", lab.kubernetes.kubeconfig, "-n", lab.namespace, "rollout", "undo")
    kubectl = await asyncio.create_subprocess_exec(
        await program("kubectl"), *undo, "deploy/payment"
    )
    assert await kubectl.wait() == 0
    await lab.kubernetes.rolled_out(lab.namespace, "payment")
    async with sources_of(lab) as sources:
        sweep = await Sweeper(sources, {}).sweep(Inquiry(QUESTION, scope_at(time.time() + 1)))
    assert sweep.conclusion.text.startswith("**Rolled back at")
    assert sweep.rollback is None
