"""Ranks a release's commits by their ties to a fault. It reads nothing."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from agent.diagnosis.commits.clues import FaultClues, Frame, terms_in
from agent.diagnosis.commits.patches import LineEdit, edits_in, line_before
from agent.diagnosis.commits.paths import is_compiled, is_shipped, is_within
from stores.code.host import Commit, FileDiff

TieKind = Literal["line", "near", "file", "route", "route_file", "setting"]

_WEIGHTS: dict[TieKind, float] = {
    "line": 1.0,
    "near": 0.7,
    "setting": 0.7,
    "route": 0.5,
    "file": 0.3,
    "route_file": 0.25,
}
# About the length of a function.
_NEAR_LINES = 12
# Each caller further from the error counts for this much of the one before.
_CALLER = 0.8
# The most that the error's words in a commit's changed lines can add.
_TERMS = 0.6
# A commit to more files than this is a mechanical one more often than not, and counts for half.
_SWEEPING_FILES = 50
# The parts of a route or a file's name that say nothing about which route it is.
_GENERIC = re.compile(r"api|v\d+|controller|handler|route|router|view|resource|endpoint")
_PARAMETER = re.compile(r"\{[^/]*\}|<[^/]*>|:\w+|\*+")


@dataclass(frozen=True, slots=True)
class Tie:
    kind: TieKind
    path: str
    # The line's number, the route or the setting.
    detail: str
    weight: float


@dataclass(frozen=True)
class Step:
    """A commit that a release adds, or takes out, with the files that it changes."""

    commit: Commit
    files: Sequence[FileDiff]
    is_removed: bool = False

    @cached_property
    def edits(self) -> dict[str, tuple[str, list[LineEdit] | None]]:
        """For each path after this step: its path before, and its edits if they are known."""
        found: dict[str, tuple[str, list[LineEdit] | None]] = {}
        for file in self.files:
            edits = None if file.patch is None else edits_in(file.patch)
            if self.is_removed:
                found[file.old_path] = file.path, edits and [each.inverted() for each in edits]
            else:
                found[file.path] = file.old_path, edits
        return found


@dataclass(frozen=True, slots=True)
class TiedCommit:
    step: Step
    # The strongest first.
    ties: Sequence[Tie]
    score: float


def rank_commits(
    steps: Sequence[Step], clues: FaultClues, sources: Mapping[Frame, str], folders: Collection[str]
) -> list[TiedCommit]:
    """Returns the commits that have a tie, the likeliest first.

    `steps` lead from the old release to the new, and `sources` has the path of each frame's file.
    """
    ties: list[list[Tie]] = [[*_named_ties(step, clues, folders)] for step in steps]
    for depth, (frame, path) in enumerate(sources.items()):
        for index, tie in _frame_ties(steps, frame, path, _CALLER**depth):
            ties[index].append(tie)
    tied = [(step, own) for step, own in zip(steps, ties, strict=True) if own]
    terms = [_terms(step) & set(clues.terms) for step, _ in tied]
    uses = Counter(term for each in terms for term in each)
    ranked = []
    for (step, own), shared in zip(tied, terms, strict=True):
        own.sort(key=lambda tie: -tie.weight)
        rarity = sum(1 / uses[term] ** 2 for term in shared)
        others = {tie.kind: tie.weight for tie in reversed(own) if tie.kind != own[0].kind}
        score = own[0].weight + sum(others.values()) / 4 + _TERMS * rarity / (rarity + 1)
        ranked.append(TiedCommit(step, own, score / (1 + (len(step.files) > _SWEEPING_FILES))))
    # Of equals, the newest comes first.
    return sorted(ranked, key=lambda each: each.score)[::-1]


def file_ties(
    path: str, edits: Sequence[LineEdit] | None, clues: FaultClues, folders: Collection[str]
) -> Iterator[Tie]:
    """Yields the ties of one file's change to a failing route or a changed setting."""
    real = [edit for edit in edits or () if edit.code]
    if not (is_shipped(path) and is_within(path, folders)) or not (real or edits is None):
        return
    code = "\n".join(edit.code for edit in real)
    for setting in clues.settings:
        if _setting_pattern(setting).search(code):
            yield Tie("setting", path, setting, _WEIGHTS["setting"])
    around = "\n".join([code, *(line for edit in real for line in edit.above)])
    for route in clues.routes:
        parts = _route_parts(route)
        if parts and _route_pattern(parts).search(around):
            yield Tie("route", path, route, _WEIGHTS["route"])
        elif _is_named_after(path, parts):
            yield Tie("route_file", path, route, _WEIGHTS["route_file"])


