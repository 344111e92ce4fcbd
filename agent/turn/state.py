"""The graph's state. It is saved at every step, so it holds only messages and JSON."""

from typing import Annotated, Any, TypedDict

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages

from agent.events import Answer
from agent.incidents.incident import Incident
from guards.budget import Limits

NO_MODEL = "No model is set up"


class ThreadState(TypedDict, total=False):
    """The part of the state that is kept from turn to turn."""

    # A tool message holds the ids of its evidence as its artifact, and not the text.
    messages: Annotated[list[AnyMessage], add_messages]
    # A line for each turn that has left `messages`.
    earlier: list[str]
    # The first findings and the inventory of services, for the model. Empty until the first sweep.
    brief: str
    # The first line of those findings.
    brief_conclusion: str
    # Similar earlier incidents. The model sees them, but they are not evidence.
    hints: list[str]
    # The latest `Incident` of the timeline that was posted.
    incident: dict[str, Any] | None
    # The `Part` of a runbook that the brief holds.
    runbook: dict[str, str] | None
    # The ID of the last journal entry that has been added to `messages`.
    heard: int
    # The turn before this one, and the turn that wrote the brief.
    previous_turn: str
    brief_turn: str


class PerTurn(TypedDict, total=False):
    """The part of the state that is reset at the start of each turn."""

    turn: str
    # The question is one that code answers, such as "help".
    shortcut: bool
    # The question says what the cause really was.
    correction: bool
    # Why the model is not asked, as words for the responder. Empty while it is.
    no_model: str
    tool_calls_used: int
    budget: int
    out_of_time: bool
    # The signatures of the calls that have run.
    calls_made: list[str]
    # An `Answer` that has not been checked yet, and whether the model wrote it.
    draft: dict[str, Any] | None
    model_wrote: bool
    rubric_feedback: str
    rubric_revision_count: int
    proposals: list[str]
    steps: list[dict[str, Any]]
    tokens: int


class State(ThreadState, PerTurn, total=False):
    pass


def fresh_turn(turn: str, limits: Limits, *, shortcut: bool, no_model: str) -> State:
    return State(
        turn=turn,
        shortcut=shortcut,
        correction=False,
        no_model=no_model,
        tool_calls_used=0,
        budget=limits.tool_calls,
        out_of_time=False,
        calls_made=[],
        draft=None,
        model_wrote=False,
        rubric_feedback="",
        rubric_revision_count=0,
        proposals=[],
        steps=[],
        tokens=0,
    )


def incident_of(state: State) -> Incident | None:
    saved = state.get("incident")
    return Incident.model_validate(saved) if saved else None


def budget_remains(state: State) -> bool:
    """Whether the model may still call a tool in this turn."""
    return state["tool_calls_used"] < state["budget"] and not state["out_of_time"]


def drafted(answer: Answer, *, model_wrote: bool = False) -> State:
    return State(draft=answer.model_dump(mode="json"), model_wrote=model_wrote)
