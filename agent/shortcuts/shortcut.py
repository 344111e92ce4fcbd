"""Defines `Shortcut`, a message that code answers without the model, and its helpers."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agent.events import Answer
from agent.scope import Scope
from agent.turn.context import Dependencies, Turn
from agent.turn.state import State, drafted


@dataclass(frozen=True, slots=True)
class Shortcut:
    # Its line in "help".
    usage: str
    matches: Callable[[str], object]
    reply: Callable[[State, Turn], Awaitable[State]]
    available: Callable[[Dependencies], object] = lambda _: True
    # Returns whether this particular question should go to the model, if there is one.
    needs_model: Callable[[str, Dependencies, Scope], Awaitable[bool]] | None = None
    # It reads no telemetry and asks no model, so it does not count as one of a person's turns.
    is_free: bool = False


def words(pattern: str) -> Callable[[str], re.Match[str] | None]:
    """Returns a matcher for a whole message, which ignores case, "please" and punctuation."""
    courtesy = r"(?:(?:can|could|would) you\W+)?(?:please\W+)?"
    whole = re.compile(rf"(?is)\W*{courtesy}(?:{pattern})(?:\W+(?:please|pls|thanks))?\W*")
    return lambda text: whole.fullmatch(_as_meant(text)) if len(text) < 300 else None


def say(*lines: str) -> State:
    return drafted(Answer(text="\n".join(lines)))


def _as_meant(text: str) -> str:
    """Collapses spaces, and straightens the curly apostrophes that phones type."""
    return " ".join(text.replace("’", "'").split())
