"""Reads a unified diff as runs of changed lines, and follows a line back through them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

_HUNK = re.compile(r"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@(.*)\n?")
_COMMENT = re.compile(r"\s*(?:#(?![\[!])|//|/\*|\*(?:\s|/|$))")
# What formatters add and remove.
_STYLE = re.compile(r"""[\s'"`;,]""")


@dataclass(frozen=True, slots=True)
class LineEdit:
    """Neighbouring lines that were removed, and those that were added in their place."""

    old_start: int
    removed: tuple[str, ...]
    new_start: int
    added: tuple[str, ...]
    # The heading of its hunk, and the unchanged lines of the hunk that come before it.
    above: tuple[str, ...]

    @property
    def code(self) -> str:
        """Both sides, without comments and without the lines that only changed their style."""
        old, new = _statements(self.removed), _statements(self.added)
        if "".join(old) == "".join(new):
            return ""
        both = old.keys() & new.keys() if old.keys() != new.keys() else set()
        return "\n".join(line for side in (old, new) for k, line in side.items() if k not in both)

    def inverted(self) -> "LineEdit":
        return LineEdit(self.new_start, self.added, self.old_start, self.removed, self.above)

    def distance(self, line: int) -> int:
        """How far a line of the new file is from this edit. 0 if the edit wrote it."""
        end = self.new_start + len(self.added)
        if line < self.new_start:
            return self.new_start - line
        if line >= end:
            return line - end + 1
        kept = _statements([self.added[line - self.new_start]]).keys()
        return int(kept <= _statements(self.removed).keys())


def edits_in(patch: str) -> list[LineEdit]:
    hunks = list(_HUNK.finditer(patch))
    ends = [*(hunk.start() for hunk in hunks[1:]), len(patch)]
    return [
        edit
        for hunk, end in zip(hunks, ends, strict=False)
        for edit in _hunk_edits(hunk, patch[hunk.end() : end].split("\n"))
    ]


def line_before(line: int, edits: Sequence[LineEdit]) -> int:
    """Returns where a line of the new file was in the old one, or else the place that it took."""
    for edit in reversed(edits):
        if (offset := line - edit.new_start) >= len(edit.added):
            return edit.old_start + len(edit.removed) + offset - len(edit.added)
        if offset >= 0:
            styled = _STYLE.sub("", edit.added[offset])
            same = (at for at, old in enumerate(edit.removed) if _STYLE.sub("", old) == styled)
            return edit.old_start + next(same, min(offset, max(len(edit.removed) - 1, 0)))
    return line


def _hunk_edits(hunk: re.Match[str], lines: Sequence[str]) -> Iterator[LineEdit]:
    # A side with no lines gives the number of the line before it.
    old, new = int(hunk[1]) + (hunk[2] == "0"), int(hunk[3]) + (hunk[4] == "0")
    above = [hunk[5].removeprefix(" ")]
    marked = (line for line in lines if line[:1] in ("+", "-", " "))
    for is_context, group in groupby(marked, lambda line: line[0] == " "):
        run = list(group)
        removed, added = (tuple(x[1:] for x in run if x[0] in (sign, " ")) for sign in "-+")
        if not is_context:
            yield LineEdit(old, removed, new, added, tuple(above[-8:]))
        above += added
        old, new = old + len(removed), new + len(added)


def _statements(lines: Sequence[str]) -> dict[str, str]:
    """Maps each line of code, with its style taken out, to the line."""
    styled = {_STYLE.sub("", line): line for line in lines if not _COMMENT.match(line)}
    return {key: line for key, line in styled.items() if key}
