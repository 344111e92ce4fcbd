"""An answer that shows another cause takes the place of the findings, and of their card."""

import re

from agent.actions import Status
from agent.events import Proposed
from lab.model import call
from lab.slack import APPROVER
from tests.running import ask, idle

ERRORS = (
    'sum by (job) (rate(http_requests_total{job="checkout",code=~"5.."}[1m]))'
    ' / sum by (job) (rate(http_requests_total{job="checkout"}[1m]))'
)


def blaming(name):
    def answer(request):
        cited = re.findall(r"\[(e\d+)\] observed", str(request.messages))[-1]
        return f"The errors begin in {name} [{cited}].\nCause: {name}"

    return answer


def replying(*replies):
    """A script whose last reply is repeated, should the rubric send it back."""
    left = list(replies)

    def reply(request):
        step = left.pop(0) if len(left) > 1 else left[0]
        return step(request) if callable(step) else step

    return reply


async def test_in_slack_the_findings_are_marked_and_their_card_is_withdrawn(
    start_bot, shop, model, slack
):
    model.script = replying(
        "Look at payment.", call("query_metrics", query=ERRORS), blaming("checkout")
    )
    core = await start_bot(**shop.env, **model.env, ONCALL_APPROVERS=APPROVER)
    root = slack.mention("what is wrong?")
    card = await slack.wait_for("Waiting for approval", thread=root)
    slack.mention("is it really payment?", thread=root)
    await slack.wait_for(
        "supersedes the findings, which blamed payment, and their card", thread=root
    )
    await idle(core, slack)

    said = slack.transcript(root)
    assert re.search(r"Superseded\W+A later answer.*Likeliest cause", said, re.DOTALL)
    assert "Superseded: a later answer found that the cause is checkout" in card.visible
    assert "Approve" not in said.partition("Roll back")[2].replace("Approved", "")


async def test_a_cause_that_nothing_shows_supersedes_nothing(new_core, shop, model):
    core = await new_core(**shop.env, **model.env, ONCALL_APPROVERS=APPROVER)
    model.script = replying("Look at payment.", "It may be the catalog.\nCause: catalog")
    await ask(core, "what is wrong?")

    assert (await ask(core, "any other idea?")).answer.supersedes is None
    (card,) = await core.ledger.in_thread("terminal:test")
    assert card.status is Status.MANUAL


async def test_a_first_answer_that_shows_another_cause_gets_no_card(core, model):
    model.script = replying(call("query_metrics", query=ERRORS), blaming("checkout"))
    turn = await ask(core, "what is wrong?")

    assert turn.answer.supersedes
    assert not turn.only(Proposed)
