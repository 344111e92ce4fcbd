"""The one shape of a tool."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, model_validator

from agent.scope import Scope
from stores.evidence import Reading


class Arguments(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, given: object) -> object:
        """Models send null, or an empty string, for an argument that they mean to leave out."""
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value not in (None, "")}


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True, slots=True)
class Tool(Generic[A]):
    """Reads a store. The graph redacts, numbers and keeps what `run` returns.

    A `StoreError` raised by `run` becomes a failed reading; the turn carries on.
    """

    name: str
    description: str
    arguments: type[A]
    run: Callable[[A, Scope], Awaitable[Sequence[Reading]]]
    # Shown while it runs, such as "Reading logs".
    progress: str


AnyTool = Tool[Any]
