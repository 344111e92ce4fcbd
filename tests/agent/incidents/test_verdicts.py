"""A cause that a person gave is never lost or replaced in silence."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.incidents.names import People
from agent.parsing.statements import stated_cause, states_something
from lab.slack import APPROVER, RESPONDER, User
from lab.tasks import until
from stores.db.threads import thread_lane
from tests.running import ask, idle

CAUSES = [
    "the gateway's certificate expired",
    "restart of the database dropped every connection",
    "check timed out on the load balancer",
    "no, it was DNS",
    "what happened was that a node lost its disk",
    "when the cert expired, the proxy closed every connection",
    "search was down",
    "Das Zertifikat ist abgelaufen",
    "证书过期了",
]
NO_CAUSES = [
    "show me the logs of cart",
    "ok, can you look at inventory",
    "please compare with yesterday",
    "list failed pods",
    "what changed",
    "why do you think so",
    "I want the traces",
    "was it the database?",
    "thanks!",
    "ok :+1:",
]


@pytest.fixture
async def say(new_core, shop):
    """`await say(text)`: the answer, in a thread that has findings."""
    core = await new_core(**shop.env)
    await ask(core, "why is checkout failing?")

    async def answer(text):
        return " ".join(
            each.text for each in (await ask(core, text)).events if each.kind == "answer"
        )

    answer.core = core
    return answer


def test_a_cause_is_told_from_a_request_a_question_and_thanks():
    assert [text for text in CAUSES + NO_CAUSES if states_something(text)] == CAUSES
    assert stated_cause("Actually, the root cause was a cut cable") == "a cut cable"
    assert not any(map(stated_cause, ["the cause is still unknown", "the cause was DNS?"]))


@given(st.text())
def test_a_stated_cause_is_part_of_what_was_said(text):
    assert stated_cause(f"cause: {text}") in text
    assert not states_something(f"{text}?")


async def test_right_after_a_correction_confirms_the_given_words(say):
    for text in ("wrong", "a cut cable", "what is wrong now?"):
        await say(text)

    assert "Confirmed as the cause: `a cut cable`." in await say("that's right")
    assert "**Cause:** `a cut cable` (Confirmed by a responder.)\n" in await say("summary")
    later = await ask(say.core, "why is checkout failing?", "terminal:later")
    assert "A responder confirmed: `a cut cable`" in later.findings.text


async def test_a_request_is_not_the_cause_and_the_cause_may_come_later(say):
    await say("wrong")
    for text in ("summary", "show me the logs of cart", "was it payment?", "thanks"):
        assert "Noted" not in await say(text)
    assert "not known. A responder marked" in await say("summary")

    assert "Noted as the real cause: `a cut cable`" in await say("a cut cable")
    assert "Noted" not in await say("it is raining")


async def test_a_cause_is_replaced_or_withdrawn_aloud_and_forgotten_everywhere(say):
    await say("the cause was a cut cable")
    assert "It replaces: `a cut cable`." in await say("the real cause was a flood")
    assert "I have withdrawn: `a flood`." in await say("that's wrong")
    await say("a fire")
    assert "gave the real cause: `a cut cable`" in await say("postmortem")
    await say("forget this")

    later = await ask(say.core, "why is checkout failing?", "terminal:later")
    kept = await say("summary") + await say("postmortem") + later.findings.text
    assert not any(word in kept for word in ("cable", "flood", "a fire", "Seen before"))


async def test_two_people_in_a_muted_thread_each_keep_their_cause(start_bot, shop, slack):
    core = await start_bot(**shop.env)
    root = slack.mention("why is checkout failing?")
    findings = await slack.wait_for("Likeliest cause", thread=root)
    slack.say("mute", thread=root, user=APPROVER)
    slack.click(findings, "Wrong", user=RESPONDER)
    slack.mention("summary", thread=root, user=RESPONDER)
    slack.click(findings, "Wrong", user=RESPONDER)
    slack.mention("help", thread=root, user=APPROVER)
    await idle(core, slack)
    slack.say("lunch is here", thread=root, user=APPROVER)
    slack.say("a cut cable", thread=root, user=RESPONDER)
    slack.say("and is cart well?", thread=root, user=RESPONDER)
    await idle(core, slack)
    slack.click(findings, "Right", user=APPROVER)
    confirmed = await slack.wait_for("Confirmed as the cause", thread=root)
    summary = await slack.wait_for("Impact", thread=slack.mention("summary", thread=root))
    later = await slack.wait_for("Seen before", thread=slack.mention("why is checkout failing?"))

    assert slack.transcript(root).count("What was it really?") == 2
    assert "cart" not in slack.transcript(root).partition("is cart well?")[2]
    assert "I also keep: `a cut cable`" in confirmed.visible
    for text in (summary.visible, later.visible.partition("Seen before")[2]):
        assert "a cut cable" in text
        assert "rollout of payment" in text
        assert "lunch" not in text


async def test_a_cause_that_waits_with_other_messages_is_still_noted(start_bot, shop, slack):
    core = await start_bot(**shop.env)
    root = slack.mention("why is checkout failing?")
    await idle(core, slack)
    lane = thread_lane(max(await core.threads.activity()))
    await until(lambda: core.inbox.lease(lane, "a long turn"), "the thread to be free")
    for text in ("wrong", "help"):
        slack.mention(text, thread=root)
    slack.say("a cut cable", thread=root)
    slack.mention("since when?", thread=root, user=APPROVER)
    await slack.delivery.settled()
    await core.inbox.release(lane, "a long turn")

    await slack.wait_for("Noted as the real cause: `a cut cable`.", thread=root)


async def test_help_and_buttons_do_not_use_up_a_persons_turns(start_bot, shop, slack):
    await start_bot(**shop.env, ONCALL_TURNS_PER_HOUR="1")
    root = slack.mention("help")
    slack.mention("why is checkout failing?", thread=root)
    slack.click(await slack.wait_for("Likeliest cause", thread=root), "Right", user=RESPONDER)

    await slack.wait_for("Thank you", thread=root)
    await slack.wait_for("reached your limit", thread=slack.mention("summary", thread=root))


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Priya Natarajan cut it, says priya's lead", "someone cut it, says someone's lead"),
        ("pnat and NATARAJAN? no, Natarajan", "someone and NATARAJAN? no, someone"),
        ("Max Long set max connections too long", "someone set max connections too long"),
        ("王伟删除了证书", "someone删除了证书"),
        ("@ada, ada@example.org and U0APPROVER", "someone, someone and someone"),
        ("Jenkins pushed app@sha256:0f", "Jenkins pushed app@sha256:0f"),
    ],
)
def test_names_are_removed_and_the_words_around_them_kept(text, left):
    names = ["Priya Natarajan", "Max Long", "王 伟", "Al Jenkins"]
    assert People(["pnat"], names, ["jenkins"]).removed_from(text) == left


async def test_a_postmortem_keeps_no_typed_name_of_the_workspace(start_bot, shop, slack):
    slack.workspace.add(User("U0PRIYA", "pnat", real_name="Priya Natarajan"))
    slack.methods.page_size = 2
    await start_bot(**shop.env)
    root = slack.mention("why is checkout failing?")
    await slack.wait_for("Likeliest cause", thread=root)
    await slack.wait_for("Noted", thread=slack.mention("cause: priya cut a cable", thread=root))
    slack.fail("users.list", "missing_scope")

    drafts = []
    for _ in range(2):
        asked = slack.mention("postmortem", thread=root)
        (file,) = (await slack.wait_for("[file: postmortem", thread=asked)).files
        drafts.append(file.content.decode())

    assert "priya" not in "".join(drafts)
    assert "left out as" in drafts[0]
    assert "someone cut a cable" in drafts[1]
