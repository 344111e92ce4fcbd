"""Turns a release that is written in YAML into a real git repository."""

from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from lab.code.git import GitRepository, NewCommit

BEFORE, AFTER = "1.0.0", "1.1.0"

Files = dict[str, str]


def build(case: dict[str, Any], git: Path, folder: Path, now: float) -> tuple[GitRepository, str]:
    """Returns the repository, and the ID of the guilty commit, or "" if there is none."""
    files: Files = dict(case["files"])
    commits, guilty = [NewCommit("Start", dict(files), tag=f"v{BEFORE}")], None
    written = list(_with_fillers(case["commits"]))
    for each in written:
        before = dict(files)
        for edit in each["edits"]:
            _apply(edit, files)
        changed = {p: files.get(p) for p in {*before, *files} if before.get(p) != files.get(p)}
        guilty = len(commits) if case["guilty"] and each.get("id") == case["guilty"] else guilty
        tag, merge = f"v{AFTER}" if each is written[-1] else "", each.get("merge")
        author = each.get("author", "dev-z")
        commits.append(NewCommit(each["message"], changed, author, tag, merge, bool(merge)))
    repository = GitRepository(git, folder)
    repository.write(commits, end=now)
    return repository, repository.shas[guilty] if guilty else ""


def _with_fillers(commits: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    count = 0
    for each in commits:
        if "filler" not in each:
            yield each
        for _ in range(each.get("filler", 0)):
            count += 1
            path = f"{each['in']}/note_{count % 60}{each['suffix']}".removeprefix("./")
            edit = {"file": path, "append": f"note_{count} = {count}\n"}
            yield {"message": f"Add note {count}", "edits": [edit]}


def _apply(edit: dict[str, Any], files: Files) -> None:
    match edit:
        case {"every": pattern}:
            for path in [each for each in files if fnmatch(each, pattern)]:
                text = files[path].replace(edit.get("old", ""), edit.get("new", ""))
                files[path] = edit.get("prepend", "") + text
        case {"file": path, "create": text}:
            files[path] = text
        case {"file": path, "append": text}:
            files[path] = files.get(path, "") + text
        case {"file": path, "rename": new_path}:
            files[new_path] = files.pop(path)
        case {"file": path, "delete": True}:
            del files[path]
        case {"file": path, "old": old, "new": new} if files[path].count(old) == 1:
            files[path] = files[path].replace(old, new)
        case _:
            raise ValueError(f"This edit does not apply: {edit}")
