"""The routing functions and the budget, on their own."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage

from agent.graph import routes
from agent.turn.state import fresh_turn
from guards.budget import Limits, decide_calls, signature

CALLING = AIMessage("", tool_calls=[{"name": "query_metrics", "args": {}, "id": "1"}])


def state(**changes):
    return fresh_turn("t", Limits(tool_calls=3), shortcut=False, no_model="") | changes


@pytest.mark.parametrize(
    ("changes", "node"),
    [
        ({}, "sweep"),
        ({"no_model": "none"}, "sweep"),
        ({"shortcut": True}, "direct"),
        ({"brief": "found"}, "agent"),
        ({"brief": "found", "no_model": "none"}, "direct"),
    ],
)
def test_from_start(changes, node):
    assert routes.from_start(state(**changes)) == node


@pytest.mark.parametrize(("no_model", "node"), [("", "agent"), ("none", "direct")])
def test_from_sweep(no_model, node):
    assert routes.from_sweep(state(no_model=no_model)) == node


@pytest.mark.parametrize(
    ("changes", "node"),
    [
        ({"messages": [CALLING], "tool_calls_used": 2}, "tools"),
        ({"messages": [CALLING], "tool_calls_used": 3}, "force_answer"),
        ({"messages": [CALLING], "out_of_time": True}, "force_answer"),
        ({"messages": [AIMessage("Payment.")], "tool_calls_used": 3}, "rubric"),
        ({"messages": [AIMessage(" ")]}, "force_answer"),
        ({"no_model": "down"}, "direct"),
        ({"no_model": "down", "draft": {"text": "Payment."}}, "rubric"),
    ],
)
def test_from_agent(changes, node):
    assert routes.from_agent(state(**changes)) == node


@pytest.mark.parametrize(("feedback", "node"), [("", "__end__"), ("No such trace.", "agent")])
def test_from_rubric(feedback, node):
    assert routes.from_rubric(state(rubric_feedback=feedback)) == node


def test_calls_that_differ_only_in_order_or_empty_arguments_are_the_same():
    assert signature("a", {"x": 1, "y": 2, "z": None}) == signature("a", {"y": 2, "x": 1})
    assert signature("a", {"x": 1}) != signature("a", {"x": 2})


@given(st.lists(st.sampled_from("abcd")), st.sets(st.sampled_from("abcd")), st.integers(0, 6))
def test_parallel_calls_never_overshoot_or_repeat(calls, earlier, remaining):
    rulings = decide_calls(calls, earlier, remaining)
    run = [call for call, ruling in zip(calls, rulings, strict=True) if ruling == "run"]
    assert sorted(run) == sorted(set(calls[:remaining]) - earlier)
