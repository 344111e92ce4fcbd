"""Writes a release's commits as a message, and as evidence for the model."""

from collections.abc import Callable, Iterator

from agent.commits.lookup import MOST_SHOWN, ReleaseCommits, ShownCommit
from agent.commits.ties import Tie, TieKind
from agent.events import Commits, ListedCommit
from agent.wording import code, counted, excerpt, plain, sanitised
from stores.errors import StoreError
from stores.types.evidence import Reading
from stores.types.telemetry import Query, Window, source_title

_MOST_READ = 15
_MOST_REASONS = 2
_OF_FRAMES = ("line", "input", "function", "file", "called")
_REASONS: dict[TieKind, str] = {
    "line": "{place} of {path}, which is in the stack trace",
    "input": "code in {path} that the stack trace's {place} depends on",
    "function": "{path} in the same function as the stack trace's {place}",
    "file": "{path}, a file in the stack trace",
    "called": "code in {path} that is used where the stack trace points in {detail}",
    "library": "the version of {detail}, which the error comes from, in {path}",
    "route": "the code of the failing route {detail} in {path}",
    "route_file": "{path}, which is named after the failing route {detail}",
    "setting": "a line of {path} with {detail}, a setting that this rollout changed",
}


def commits_event(found: ReleaseCommits, window: Window, cite: Callable[[Reading], str]) -> Commits:
    repository, reading = found.release.repository, commits_reading(found, window)
    host, ordered, name = repository.host, found.ordered, cite(reading)
    listed = [_listed(each, found) for each in ordered[:MOST_SHOWN]]
    pages = {c.short: host.commit_page(repository.name, c.sha) for c in listed}
    pages |= {each.name: each.page for each in found.pull_requests.values()}
    summary = f"{plain(_summary(found))} [{name}]."
    rows = [f"- {commit_line(each)}" for each in listed]
    if listed and listed[0].reason:
        lead = [f"**Look first at this commit:** {rows.pop(0).removeprefix('- ')}", "", summary]
    elif listed and found.is_ranked:
        lead = [f"{summary} I found nothing that ties one to the fault."]
    else:
        lead = [summary]
    if more := len(ordered) - len(listed):
        rows.append(f"- and {more:,} more.")
    gaps = ["", f"_Not read: {plain('; '.join(found.range.gaps))}._"] if found.range.gaps else []
    return Commits(
        text="\n".join([*lead, *rows, *gaps]),
        evidence={name: reading.query},
        pages={label: Query(host.source, page, window) for label, page in pages.items()},
        repository=repository.name,
        summary=summary,
        commits=listed,
    )


def failure_line(service: str, error: StoreError) -> str:
    why = excerpt(f"{source_title(error.source)}: {error.reason}. {error.fix}", 300)
    return f"_Could not look up the commits of {plain(excerpt(service, 80))}. {plain(why)}_"


def commit_line(commit: ListedCommit) -> str:
    """Returns Markdown. Text from the host is in code spans, where it cannot format or ping."""
    pull = f" ({commit.pull_request})" if commit.pull_request else ""
    author = f", by {code(commit.author)}" if commit.author else ""
    removed = ", taken out" if commit.is_removed else ""
    return f"{commit.short}{pull} {code(commit.title)}{author}{removed}. {commit.reason}".strip()


def commits_reading(found: ReleaseCommits, window: Window) -> Reading:
    repository, ordered = found.release.repository, found.ordered
    rows = [f"{_summary(found)}.", *(commit_line(_listed(c, found)) for c in ordered[:_MOST_READ])]
    if found.is_ranked and not found.range.tied:
        rows.append("Nothing that was read ties a commit to the fault.")
    if left_out := ordered[_MOST_READ:]:
        rows.append(f"Cut: {counted(len(left_out), 'more commit')}.")
    rows += (f"Not read: {gap}." for gap in found.range.gaps)
    old, new = found.range.removed, found.range.added
    # A host shows nothing for a comparison that goes back in time.
    ends = (new.head, old.head) if old.own and not new.own else (old.head, new.head)
    page = repository.host.compare_page(repository.name, *ends)
    is_cut = bool(left_out or found.range.gaps)
    query = Query(repository.host.source, page, window)
    return Reading(query, "truncated" if is_cut else "observed", "other", "\n".join(rows))


def _summary(found: ReleaseCommits) -> str:
    release, old, new = found.release, found.range.removed, found.range.added
    builds = ((release.before, old), (release.after, new))
    versions = [side.head[:7] if b.version == side.head else b.version for b, side in builds]
    if not all(versions) or versions[0] == versions[1]:
        versions = [old.head[:7], new.head[:7]]
    changes = [
        f"{verb} {counted(len(side.own), 'commit')}"
        for verb, side in (("adds", new), ("takes out", old))
        if side.own
    ]
    before, after = (excerpt(each, 60) for each in versions)
    place = ", ".join(release.repository.folders)
    place = f"{place} of {release.repository.name}" if place else release.repository.name
    what = " and ".join(changes) or "has no new commit"
    if count := found.range.elsewhere:
        others = "commits" if release.repository.is_confined else counted(count, "commit")
        place += f", and has {others} elsewhere in that repository"
    return sanitised(f"{release.service} {before} → {after} {what} in {place}")


def _listed(shown: ShownCommit, found: ReleaseCommits) -> ListedCommit:
    commit, pull = shown.commit, found.pull_requests.get(shown.commit.sha)
    title = commit.title.removesuffix(f" ({pull.name})") if pull else commit.title
    reasons = list(dict.fromkeys(_reasons(shown)))[:_MOST_REASONS]
    return ListedCommit(
        sha=commit.sha,
        title=excerpt(title, 100),
        author=excerpt(commit.author, 40),
        pull_request=pull.name if pull else "",
        is_removed=shown.is_removed,
        reason=f"It changes {', and '.join(reasons)}." if reasons else "",
    )


def _reasons(shown: ShownCommit) -> Iterator[str]:
    """Yields the strongest tie to the stack trace, to a route and to a setting."""
    strongest: dict[str, Tie] = {}
    for tie in shown.ties:
        clue = "frame" if tie.kind in _OF_FRAMES else tie.kind.removesuffix("_file")
        strongest.setdefault(clue, tie)
    for tie in strongest.values():
        path, detail = (code(excerpt(each, 120)) for each in (tie.path, tie.detail))
        place = tie.detail if tie.detail.startswith("line ") else f"function {detail}"
        yield _REASONS[tie.kind].format(path=path, detail=detail, place=place)
