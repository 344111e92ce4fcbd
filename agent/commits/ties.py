"""Defines the ways in which a commit can be tied to a fault, and the weight of each."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from posixpath import dirname
from typing import Literal

from agent.commits.clues import FaultClues, Frame, terms_in
from agent.commits.data_flow import SourceFile
from agent.commits.patches import LineEdit
from agent.commits.paths import file_name, is_code, is_compiled, is_shipped, is_within
from agent.commits.routes import handler_lines, is_named_after

TieKind = Literal[
    "line", "input", "function", "file", "called", "library", "route", "route_file", "setting"
]

_WEIGHTS: dict[TieKind, float] = {
    "line": 1.0,
    "input": 0.9,
    "called": 0.7,
    "setting": 0.7,
    "route": 0.6,
    "library": 0.5,
    "function": 0.45,
    "file": 0.25,
    "route_file": 0.2,
}
# The weight factors for each step away from the error: to a calling frame, and to an input.
_CALLER, _INPUT = 0.8, 0.9
# What is called from this many of the innermost frames is looked at too.
_CALLING_FRAMES = 2
_DEPENDENCIES = re.compile(
    r"(?:\.lock|-lock\.\w+|\.csproj|\.gradle(?:\.kts)?|versions\.toml)$|(?:^|/)(?:requirements.*\.txt"
    r"|pyproject\.toml|package\.json|go\.mod|pom\.xml|Gemfile|Cargo\.toml|composer\.json)$"
)
# A line that has a package's version, with its name on a line above.
_ONLY_A_VERSION = re.compile(r"\W*version\b")
_PACKAGE = re.compile(r"([A-Za-z][\w-]+)(?:/v\d+)?(?:\W{1,12}v?\d+\.\d|\W*$|</artifactId)")


@dataclass(frozen=True, slots=True)
class Tie:
    kind: TieKind
    path: str
    # The frame's place, the route, the library or the setting.
    detail: str
    weight: float


@dataclass(frozen=True, slots=True)
class Focus:
    """The lines of one file that relate to the fault, each with the tie for changing it.

    Line numbers are those of the new release.
    """

    path: str
    lines: Mapping[int, Tie] = field(default_factory=dict)
    # For any other line.
    elsewhere: Tie | None = None


def frame_focuses(frames: Mapping[Frame, str], files: Mapping[str, SourceFile]) -> Iterator[Focus]:
    """Yields a focus for each frame: its line, that line's inputs, and the function above it."""
    for depth, (frame, path) in enumerate(frames.items()):
        share, lines = _CALLER**depth, {}
        place = frame.function if is_compiled(frame.file, path) else f"line {frame.line}"
        if source := files.get(path):
            seeds = _seeds(frame, frames, source)
            start = source.function_at(seeds[0]) if seeds else None
            above = range(start, seeds[0]) if start else ()
            lines = dict.fromkeys(above, _tie("function", path, place, share))
            lines |= _inputs(source, seeds, _tie("input", path, place, share))
        if not is_compiled(frame.file, path):
            lines[frame.line] = _tie("line", path, place, share)
        yield Focus(path, lines, _tie("file", path, place, share))


def used_names(frames: Mapping[Frame, str], files: Mapping[str, SourceFile]) -> dict[str, set[str]]:
    """Returns, by file, the names that the innermost frames use but that are defined elsewhere."""
    names: dict[str, set[str]] = {}
    for frame, path in [*frames.items()][:_CALLING_FRAMES]:
        if source := files.get(path):
            near = source.feeding(_seeds(frame, frames, source))
            used = source.names_in(at for at, steps in near.items() if steps <= 2)
            names.setdefault(path, set()).update(n for n in used if not source.definition(n))
    return names


