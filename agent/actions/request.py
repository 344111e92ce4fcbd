"""A request for an action, and the parser that reads one from an order such as "restart cart"."""

import re
from contextlib import suppress
from typing import Annotated

from pydantic import AfterValidator, Field

from agent.actions.action import NAME, Impossible, Parameters
from agent.actions.definitions import ACTIONS
from agent.actions.kubectl import Fields, read_command

DESCRIPTION = "Propose one change. It runs only if a person approves its card."

# The verbs that can be requested. The others serve only as an undo.
VERBS = tuple(verb for verb, definition in ACTIONS.items() if definition.orders)

_COURTESY = (
    r"^(?:(?:please|pls|ok|okay|yes|yep|yeah|sure|just|then|now"
    r"|let's|go ahead and|(?:can|could|would) you) )+"
)
_NAMESPACE = rf" (?:in|-n) (?:the )?(?:namespace )?({NAME})(?: namespace)?"
_CLUSTER = (
    r" (?:on (?:the )?(?:cluster )?(\S+)(?: cluster)?|in cluster (\S+)|in (?:the )?(\S+) cluster)$"
)
# An underscore inside a word is part of a label's name.
_MARKUP = r"[`*,\"“”]|(?<![^\W_])_|_(?![^\W_])"
_LONGEST = 400
_NUMBERS = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]


def _known_verb(verb: str) -> str:
    if verb not in VERBS:
        raise ValueError(f"must be one of {', '.join(VERBS)}")
    return verb


class Request(Parameters):
    action: Annotated[str, AfterValidator(_known_verb)] = Field(
        json_schema_extra={"enum": list(VERBS)}
    )

    @property
    def may_be_remark(self) -> bool:
        """Whether it may be a remark such as "restart failed": one plain word, and no parameters.

        Only a look-up of the name can tell that apart from "restart memcached".
        """
        place = {"namespace", "may_be_cluster", "cluster"}
        parameters = self.model_fields_set - {"action", "target", *place}
        return self.target.isalpha() and not parameters


def parse_request(text: str) -> Request | None:
    """Parses an order such as "roll payment back", or a kubectl command, or returns None.

    The order must be the whole message.
    """
    if len(text) > _LONGEST:
        return None
    with suppress(Impossible):
        if fields := _command_in(text):
            return Request.model_validate(fields)
    words = " ".join(re.sub(_MARKUP, " ", text.lower().replace("’", "'")).split())
    words = without_courtesy(words).replace(" 's ", "'s ")
    words = re.sub(r"(?: (?:please|pls|now|thanks))+$", "", words.rstrip(".!? "))
    if request := _order_in(words):
        return request
    # Tried second, since "on" can be part of an order.
    if (cluster := re.search(_CLUSTER, words)) and (request := _order_in(words[: cluster.start()])):
        return request.model_copy(update={"cluster": "".join(cluster.groups(""))})
    return None


def _order_in(words: str) -> Request | None:
    words = re.sub(
        rf"(?<= to )({'|'.join(_NUMBERS)})\b(?!-)", lambda n: str(_NUMBERS.index(n[0])), words
    )
    namespace = re.search(_NAMESPACE, words)
    words = re.sub(_NAMESPACE, "", words, count=1)
    for verb in VERBS:
        for form in ACTIONS[verb].orders:
            if match := re.fullmatch(form, words):
                given = {name: value for name, value in match.groupdict().items() if value}
                where = namespace[1] if namespace else ""
                place: Fields = {"namespace": where}
                if namespace and namespace[0] in (f" in {where}", f" in the {where}"):
                    place["may_be_cluster"] = True
                return Request.model_validate({"action": verb, "target": "this"} | place | given)
    return None


def refused_command(text: str) -> str:
    """Returns why a kubectl command is refused, or "" if it is accepted or is not a command."""
    try:
        _command_in(text[:_LONGEST])
    except Impossible as error:
        return "" if parse_request(text) else str(error)
    return ""


def without_courtesy(text: str) -> str:
    return re.sub(_COURTESY, "", text, flags=re.IGNORECASE)


def _command_in(text: str) -> Fields | None:
    bare = without_courtesy(text.strip())
    bare = re.sub(r"(?i)^(?:run|execute|do)(?: this)?:?\s+", "", bare)
    return read_command(re.sub(r"(?i)(?:,? (?:please|pls|now|thanks))*[.!?]*$", "", bare))
