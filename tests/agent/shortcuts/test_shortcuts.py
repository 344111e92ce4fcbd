"""What code answers by itself, on the real graph and the lab's shop."""

import time
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agent.events import Answer, Findings, Prose
from agent.health.recovery import Recovery
from agent.incidents import verdicts, watches
from agent.shortcuts import shortcut_for
from agent.wording import code, plain
from bot.render.document import document
from bot.render.links import Links
from bot.render.terminal import Terminal
from lab.model import call
from lab.slack import APPROVER, RESPONDER
from stores.types.telemetry import Query, Window
from tests.running import ask, idle


@pytest.fixture
async def core(new_core, shop):
    return await new_core(**shop.env)


async def test_people_s_ways_of_asking_are_understood_and_real_questions_are_left_alone(core):
    asked = [
        "Summary?",
        "can you give me a summary, please",
        "tl;dr",
        "write a post-mortem",
        "That’s right!",
        "let me know when it's fixed",
        "ping me when checkout has recovered",
        "Plot cart's CPU",
    ]
    others = ["summary of errors in cart?", "what is wrong?", "graph shows a spike", "forget it"]

    assert [text for text in asked + others if shortcut_for(text, core.deps)] == asked


async def test_before_any_look_there_is_nothing_to_sum_up_judge_or_list(core):
    for text in ("summary", "postmortem", "that's right", "alerts", "stop watching"):
        turn = await ask(core, text)
        assert turn.path == ["direct"]
        assert not turn.answer.filename


async def test_summary_and_postmortem_come_from_the_record_and_name_nobody(core):
    await ask(core, "why is checkout failing?")
    summary = (await ask(core, "summary")).answer
    await ask(core, "wrong")
    await ask(core, "@U0APPROVER and ada@example.org cut the [e1] ![x](https://a.example) cable")
    draft = (await ask(core, "postmortem")).answer
    html = MarkdownIt().render(document(draft, Links(pages={"prometheus": "https://p.example"})))

    assert len(summary.text.splitlines()) <= 10
    assert "rollout of payment" in summary.text
    assert "**Open:** Roll back" in summary.text
    assert summary.evidence
    assert draft.filename.startswith("postmortem-")
    assert "<code>someone and someone cut the [e1] ![x](https://a.example) cable</code>" in html
    assert 'href="https://p.example/graph' in html


@given(st.lists(st.sampled_from([*"`\\[]()<>!* \nx", "[e1]", "https://a.example", "www.a"])))
def test_in_a_document_only_our_own_links_are_links(pieces):
    text = "".join(pieces)
    query = Query("prometheus", "up", Window(0, 60))
    links = Links(pages={"prometheus": "https://p.example"})

    def kinds(markdown):
        written = document(Prose(text=markdown, evidence={"e1": query}), links)
        blocks = MarkdownIt().parse(written)
        return [each for block in blocks for each in [block, *(block.children or [])]]

    assert not [each for each in kinds(f"{plain(text)} {code(text)}") if "link" in each.type]
    for token in kinds(text):
        assert token.type not in ("html_inline", "html_block", "image")
        assert token.attrs.get("href", "https://p.example/").startswith("https://p.example/")


async def test_a_chart_is_drawn_from_words_or_from_promql_or_the_reason_is_given(core):
    worded = (await ask(core, "graph checkout's p99")).answer
    (query,) = worded.evidence.values()
    pasted = (await ask(core, f"graph `{query.text}`")).answer

    assert "histogram_quantile(0.99" in query.text
    assert worded.chart.lines[0].label == "checkout"
    assert pasted.chart.query.text == query.text
    assert "cannot tell what to draw" in (await ask(core, "graph the mood")).answer.text
    assert "No data" in (await ask(core, "graph no_such_metric")).answer.text


async def test_the_model_finds_what_code_cannot_tell_and_code_draws_it(new_core, shop, model):
    core = await new_core(**shop.env, **model.env)
    query = (await ask(core, "graph cart's traffic")).answer.chart.query.text
    assert not model.requests

    def script(request):
        if not request.results:
            return call("query_metrics", query=query)
        return f"Here it is {request.results[0].split()[0]}."

    model.script = script

    assert (await ask(core, "graph how busy baskets are")).answer.chart.query.text == query


async def test_a_summary_under_an_alert_that_nobody_asked_about_looks_first(start_bot, shop, slack):
    await start_bot(**shop.env)
    root = slack.alert("[FIRING:1] HighErrorRate checkout")
    slack.mention("summary", thread=root)

    assert "rollout of payment" in (await slack.wait_for("Impact:", thread=root)).visible


async def test_in_slack_a_chart_comes_with_its_link(start_bot, shop, slack):
    await start_bot(**shop.env, GRAFANA_URL="https://grafana.example")
    root = slack.mention("graph checkout's p99")
    (file,) = (await slack.wait_for("[file: checkout", thread=root)).files

    assert file.content.startswith(b"\x89PNG")
    assert (await slack.wait_for("peak", thread=root)).links[0].startswith("https://grafana.")


