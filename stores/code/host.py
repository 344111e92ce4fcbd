"""What every code host offers, and the types of its answers. All their text is untrusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Literal, Protocol, TypeVar

from stores.code.site import Site

CodeSource = Literal["github", "gitlab"]

T = TypeVar("T", covariant=True)


@dataclass(frozen=True, slots=True)
class Paged(Generic[T]):
    items: Sequence[T]
    # False if the host's limit, or ours, left some out.
    is_whole: bool = True


@dataclass(frozen=True, slots=True)
class Commit:
    sha: str
    message: str
    author: str
    # When it was committed.
    time: float
    # When it was written. A cherry-pick keeps this.
    authored: float
    parents: tuple[str, ...]

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    @property
    def short(self) -> str:
        return self.sha[:7]

    @property
    def title(self) -> str:
        return self.message.strip().partition("\n")[0]


@dataclass(frozen=True, slots=True)
class FileDiff:
    path: str
    # The same as `path`, unless the file was renamed.
    old_path: str
    # The hunks of a unified diff. None if the host left them out, as it does for a large file.
    patch: str | None


@dataclass(frozen=True, slots=True)
class CommitComparison:
    """What one commit has that another lacks."""

    # Oldest first.
    commits: Paged[Commit]
    files: Paged[FileDiff]


@dataclass(frozen=True, slots=True)
class PullRequest:
    # As the host writes it: "#12" or "!12".
    name: str
    page: str


@dataclass(frozen=True, slots=True)
class DeployRecord:
    """A deployment that a pipeline reported to the host."""

    by: str
    environment: str
    time: float


class CodeHost(Protocol):
    """The interface of GitHub and GitLab.

    Each read raises `Denied` for a repository that `site` does not allow. The path of a web page is
    built here, and never taken from a response.
    """

    @property
    def source(self) -> CodeSource: ...

    @property
    def site(self) -> Site: ...

    async def check(self, repository: str) -> None:
        """Raises unless the repository's commits can be read."""

    async def check_token(self) -> None:
        """Raises unless the host answers and accepts the token."""

    async def commit(self, repository: str, sha: str) -> Commit | None:
        """Returns the commit whose ID starts with `sha`."""

    async def tagged(self, repository: str, tag: str) -> Commit | None:
        """Returns the tag's commit. A branch of that name does not count, since it moves."""

    async def compare(self, repository: str, base: str, head: str) -> CommitComparison: ...

    async def touching(self, repository: str, head: str, path: str, since: float) -> Paged[str]:
        """Returns the IDs of the commits up to `head` that change a file or a folder."""

    async def diff(self, repository: str, sha: str) -> Paged[FileDiff]: ...

    async def paths(self, repository: str, sha: str, folder: str) -> Paged[str]:
        """Returns the paths of the files at a commit: at least those in `folder`."""

    async def text(self, repository: str, sha: str, path: str) -> str:
        """Returns a file's text at a commit, or "" if there is no such file or it is too large."""

    async def pull_request(self, repository: str, sha: str) -> PullRequest | None:
        """Returns the merged pull request that brought the commit."""

    async def deployments(self, repository: str, sha: str) -> Sequence[DeployRecord]: ...

    def commit_page(self, repository: str, sha: str) -> str: ...

    def compare_page(self, repository: str, base: str, head: str) -> str: ...

    async def aclose(self) -> None: ...
