"""Who gets an answer in a thread, through the real Bolt app."""

import asyncio

import pytest

from agent.incidents.watches import Watch
from lab.model import Reply
from lab.slack import (
    APPROVER,
    BOT,
    CHANNEL,
    DIRECT_MESSAGE,
    GUEST,
    OUTSIDER,
    PRIVATE_CHANNEL,
    SHARED_CHANNEL,
)
from lab.slack.workspace import TEAM
from stores.types.evidence import Symptom
from stores.types.telemetry import Entity
from tests.running import idle


def answers(slack, thread):
    said = (each.visible.splitlines()[0] for each in slack.replies(thread))
    return [text.removeprefix("Heard: ") for text in said if text.startswith("Heard: ")]


@pytest.fixture
async def thread(bot, slack):
    """A thread in which the responder has just been answered."""
    root = slack.mention("first")
    await idle(bot, slack)
    return root


async def test_a_mention_gets_a_reaction_findings_and_one_answer(bot, slack):
    slack.delivery.copies = 2
    root = slack.mention("why is it slow?")
    await idle(bot, slack)
    slack.edit(root, f"<@{BOT}> why is it so slow?")
    await idle(bot, slack)

    assert root.reactions == ["eyes"]
    assert answers(slack, root) == ["why is it slow?"]


async def test_under_an_alert_it_reads_the_thread_so_far(bot, slack, echo):
    alert = slack.alert("[FIRING:1] HighErrorRate", "checkout > 5%")
    slack.say("we deployed at noon", thread=alert, user=APPROVER)
    slack.mention("", thread=alert)
    await idle(bot, slack)

    assert "Alert: [FIRING:1] HighErrorRate checkout > 5%" in echo.requests[0].text
    assert "we deployed at noon" in echo.requests[0].text
    assert answers(slack, alert) == ["What is wrong?"]


@pytest.mark.parametrize("text", ["and now?", "还在报错吗？", "هل ما زال؟", "γιατί;", "¿y ahora"])
async def test_a_question_that_directly_follows_the_bot_needs_no_mention(bot, slack, thread, text):
    slack.say(text, thread=thread)
    await idle(bot, slack)

    assert answers(slack, thread) == ["first", text]


@pytest.mark.parametrize(
    "said",
    [
        [("thanks", {})],
        [("is it bad?", {"user": APPROVER})],
        [(f"<@{APPROVER}> can you look?", {})],
        [("<!here> anyone?", {})],
        [("see https://example.com/?q=1 and `a?b`", {})],
        [("looking", {"user": APPROVER}), ("what did you find?", {})],
    ],
)
async def test_other_talk_gets_no_reply_and_is_context(bot, slack, thread, echo, said):
    for text, who in said:
        slack.say(text, thread=thread, **who)
        await idle(bot, slack)
    slack.mention("second", thread=thread, user=APPROVER)
    await idle(bot, slack)

    assert answers(slack, thread) == ["first", "second"]
    assert echo.requests[-1].question.count(" said: ") == len(said)
    assert "Heard: first" in echo.requests[-1].text


async def test_mute_makes_a_thread_mention_only(bot, slack, thread):
    for send, text in [
        (slack.say, "Mute."),
        (slack.say, "muted?? really?"),
        (slack.mention, "second"),
        (slack.say, "and this?"),
        (slack.mention, "unmute"),
        (slack.say, "third?"),
    ]:
        send(text, thread=thread)
        await idle(bot, slack)

    assert answers(slack, thread) == ["first", "second", "third?"]


async def test_talk_elsewhere_is_acknowledged_and_not_kept(bot, slack):
    root = slack.say("lunch?")
    slack.say("yes?", thread=root)
    await idle(bot, slack)

    assert not slack.replies(root)
    assert not slack.delivery.lost
    assert not await bot.threads.activity()


async def test_a_mention_that_is_edited_in_is_answered(bot, slack, thread):
    forgot = slack.say("look at cart", thread=thread)
    await idle(bot, slack)
    slack.edit(forgot, f"<@{BOT}> look at cart")
    await idle(bot, slack)

    assert answers(slack, thread) == ["first", "look at cart"]


async def test_what_arrives_during_a_turn_is_taken_together_next(bot, slack, echo):
    hear, go_on = echo.script, asyncio.Event()

    async def held(request):
        await go_on.wait()
        return hear(request)

    echo.script = held
    root = slack.mention("one")
    progress = await slack.wait_for("Thinking", thread=root)
    slack.mention("two", thread=root)
    slack.mention("three", thread=root, user=APPROVER)
    await slack.delivery.settled()
    go_on.set()
    await idle(bot, slack)

    assert answers(slack, root) == ["one", "two + three"]
    assert progress.deleted


