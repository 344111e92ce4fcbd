"""Models that misbehave, each ending in a sound answer."""

import asyncio
import itertools
import json
import re

import pytest

from agent.events import Answer, Findings, Proposed
from agent.llm import prompts
from agent.tools.tool import Arguments, Tool
from lab.model import Reply, call, together
from lab.process import free_address
from stores.errors import Unreachable
from stores.types.evidence import Reading
from stores.types.telemetry import Query
from tests.running import ask, question

INVENTED = "4bf92f3577b34da6a3ce929d0e0e4736"
REQUESTS = call("find_metrics", match="request")


def a_trace_in(text):
    return re.search(r"\b[0-9a-f]{32}\b", text)[0]


async def test_a_model_that_never_stops_is_made_to_answer(core, model):
    numbers = itertools.count()

    def script(request):
        if not request.tools:
            return "Payment is failing."
        return together(*(call("query_metrics", query=f"vector({next(numbers)})") for _ in "abc"))

    model.script = script
    turn = await ask(core, "why?")

    assert turn.answer.text.startswith("Payment is failing.")
    assert turn.path[-2:] == ["agent", "force_answer"]
    ran = [read for read in turn.work.reads.values() if read.query.text.startswith("vector(")]
    assert len(ran) == 4

    model.script = ["It still is."]
    assert (await ask(core, "and now?")).answer.text == "It still is."
    assert prompts.OVER_BUDGET in model.requests[-1].text


async def test_a_model_that_calls_tools_even_when_offered_none_is_answered_for(core, model):
    model.script = lambda _: REQUESTS
    turn = await ask(core, "why?")

    assert "payment" in turn.answer.text.splitlines()[0]
    assert "gave no answer" in turn.answer.text


async def test_a_repeated_call_is_refused_in_its_turn_and_runs_in_the_next(core, model):
    model.script = [REQUESTS, REQUESTS, "There are request metrics.", REQUESTS, "There still are."]

    first = await ask(core, "what is there?")
    ran, repeated = model.requests[2].results
    await ask(core, "and now?")

    assert first.answer.text == "There are request metrics."
    assert re.match(r"\[e\d+\] (observed|truncated)", ran)
    assert repeated == prompts.REPEATED
    assert re.match(r"\[e\d+\] (observed|truncated)", model.requests[-1].results[0])


async def test_a_trace_id_invented_twice_is_taken_out(core, model):
    model.script = lambda request: (
        f"See {a_trace_in(request.messages[1]['content'])} and {INVENTED}."
    )
    turn = await ask(core, "why?")

    real = a_trace_in(turn.findings.text)
    assert len(model.requests) == 2
    assert INVENTED in model.requests[1].question
    assert INVENTED not in json.dumps([event.model_dump() for event in turn.events])
    assert list(turn.answer.traces) == [real]
    assert re.search("removed|took out|taken out", turn.answer.text)
    assert turn.work.rubric == "mended"


async def test_the_rewrite_is_granted_again_in_each_turn_and_drafts_are_forgotten(core, model):
    model.script = [f"See {INVENTED}.", "Look at payment.", f"See {INVENTED}.", "Look again."]

    assert (await ask(core, "why?")).work.rubric == "rewritten"
    assert (await ask(core, "sure?")).answer.text == "Look again."
    assert INVENTED not in model.requests[2].text


async def test_past_the_deadline_no_tool_runs(new_core, shop, model):
    core = await new_core(**shop.env, **model.env, ONCALL_TURN_SECONDS="0.001")
    model.script = [REQUESTS, "Out of time."]
    turn = await ask(core, "why?")

    assert turn.path == ["sweep", "agent", "force_answer"]
    assert turn.answer.text == "Out of time."


async def test_bad_calls_are_explained_to_the_model(core, model):
    model.script = [
        together(
            call("delete_everything"),
            call("query_metrics"),
            call("query_metrics", query="sum(", start=None),
            call("sweep", start="whenever it was"),
        ),
        "I could not tell.",
    ]
    await ask(core, "why?")

    unknown, missing, broken, when = model.requests[1].results
    assert "no such tool" in unknown
    assert "query: Field required" in missing
    assert "failed" in broken
    assert when.startswith("Not run")


def offer_tool(core, run):
    core.deps.tools.append(Tool("probe", "Probes.", Arguments, run, "Probing"))


@pytest.mark.parametrize(
    "error", [Unreachable("grafana", "refused password=hunter2"), ValueError("password=hunter2")]
)
async def test_a_failure_that_is_no_reading_is_told_redacted_and_not_kept(new_core, model, error):
    async def fail(*_):
        raise error

    core = await new_core(**model.env)
    offer_tool(core, fail)
    model.script = [call("probe"), "I could not tell.", "Still not."]
    await ask(core, "why?")

    assert "password=[redacted]" in model.requests[1].results[0]
    assert (await ask(core, "and now?")).answer.text == "Still not."


async def test_a_reading_with_half_a_character_is_kept(new_core, model):
    async def read(_, scope):
        return [Reading(Query("loki", "\ud83d", scope.window), "observed", "logs", "cut \ud83d")]

    core = await new_core(**model.env)
    offer_tool(core, read)
    model.script = [call("probe"), "It was cut."]

    assert (await ask(core, "why?")).answer.text == "It was cut."


