"""With no model, a follow-up gets its answer or the reason why not, and never the findings."""

import re
import time

import pytest

from agent.events import Answer, Findings, Proposed
from tests.running import ask

ANSWERS = {
    ("what changed?", "any deploys today?"): r"(?s)^Changes.*rollout of payment",
    ("who deployed payment?",): r"(?s)cannot tell who.*rollout of payment",
    ("who is affected?", "what's the blast radius", "Which services were hit?"): (
        r"payment, and through it .*checkout"
    ),
    ("since when?", "How long has this been going on?", "when did it start"): r"\*\*Since \d\d:",
    (
        "why do you think so?",
        "are you sure?",
        "why?",
    ): r"(?s)I blame payment.*error rate.*Rolled out",
    ("how do I fix this?", "what should we do?"): r"card is in this thread.*Roll back `payment`",
    ("thanks", "Thank you, that helps."): "You are welcome",
    ("show me the logs of inventory", "any inventory logs?"): r"(?s)for inventory.*Pod inventory-",
    ("failing traces of payment",): r"(?s)Traces, for payment.*payment",
    ("which pods?", "is it on all pods of payment?"): r"(?s)By instance.*payment-.* failed",
    ("how many payment requests failed?",): r"[\d,]+ requests, [\d,]+ failed",
    ("what version is payment on?",): "Revision 2",
    ("is checkout still failing?",): r"(?s)^checkout error rate.*last [1-9].*still going on",
    ("what is checkout's p99?", "whats the p99 of checkout now"): r"^checkout p99 latency.*last \d",
    ("what's the error rate?", "What is payment’s current error rate"): r"^payment error rate.*%",
    ("what is chekout's p99?", "what is the p99 of chekout"): "Did you mean checkout",
    ("who wrote the payment service back in the day?",): "cannot answer that",
    ("scale cart to -1",): "1 or more",
    ("scale cart by a lot",): "not done that.*scale NAME to 5",
    (
        "flush the cart cache",
        "let’s flush the cart cache",
        "please refund the orders since 14:03",
    ): "not done that.*no such action",
    ("roll back payment to 9.9.9",): r"no revision with the version `9.9.9`. It has 3 \(",
    ("kubectl drain node-1",): "no action for `kubectl drain`",
    ("set shipping pool_size to 40", "roll back shipping-config", "revert shipping's config"): (
        "ConfigMap, and a rollback will not help.*edit configmap shipping-config"
    ),
    ("graph chekout p99",): "Did you mean checkout",
}


async def test_each_kind_of_follow_up(new_core, shop):
    core = await new_core(**shop.env)
    await ask(core, "why is checkout failing?")
    wrong = {}
    for questions, expected in ANSWERS.items():
        for question in questions:
            turn = await ask(core, question)
            if turn.only(Findings) or not re.search(expected, turn.answer.text):
                wrong[question] = [getattr(event, "text", "") for event in turn.events]
    assert wrong == {}

    now = await ask(core, "what should we do now?")
    assert now.findings.suspects[0].service == "payment"
    assert "card is in this thread" in now.answer.text


async def test_orders_in_other_words_get_their_cards(new_core, shop):
    core = await new_core(**shop.env)
    titles = {
        "roll back payment to 2.3.0": "Roll back `payment` to revision 1",
        "rollout restart deployment/cart": "Restart `cart`",
        "restart the catalog pods": "Restart `catalog`",
    }
    for order, title in titles.items():
        (card,) = (await ask(core, order)).only(Proposed)
        assert (await core.ledger.get(card.proposal_id)).plan.title == title


async def test_charts_as_people_ask_for_them(new_core, shop):
    core = await new_core(**shop.env)
    assert (await ask(core, "graph errors")).answer.chart.lines
    await ask(core, "what is wrong?")
    since = time.strftime("%H:%M", time.gmtime(time.time() - 180))

    assert "payment" in (await ask(core, "graph errors")).answer.chart.title
    both = (await ask(core, "graph inventory cpu and memory")).answer
    assert [chart.unit for chart in (both.chart, *both.more_charts)] == ["cores", "bytes"]
    query = (await ask(core, f"graph sum(rate(http_requests_total[1m])) since {since}")).answer
    assert query.chart.query.window.seconds < 300
    inside = (await ask(core, f"graph payment errors since {since}")).answer.text
    last, usual = map(float, re.search(r"last ([\d.]+)%, usually ([\d.]+)%", inside).groups())
    assert usual < 2 < 20 < last


@pytest.mark.parametrize(
    ("question", "is_figure"),
    [("what is checkout's p99?", True), ("what is causing latency in checkout?", False)],
)
async def test_a_first_question_for_a_figure_gets_it_after_the_findings(
    new_core, shop, question, is_figure
):
    turn = await ask(await new_core(**shop.env), question)

    assert turn.findings.suspects[0].service == "payment"
    assert any("checkout p99" in each.text for each in turn.only(Answer)) == is_figure
