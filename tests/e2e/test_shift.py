"""A whole shift, through the real `oncall serve` process and real servers."""

import re
from contextlib import AsyncExitStack

from markdown_it import MarkdownIt

from lab.alerting import SECRET, alert, alert_threads, resolved
from lab.servers.alertmanager import alertmanager, alertmanager_program
from lab.slack import APPROVER, RESPONDER
from tests.forked import ForkedBot


async def test_from_the_alert_to_the_postmortem(new_world, sender, slack, tmp_path):
    """With no model. Where Alertmanager is not installed, the test sends its webhooks."""
    env = {"GRAFANA_URL": "https://grafana.example", "ONCALL_APPROVERS": APPROVER}
    async with AsyncExitStack() as stack:
        real = alertmanager_program() and await stack.enter_async_context(
            alertmanager(sender.url, token=SECRET)
        )
        shop = await new_world(alertmanager_url=real)
        env |= shop.env | slack.env | sender.env
        bot = await stack.enter_async_context(ForkedBot(env, tmp_path))
        firing = alert(service="checkout", namespace=shop.namespace)
        if not real:
            await sender.send(firing)

        root = await slack.wait_for("firing since")
        findings = await slack.wait_for("rollout of payment", thread=root)
        card = await slack.wait_for("[Approve]", thread=root)
        slack.click(findings, "Right", user=RESPONDER)
        slack.mention("Tell me when it recovers.", thread=root)
        await slack.wait_for("I will post here", thread=root)

        await bot.kill()
        await bot.start()
        slack.click(card, "Approve")
        watched = await slack.wait_for(lambda m: m.pings and m.bot_id, thread=card, within=60)
        await slack.wait_for("Recovered.", thread=root, within=60)
        if not real:
            await sender.send(resolved(firing))
        await slack.wait_for("resolved at", thread=root, within=90)
        slack.mention("summary", thread=root)
        summary = await slack.wait_for("Impact:", thread=root)
        slack.mention("postmortem", thread=root)
        (file,) = (await slack.wait_for("[file: postmortem", thread=root)).files
        later = await slack.wait_for("cause", thread=slack.mention("why did checkout fail?"))

    assert "This fixed it: Roll back `payment`" in later.visible
    assert alert_threads(slack) == [root]
    assert watched.pings == [f"@{RESPONDER}"]
    assert re.search("Recovered|Back to normal", watched.visible)
    assert len(summary.visible.splitlines()) <= 10
    assert re.search(r"Cause:.*payment.*Tried:.*recovered.*Open:\W+nothing", summary.visible, re.S)

    text = file.content.decode()
    timeline = text.partition("## Timeline")[2]
    story = "rolled out.*began.*fired.*Findings.*Approved.*Applied.*recovered"
    assert re.search(story, timeline, re.DOTALL)
    assert "The last alert resolved" in timeline
    assert 'href="https://grafana.example/explore' in MarkdownIt().render(text)
    assert not re.search(r"\[e\d+\](?!\()|U0|approver|responder[^ .]", text)
    assert "Traceback" not in bot.log
