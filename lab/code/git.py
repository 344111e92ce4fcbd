"""A real git repository: its history is written with `git fast-import`, and read with `git`."""

import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

# Nobody's own settings may change what git prints.
_ENV = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1", "GIT_LITERAL_PATHSPECS": "1"}
_FORMAT = "--format=%H%x1f%P%x1f%an%x1f%ct%x1f%at%x1f%B"
_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"


@dataclass(frozen=True)
class NewCommit:
    message: str
    # The new text of each file that it changes. None deletes one.
    files: Mapping[str, str | None]
    author: str = "dev-a"
    tag: str = ""
    # The pull request that brought it. With `is_merged`, it is on a branch with a merge commit.
    pull_request: int | None = None
    is_merged: bool = False
    # The tag that it follows, if not the commit before it.
    after: str = ""
    # When it was written, if not when it was committed.
    authored: int = 0


@dataclass(frozen=True)
class GitCommit:
    sha: str
    parents: Sequence[str]
    author: str
    time: int
    authored: int
    message: str


@dataclass(frozen=True)
class GitFile:
    # The first letter of git's status: A, D, M or R.
    status: str
    old_path: str
    path: str
    patch: str


@dataclass
class GitRepository:
    program: Path
    folder: Path
    # The ID of each commit that was given to `write`, in order.
    shas: list[str] = field(default_factory=list)
    pull_requests: dict[str, int] = field(default_factory=dict)
    # Who deployed a commit and when, as a pipeline reports it to the host.
    deployments: list[tuple[str, str, float]] = field(default_factory=list)

    def write(self, commits: Sequence[NewCommit], *, end: float) -> None:
        """Creates the repository. The commits are a minute apart, and end at `end`."""
        self.folder.mkdir(parents=True)
        self._git("init", "--quiet", "--bare", "--initial-branch=main")
        marks: dict[str, int] = {}
        script, tip = [], 0
        for number, commit in enumerate(commits, start=1):
            at, parent = int(end) - 60 * (len(commits) - number), marks.get(commit.after, tip)
            tip = 2 * number
            script.append(_imported(commit, commit.message, tip, at, [parent] if parent else []))
            if commit.is_merged:
                message = f"Merge pull request #{commit.pull_request} from {commit.author}/work"
                script.append(_imported(commit, message, tip + 1, at, [parent, tip]))
                tip += 1
            if commit.tag:
                marks[commit.tag] = tip
                script.append(f"reset refs/tags/{commit.tag}\nfrom :{tip}\n")
        script += (f"get-mark :{2 * number}\n" for number in range(1, len(commits) + 1))
        self.shas = self._git("fast-import", "--quiet", given="".join(script)).split()
        pairs = zip(self.shas, commits, strict=True)
        self.pull_requests = {sha: each.pull_request for sha, each in pairs if each.pull_request}

    @cached_property
    def tags(self) -> dict[str, str]:
        listed = self._git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/tags")
        return dict(line.split() for line in listed.splitlines())

    def find(self, ref: str) -> GitCommit | None:
        """Returns the commit of a tag, a branch, or an ID that may be shortened."""
        found = self.log("--ignore-missing", "-1", "--end-of-options", f"{ref}^{{commit}}")
        return found[0] if found else None

    def log(self, *arguments: str) -> list[GitCommit]:
        rows = (
            row.split("\x1f", 5) for row in self._git("log", "-z", _FORMAT, *arguments).split("\0")
        )
        return [
            GitCommit(r[0], r[1].split(), r[2], int(r[3]), int(r[4]), r[5]) for r in rows if r[0]
        ]

    def files_of(self, commit: GitCommit) -> list[GitFile]:
        return self.files(commit.parents[0] if commit.parents else _EMPTY_TREE, commit.sha)

    def files(self, *revisions: str) -> list[GitFile]:
        raw, _, patches = self._git("diff", "-M", "-z", "--raw", "-p", *revisions).partition("\0\0")
        fields, files = iter(raw.split("\0")), []
        for patch in re.split(r"(?m)^diff --git ", patches)[1:]:
            status, old_path = next(fields).split()[-1][0], next(fields)
            hunks = re.search(r"(?ms)^@@ .*", patch)
            path = next(fields) if status == "R" else old_path
            files.append(GitFile(status, old_path, path, hunks[0] if hunks else ""))
        return files

    def text(self, sha: str, path: str) -> str | None:
        heading, _, text = self._git("cat-file", "--batch", given=f"{sha}:{path}\n").partition("\n")
        return text.removesuffix("\n") if " blob " in heading else None

    def tree(self, sha: str, folder: str = "") -> list[tuple[str, str]]:
        """Returns the type and the path of everything under a folder."""
        listed = self._git("ls-tree", "-r", "-t", "-z", sha, *([f"{folder}/"] if folder else []))
        return [(row.split()[1], row.partition("\t")[2]) for row in listed.split("\0") if row]

    def _git(self, *arguments: str, given: str = "") -> str:
        command = [str(self.program), *arguments]
        done = subprocess.run(
            command,
            input=given.encode(),
            cwd=self.folder,
            env=_ENV,
            capture_output=True,
            check=True,
        )
        return done.stdout.decode()


def _imported(commit: NewCommit, message: str, mark: int, at: int, parents: Sequence[int]) -> str:
    def data(text: str) -> str:
        return f"data {len(text.encode())}\n{text}\n"

    person = f"{commit.author} <dev@example.com>"
    people = f"author {person} {commit.authored or at} +0000\ncommitter {person} {at} +0000"
    lines = [f"commit refs/heads/main\nmark :{mark}\n{people}\n", data(message)]
    lines += (f"{word} :{each}\n" for word, each in zip(("from", "merge"), parents, strict=False))
    for path, text in commit.files.items():
        lines.append(f"D {path}\n" if text is None else f"M 100644 inline {path}\n{data(text)}")
    return "".join(lines)
