"""A very weak model leaves the responder no worse off than no model."""

import re

import pytest

from agent.events import Findings, Proposed
from agent.llm import prompts
from agent.llm.non_answers import why_no_answer
from guards.budget import Limits
from lab.model import Reply, call
from lab.tasks import until
from tests.running import ask, question

ROLLBACK = "kubectl -n shop rollout undo deployment/payment --to-revision=2"
GUESS = "The rollout of payment is the likeliest cause [e1]."
# SmolLM2-1.7B-Instruct's answer to "is it still failing?". It had read nothing.
MADE_UP = "Error rate for payment is 0.32% → 32% (99% of its spans)."


@pytest.mark.parametrize("reply", [MADE_UP, ""])
async def test_code_looks_when_the_model_does_not(core, model, reply):
    model.script = lambda _: reply
    await ask(core, "why?")
    still, other = await ask(core, "is it still failing?"), await ask(core, "Is inventory OK now?")

    assert still.answer.evidence.keys() & still.work.reads.keys()
    assert "so code wrote this answer" in still.answer.text
    assert "inventory is as usual" in other.findings.text


async def test_an_answer_that_needed_no_read_or_had_one_is_kept(core, model):
    model.script = [GUESS, "The card gateway.", call("query_metrics", query="up"), "I looked."]
    await ask(core, "why?")
    why, still = await ask(core, "why is payment failing?"), await ask(core, "is it still failing?")

    assert (why.answer.text, still.answer.text) == ("The card gateway.", "I looked.")
    assert not why.only(Findings)


async def test_a_cause_that_was_only_guessed_does_not_take_the_card_away(core, model):
    model.script = lambda _: "It is cart.\nCause: cart"
    (proposed,) = (await ask(core, "why?")).only(Proposed)

    proposal = await core.ledger.get(proposed.proposal_id)
    assert "undo deployment/payment" in proposal.plan.command
    assert "cart" not in proposal.reason.text


@pytest.mark.parametrize(
    ("script", "why"),
    [
        (lambda _: "", "sent an empty reply"),
        (lambda request: request.text, "repeated its instructions"),
        (lambda _: "Question: Why is checkout failing?", "repeated the question"),
        (
            lambda _: Reply("The service is fine and " * 40, finish_reason="length"),
            "kept repeating itself",
        ),
        (lambda _: '{"name": "query_metrics", "arguments": {}}', "wrote a tool call"),
        (lambda _: call("query_metric", q="up"), "gave no answer within its budget"),
    ],
)
async def test_a_reply_that_is_no_answer_gives_way_to_code(core, model, script, why):
    model.script = script
    first = await ask(core, "why is checkout failing?")

    assert first.answer.text.startswith(f"{first.findings.lead().text}\n\n_The model {why}")
    assert await commands(core, first) == [ROLLBACK]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(f"- payment-{n}: Running, 1 of 1 ready, no restarts [e1]" for n in range(12)),
        "Kubernetes (the cluster) shows nothing. I cannot change anything, so I ran no sweep(s).",
        "支付服务的错误率升高了。",
        "Thanks!",
    ],
)
def test_an_odd_answer_is_still_an_answer(text):
    system = prompts.system(Limits(), can_propose=True)
    assert why_no_answer(text, "thanks", [system], ["kubernetes", "sweep"], was_cut=True) == ""


@pytest.mark.parametrize("reply", ["", "Here are the logs."])
async def test_code_shows_what_the_model_did_not_fetch(core, model, reply):
    model.script = lambda _: reply
    await ask(core, "why?")

    assert "card gateway timed out" in (await ask(core, "show me the logs of payment")).answer.text


async def test_blaming_a_victim_with_no_new_evidence_sets_nothing_aside(core, model):
    blame = "The errors of checkout are at 97.5% [e1]. All is well now.\nCause: checkout"
    model.script = [call("find_metrics", match="http"), blame, blame]
    turn = await ask(core, "why is checkout failing?")

    assert turn.answer.supersedes is None
    assert "The findings blame payment, and they still stand" in turn.answer.text
    assert re.search(r"97\.5%[^.]*\(unverified", turn.answer.text)
    assert "All is well now." not in turn.answer.text
    assert turn.answer.measured.startswith("No all-clear")
    assert await commands(core, turn) == [ROLLBACK]


async def test_the_card_does_not_wait_for_a_slow_model(core, model, monkeypatch):
    monkeypatch.setattr("agent.graph.nodes.agent.CARD_WAIT_SECONDS", 0)
    events = []

    async def is_proposed():
        return any(isinstance(event, Proposed) for event in events)

    async def slow(request):
        await until(is_proposed, "the card")
        return GUESS if request.results else call("propose", action="rollback", target="payment")

    model.script = slow
    await core.agent.answer(question("why?"), events.append)

    kinds = [event.kind for event in events if event.kind != "progress"]
    assert kinds == ["findings", "proposal", "answer", "work"]


async def commands(core, turn):
    proposals = [await core.ledger.get(each.proposal_id) for each in turn.only(Proposed)]
    return [each.plan.command for each in proposals]
