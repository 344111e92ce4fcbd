"""Looks up the commits of one release, within a deadline."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from agent.commits.clues import FaultClues
from agent.commits.origins import Build, Repository, commit_of
from agent.commits.reading import CommitRange, ranked, read_range
from agent.commits.ties import Tie
from agent.wording import excerpt
from stores.code.host import Commit, PullRequest
from stores.errors import BadQuery, StoreError, Unreachable

SECONDS = 15.0
MOST_SHOWN = 5

_MOST_TIED = 3
_PULL_REQUEST_SECONDS = 3.0


@dataclass(frozen=True, slots=True)
class ServiceRelease:
    """A service's upgrade from one build to the next, and its repository."""

    service: str
    repository: Repository
    before: Build
    after: Build
    # How a version is written as a git tag, if oncall.toml says.
    tag_form: str = ""


@dataclass(frozen=True, slots=True)
class ShownCommit:
    commit: Commit
    is_removed: bool
    ties: Sequence[Tie] = ()


@dataclass(frozen=True, slots=True)
class ReleaseCommits:
    """The commits of one release, ranked if there were clues."""

    release: ServiceRelease
    range: CommitRange
    # Whether the commits were compared with the clues of a fault.
    is_ranked: bool
    # By commit ID, for the commits that are shown first.
    pull_requests: Mapping[str, PullRequest] = field(default_factory=dict)

    @property
    def ordered(self) -> list[ShownCommit]:
        """Up to three commits with the strongest ties, and then all the others, newest first."""
        found = self.range
        tied = [ShownCommit(t.step.commit, t.step.is_removed, t.ties) for t in found.tied]
        first = {each.commit.sha: each for each in tied[:_MOST_TIED]}
        rest = (
            ShownCommit(commit, side is found.removed)
            for side in (found.added, found.removed)
            for commit in reversed(side.own)
            if commit.sha not in first
        )
        return [*first.values(), *rest]


async def look_up(release: ServiceRelease, clues: FaultClues) -> ReleaseCommits:
    """Lists a release's commits and ranks them. Raises `StoreError` if listing fails.

    If only the ranking fails, the commits are returned unranked, with the reason as a gap.
    """
    repository = release.repository
    deadline, late = asyncio.get_running_loop().time() + SECONDS, f"no answer within {SECONDS:g} s"
    try:
        async with asyncio.timeout_at(deadline):
            base, head = await asyncio.gather(
                _commit(release, release.before, release.after),
                _commit(release, release.after, release.before),
            )
            listed = await read_range(repository, base.sha, head.sha)
    except TimeoutError as error:
        raise Unreachable(repository.host.source, late) from error
    try:
        async with asyncio.timeout_at(deadline):
            found = ReleaseCommits(release, await ranked(listed, clues), clues.can_tie)
    except (StoreError, TimeoutError) as error:
        why = excerpt(error.reason, 120) if isinstance(error, StoreError) else late
        gaps = (*listed.gaps, f"the diffs ({why})")
        found = ReleaseCommits(release, replace(listed, gaps=gaps), is_ranked=False)
    shas = [each.commit.sha for each in found.ordered[:MOST_SHOWN]]
    pulls = await asyncio.gather(*(_pull_request(repository, sha) for sha in shas))
    return replace(found, pull_requests={s: p for s, p in zip(shas, pulls, strict=True) if p})


async def _commit(release: ServiceRelease, build: Build, other: Build) -> Commit:
    repository = release.repository
    if found := await commit_of(build, other, repository, release.service, release.tag_form):
        return found
    if any(map(str.isdecimal, build.version)):
        reason = f"{repository.name} has no tag or commit for {build.version}"
        fix = f"Set services.{release.service}.tag in oncall.toml."
    else:
        reason = f"the image of {release.service} does not say which commit it is"
        fix = "Annotate its pods with org.opencontainers.image.revision."
    raise BadQuery(repository.host.source, reason, fix)


async def _pull_request(repository: Repository, sha: str) -> PullRequest | None:
    """Returns the commit's pull request, or None if it has none or it cannot be read.

    Reading one needs an extra permission, and the commit is useful without it.
    """
    with suppress(StoreError, TimeoutError):
        async with asyncio.timeout(_PULL_REQUEST_SECONDS):
            return await repository.host.pull_request(repository.name, sha)
    return None