def _named_ties(step: Step, clues: FaultClues, folders: Collection[str]) -> Iterator[Tie]:
    for path, (_, edits) in step.edits.items():
        yield from file_ties(path, edits, clues, folders)


def _frame_ties(
    steps: Sequence[Step], frame: Frame, source: str, share: float
) -> Iterator[tuple[int, Tie]]:
    """Follows the frame's file and line from the newest step to the oldest, as `git blame` does."""
    path, line = source, None if is_compiled(frame.file, source) else frame.line
    is_rewritten = False
    for index in reversed(range(len(steps))):
        if path not in steps[index].edits:
            continue
        path, edits = steps[index].edits[path]
        real = [edit for edit in edits or () if edit.code]
        if real or edits is None:
            distance = min((edit.distance(line) for edit in real if line), default=None)
            kind: TieKind = "file"
            if distance == 0 and not is_rewritten:
                kind, is_rewritten = "line", True
            elif any(_is_near(edit, frame.function, line) for edit in real):
                kind = "near"
            closeness = 1 - min(_NEAR_LINES if distance is None else distance, 100) / 400
            yield index, Tie(kind, source, str(frame.line), _WEIGHTS[kind] * share * closeness)
        line = line_before(line, edits) if line and edits is not None else None


def _is_near(edit: LineEdit, function: str, line: int | None) -> bool:
    if line:
        return edit.distance(line) <= _NEAR_LINES
    text = "\n".join([*edit.above, edit.code])
    return bool(function and re.search(rf"\b{re.escape(function)}\b", text))


def _terms(step: Step) -> set[str]:
    edits = (e for path, (_, own) in step.edits.items() if is_shipped(path) for e in own or ())
    return {term for edit in edits for term in terms_in(edit.code)}


def _setting_pattern(name: str) -> re.Pattern[str]:
    """Matches `DB_POOL_SIZE` as `db.pool-size` and `dbPoolSize` too, as frameworks do."""
    words = re.findall(r"[A-Za-z\d]+", name)
    # One word, such as PORT, is too common in any other spelling.
    spelled = f"(?i:{'[_.:-]*'.join(words)})" if len(words) > 1 else re.escape(name)
    return re.compile(rf"(?<![A-Za-z\d_]){spelled}(?![A-Za-z\d_])")


def _route_parts(route: str) -> list[str]:
    """Returns the segments of `POST /api/orders/{id}` from the first that tells it from others."""
    parts = [part for part in route.rpartition(" ")[2].split("/") if part]
    while parts and (_GENERIC.fullmatch(parts[0]) or _PARAMETER.fullmatch(parts[0])):
        del parts[0]
    return parts


def _route_pattern(parts: Sequence[str]) -> re.Pattern[str]:
    """Matches the route at the end of a string, with parameters in any framework's notation."""
    segments = (r"[{<:*][^/\s]*" if _PARAMETER.fullmatch(p) else re.escape(p) for p in parts)
    return re.compile(rf"""/{"/".join(segments)}/?["'`]""")


def _is_named_after(path: str, parts: Sequence[str]) -> bool:
    """Whether a file such as `OrdersController.java` has the name of one of the route's parts."""
    return bool(stem := _stem(path.rpartition("/")[2].rpartition(".")[0])) and any(
        stem == _stem(part) for part in parts if not _PARAMETER.fullmatch(part)
    )


def _stem(name: str) -> list[str]:
    words = (word.lower().removesuffix("s") for word in re.findall(r"[A-Z]?[a-z\d]+", name))
    return [word for word in words if not _GENERIC.fullmatch(word)]
