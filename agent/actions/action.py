"""The base class of actions, the parameters of a request, and the errors that refuse one."""

from typing import TYPE_CHECKING, ClassVar

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from agent.tools.tool import Arguments
from guards.policy import OptIn
from stores.kubernetes import Kind

# Parts for the patterns in `Action.orders`.
NAME = r"[a-z0-9][a-z0-9./-]*"
SET = r"(?:set|raise|increase|lower|reduce|bump)"
REPLICAS = r"to (?P<replicas>-?[0-9]{1,9})(?: (?:replica|pod|instance)s?)?"
AMOUNT = r"[\d.]+ ?[a-z]*"


def target_pattern(kind_words: str) -> str:
    """Returns a pattern for a name, with one of `kind_words` before or after it, or none."""
    pronoun = r"(?:it|this|that|them|back|up|down)\b(?![-./])"
    before = rf"(?:all )?(?:the )?(?:(?:{kind_words})(?:s of)? )?"
    return rf"{before}(?!{pronoun})(?P<target>{NAME})(?:(?:'s)? (?:{kind_words})s?)?"


class Impossible(Exception):
    """An action cannot be offered. The message says why, in Markdown, to the model or a person."""


class NoSuchTarget(Impossible):
    """No object has the requested name. `misspelt` is true if one has a similar name."""

    def __init__(self, why: str, *, misspelt: bool = False) -> None:
        super().__init__(why)
        self.misspelt = misspelt


class Parameters(Arguments):
    """The parameters of a request. All actions share them, to keep the model's tool small."""

    action: str
    target: str = Field(description="Name. For an alert, add label=value")
    namespace: str = ""
    # Whether `namespace` came from a bare "in eu", which could also name a cluster.
    may_be_cluster: SkipJsonSchema[bool] = False
    cluster: str = ""
    revision: int | None = Field(None, description="rollback; default: before the last change")
    # For a rollback that a person orders: the tag of the image to go back to.
    version: SkipJsonSchema[str] = ""
    replicas: int | None = None
    container: str = ""
    cpu: str = Field("", description="e.g. 500m", coerce_numbers_to_str=True)
    memory: str = Field("", description="e.g. 1Gi", coerce_numbers_to_str=True)
    size: str = Field("", coerce_numbers_to_str=True)
    duration: str = Field("", coerce_numbers_to_str=True)


class Action(BaseModel):
    """One change, with its parameters.

    It is stored as JSON, and `verb` selects its class on load.
    """

    # Regexes that each match a whole order in lower case. Their groups are named after the fields
    # of `Parameters`. An action with none cannot be requested, and serves only as an undo.
    orders: ClassVar[tuple[str, ...]] = ()
    # The policy's switch that must be on, if it has one.
    opt_in: ClassVar[OptIn | None] = None
    replaces_pods: ClassVar[bool] = False

    if TYPE_CHECKING:
        # Each class declares it as a field with a `Literal` type.
        verb: str

    @classmethod
    def opt_in_for(cls, kind: str) -> OptIn | None:
        """Returns the switch that must be on to do this to a target of that kind."""
        return "rollouts" if kind == Kind.ROLLOUT else cls.opt_in

    def undo_title(self, title: str, name: str) -> str:
        """Returns the title of the card on which this action undoes another."""
        return f"Undo the change: {lower_first(title)}"


def lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]
