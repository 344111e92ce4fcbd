"""Reads the commits between two releases, and the diffs of those that may have a tie."""

import asyncio
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from agent.commits.clues import FaultClues, Frame
from agent.commits.data_flow import SourceFile
from agent.commits.origins import Repository
from agent.commits.patches import edits_in
from agent.commits.paths import file_name, is_code, is_shipped, is_within, source_of
from agent.commits.ranking import ReleaseStep, TiedCommit, rank_commits
from agent.commits.routes import is_named_after
from agent.commits.ties import (
    Focus,
    called_focus,
    frame_focuses,
    may_be_imported,
    named_ties,
    route_focus,
    used_names,
)
from agent.wording import counted
from stores.code.host import Commit, CommitComparison, FileDiff, Paged
from stores.types.telemetry import DAY

MAX_DIFFS = 250

_FILES_AT_ONCE = 20
_SERVES_ROUTES = re.compile(r"(?i)api|controller|handler|route|view|resource|endpoint|server|main")


@dataclass(frozen=True, slots=True)
class Side:
    """The commits that one release has and the other lacks, without merges. Oldest first."""

    head: str
    comparison: CommitComparison
    commits: Sequence[Commit]
    # Those in the service's own folders.
    own: Sequence[Commit]


@dataclass(frozen=True, slots=True)
class CommitRange:
    repository: Repository
    added: Side
    # A rollback takes commits out, and so does a release from another branch.
    removed: Side
    tied: Sequence[TiedCommit] = ()
    # What could not be read, each as a phrase.
    gaps: tuple[str, ...] = ()
    # How many commits change only other parts of a monorepo.
    elsewhere: int = 0


async def read_range(repository: Repository, base: str, head: str) -> CommitRange:
    added, removed = await asyncio.gather(
        _side(repository, base, head), _side(repository, head, base)
    )
    copied = _copied(added, removed)
    elsewhere = sum(len(side.commits) - len(side.own) for side in (added, removed))
    added, removed = (
        replace(side, own=[c for c in side.own if _identity(c) not in copied])
        for side in (added, removed)
    )
    cut = [side.comparison.commits for side in (added, removed)]
    gaps = (f"the commits beyond these {len(c.items):,}" for c in cut if not c.is_whole)
    return CommitRange(repository, added, removed, gaps=tuple(gaps), elsewhere=elsewhere)


async def ranked(found: CommitRange, clues: FaultClues) -> CommitRange:
    """Returns the range with `tied` set to the commits that the clues point to."""
    if not clues.can_tie:
        return found
    repository = found.repository
    focuses = await _focuses(found, clues)
    paths = {focus.path for focus in focuses if focus.lines or focus.elsewhere}
    (gone, old_gaps), (new, gaps) = await asyncio.gather(
        *(_steps(repository, side, clues, paths) for side in (found.removed, found.added))
    )
    # Going from one release to the other undoes the newest removed commit first.
    steps = [*(replace(step, is_removed=True) for step in reversed(gone)), *new]
    tied = await asyncio.to_thread(rank_commits, steps, focuses, clues, repository.folders)
    copied = _copied(found.added, found.removed)
    tied = [each for each in tied if _identity(each.step.commit) not in copied]
    return replace(found, tied=tied, gaps=(*found.gaps, *gaps, *old_gaps))


def visible(repository: Repository, files: Sequence[FileDiff]) -> list[FileDiff]:
    """Leaves out the other teams' files of a monorepo, in a confined channel."""
    folders = repository.folders if repository.is_confined else ()
    # The diff of a file that was moved in has lines from before the move.
    return [
        file if is_within(file.old_path, folders) else FileDiff(file.path, file.path, None)
        for file in files
        if is_within(file.path, folders)
    ]


async def _side(repository: Repository, base: str, head: str) -> Side:
    comparison = await repository.host.compare(repository.name, base, head)
    commits = [commit for commit in comparison.commits.items if not commit.is_merge]
    folders = repository.folders
    own = await _touching(repository, head, commits, folders) if folders else commits
    return Side(head, comparison, commits, own)


def _newest(side: Side, among: Collection[Commit], count: int) -> list[Commit]:
    return [commit for commit in reversed(side.commits) if commit in among][:count]


def _copied(added: Side, removed: Side) -> set[tuple[str, str, float]]:
    """Returns the commits that were copied to both branches, and so are neither new nor gone."""
    return {*map(_identity, added.commits)} & {*map(_identity, removed.commits)}


def _identity(commit: Commit) -> tuple[str, str, float]:
    return commit.title, commit.author, commit.authored


async def _touching(
    repository: Repository, head: str, commits: Sequence[Commit], paths: Collection[str]
) -> list[Commit]:
    """Returns those of `commits` that change one of the files or folders."""
    if not commits:
        return []
    # A committer's clock may be wrong.
    since = min(commit.time for commit in commits) - DAY
    reads = (repository.host.touching(repository.name, head, path, since) for path in paths)
    shas = {sha for found in await asyncio.gather(*reads) for sha in found.items}
    return [commit for commit in commits if commit.sha in shas]


