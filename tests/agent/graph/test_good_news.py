"""A model's good news, held to what code measures."""

import time
from dataclasses import replace
from pathlib import Path

from agent.incidents.alerts import Alert
from bot.render.links import Links
from bot.slack.blocks import prose_messages
from lab.scenarios import SCENARIOS
from lab.world import world
from tests.running import Outcome, ask, question

NO_ALL_CLEAR = "**Correction: the bot's own measurement gives no all-clear for `payment`.**"


async def test_a_false_all_clear_is_sent_back_and_then_corrected(core, model):
    model.script = lambda _: "cart on kunnossa [ok: cart]. payment on kunnossa [ok: payment]."
    answer = (await ask(core, "why?")).answer

    assert "does not prove for `payment`" in model.requests[1].question
    assert answer.text == f"{NO_ALL_CLEAR}\n\ncart on kunnossa. payment on kunnossa (unverified)."


async def test_code_contradicts_claims_that_no_check_understood(core, model):
    model.script = ["Palautin paymentin, ja se on taas kunnossa."]
    answer = (await ask(core, "why?")).answer

    assert answer.measured.startswith("No all-clear at ")
    assert "payment" in answer.measured
    assert answer.measured.endswith("Actions that the bot has run in this thread: none.")
    assert "No all-clear at " in str(prose_messages(answer, Links())[-1].blocks)


async def test_a_follow_up_is_measured_once_and_while_the_model_thinks(core, model, monkeypatch):
    model.script = lambda _: "Noted."
    await ask(core, "why?")
    sweep, started, seen_by_then = core.deps.sweeper.sweep, [], []

    async def counted(inquiry):
        started.append(inquiry)
        return await sweep(inquiry)

    def reply(_):
        seen_by_then.append(len(started))
        return "Noted."

    monkeypatch.setattr(core.deps.sweeper, "sweep", counted)
    model.script = reply
    answer = (await ask(core, "what would you do in my place?")).answer

    assert (seen_by_then, len(started)) == ([1], 1)
    assert answer.measured.startswith("No all-clear at ")


async def test_good_news_stands_only_while_the_alerts_rule_can_be_evaluated(new_core, model):
    model.script = lambda _: "payment is healthy."
    async with world(SCENARIOS["healthy"], kubernetes=False, live=False) as shop:
        core = await new_core(**shop.env, **model.env)
        calm = (await ask(core, "is payment ok?")).answer
        labels, why = {"service": "payment"}, "its query returned no data"
        notice = Alert(name="Errors", started_at=shop.start, labels=labels, unevaluated=why)
        blind = Outcome([])
        asked = replace(question("is it ok?", "terminal:alert"), alert=notice)
        await core.agent.answer(asked, blind.events.append)

    assert calm.text == "payment is healthy."
    assert "all-clear" not in calm.measured
    assert blind.answer.text.startswith(NO_ALL_CLEAR)
    assert "the rule `Errors` could not be evaluated" in blind.answer.measured


async def test_only_a_url_from_the_runbook_is_trusted(new_core, shop, model):
    wiki = "https://wiki.example/payment"
    Path("books").mkdir()  # noqa: ASYNC240
    Path("books/payment.md").write_text(f"# payment\nSee {wiki}.")  # noqa: ASYNC240
    Path("oncall.toml").write_text('[runbooks]\nfolder = "books"')  # noqa: ASYNC240
    core = await new_core(**shop.env, **model.env)
    model.script = [f"Read {wiki} and https://other.example/x."]

    assert (await ask(core, "why?")).answer.urls == [wiki]
    assert (await ask(core, "runbook")).answer.urls == [wiki]


async def test_only_good_news_is_measured_again_and_as_of_the_answer(core, model, monkeypatch):
    sweep, moments, answered = core.deps.sweeper.sweep, [], []

    async def counted(inquiry):
        moments.append(inquiry.scope.now)
        return await sweep(inquiry)

    def reply(_):
        answered.append(time.time())
        return "cart is healthy."

    monkeypatch.setattr(core.deps.sweeper, "sweep", counted)
    model.script = reply
    await ask(core, "why?")

    opening, of_cart = moments
    assert opening < answered[0] < of_cart
