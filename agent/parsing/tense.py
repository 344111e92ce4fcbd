"""Tells whether a question is about a current problem or a past one."""

import re
from collections.abc import Sequence
from typing import Literal

from agent.parsing.clauses import Clause

Tense = Literal["present", "past", "both", ""]

_PAST = re.compile(
    r"\b(?:was|were|wasn'?t|weren'?t|had|couldn'?t|earlier|ago|post-?mortem|retro)\b"
)
# "Payment crashed" may well be about trouble that goes on.
_MAYBE_PAST = re.compile(
    r"(?<!just )\b(?:did|didn'?t|went|broke|took|saw|came|hung|kept|fell|got|ran"
    r"|(?<!has )(?<!have )(?<!is )(?<!are )(?<!'s )(?<!'ve )(?<!being )(?<!getting )"
    r"(?<=\w )\w+[^e\W]ed)\b"
)
_PRESENT = re.compile(
    r"\b(?:is|are|isn'?t|aren'?t|can'?t|cannot|won'?t|keeps?|seems?|fails|looks?|[a-z]+'re"
    r"|(?:has|have)(?: \w+)? been|(?:it|what|why|everything|something)'s(?! been))\b"
)
_NOW = re.compile(
    r"\b(?:(?<!just )now|rn|for the (?:last|past)|currently"
    r"|at the moment|atm|ongoing|as we speak|still (?:"
    r"\w+ing|down|slow|broken))\b"
)
_ASKS_IF_WELL = re.compile(r"(?:is|are|how|how's|any|anything|status|all|everything)\b")


def tense_of(clauses: Sequence[Clause]) -> Tense:
    stated = [clause.text for clause in clauses if clause.stance == "stated"]
    past, present = (any(map(tense.search, stated)) for tense in (_PAST, _PRESENT))
    # "It is fine now" puts the trouble in the past.
    past |= any(_NOW.search(each.text) for each in clauses if each.stance == "dismissed")
    if is_about_now(clauses):
        return "present"
    if past:
        return "both" if present else "past"
    return "both" if any(map(_MAYBE_PAST.search, stated)) else "present" if present else ""


def is_about_now(clauses: Sequence[Clause]) -> bool:
    """Whether the question says explicitly that the problem is going on now."""
    stated = (clause.text for clause in clauses if clause.stance == "stated")
    return any(_NOW.search(text) and not _PAST.search(text) for text in stated)


def asks_if_well(clauses: Sequence[Clause]) -> bool:
    """Whether it only asks for the status, as "is cart ok?" does, and reports no problem."""
    said = [text for clause in clauses if (text := clause.text.strip())]
    others = (text for text in said if not _ASKS_IF_WELL.match(text))
    # A greeting or a mention may stand beside it.
    return any(map(_ASKS_IF_WELL.match, said)) and all(" " not in text for text in others)
