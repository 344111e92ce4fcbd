"""Which action a recovery is put down to, and how soon bad news comes. Prometheus is real."""

from dataclasses import replace

import numpy as np
import pytest

from agent.actions import Status, news, outcome
from lab.servers.remote_write import Samples
from stores.types.evidence import RuleCheck, Symptom
from stores.types.telemetry import Entity

LOOKBACK = 30


@pytest.fixture
async def errors(site, metrics):
    """`await errors((-300, 10))`: web fails in those periods, counted in seconds from now."""
    server, client = metrics
    site.configure(metrics=client)
    await site.release("app:1", "app:2")
    site.skew = -1500

    async def symptom(*periods, sparse_until=-9999, scrape=1, gap=(0, 0)):
        now, ages = site.ledger.clock(), np.arange(-1500, 600)
        failing = np.any([ages > 9999, *((a <= ages) & (ages < b) for a, b in periods)], axis=0)
        counts = np.cumsum([4 * failing, np.full(len(ages), 10)], axis=1)
        kept = np.where(ages >= sparse_until, ages % scrape == 0, ages % 30 == 0)
        kept &= (ages < gap[0]) | (ages >= gap[1])
        names = [{"__name__": f"{n}_total", "app": site.namespace} for n in ("errors", "requests")]
        await server.write([Samples(names, now + ages[kept], counts[:, kept])])
        rates = (f'rate({n["__name__"]}{{app="{site.namespace}"}}[{LOOKBACK}s])' for n in names)
        web = Entity("web", site.namespace)
        found = Symptom(web, "error rate", " / ".join(rates), "ratio", 0.001, 0.4, LOOKBACK)
        return replace(found, onset=now + periods[0][0] if periods else None, suspects=(web,))

    return symptom


async def written(site, action, symptom, target="web", **given):
    proposal = await site.propose(action, target, symptom=symptom, **given)
    await site.click(proposal)
    return await site.finish(proposal, Status.MEASURING)


@pytest.mark.parametrize("order", [1, -1], ids=["bystanders first", "the fix first"])
async def test_of_three_actions_only_the_one_on_the_suspect_is_credited(site, errors, order):
    for name in ("cart", "checkout"):
        await site.release("app:1", name=name)
    symptom = await errors((-300, 60))
    made = [
        await written(site, "scale", symptom, "cart", replicas=1),
        await written(site, "restart", symptom, "checkout"),
        await written(site, "rollback", symptom),
    ]
    site.skew += 120
    scale, restart, rollback = [await site.advance(each) for each in made[::order]][::order]

    assert [each.announces_recovery for each in (scale, restart, rollback)] == [False, False, True]
    assert [each.is_fix for each in (scale, restart, rollback)] == [False, False, True]
    assert "**Applied.** The trouble ended after another action: Roll back `web`" in outcome(scale)
    assert "Recovered" not in outcome(restart)


async def test_an_action_elsewhere_gets_no_credit_even_when_it_is_the_only_one(site, errors):
    await site.release("app:1", name="cart")
    restart = await written(site, "restart", await errors((-300, 60)), "cart")
    site.skew += 120

    said = outcome(await site.advance(restart))

    assert "**Back to normal, but I cannot tell whether this helped.**" in said
    assert "The trouble was in web, and this did not act on it." in said


@pytest.mark.parametrize(("gap", "says"), [(0, "may have fixed it: Restart"), (90, "Recovered")])
async def test_two_actions_on_the_suspect_are_told_apart_only_if_time_allows(
    site, errors, gap, says
):
    symptom = await errors((-300, 150))
    restart = await written(site, "restart", symptom)
    site.skew += gap
    rollback = await written(site, "rollback", symptom)
    site.skew += 200 - gap

    assert not (await site.advance(restart)).is_fix
    assert says in outcome(await site.advance(rollback))


def as_rule(symptom, threshold):
    rule = RuleCheck("HighErrorRate", f"{symptom.query} > {threshold}", is_symptom=True)
    return replace(symptom, normal=0, during=0, rule=rule)