async def test_a_watch_ends_once_when_its_time_is_up_and_tells_all_who_asked(
    start_bot, shop, slack, monkeypatch
):
    monkeypatch.setattr(watches, "LONGEST_INTERVAL", 0.3)
    core = await start_bot(**shop.env)
    called_off = slack.mention("watch it")
    slack.mention("stop watching", thread=called_off)
    await slack.wait_for("I have stopped watching", thread=called_off)
    root = slack.mention("tell me when it recovers")
    slack.mention("let me know when it's fixed", thread=root, user=APPROVER)
    await idle(core, slack)
    later = time.time() + watches.WATCH_SECONDS
    monkeypatch.setattr("bot.slack.watches.time", SimpleNamespace(time=lambda: later))
    ending = await slack.wait_for("No recovery seen", thread=root)
    await idle(core, slack)

    assert ending.pings == sorted([f"@{RESPONDER}", f"@{APPROVER}"])
    assert slack.transcript().count("No recovery seen") == 1


async def test_a_watch_gives_no_all_clear_beside_other_trouble(start_bot, shop, slack, monkeypatch):
    async def measure(*_):
        return Recovery("recovered", "Elsewhere, cart fails.", has_other_trouble=True)

    monkeypatch.setattr(watches, "LONGEST_INTERVAL", 0.3)
    core = await start_bot(**shop.env)
    root = slack.mention("tell me when it recovers")
    await idle(core, slack)
    monkeypatch.setattr(watches.Watch, "measure", measure)

    assert "no all-clear" in (await slack.wait_for("cart fails", thread=root)).visible
    assert "Back to normal" not in slack.transcript()


async def test_the_terminal_measures_now_in_place_of_a_watch(core):
    assert "Not yet" in (await ask(core, "tell me when it recovers")).answer.text
    assert not await core.inbox.ready()


async def test_help_lists_only_what_this_installation_can_do(core, new_core):
    bare = await new_core()

    assert "`graph" in (await ask(core, "help")).answer.text
    assert "`graph" not in (await ask(bare, "help")).answer.text
    assert "`runbook" not in (await ask(core, "help")).answer.text


async def test_a_number_that_the_parser_cannot_hold_is_no_query(core):
    assert "cannot tell what to draw" in (await ask(core, "chart x[1e30]")).answer.text


async def test_words_long_after_wrong_are_not_taken_for_the_real_cause(core, monkeypatch):
    monkeypatch.setattr(verdicts, "REPLY_SECONDS", 0)
    for text in ("why is checkout failing?", "wrong", "look at the zebra"):
        await ask(core, text)

    assert "zebra" not in (await ask(core, "summary")).answer.text


async def test_the_cause_that_is_kept_is_quoted_and_a_plea_to_wait_is_none(core):
    await ask(core, "why is checkout failing?")
    await ask(core, "wrong")

    assert "Take your time" in (await ask(core, "hang on, let me check")).answer.text
    assert "cause: `a cut cable`. `that's wrong`" in (await ask(core, "a cut cable")).answer.text


async def test_the_threads_symptom_is_measured_drawn_and_placed_with_no_second_card(core):
    await ask(core, "why is checkout failing?")
    still, again = await ask(core, "is it still failing?"), await ask(core, "what about payment?")
    impact = (await ask(core, "summary")).answer.text.splitlines()[0]

    assert still.answer.text.startswith("**It is still going on.**")
    assert still.answer.evidence
    assert not still.only(Findings)
    assert not again.only(Answer)
    assert (await ask(core, "graph it")).answer.chart
    assert "payment (shop)" in impact.replace("\\", "")
    assert impact.count("payment") == impact.count("checkout") == 1


async def test_what_cannot_be_done_as_typed_says_what_can(core):
    assert (await ask(core, "vector(1)")).answer.chart
    assert "not valid" in (await ask(core, "graph sum(rate(x[5m])")).answer.text
    await ask(core, "why?")
    assert "Did you mean payment" in (await ask(core, "what about paymnet?")).answer.text
    assert "runbooks.folder" in (await ask(core, "runbook")).answer.text
    assert "**Undo**" in (await ask(core, "undo")).answer.text


def test_the_terminal_lists_the_query_behind_a_marker_that_has_no_link(capsys):
    query = Query("prometheus", "up", Window(0, 60))
    with Terminal(Links(), quiet=False) as terminal:
        terminal.show(Answer(text="Down [e1]", evidence={"e1": query}))

    assert "[e1] Prometheus up" in capsys.readouterr().out


async def test_text_never_approves(core):
    await ask(core, "roll payment back")

    assert "cannot approve" in (await ask(core, "LGTM")).answer.text
    assert "Roll back" in (await ask(core, "did it work?")).answer.text
