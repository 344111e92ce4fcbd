"""When a turn must stop calling tools, and which of the model's calls may run."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

Ruling = Literal["run", "repeat", "over_budget"]


@dataclass(frozen=True, slots=True)
class Limits:
    """The limits on one turn, and on the model's tokens for a day."""

    tool_calls: int = 12
    # No tool starts later than this into a turn.
    turn_seconds: float = 120
    # For one model request. The final answer may take this long past the deadline.
    model_seconds: float = 60
    # The most characters of messages in one model request.
    context_size: int = 64_000
    tokens_per_day: int = 20_000_000


def signature(name: str, arguments: Mapping[str, object]) -> str:
    """A key for a tool call. It ignores the order of arguments, and those left empty."""
    given = {key: value for key, value in arguments.items() if value not in (None, "")}
    return json.dumps([name, given], sort_keys=True)


def decide_calls(
    signatures: Sequence[str], earlier: Collection[str], remaining: int
) -> list[Ruling]:
    """Returns, for each call in a parallel batch, whether it runs or why not.

    All are decided before any runs, so that together they cannot exceed the budget. A repeated call
    is charged like any other, or a model could repeat itself for ever.
    """
    rulings: list[Ruling] = []
    for index, each in enumerate(signatures):
        if index >= remaining:
            rulings.append("over_budget")
        else:
            rulings.append("repeat" if each in earlier or each in signatures[:index] else "run")
    return rulings