@pytest.mark.parametrize(
    ("threshold", "says"),
    [
        (None, "**Applied.** web error rate was normal, and still is: 0%."),
        (0.05, "**Applied.** The condition of `HighErrorRate` was not met before"),
    ],
    ids=["signal", "rule"],
)
async def test_an_action_while_all_is_well_is_only_applied(site, errors, threshold, says):
    symptom = await errors((-600, -300))
    restart = await written(site, "restart", as_rule(symptom, threshold) if threshold else symptom)
    site.skew += 60

    done = await site.advance(restart)

    assert says in outcome(done)
    assert not done.is_fix


@pytest.mark.parametrize("threshold", [None, 0.05], ids=["signal", "rule"])
@pytest.mark.parametrize(
    ("end", "gap"), [(-20, (0, 0)), (-200, (-100, 10))], ids=["already falling", "no data then"]
)
async def test_a_symptom_is_said_to_have_been_normal_only_if_it_was_measured_so(
    site, errors, end, gap, threshold
):
    symptom = await errors((-600, end), gap=gap)
    restart = await written(site, "restart", as_rule(symptom, threshold) if threshold else symptom)
    site.skew += 90

    said = outcome(await site.advance(restart))

    assert "**Applied. Could not tell whether it helped.**" in said
    assert "The trouble may have ended before this was applied." in said


async def test_a_quick_fix_is_credited_though_the_rate_has_few_samples(site, errors):
    """The rate is normal 10 s after the write, which is less than half of its window."""
    symptom = await errors((-300, 1), scrape=14)
    site.skew += 6
    rollback = await written(site, "rollback", symptom)
    site.skew += 90

    assert "**Recovered.** web error rate: 40% before" in outcome(await site.advance(rollback))


async def test_a_fix_is_credited_though_its_rule_was_only_just_met(site, errors):
    rollback = await written(site, "rollback", as_rule(await errors((-300, 5)), 0.35))
    site.skew += 90

    assert (await site.advance(rollback)).is_fix


async def test_a_fix_is_credited_though_the_bot_learns_late_that_it_was_written(site, errors):
    rollback = await site.propose("rollback", symptom=await errors((-300, 10)))
    await site.lose_write(rollback, arrives=True)
    site.skew += 120
    await site.finish(rollback, Status.MEASURING)
    site.skew += 60

    assert (await site.advance(rollback)).is_fix


@pytest.mark.parametrize(
    ("image", "stage"), [("app:2", "measuring"), ("app:crash-loop", "following")]
)
async def test_a_relapse_is_told_as_soon_as_it_shows(site, errors, image, stage):
    await site.release(image, "app:3")
    await site.release("app:3", replicas=1)
    proposal = await site.propose("rollback", symptom=await errors((-600, -300), (30, 600)))
    await site.click(proposal)
    await site.finish(proposal, Status.MEASURING if stage == "measuring" else Status.APPLIED)
    assert not (await site.advance(proposal)).bad_news
    site.skew += 50

    told = news(await site.advance(proposal))

    assert told.text.startswith("**Applied, and the trouble is back.** web error rate: 0% before")
    assert f"I keep {stage}" in told.text
    assert told.evidence


async def test_an_action_that_does_not_help_says_so_long_before_it_is_given_up(site, errors):
    restart = await written(site, "restart", await errors((-300, 600)))
    site.skew += LOOKBACK + 20

    assert "not recovered so far.** web error rate: still 40%" in outcome(
        await site.advance(restart)
    )


@pytest.mark.parametrize("sparse_until", [-9999, -60], ids=["steady", "scraped less often before"])
async def test_the_link_of_a_recovery_shows_normal_then_the_fault_then_normal(
    site, errors, metrics, sparse_until
):
    symptom = await errors((-1000, 30), sparse_until=sparse_until)
    rollback = await written(site, "rollback", symptom)
    site.skew += 70

    link = (await site.advance(rollback)).measured
    (line,) = (await metrics[1].range(link.text, link.window, link.window.seconds / 250)).series

    assert [line.values[0], round(line.values.max(), 1), line.values[-1]] == [0, 0.4, 0]
