"""Reads a unified diff as runs of changed lines, and follows a line back through them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

_HUNK = re.compile(r"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@(.*)\n?")
_COMMENT = re.compile(r"\s*(?:#(?![\[!])|//|/\*|\*(?:\s|/|$))")
_LOGGING = re.compile(
    r"(?i)\s*(?:[\w$@]+(?:\.|->))*?[_$@]*(?:s?log|logger|logging|console|tracing)(?:\.|->|::)\w+"
    r"|\s*(?:debug|info|warn|error|trace)!\("
)
_RAISING = re.compile(r"\s*(?:raise|throw) ")
_TOKEN = re.compile(r"\w+|\S")
# What formatters add and remove.
_STYLE = re.compile(r"""[\s'"`;,]""")


@dataclass(frozen=True)
class LineEdit:
    """Neighbouring lines that were removed, and those that were added in their place."""

    old_start: int
    removed: tuple[str, ...]
    new_start: int
    added: tuple[str, ...]
    # The unchanged line before it, or else the heading of its hunk.
    above: str
    # Whether indentation has a meaning in its language.
    is_indented: bool = False

    @cached_property
    def code(self) -> str:
        """The removed and added lines, without comments and changes of formatting."""
        old, new = self._statements(self.removed), self._statements(self.added)
        bare_old, bare_new = ([key.strip() for key in side] for side in (old, new))
        is_rewrapped = bare_old != bare_new and "".join(bare_old) == "".join(bare_new)
        if is_rewrapped or [*old] == [*new]:
            return ""
        both = old.keys() & new.keys() if old.keys() != new.keys() else set()
        return "\n".join(line for side in (old, new) for k, line in side.items() if k not in both)

    @cached_property
    def written(self) -> list[int]:
        """The line numbers, in the new file, of the code that it added."""
        old, numbered = self._statements(self.removed).keys(), enumerate(self.added, self.new_start)
        new = {at: self._statements([line]).keys() for at, line in numbered}
        # If none is new and none is gone, their order changed.
        is_reordered = old == self._statements(self.added).keys()
        return [at for at, keys in new.items() if keys and (is_reordered or not keys <= old)]

    @cached_property
    def is_message_only(self) -> bool:
        """Whether it changes only logging, or rewords an exception."""
        forms = (_LOGGING, _RAISING) if self.removed and self.added else (_LOGGING,)
        return any(all(map(form.match, self.code.split("\n"))) for form in forms)

    @cached_property
    def renaming(self) -> tuple[str, str] | None:
        """The old name and the new, if it only writes one name for another."""
        old, new = (_TOKEN.findall("\n".join(side)) for side in (self.removed, self.added))
        pairs = {(a, b) for a, b in zip(old, new, strict=False) if a != b}
        is_one = len(old) == len(new) and len(pairs) == 1
        return next((pair for pair in pairs if is_one and all(map(str.isidentifier, pair))), None)

    def inverted(self) -> "LineEdit":
        return LineEdit(
            self.new_start, self.added, self.old_start, self.removed, self.above, self.is_indented
        )

    def _statements(self, lines: Sequence[str]) -> dict[str, str]:
        """Maps each line of code, with its style taken out, to the line."""
        return {
            (line.removesuffix(line.lstrip()) if self.is_indented else "") + bare: line
            for line in lines
            if (bare := _STYLE.sub("", line)) and not _COMMENT.match(line)
        }


def edits_in(patch: str, path: str = "") -> list[LineEdit]:
    hunks = list(_HUNK.finditer(patch))
    ends = [*(hunk.start() for hunk in hunks[1:]), len(patch)]
    is_indented = path.endswith((".py", ".yaml", ".yml"))
    return [
        replace(edit, is_indented=is_indented)
        for hunk, end in zip(hunks, ends, strict=False)
        for edit in _hunk_edits(hunk, patch[hunk.end() : end].split("\n"))
    ]


def line_before(line: int, edits: Sequence[LineEdit]) -> int:
    """Maps a line number of the new file to the old file, or to the line that it replaced."""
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
    above = hunk[5]
    marked = (line for line in lines if line[:1] in ("+", "-", " "))
    for is_context, group in groupby(marked, lambda line: line[0] == " "):
        run = list(group)
        removed, added = (tuple(x[1:] for x in run if x[0] in (sign, " ")) for sign in "-+")
        if not is_context:
            yield LineEdit(old, removed, new, added, above)
        above = run[-1][1:]
        old, new = old + len(removed), new + len(added)
