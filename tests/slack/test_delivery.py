"""Answers arrive once, whatever Slack, the database or our own code does."""

import httpx
import pytest

from bot import worker
from lab.process import free_port
from lab.tasks import until
from stores.db.database import DatabaseDown
from tests.running import idle


def count(slack, root, text):
    return sum(text in each.visible for each in slack.replies(root))


@pytest.mark.parametrize(
    "fault",
    [
        lambda slack: slack.drop_response("chat.postMessage", times=2),
        lambda slack: slack.fail("chat.postMessage", "ratelimited", status=429),
        lambda slack: slack.fail("chat.postMessage", status=500, times=2),
        lambda slack: slack.fail("chat.postMessage", "invalid_blocks", times=1),
        lambda slack: slack.fail("reactions.add", "missing_scope"),
    ],
)
async def test_a_post_goes_out_once_through_slacks_failures(bot, slack, fault):
    fault(slack)
    root = slack.mention("why?")
    await idle(bot, slack)

    assert count(slack, root, "Heard: why?") == 1
    assert len({each.metadata["event_payload"]["key"] for each in slack.replies(root)}) == len(
        slack.replies(root)
    )


async def test_what_was_said_during_an_outage_is_picked_up(bot, slack):
    known = slack.mention("one")
    alert = slack.alert("[FIRING:1] Down")
    await idle(bot, slack)
    async with slack.outage():
        slack.mention("two", thread=known)
        slack.mention("three", thread=alert)
        new = slack.mention("four")

    for root, text in [(known, "two"), (alert, "three"), (new, "four")]:
        await slack.wait_for(f"Heard: {text}", thread=root)
    await idle(bot, slack)
    assert count(slack, known, "Heard") == 2


async def test_a_question_that_cannot_be_stored_is_not_acknowledged(bot, slack, monkeypatch):
    async def down(*_):
        raise DatabaseDown

    slack.delivery.ack_timeout, slack.delivery.retry_delays = 0.3, ()
    monkeypatch.setattr(bot.inbox, "add", down)
    slack.mention("why?")
    await slack.delivery.settled()

    assert [each.ack_seconds for each in slack.delivery.envelopes] == [None, None]


async def test_a_turn_that_keeps_failing_is_set_aside_and_said_so(bot, slack, monkeypatch):
    async def bug(_):
        raise ZeroDivisionError

    monkeypatch.setattr(worker, "MOST_ATTEMPTS", 2)
    with monkeypatch.context() as broken:
        broken.setattr(bot.kit.sweeper, "sweep", bug)
        root = slack.mention("one")
        notice = await slack.wait_for("set it aside", thread=root)

    assert "ZeroDivisionError" not in notice.visible
    assert await slack.wait_for("Heard: two", thread=slack.mention("two", thread=root))


async def test_http_events_work_and_need_a_signature(start_bot, slack, echo):
    port = free_port()
    await start_bot(**echo.env, **slack.use_http(port), SLACK_APP_TOKEN="")
    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}") as http:
        await slack.wait_for("Heard: why?", thread=slack.mention("why?"))
        unsigned = await http.post("/slack/events", json=slack.delivery.envelopes[0].payload)
        malformed = await http.post("/slack/events", content=b"{")

    assert unsigned.status_code == 401
    assert 400 <= malformed.status_code < 500


async def test_health_follows_the_connection_and_metrics_count_turns(start_bot, slack, echo):
    port = free_port()
    core = await start_bot(**echo.env, PORT=str(port))
    slack.mention("why?")
    await idle(core, slack)
    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}") as http:

        async def unhealthy():
            return (await http.get("/healthz")).status_code == 503

        assert (await http.get("/healthz")).json() == {"slack": True, "database": True}
        metrics = (await http.get("/metrics")).text
        async with slack.outage():
            await until(unhealthy, "the outage to show")

    assert 'oncall_turns_total{rubric="passed"} 1.0' in metrics
    assert 'oncall_stage_seconds_count{stage="agent"} 1.0' in metrics
