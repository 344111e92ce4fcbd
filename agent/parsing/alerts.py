"""Finds the alert that a question is about: delivered, pasted, linked to or named."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import unquote_plus

from agent.parsing.inquiry import Inquiry

_LINKED = re.compile(r"[?&;]g0\.expr=([^&\s>|]+)")
_PASTED = re.compile(r"\balertname\W{1,5}(\w[\w:.-]*)")
_TOKEN = re.compile(r"[^\s\"'`=,;()\[\]{}<>|*?]+")
# A name that cannot be an ordinary word, such as `DiskFull`, unlike "Down" or "errors".
_COINED = re.compile(r".+(?:[A-Z_]|\d).*|\S+ .+")


@dataclass(frozen=True, slots=True)
class AskedAlert:
    # Empty if only its expression is known.
    name: str
    labels: tuple[tuple[str, str], ...] = ()
    expression: str = ""
    # When its sender says that it began to fire. None if somebody only named it.
    started_at: float | None = None
    # The words around its name, which pick the instance where there are no labels.
    words: frozenset[str] = frozenset()


def asked_alert(inquiry: Inquiry, names: Collection[str]) -> AskedAlert | None:
    """Returns the alert that the inquiry is about, or None.

    `names` are the known alerting rules.
    """
    labels, text = inquiry.labels, inquiry.question
    name, expression = inquiry.alert or labels.get("alertname", ""), inquiry.expression
    if "alertname" in labels:
        return AskedAlert(name, tuple(sorted(labels.items())), expression, inquiry.started_at)
    if name not in names:
        pasted = _PASTED.search(text)
        name = _named(text, names) or name or (pasted[1] if pasted else "")
    if not expression and (linked := _LINKED.search(text)):
        expression = unquote_plus(linked[1])
    if not (name or expression):
        return None
    # What a title gives as labels is a guess, so it only helps to pick the instance.
    words = frozenset((*(word.strip(".:") for word in _TOKEN.findall(text)), *labels.values()))
    return AskedAlert(name, (), expression, inquiry.started_at if inquiry.alert else None, words)


def _named(text: str, names: Collection[str]) -> str:
    """Returns the first rule that the text names, preferring the longer name, or ""."""
    folded = text.casefold()
    is_about_alerts = "alert" in folded or "firing" in folded
    found = []
    for name in names:
        if name.casefold() in folded and (is_about_alerts or _COINED.fullmatch(name)):
            # A name that is ordinary words must be written as the rule has it.
            flags = re.IGNORECASE if is_about_alerts or " " not in name else re.NOFLAG
            if match := re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text, flags):
                found.append((match.start(), -len(name), name))
    return min(found)[2] if found else ""