async def _focuses(found: CommitRange, clues: FaultClues) -> list[Focus]:
    """Finds the lines related to the fault: in the stack trace, called from it, or on a route."""
    repository, sides = found.repository, (found.added, found.removed)
    listed = visible(repository, [file for side in sides for file in side.comparison.files.items])
    changed = [*dict.fromkeys(file.path for file in listed)]
    own = [path for path in changed if is_shipped(path) and is_within(path, repository.folders)]
    frames = await _frame_paths(found, clues.frames, changed)
    files = await _source_files(found, frames.values())
    names = await asyncio.to_thread(used_names, frames, files)
    traced = {file_name(path) for path in frames.values()}
    others = [path for path in own if file_name(path) not in traced]
    calls = [(path, by) for by in names for path in others if may_be_imported(path, by, files[by])]
    routed = [(path, route) for path in own if is_code(path) for route in clues.routes]
    routed.sort(key=lambda pair: (not is_named_after(*pair), not _SERVES_ROUTES.search(pair[0])))
    files |= await _source_files(found, (p for p, _ in (*calls, *routed) if p not in files))

    def focuses() -> list[Focus]:
        return [
            *frame_focuses(frames, files),
            *(called_focus(p, files[p], names[by], by) for p, by in calls if p in files),
            *(route_focus(path, files.get(path), route) for path, route in routed),
        ]

    return await asyncio.to_thread(focuses)


async def _source_files(found: CommitRange, paths: Iterable[str]) -> dict[str, SourceFile]:
    """Reads up to 20 of the files, at the new release's commit."""
    repository, wanted = found.repository, [*dict.fromkeys(paths)][:_FILES_AT_ONCE]
    reads = (repository.host.text(repository.name, found.added.head, path) for path in wanted)
    texts = zip(wanted, await asyncio.gather(*reads), strict=True)
    return await asyncio.to_thread(lambda: {path: SourceFile(text) for path, text in texts if text})


async def _frame_paths(
    found: CommitRange, frames: Sequence[Frame], changed: Collection[str]
) -> dict[Frame, str]:
    """Maps each frame to its file, among all files, since an unchanged one may match best."""
    if not frames:
        return {}
    repository, folders = found.repository, found.repository.folders
    folder = folders[0] if len(folders) == 1 else ""
    tree = await repository.host.paths(repository.name, found.added.head, folder)
    # A changed file that is missing from a complete listing was deleted.
    beyond = (path for path in changed if not (tree.is_whole and is_within(path, folders)))
    names = {file_name(frame.file) for frame in frames}
    paths = {path for path in (*tree.items, *beyond) if file_name(path) in names}
    paths = {path for path in paths if is_within(path, folders) or not repository.is_confined}
    return {frame: path for frame in frames if (path := source_of(frame.file, paths, folders))}


async def _steps(
    repository: Repository, side: Side, clues: FaultClues, sources: set[str]
) -> tuple[list[ReleaseStep], list[str]]:
    """Returns the commits that may have a tie, with their diffs, and what was left unread."""
    host, diffs = repository.host, dict[Commit, Paged[FileDiff]]()
    wanted, followed = {*await _worth_reading(repository, side, clues, sources)}, {*sources}
    while unread := _newest(side, wanted - diffs.keys(), MAX_DIFFS - len(diffs)):
        read = await asyncio.gather(*(host.diff(repository.name, each.sha) for each in unread))
        diffs |= zip(unread, read, strict=True)
        # A file's history ends where it was renamed, and goes on under its old name.
        earlier = {f.old_path for diff in read for f in diff.items if f.path in followed} - followed
        followed |= earlier
        wanted |= {*await _touching(repository, side.head, side.commits, earlier)}
    gaps = []
    if skipped := len(wanted) - len(diffs):
        gaps.append(f"the diffs of {counted(skipped, 'older commit')}")
    if large := sum(not diff.is_whole for diff in diffs.values()):
        gaps.append(f"some files of {counted(large, 'very large commit')}")
    return [
        ReleaseStep(c, visible(repository, diffs[c].items)) for c in side.commits if c in diffs
    ], gaps


async def _worth_reading(
    repository: Repository, side: Side, clues: FaultClues, sources: Collection[str]
) -> Sequence[Commit]:
    """Returns the commits whose diffs to read: those that change a file with a tie.

    Returns all of the service's commits if the list of files is incomplete, or that takes fewer
    requests.
    """

    def has_tie(file: FileDiff) -> bool:
        named = named_ties(
            file.path, edits_in(file.patch or "", file.path), clues, repository.folders
        )
        may_name = file.patch is None and bool(clues.settings) and is_shipped(file.path)
        return file.path in sources or file.old_path in sources or any(named) or may_name

    files = side.comparison.files
    tied = await asyncio.to_thread(lambda: [file for file in files.items if has_tie(file)])
    paths = {path for file in visible(repository, tied) for path in (file.path, file.old_path)}
    if not files.is_whole or len(paths) > len(side.own):
        # Reading each of its own commits is then the surer way, or the shorter.
        shared = {path for path in (*paths, *sources) if not is_within(path, repository.folders)}
        return [*side.own, *await _touching(repository, side.head, side.commits, shared)]
    return await _touching(repository, side.head, side.commits, paths)
