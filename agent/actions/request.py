"""What the model or a responder asks for, before anything is looked up."""

import re
from typing import Literal

from pydantic import Field

from agent.tools.tool import Arguments

DESCRIPTION = "Propose one Kubernetes change. It runs only if a person approves its card."

Verb = Literal["rollback", "restart", "scale", "resources", "evict", "cordon", "uncordon"]


class Impossible(Exception):
    """Why an action cannot be offered, as Markdown for the model or a person."""


class Request(Arguments):
    action: Verb
    target: str = Field(description="Workload, pod or node name")
    namespace: str = ""
    cluster: str = ""
    revision: int | None = Field(None, description="rollback; default: before the last change")
    replicas: int | None = None
    container: str = ""
    cpu: str = Field("", description="e.g. 500m", coerce_numbers_to_str=True)
    memory: str = Field("", description="e.g. 1Gi", coerce_numbers_to_str=True)


_NAME = r"[a-z0-9][a-z0-9./-]*"
_KIND = r"(?:deployment|statefulset|daemonset|service|pod|node)"
_TARGET = rf"(?:the )?(?:{_KIND} )?(?!(?:it|this|that|them|back|up|down)\b(?![-./]))"
_TARGET += rf"(?P<target>{_NAME})(?: {_KIND})?"
_REVISION = (
    r"(?: to (?:rev(?:ision)? ?(?P<revision>[0-9]{1,9})|the previous (?:version|revision)))?"
)
_REPLICAS = r"to (?P<replicas>[0-9]{1,9})(?: (?:replica|pod|instance)s?)?"
_RESOURCE = r"(?P<resource>cpu|memory)(?: limit)?"
_AMOUNT = r"to (?P<amount>[\d.]+ ?[a-z]*)"
_SET = r"(?:set|raise|increase|lower|reduce|bump)"
_FORMS: tuple[tuple[Verb, str], ...] = (
    ("rollback", rf"(?:roll[ -]?back|revert) {_TARGET}{_REVISION}"),
    ("rollback", rf"roll {_TARGET} back{_REVISION}"),
    ("restart", rf"(?:restart|bounce) {_TARGET}"),
    ("scale", rf"scale (?:up |down )?{_TARGET}(?: up| down)? {_REPLICAS}"),
    ("resources", rf"{_SET} {_TARGET}(?:'s)? {_RESOURCE} {_AMOUNT}"),
    ("resources", rf"{_SET} (?:the )?{_RESOURCE} (?:of|for|on) {_TARGET} {_AMOUNT}"),
    ("evict", rf"evict {_TARGET}"),
    ("cordon", rf"cordon {_TARGET}"),
    ("uncordon", rf"uncordon {_TARGET}"),
)
_COURTESY = r"^(?:(?:please|pls|ok|okay|yes|now|let's|go ahead and|(?:can|could|would) you) )+"
_NAMESPACE = rf" (?:in|-n) (?:the )?(?:namespace )?({_NAME})(?: namespace)?"
_LONGEST = 400


def parse_request(text: str) -> Request | None:
    """Reads a plain order, such as "roll payment back". Anything more is not an order."""
    if len(text) > _LONGEST:
        return None
    words = " ".join(re.sub(r"[`*_,\"“”]", " ", text.lower().replace("’", "'")).split())
    words = re.sub(_COURTESY, "", words).replace(" 's ", "'s ")
    words = re.sub(r"(?: (?:please|pls|now|thanks))+$", "", words.rstrip(".!? "))
    namespace = re.search(_NAMESPACE, words)
    words = re.sub(_NAMESPACE, "", words, count=1)
    for verb, form in _FORMS:
        if match := re.fullmatch(form, words):
            given = match.groupdict()
            if verb == "resources":
                given[given["resource"]] = given["amount"]
            where = namespace[1] if namespace else ""
            return Request.model_validate(given | {"action": verb, "namespace": where})
    return None
