"""The text that replaces a secret or personal data."""

import re
from collections.abc import Iterable
from typing import NamedTuple

MASK = "[redacted]"
ANY_MASK = re.compile(r"\[(?:redacted|(?:email|id|account|phone):[a-z]{4})\]")


class Secret(NamedTuple):
    start: int
    end: int
    mask: str = MASK


def masked(text: str, found: Iterable[Secret]) -> str:
    """Returns the text with each span replaced. Spans that overlap get one mask."""
    pieces: list[str] = []
    done = 0
    for start, end, mask in sorted(found, key=lambda each: (each.start, -each.end)):
        if start >= done:
            pieces += text[done:start], mask
        done = max(done, end)
    return "".join([*pieces, text[done:]])
