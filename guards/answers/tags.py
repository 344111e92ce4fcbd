"""Removes and returns the `[ok: …]` and `[done: …]` tags that the model puts on its claims.

The tags let code check those claims in any language.
"""

import re
from dataclasses import dataclass

from guards.answers.draft import Draft

_TAG = re.compile(
    r"[ \t]*(?P<tick>`?)\\?[\[［【] ?(?P<kind>ok|done) ?[:：](?P<words>[^\]］】\n]{0,200}+)[\]］】]"
    r"(?P=tick)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Tag:
    """A claim that the model declares: `[ok: cart]` for health, `[done: …]` for an action."""

    kind: str
    words: tuple[str, ...]
    # Its position in the text after the tags are removed.
    position: int


def without_tags(text: str) -> tuple[str, list[Tag]]:
    draft, tags, removed = Draft(text), [], 0

    def taken_off(found: re.Match[str]) -> str:
        nonlocal removed
        code = draft.code_at(found.start("kind"))
        if code and code.start < found.start("tick"):
            return found[0]
        words = tuple(re.findall(r"[\w./:-]+", found["words"].lower()))
        tags.append(Tag(found["kind"].lower(), words, found.start() - removed))
        removed += len(found[0])
        return ""

    return _TAG.sub(taken_off, text), tags
