"""Alerts open threads, through the real port, inbox and Bolt app."""

import asyncio
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import select

from bot.alerts.dispatcher import STORM_THREADS
from bot.alerts.webhook import alerts_route
from bot.config.errors import ConfigError
from lab.alerting import alert, alert_threads, resolved, storm
from lab.scenarios import SCENARIOS
from lab.shop.model import Effect, Event
from lab.slack import CHANNEL, PRIVATE_CHANNEL, SHARED_CHANNEL
from lab.world import world
from stores.db.posts import posts
from stores.db.retention import expire
from tests.forked import ForkedBot
from tests.running import idle

RECORDED = Path(__file__).parents[2] / "recorded" / "alertmanager"


def recorded(name):
    return json.loads((RECORDED / f"{name}.json").read_text())["request"]["body"]


async def test_a_group_has_one_thread_through_repeats_and_resolution(
    start_alerting, sender, slack, model
):
    model.script = ["I looked."]
    core = await start_alerting(**model.env)
    for name in ("webhook-firing", "webhook-firing", "webhook-resolved", "webhook-resolved"):
        assert (await sender.post(json.dumps(recorded(name)).encode())).status_code == 202
        await idle(core, slack)

    (root,) = alert_threads(slack)
    said = [each.visible for each in slack.replies(root) if not each.deleted]
    assert root.visible.startswith("✅ *HighErrorRate*: resolved")
    assert [text.startswith("*All 2 alerts resolved") for text in said] == [False, False, True]
    assert "shop_error_ratio > 0.05" in model.requests[0].text
    assert "service=payment" in model.requests[0].text

    await expire(core.database, core.checkpoints, 0)
    assert not await core.deps.episodes.active(CHANNEL, 0)
    assert not await core.database.execute(select(posts))


async def test_bad_requests_get_a_4xx_and_harm_nothing(start_alerting, sender, slack):
    core = await start_alerting()
    good = json.dumps(recorded("webhook-firing")).encode()
    for header in ("", "Bearer", "Bearer wrong", "Basic correct-horse", "Bearer é"):
        assert (await sender.post(good, header)).status_code == 401
    bodies = [
        b"[]",
        good[:-20],
        b"\xff\xfd{}",
        b'{"alerts":' + b"[" * 100_000,
        b'{"groupKey": "g", "alerts": []}',
        good.replace(b'"critical"', b"7"),
        good.replace(b'"critical"', rb'"\ud800"'),
        good.replace(b"2027-01-02T", b"soon"),
        json.dumps(recorded("slack-firing")).encode(),
    ]
    assert {(await sender.post(body)).status_code for body in bodies} == {400}
    await idle(core, slack)
    assert not alert_threads(slack)

    assert (await sender.post(b"\xef\xbb\xbf" + good)).status_code == 202
    await slack.wait_for("payment is failing charges")


async def test_without_a_secret_there_is_no_intake(start_alerting, sender):
    await start_alerting(ONCALL_ALERT_SECRET="")

    assert (await sender.post(b"{}", "Bearer")).status_code == 404


@pytest.mark.parametrize(
    ("env", "named"),
    [
        ({}, "need ONCALL_ALERT_CHANNEL"),
        ({"ONCALL_ALERT_CHANNEL": "C1"}, "no PORT"),
        ({"ONCALL_ALERT_CHANNEL": "C1", "ONCALL_CHANNELS": "C2"}, "not among ONCALL_CHANNELS"),
    ],
)
async def test_settings_under_which_alerts_would_vanish_are_named(new_core, env, named):
    with pytest.raises(ConfigError, match=named):
        alerts_route(await new_core(ONCALL_ALERT_SECRET="secret", **env))


async def test_a_grafana_alert_stays_text_and_its_secrets_are_never_stored(
    start_alerting, sender, slack
):
    core = await start_alerting()
    sent = alert("<!channel> *x*", db_password="hunter2hunter2", __alert_rule_uid__="u1") | {
        "annotations": {"summary": "see <https://a.example|this>, postgres://u:hunter2hunter2@db"},
        "generatorURL": "https://grafana.example/alerting/grafana/u1/view?orgId=1",
        "values": {"B": 22.5},
    }
    await sender.send(sent)
    await idle(core, slack)

    (root,) = alert_threads(slack)
    assert "channel" in root.visible
    assert not root.pings
    assert not root.links
    assert "hunter2" not in slack.transcript()
    assert not any(b"hunter2" in file.read_bytes() for file in Path().glob("oncall.db*"))  # noqa: ASYNC240


