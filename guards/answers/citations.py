"""Rewrites the many ways in which models cite evidence to the one form `[e3]`."""

import re
from collections.abc import Collection, Iterator

from guards.answers.draft import Draft
from guards.answers.review import Edit

_ID = r"[eEｅＥ]\d{1,5}"
_MARKERS = re.compile(
    r"(?P<space> ?)(?P<tick>`?)(?:\\?\[\[?\^?|[(（［【〔]) ?(?:(?i:evidence|sources?|see):? )?"
    rf"(?P<ids>{_ID}(?:(?: ?[,;/&，、；–-] ?|,? and | ){_ID})*)"
    r" ?(?:\\?\]\]?(?:\([^()\s]*\))?|[)）］】〕])(?P=tick)"
)
_RANGE = re.compile(r"(\d+)(?: ?[–-] ?\D(\d+))?")
_LONGEST_RANGE = 20


def check_citations(draft: Draft, known: Collection[str]) -> Iterator[Edit]:
    """Yields an edit that normalises each citation, and removes and reports unknown IDs."""
    for found in _MARKERS.finditer(draft.text):
        code = draft.code_at(found.start("ids"))
        if code and code.start < found.start("tick"):
            continue
        ids = dict.fromkeys(_ids(found["ids"]))
        markers = "".join(f"[{name}]" for name in ids if name in known)
        missing = ", ".join(name for name in ids if name not in known)
        problem = f"There is no evidence {missing}. Cite only results that you were given."
        yield Edit(*found.span(), markers and found["space"] + markers, missing and problem)


def _ids(listed: str) -> Iterator[str]:
    for first, last in _RANGE.findall(listed):
        numbers = range(int(first), int(last or first) + 1)
        ends = (int(first), int(last or first))
        yield from (f"e{n}" for n in (numbers if 0 < len(numbers) <= _LONGEST_RANGE else ends))
