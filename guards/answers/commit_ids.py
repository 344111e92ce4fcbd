"""Checks that the commit IDs and pull requests in an answer appear in the evidence."""

import re
from collections.abc import Iterator

from guards.answers.draft import Draft
from guards.answers.review import CheckContext, Edit, supporting_text

_ID = re.compile(r"(?<![\w./:-])(?:[0-9a-f]{7,12}|[0-9a-f]{40})(?![\w…-]|\.\.\.)", re.ASCII)
_CALLED_A_COMMIT = re.compile(r"(?i)\b(?:commits?|sha|revert\w*)\W{1,4}$")
_PULL_REQUEST = re.compile(r"(?i)(?:(?<![\w&])[#!]|\b(?:PR|MR|(?:pull|merge) request) )(\d+)\b")


def check_commit_ids(draft: Draft, context: CheckContext) -> Iterator[Edit]:
    """Yields an edit for each one that no result or message has.

    Until a code host has been read, only an ID that the answer calls a commit is taken for one.
    """
    readings = [item.reading for item in context.evidence]
    seen = "\n".join([*map(supporting_text, readings), *context.said, context.brief]).lower()
    has_code = any(each.query.source in ("github", "gitlab") for each in readings)
    for found in _ID.finditer(draft.text):
        is_mixed = not (found[0].isdecimal() or found[0].isalpha())
        is_commit = _CALLED_A_COMMIT.search(draft.lead_in(found.start(), 24)) or (
            has_code and is_mixed
        )
        if is_commit and not re.search(rf"(?<![0-9a-f]){found[0]}", seen):
            yield draft.unverified(*found.span())
    known = set(_PULL_REQUEST.findall(seen))
    for found in _PULL_REQUEST.finditer(draft.text) if has_code else ():
        if found[1] not in known:
            yield draft.unverified(*found.span())