async def test_routes_pick_the_channel_and_one_that_is_barred_gives_way_to_the_default(
    start_alerting, sender, slack, tmp_path
):
    (tmp_path / "oncall.toml").write_text(f"""
        [[alerts.routes]]
        match = {{ team = ["payments", "billing"] }}
        channel = "{PRIVATE_CHANNEL}"
        [[alerts.routes]]
        match = {{ team = "partners" }}
        channel = "{SHARED_CHANNEL}"
        [[alerts.routes]]
        match = {{ team = "gone" }}
        channel = "C0DELETED"
    """)
    core = await start_alerting()
    await sender.send(alert("A", team="billing"), alert("B"))
    await sender.send(alert("C", team="partners"))
    await sender.send(alert("D", team="gone"))
    await idle(core, slack)

    channels = {each.visible.split("*")[1]: each.channel for each in alert_threads(slack)}
    assert channels == {"A": PRIVATE_CHANNEL, "B": CHANNEL, "C": CHANNEL, "D": CHANNEL}


async def test_a_flapping_alert_is_reported_once_as_such(start_alerting, sender, slack):
    core = await start_alerting()
    for _ in range(4):
        firing = alert()
        for each in (firing, resolved(firing)):
            await sender.send(each)
            await idle(core, slack)

    (root,) = alert_threads(slack)
    news = re.findall("alert resolved|Now firing|Flapping", slack.transcript(root))
    assert news == ["alert resolved", "Now firing", "alert resolved", "Flapping"]


async def test_other_bots_alerts_count_only_where_a_channel_opts_in(
    start_alerting, slack, tmp_path
):
    (tmp_path / "oncall.toml").write_text(f"[channels.{CHANNEL}]\nalerts = true")
    core = await start_alerting()
    firing, over = (
        recorded(f"slack-{name}")["attachments"][0]["title"] for name in ("firing", "resolved")
    )
    slack.delivery.copies = 2
    root, elsewhere = slack.alert(firing), slack.alert(firing, channel=PRIVATE_CHANNEL)
    await idle(core, slack)
    others = [slack.alert(firing.replace(":2]", ":3]")), slack.alert(over), slack.say("hello")]
    await idle(core, slack)

    _, resolution = (each for each in slack.replies(root) if not each.deleted)
    assert "The alert resolved" in resolution.visible
    assert not any(slack.replies(each) for each in (elsewhere, *others))


async def test_a_storm_gathers_by_cause_and_an_unrelated_fault_gets_its_own_thread(
    start_alerting, sender, slack, model
):
    bad = SCENARIOS["bad-rollout"]
    other = Event("notifier", 200, Effect(errors=0.2, message="SMTP relay refused"))
    model.script = lambda _: "I looked."
    async with world(replace(bad, background=(other,)), kubernetes=False, live=False) as shop:
        core = await start_alerting(**shop.env, **model.env)
        alerts = storm(60, "shop")
        alerts.insert(30, alert(service="notifier", namespace="shop"))
        for each in alerts:
            await sender.send(each)
        await idle(core, slack)
        gathered, unrelated = alert_threads(slack)
        slack.mention("alerts", thread=gathered)
        listed = await slack.wait_for("[file: alerts.md]", thread=gathered)

    assert "60 alerts firing" in gathered.visible
    assert all(f"instance=zone-{n} ".encode() in listed.files[0].content for n in range(60))
    assert "cause: payment" in slack.transcript(gathered)
    assert "cause: notifier" in slack.transcript(unrelated)
    assert len(model.requests) == 2


async def test_alerts_outlive_a_crash_in_the_middle_of_posting(sender, slack, tmp_path):
    slack.delay_response("chat.postMessage", 30)
    async with ForkedBot(slack.env | sender.env, tmp_path) as bot:
        await sender.send(alert("First"))
        await slack.wait_for("First")
        await sender.send(alert("Second"))
        await bot.kill()
        await bot.start()
        await slack.wait_for("[Show work]", thread=await slack.wait_for("Second"))
        await slack.wait_for("[Show work]", thread=await slack.wait_for("First"))

    assert len(alert_threads(slack)) == 2


async def test_a_storm_that_nothing_explains_is_capped_across_replicas(
    start_alerting, start_bot, sender, slack, model, postgres_url
):
    model.script = lambda _: "I looked."
    env = {"DATABASE_URL": postgres_url, **model.env}
    core = await start_alerting(**env)
    await start_bot(**env)
    await asyncio.gather(*(sender.send(alert("DiskFull", node=f"n{n}")) for n in range(30)))
    await idle(core, slack)

    roots = alert_threads(slack)
    assert len(roots) == STORM_THREADS
    assert sum(int(each.visible.split(": ")[1].split()[0]) for each in roots) == 30
    assert len(model.requests) == 3
