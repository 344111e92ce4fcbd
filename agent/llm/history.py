"""Keeps a thread's messages within a bounded window, however long the thread runs."""

import textwrap
from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

# How many summaries of dropped turns are kept. The first turns hold the conclusions that the rest
# build on.
FIRST_KEPT = 8
LAST_KEPT = 16
MOST_TURNS = 12

_QUESTION = ":question"
_ANSWER = ":answer"


def question_message(turn: str, text: str) -> HumanMessage:
    return HumanMessage(text, id=turn + _QUESTION)


def answer_message(turn: str, text: str) -> AIMessage:
    return AIMessage(text, id=turn + _ANSWER)


def turns(messages: Sequence[AnyMessage]) -> list[list[AnyMessage]]:
    """Groups the messages by turn. Each turn starts with its question."""
    grouped: list[list[AnyMessage]] = []
    for message in messages:
        if str(message.id).endswith(_QUESTION):
            grouped.append([])
        grouped[-1].append(message)
    return grouped


def carry_over(
    messages: Sequence[AnyMessage], earlier: Sequence[str], size: int
) -> tuple[list[AnyMessage], list[str]]:
    """Returns the messages that a new turn keeps, and a one-line summary of each dropped turn.

    Only the last turn keeps its tool calls. Drafts that the rubric sent back are dropped.
    """
    past = turns(messages)
    kept = [_outline(turn) for turn in past[:-1]] + [_with_calls(turn) for turn in past[-1:]]
    lines = list(earlier)
    if len(kept) > MOST_TURNS or _size(kept) > size:
        # Drop half at once, not one turn each time, so that the provider's prompt cache stays
        # valid.
        while len(kept) > 1 and (len(kept) > MOST_TURNS // 2 or _size(kept) > size // 2):
            lines.append(_line(kept.pop(0)))
    del lines[FIRST_KEPT:-LAST_KEPT]
    return [message for turn in kept for message in turn], lines


def _is_outline(message: AnyMessage) -> bool:
    return str(message.id).endswith((_QUESTION, _ANSWER))


def _outline(turn: Sequence[AnyMessage]) -> list[AnyMessage]:
    return [message for message in turn if _is_outline(message)]


def _with_calls(turn: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Returns the turn's question, answer and tool calls, without calls that have no result.

    A stopped turn can end in such calls, and providers reject them.
    """
    answered = {message.tool_call_id for message in turn if isinstance(message, ToolMessage)}
    return [
        message
        for message in turn
        if _is_outline(message)
        or isinstance(message, ToolMessage)
        or (isinstance(message, AIMessage) and any(c["id"] in answered for c in message.tool_calls))
    ]


def _size(kept: Sequence[Sequence[AnyMessage]]) -> int:
    return sum(len(message.text) for turn in kept for message in turn)


def _line(turn: Sequence[AnyMessage]) -> str:
    # The question is the last line of its message. The lines before it are what others said.
    asked = textwrap.shorten(turn[0].text.rpartition("\n")[2][:500], 120, placeholder="…")
    answered = turn[-1].text[:260] if len(turn) > 1 else "(stopped)"
    return f"{asked} → {' '.join(answered.split())}"