async def test_a_forced_answer_that_is_sent_back_is_there_to_be_mended(new_core, model):
    core = await new_core(**model.env, ONCALL_TURN_SECONDS="0.001")
    model.script = [call("sweep"), f"The zebra did it, see {INVENTED}.", "The zebra did it."]
    await ask(core, "why?")

    assert "The zebra did it" in model.requests[2].text
    assert not model.rejections


async def test_tools_exist_only_for_configured_sources(new_core, shop, model):
    core = await new_core(**model.env, JAEGER_URL=shop.jaeger.url)
    model.script = ["Payment."]
    await ask(core, "why?")

    assert model.requests[0].tools == ["search_traces", "get_trace", "sweep"]


async def test_the_fixed_prompt_is_small_and_never_varies(new_core, shop, model):
    core = await new_core(**shop.env, **model.env, LOKI_URL=f"http://{free_address()}")
    model.script = [REQUESTS, "One.", "Two."]
    await ask(core, "why?", "terminal:one")
    await ask(core, "what?", "terminal:two")

    (fixed,) = {json.dumps([each.messages[0], each.body["tools"]]) for each in model.requests}
    assert len(fixed) <= 8000
    assert model.requests[0].size <= 16_000


async def test_a_source_that_is_down_is_named_while_the_others_carry_on(new_core, shop, model):
    core = await new_core(**{**shop.env, **model.env, "JAEGER_URL": f"http://{free_address()}"})
    model.script = ["Look at payment.", call("search_traces", service="payment"), "None found."]

    first, second = await ask(core, "why?"), await ask(core, "any traces?")

    assert first.findings.suspects[0].service == "payment"
    assert "Could not check Jaeger" in first.answer.text
    assert "Could not check Jaeger" in second.answer.text


async def test_a_turn_that_was_stopped_among_its_calls_leaves_the_thread_usable(core, model):
    model.script = [REQUESTS, "Fine."]

    def stop_at_the_tool(event):
        if getattr(event, "text", "") == "Looking for metrics":
            turn.cancel()

    turn = asyncio.create_task(core.agent.answer(question("why?"), stop_at_the_tool))
    with pytest.raises(asyncio.CancelledError):
        await turn

    assert (await ask(core, "hello?")).answer.text == "Fine."


async def test_an_interrupted_turn_continues_from_its_checkpoint(core, model):
    asked, events = question("why?"), []

    def script(request):
        if not request.results:
            return REQUESTS
        return Reply("Done.", delay=0.3 * turn.cancel())

    model.script = script
    turn = asyncio.create_task(core.agent.answer(asked, events.append))
    await asyncio.wait([turn])
    events.clear()
    await core.agent.answer(asked, events.append)

    assert [bool(each.results) for each in model.requests] == [False, True, True]
    assert [e.kind for e in events if isinstance(e, Findings | Answer)] == ["findings", "answer"]


async def test_the_blamed_rollout_gets_a_card_though_the_model_names_another_cause_with_no_proof(
    core, model
):
    model.script = ["The rollout of payment.\nCause: payment"]
    (proposed,) = (await ask(core, "why?", "terminal:agrees")).only(Proposed)
    model.script = [REQUESTS, *["It is cart.\nCause: cart"] * 2]

    assert "undo deployment/payment" in (await core.ledger.get(proposed.proposal_id)).plan.command
    assert (await ask(core, "why?", "terminal:differs")).only(Proposed)


async def test_the_models_proposal_carries_its_checked_answer_as_the_reason(core, model):
    proposing = call("propose", action="restart", target="cart", namespace="shop")
    model.script = [proposing, f"Restart, see {INVENTED}.", f"Restart, see {INVENTED}."]
    proposed, rollback = (await ask(core, "what would help?")).only(Proposed)

    reason = (await core.ledger.get(proposed.proposal_id)).reason.text
    assert reason.startswith("Restart")
    assert INVENTED not in reason
    assert "undo deployment/payment" in (await core.ledger.get(rollback.proposal_id)).plan.command


async def test_a_long_thread_stays_small_and_knows_its_first_conclusion(new_core, model):
    core = await new_core(**model.env, ONCALL_CONTEXT_SIZE="16000")
    model.script = ["The zebra did it."]
    await ask(core, "who did it?")
    model.script = lambda _: "Nothing new to add here. " * 20
    for _ in range(60):
        await ask(core, "anything else? " * 10)

    assert max(len(each.text) for each in model.requests) <= 16_000
    assert "zebra" in model.requests[-1].text
    assert not model.rejections


async def test_the_models_sweep_takes_its_name_and_place_as_given(core, model):
    model.script = [call("sweep", service="paymnet", place="shop"), "No such service."]
    sweep, asked = core.deps.sweeper.sweep, []

    async def noting(inquiry):
        asked.append((inquiry.question, inquiry.name, inquiry.place))
        return await sweep(inquiry)

    core.deps.sweeper.sweep = noting
    await ask(core, "why?")

    # The line under the answer asks again for the sweep that opened the turn.
    assert set(asked) == {("why?", "", ""), ("", "paymnet", "shop")}
