"""The `Tool` type, and the schema that the model is sent for one."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, model_validator

from agent.scope import Scope
from stores.types.evidence import Reading

# Stands in for the arguments of a call when they were not a JSON object.
UNREADABLE = "unreadable_arguments"


class Arguments(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, given: object) -> object:
        """Drops null and empty arguments, which models send for those they mean to leave out."""
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value not in (None, "")}


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True, slots=True)
class Tool(Generic[A]):
    """A read-only tool. The graph redacts, numbers and stores the readings that `run` returns.

    If `run` raises `StoreError`, that becomes a failed reading and the turn continues.
    """

    name: str
    description: str
    arguments: type[A]
    run: Callable[[A, Scope], Awaitable[Sequence[Reading]]]
    # Shown while it runs, such as "Reading logs".
    progress: str


AnyTool = Tool[Any]


def schema(name: str, description: str, arguments: type[Arguments]) -> dict[str, Any]:
    """Returns the tool's function schema. It is kept small, because every request carries it."""
    parameters = _lean(arguments.model_json_schema())
    parameters.pop("description", None)
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


def _lean(node: dict[str, Any]) -> dict[str, Any]:
    """Returns the schema without titles, empty defaults and null alternatives."""
    lean = {
        key: value
        for key, value in node.items()
        if key != "title" and (key != "default" or value not in (None, "", False))
    }
    options = [each for each in lean.get("anyOf", []) if each != {"type": "null"}]
    if len(options) == 1:
        del lean["anyOf"]
        lean |= options[0]
    if "properties" in lean:
        lean["properties"] = {name: _lean(each) for name, each in lean["properties"].items()}
    return lean
