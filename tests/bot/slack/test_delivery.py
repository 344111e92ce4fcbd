"""Answers arrive once, whatever Slack, the database or our own code does."""

import asyncio
from unittest import mock

import httpx
import pytest
from slack_sdk.errors import SlackRequestError
from structlog.testing import capture_logs

from agent.events import Prose
from bot import worker
from bot.render.links import Links
from bot.server import serve
from bot.slack import connection
from bot.slack.api import SlackRefused
from bot.slack.blocks import button, buttons, notice, prose_message
from bot.slack.inbound import Inbound
from bot.slack.place import Place
from bot.slack.poster import Poster
from bot.slack.triage import Triage
from bot.slack.turn_view import TurnView
from lab.process import free_port, http_client
from lab.slack import GUEST, PRIVATE_CHANNEL, RESPONDER
from lab.slack.workspace import TEAM
from lab.tasks import background, until
from stores.db.posts import Posts
from stores.errors import DatabaseDown
from tests.running import idle


def count(slack, root, text):
    return sum(text in each.visible for each in slack.replies(root))


@pytest.mark.parametrize(
    "fault",
    [
        lambda slack: slack.drop_response("chat.postMessage", times=2),
        lambda slack: slack.fail("chat.postMessage", "ratelimited", status=429),
        lambda slack: slack.fail("chat.postMessage", "a_new_code", status=429),
        lambda slack: slack.fail("chat.postMessage", "team_added_to_org"),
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


async def test_what_was_said_during_an_outage_is_picked_up_in_any_channel(bot, slack):
    known = slack.mention("one")
    alert = slack.alert("[FIRING:1] Down")
    await idle(bot, slack)
    async with slack.outage():
        slack.mention("two", thread=known)
        slack.mention("three", thread=alert)
        new = slack.mention("four")
        elsewhere = slack.mention("five", channel=PRIVATE_CHANNEL)
        slack.methods.page_size = 2

    for root, text in [(known, "two"), (alert, "three"), (new, "four"), (elsewhere, "five")]:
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


async def bug(*_, **__):
    raise ZeroDivisionError


@pytest.mark.parametrize(
    ("broken_part", "step"),
    [
        (lambda bot: (bot.deps.sweeper, "sweep"), "sweeping the telemetry"),
        (lambda bot: (bot.deps.model, "reply"), "asking the model"),
        (lambda _: (TurnView, "_post"), "posting the answer"),
        (lambda _: (Triage, "take"), "reading the message"),
    ],
)
async def test_a_turn_that_keeps_failing_is_set_aside_and_its_step_named(
    bot, slack, monkeypatch, broken_part, step
):
    monkeypatch.setattr(worker, "MAX_ATTEMPTS", 1)
    # Drawing the traceback would take seconds.
    with capture_logs(), monkeypatch.context() as broken:
        broken.setattr(*broken_part(bot), bug)
        root = slack.mention("one")
        notice = await slack.wait_for("so I gave up", thread=root)

    assert step in notice.visible
    assert "ZeroDivisionError" not in notice.visible
    assert await bot.threads.activity(), "only a thread on record ever expires"
    assert await slack.wait_for("Heard: two", thread=slack.mention("two", thread=root))


async def test_a_thread_that_cannot_be_posted_in_is_on_record_to_expire(bot, slack):
    slack.fail("chat.postMessage", "is_archived", times=9)
    slack.mention("why?")
    await idle(bot, slack)

    assert await bot.threads.activity()


async def add_together(bot, slack, *said, root=None):
    """One batch: mentions of the responder's, under an alert, unless their fields say otherwise."""
    root = root or slack.alert("[FIRING:1] Down")
    usual = {"channel": root.channel, "root_ts": root.ts, "user": RESPONDER, "mentions_us": True}
    messages = [
        Inbound(**usual | {"ts": slack.workspace.next_ts(), "from_bot": False} | each)
        for each in said
    ]
    await bot.database.execute(*(bot.inbox.adding(each.item(TEAM)) for each in messages))
    bot.inbox.on_add()
    await idle(bot, slack)
    return root


async def test_a_refusal_that_cannot_be_delivered_costs_nobody_else_an_answer(bot, slack):
    slack.fail("chat.postEphemeral", "user_not_in_channel")
    root = await add_together(bot, slack, {"text": "one", "user": GUEST}, {"text": "two"})

    assert count(slack, root, "Heard: two") == 1


def fail_once(owner, method):
    async def down(*_):
        delattr(owner, method)
        raise DatabaseDown

    setattr(owner, method, down)


async def test_a_batch_that_was_answered_is_not_judged_afresh_after_a_crash(bot, slack):
    root = await add_together(bot, slack, {"text": "one"})
    fail_once(bot.inbox, "finish")
    await add_together(
        bot, slack, {"text": "so?", "mentions_us": False}, {"text": "two"}, root=root
    )

    assert count(slack, root, "two") == 1


async def test_an_edit_of_an_answered_question_does_not_swallow_a_new_one(bot, slack):
    root = await add_together(bot, slack, {"text": "one"})
    old = {"text": "so?", "ts": slack.workspace.next_ts()}
    await add_together(bot, slack, old | {"mentions_us": False}, root=root)
    await add_together(bot, slack, old, {"text": "two"}, root=root)

    assert [count(slack, root, each) for each in ("so?", "two")] == [1, 1]


async def test_a_question_within_the_limit_stays_so_when_its_batch_is_taken_again(
    start_bot, slack, echo
):
    bot = await start_bot(**echo.env, ONCALL_TURNS_PER_HOUR="1")
    fail_once(bot.agent, "answer")
    root = await add_together(bot, slack, {"text": "one"}, {"text": "two"})

    assert [count(slack, root, each) for each in ("Heard: one", "two", "an hour")] == [1, 0, 1]


async def test_a_first_question_that_is_stopped_at_once_still_reads_the_alert(bot, slack, echo):
    root = await add_together(bot, slack, {"text": "one"}, {"text": "stop"})
    await slack.wait_for("Heard: two", thread=slack.mention("two", thread=root))

    assert "[FIRING:1] Down" in echo.requests[0].text


async def test_half_an_emoji_in_an_alert_does_not_break_its_thread(bot, slack, monkeypatch):
    monkeypatch.setattr(worker, "MAX_ATTEMPTS", 1)
    root = slack.alert("[FIRING:1] Down", "cut short \ud83d")
    slack.mention("why?", thread=root)
    await idle(bot, slack)

    assert count(slack, root, "Heard: why?") == 1


async def test_a_file_whose_bytes_are_not_taken_is_a_refusal(new_core):
    class Client:
        async def files_upload_v2(self, **_):
            raise SlackRequestError("Failed to upload a file (status: 503)")

    poster = Poster(Client(), Posts((await new_core()).database), "B1")
    with pytest.raises(SlackRefused):
        await poster.upload(Place("T", "C"), "k", "", "", b"")


async def test_a_file_is_shown_once_though_slacks_answer_was_lost(new_core, slack, slack_client):
    poster, root = Poster(slack_client, Posts((await new_core()).database), "B1"), slack.say("hi")
    slack.drop_response("files.completeUploadExternal")
    slack_client.retry_handlers = []
    for key, content in [("one", b"a"), ("two", b"b")]:
        await poster.upload(Place(TEAM, root.channel, root.ts), key, "chart.png", "Chart", content)

    assert [each.files[0].content for each in slack.replies(root)] == [b"a", b"b"]


async def test_an_alerts_post_gives_way_to_an_answer_that_waits(new_core, slack, slack_client):
    poster, root = Poster(slack_client, Posts((await new_core()).database), "B1"), slack.say("hi")
    place = Place(TEAM, root.channel, root.ts)
    slack.fail("chat.postMessage", "ratelimited", status=429)
    await asyncio.gather(
        poster.post(place, "1", notice("Answer")),
        poster.post(place, "2", notice("Alert"), unasked=True),
    )

    assert [each.text for each in slack.replies(root)] == ["Answer", "Alert"]


async def test_a_long_answer_arrives_whole_with_its_buttons(bot, slack, echo):
    echo.script = ["Some words & more.\n\n" * 550 + "The end."]
    root = slack.mention("why?")
    await idle(bot, slack)

    assert sum(each.visible.count("Some words & more.") for each in slack.replies(root)) == 550
    assert (await slack.wait_for("The end.", thread=root)).buttons
    assert not [call for call in slack.calls("chat.postMessage") if call.error]


async def test_refused_blocks_cost_neither_a_private_reply_nor_its_buttons(
    new_core, slack, slack_client
):
    poster, root = Poster(slack_client, Posts((await new_core()).database), "B1"), slack.say("hi")
    slack.fail("chat.postEphemeral", "msg_blocks_too_long")
    message = prose_message(Prose(text="Work"), Links(), buttons(button("More", "more", "1")))
    await poster.post_ephemeral(Place(TEAM, root.channel, root.ts), RESPONDER, message)

    assert (await slack.wait_for("Work", thread=root)).buttons


async def test_a_failed_handshake_gets_a_new_url_and_the_port_is_served_meanwhile(new_core, slack):
    port, slack.delivery.refuses_handshakes = free_port(), True
    core = await new_core(**slack.env, ONCALL_HOST="127.0.0.1", PORT=str(port))
    with mock.patch.object(connection, "PING_SECONDS", 0.3), capture_logs():
        async with background(serve(core)), http_client(f"http://127.0.0.1:{port}") as http:

            async def tried_twice():
                return len(slack.calls("apps.connections.open")) > 1

            await until(tried_twice, "a second URL", seconds=10)
            assert (await http.get("/healthz")).json() == {"slack": False, "database": True}
            slack.delivery.refuses_handshakes = False
            await slack.connected(within=10)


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


async def test_a_replica_answers_a_missed_question_before_the_next(
    start_bot, slack, echo, postgres_url
):
    core = await start_bot(**echo.env, DATABASE_URL=postgres_url)
    root = slack.mention("one")
    await idle(core, slack)
    slack.delivery.down = True
    slack.mention("two", thread=root)
    slack.delivery.down = False
    slack.mention("three", thread=root)

    assert await slack.wait_for("Heard: two + three", thread=root)