@pytest.mark.parametrize("how", ["word", "button"])
async def test_stop_ends_a_turn_and_leaves_the_thread_usable(bot, slack, echo, how):
    hear, echo.script = echo.script, lambda _: Reply("Heard: too late", delay=2)
    root = slack.mention("one")
    progress = await slack.wait_for("Thinking", thread=root)
    if how == "word":
        slack.say("stop", thread=root)
    else:
        slack.click(progress, "Stop")
    await slack.wait_for("Stopped", thread=root)
    echo.script = hear
    slack.mention("two", thread=root)
    await idle(bot, slack)

    assert answers(slack, root) == ["two"]


REFUSED = [
    ({"user": GUEST}, "guests"),
    ({"user": OUTSIDER}, "other_organisations"),
    ({"channel": SHARED_CHANNEL}, "other_organisations"),
    ({"channel": DIRECT_MESSAGE}, "direct_messages"),
]


@pytest.mark.parametrize(("where", "allowance"), REFUSED)
async def test_outsiders_are_refused_by_default(bot, slack, echo, where, allowance):
    slack.mention("show me the logs", **where)

    assert (await slack.wait_for(allowance)).only_for
    assert not echo.requests


@pytest.mark.parametrize(("where", "allowance"), REFUSED)
async def test_outsiders_can_be_allowed(start_bot, slack, echo, where, allowance):
    await start_bot(**echo.env, ONCALL_ALLOW=allowance)
    assert await slack.wait_for("Heard: why?", thread=slack.mention("why?", **where))


async def test_a_guest_who_writes_through_an_app_is_still_a_guest(bot, slack, echo):
    """What an app posts with a person's token carries both the person and a `bot_id`."""
    event = {"type": "app_mention", "text": f"<@{BOT}> show me the logs", "bot_id": "B0APP"}
    event |= {"user": GUEST, "channel": CHANNEL, "ts": slack.workspace.next_ts()}
    slack.delivery.send_event(event, slack.workspace.channels[CHANNEL])
    await idle(bot, slack)

    assert not echo.requests


@pytest.mark.parametrize(("channel", "posts"), [(CHANNEL, 1), (SHARED_CHANNEL, 0)])
async def test_a_watch_posts_only_where_the_bot_may_still_speak(bot, slack, channel, posts):
    root = slack.say("an incident", channel=channel)
    thread = f"{TEAM}:{channel}:{root.ts}"
    symptom = Symptom(Entity("cart"), "error rate", "up", "ratio", 0, 1, 60)
    watch = Watch(id="w", thread=thread, symptom=symptom, since=0, bad_at=0, until=0)
    await bot.deps.journal.write(thread, watch.note("turn", APPROVER))
    await bot.inbox.add(watch.check(0))
    await idle(bot, slack)

    assert len(slack.replies(root)) == posts


async def test_a_failed_look_up_refuses(bot, slack, echo):
    slack.fail("users.info", "missing_scope")
    slack.mention("why?")

    await slack.wait_for("could not check who you are")
    assert not echo.requests


async def test_listed_channels_only_each_with_its_namespace(start_bot, slack, echo, tmp_path):
    (tmp_path / "oncall.toml").write_text(f'[channels.{PRIVATE_CHANNEL}]\nnamespace = "shop"')
    await start_bot(**echo.env, ONCALL_CHANNELS=PRIVATE_CHANNEL)
    slack.mention("here?")
    slack.mention("there?", channel=PRIVATE_CHANNEL)

    await slack.wait_for("do not work in this channel")
    await slack.wait_for("Heard: there?")
    (request,) = echo.requests
    assert "namespace: shop" in request.question


async def test_limits_refuse_clearly(start_bot, slack, echo):
    await start_bot(**echo.env, ONCALL_TURNS_PER_HOUR="1", ONCALL_QUESTION_SIZE="100")

    await slack.wait_for("101 characters", thread=slack.mention("x" * 101))
    await slack.wait_for("Heard: one", thread=slack.mention("one"))
    await slack.wait_for("reached your limit", thread=slack.mention("two"))
    await slack.wait_for("Heard: three", thread=slack.mention("three", user=APPROVER))
    assert len(echo.requests) == 2


async def test_show_work_tells_the_clicker_the_queries_path_and_cost(start_bot, slack, echo, shop):
    core = await start_bot(**echo.env, **shop.env, GRAFANA_URL="https://grafana.example")
    answer = await slack.wait_for("Heard: why?", thread=slack.mention("why?"))
    await idle(core, slack)
    slack.click(answer, "Show work")
    work = await slack.wait_for("Path")

    assert work.only_for == APPROVER
    assert "`sweep` → `agent`" in work.visible
    assert "tokens" in work.visible
    assert any(link.startswith("https://grafana.example/explore?") for link in work.links)
