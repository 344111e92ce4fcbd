"""Ranks a release's commits by their ties to a fault. It does no I/O."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agent.commits.clues import FaultClues, terms_in
from agent.commits.patches import LineEdit, edits_in, line_before
from agent.commits.paths import is_shipped
from agent.commits.ties import Focus, Tie, named_ties
from stores.code.host import Commit, FileDiff

# The most that the error's words in a commit's changes can add to its score, as a share of it.
_TERMS = 0.5
# The weight factors for an edit that changes only a message, and for a line that a later commit
# rewrote.
_MESSAGE, _REWRITTEN = 0.3, 0.85
# Moving a file, renaming a name in several places, or changing more files than this is mechanical.
_SWEEPING_FILES = 50
_MECHANICAL = 0.6


@dataclass(frozen=True)
class ReleaseStep:
    """A commit that a release adds, or takes out, with the files that it changes."""

    commit: Commit
    files: Sequence[FileDiff]
    is_removed: bool = False

    @cached_property
    def edits(self) -> dict[str, tuple[str, list[LineEdit] | None]]:
        """For each path after this step: its path before, and its edits if they are known."""
        found: dict[str, tuple[str, list[LineEdit] | None]] = {}
        for file in self.files:
            edits = None if file.patch is None else edits_in(file.patch, file.path)
            if self.is_removed:
                found[file.old_path] = file.path, edits and [each.inverted() for each in edits]
            else:
                found[file.path] = file.old_path, edits
        return found

    @cached_property
    def renamings(self) -> set[tuple[str, str]]:
        """The changes of a name that it makes in more than one place."""
        counts = Counter(edit.renaming for _, edits in self.edits.values() for edit in edits or ())
        return {pair for pair, count in counts.items() if pair and count > 1}


@dataclass(frozen=True, slots=True)
class TiedCommit:
    step: ReleaseStep
    # The strongest first.
    ties: Sequence[Tie]
    score: float


def rank_commits(
    steps: Sequence[ReleaseStep],
    focuses: Iterable[Focus],
    clues: FaultClues,
    folders: Collection[str],
) -> list[TiedCommit]:
    """Returns the commits that have a tie, the likeliest first.

    `steps` lead from the old release to the new. The line numbers in `focuses` are those of the new
    release.
    """
    ties: list[list[Tie]] = [[*_named_ties(step, clues, folders)] for step in steps]
    for focus in focuses:
        for index, tie in _blamed(steps, focus):
            ties[index].append(tie)
    tied = [(step, own) for step, own in zip(steps, ties, strict=True) if own]
    terms = [_changed_terms(step) & set(clues.terms) for step, _ in tied]
    uses = Counter(term for each in terms for term in each)
    ranked = []
    for (step, own), shared in zip(tied, terms, strict=True):
        own.sort(key=lambda tie: -tie.weight)
        rarity = sum(1 / uses[term] ** 2 for term in shared)
        others = sum(tie.weight for tie in own[1:3]) / 10
        score = (own[0].weight + others) * (1 + _TERMS * rarity / (rarity + 1))
        score *= _MECHANICAL if len(step.files) > _SWEEPING_FILES else 1
        ranked.append(TiedCommit(step, own, score))
    # Of equals, the newest comes first.
    return sorted(ranked, key=lambda each: each.score)[::-1]


def _named_ties(step: ReleaseStep, clues: FaultClues, folders: Collection[str]) -> Iterator[Tie]:
    for path, (_, edits) in step.edits.items():
        yield from named_ties(path, edits or (), clues, folders)


def _blamed(steps: Sequence[ReleaseStep], focus: Focus) -> Iterator[tuple[int, Tie]]:
    """Yields the index of each step that changed the focus's lines, with its strongest tie.

    It follows the lines from the newest step to the oldest, as `git blame` does.
    """
    path, lines = focus.path, dict(focus.lines)
    for index in reversed(range(len(steps))):
        if path not in steps[index].edits:
            continue
        old_path, edits = steps[index].edits[path]
        if edits is None:
            ties, lines = [*filter(None, [focus.elsewhere])], {}
        else:
            ties = [
                _weakened(tie, _MECHANICAL if edit.renaming in steps[index].renamings else 1)
                for edit in edits
                for tie in _edit_ties(edit, lines, focus.elsewhere)
            ]
            lines = _lines_before(lines, edits)
        if best := max(ties, key=lambda tie: tie.weight, default=None):
            yield index, _weakened(best, 1 if old_path == path else _MECHANICAL)
        path = old_path


def _edit_ties(edit: LineEdit, lines: Mapping[int, Tie], elsewhere: Tie | None) -> Iterator[Tie]:
    if not edit.code:
        return
    own = [lines.get(at) for at in edit.written]
    if not own:
        # A pure deletion, such as of a check, takes the ties of the lines beside it.
        beside = (lines.get(at) for at in (edit.new_start - 1, edit.new_start + len(edit.added)))
        own = [replace(t, kind="input") if t and t.kind == "line" else t for t in beside]
    for tie in filter(None, [*own, elsewhere]):
        yield _weakened(tie, _MESSAGE if edit.is_message_only else 1)


def _lines_before(lines: Mapping[int, Tie], edits: Sequence[LineEdit]) -> dict[int, Tie]:
    rewritten = {at for edit in edits if edit.code for at in edit.written}
    # A line that was only added has no earlier form.
    added = {at for edit in edits if not edit.removed for at in edit.written}
    before = {}
    for at, tie in sorted(lines.items(), key=lambda item: item[1].weight):
        if at not in added:
            before[line_before(at, edits)] = _weakened(tie, _REWRITTEN if at in rewritten else 1)
    return before


def _weakened(tie: Tie, share: float) -> Tie:
    return replace(tie, weight=tie.weight * share)


def _changed_terms(step: ReleaseStep) -> set[str]:
    """Returns the identifiers that the commit's edits added or removed."""
    edits = (e for path, (_, own) in step.edits.items() if is_shipped(path) for e in own or ())
    return {
        term
        for edit in edits
        if edit.code and not edit.is_message_only
        for term in {*terms_in("\n".join(edit.removed))} ^ {*terms_in("\n".join(edit.added))}
    }