def may_be_imported(path: str, by: str, source: SourceFile) -> bool:
    """Whether the file `by` may import `path`, judging by the names that its `source` mentions."""
    folder, stem = dirname(path), file_name(path).rpartition(".")[0]
    is_near = f"{dirname(by)}/".startswith(f"{folder}/")
    needed = terms_in(stem if is_near else f"{folder.rpartition('/')[2]} {stem}", shortest=2)
    # The files of a Go package need no import, and another package is named by its folder.
    if by.endswith(".go"):
        needed = [] if folder == dirname(by) else terms_in(folder.rpartition("/")[2], shortest=2)
    return is_code(path) and source.terms >= {*needed}


def called_focus(path: str, source: SourceFile, names: Iterable[str], caller: str) -> Focus:
    """Returns the lines of the functions, types and constants that a frame's code uses."""
    seeds = [at for name in names for at in source.definition(name) or source.constant(name)]
    return Focus(path, _inputs(source, seeds, _tie("called", path, caller)))


def route_focus(path: str, source: SourceFile | None, route: str) -> Focus:
    seeds = handler_lines(path, source, route) if source else ()
    lines = _inputs(source, seeds, _tie("route", path, route)) if source else {}
    # Where the route's own code was found, the rest of the file serves other routes.
    is_named = is_named_after(path, route) and not lines
    return Focus(path, lines, _tie("route_file", path, route) if is_named else None)


def named_ties(
    path: str, edits: Sequence[LineEdit], clues: FaultClues, folders: Collection[str]
) -> Iterator[Tie]:
    """Yields a tie for each changed setting, and each failing library, that the edits name."""
    is_own = is_within(path, folders)
    if _DEPENDENCIES.search(path) and (is_own or "/" not in path):
        for package in dict.fromkeys(name for edit in edits for name in _packages(edit)):
            if re.sub(r"[-_]", "", package.lower()) in clues.libraries:
                yield _tie("library", path, package)
    elif is_own and is_shipped(path):
        code = "\n".join(edit.code for edit in edits)
        for setting in clues.settings:
            if _setting_pattern(setting).search(code):
                yield _tie("setting", path, setting)


def _tie(kind: TieKind, path: str, detail: str, share: float = 1) -> Tie:
    return Tie(kind, path, detail, _WEIGHTS[kind] * share)


def _seeds(frame: Frame, frames: Mapping[Frame, str], source: SourceFile) -> list[int]:
    """Returns the frame's statement.

    Compiling moves lines. It is then the call of the next frame inwards, or the whole function.
    """
    if is_compiled(frame.file, frames[frame]):
        whole = source.definition(frame.function)
        callees = {inner.function for inner, outer in pairwise(frames) if outer == frame}
        return [at for at in whole if callees & source.names_in([at])] or whole
    if not 0 < frame.line < len(source.lines):
        return []
    is_open = source.lines[frame.line].endswith(("(", ",", "[", "="))
    return [*source.block(frame.line)] if is_open else [frame.line]


def _inputs(source: SourceFile, seeds: Iterable[int], tie: Tie) -> dict[int, Tie]:
    return {
        at: Tie(tie.kind, tie.path, tie.detail, tie.weight * _INPUT**steps)
        for at, steps in source.feeding(seeds).items()
    }


def _packages(edit: LineEdit) -> Iterator[str]:
    for line in edit.added:
        named = edit.above if _ONLY_A_VERSION.match(line) else line
        if re.search(r"\d\.\d", line) and (found := _PACKAGE.search(named[:300])):
            yield found[1]


def _setting_pattern(name: str) -> re.Pattern[str]:
    """Matches `DB_POOL_SIZE` as `db.pool-size` and `dbPoolSize` too, as frameworks do."""
    words = re.findall(r"[A-Za-z\d]+", name)
    # One word, such as PORT, is too common in any other spelling.
    spelled = f"(?i:{'[_.:-]*'.join(words)})" if len(words) > 1 else re.escape(name)
    return re.compile(rf"(?<![A-Za-z\d_]){spelled}(?![A-Za-z\d_])")
