"""Reads gitlab.com or a self-managed GitLab."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any
from urllib.parse import quote

from stores.code.host import (
    CodeSource,
    Commit,
    CommitComparison,
    DeployRecord,
    FileDiff,
    Paged,
    PullRequest,
)
from stores.code.rest import MAX_PAGES, PAGE_SIZE, RestApi, checked_sha, iso_of, parsed, seconds_of
from stores.code.site import Site
from stores.endpoint import Endpoint
from stores.http import NotFound

_TREE_PAGES = 20


class GitLab:
    source: CodeSource = "gitlab"

    def __init__(self, endpoint: Endpoint, site: Site) -> None:
        self.site = site
        self._api = RestApi("gitlab", replace(endpoint, url=f"{endpoint.url}/api/v4"), site, {})

    async def aclose(self) -> None:
        await self._api.aclose()

    async def check(self, repository: str) -> None:
        path = f"{self._root(repository)}/repository/commits"
        await self._api.get(path, lambda rows, _: _commit(rows[0]), {"per_page": 1})

    async def check_token(self) -> None:
        params: dict[str, str | int] = {"per_page": 1, "membership": "true"}
        await self._api.get("/projects", lambda rows, _: rows[:1], params)

    async def commit(self, repository: str, sha: str) -> Commit | None:
        found = await self._find(repository, f"commits/{checked_sha('gitlab', sha)}", _commit)
        return found if found and found.sha.startswith(sha) else None

    async def tagged(self, repository: str, tag: str) -> Commit | None:
        path = f"tags/{quote(tag, safe='')}"
        return await self._find(repository, path, lambda row: _commit(row["commit"]))

    async def compare(self, repository: str, base: str, head: str) -> CommitComparison:
        path = f"{self._root(repository)}/repository/compare"
        return await self._api.get(path, _compared, {"from": base, "to": head})

    async def touching(self, repository: str, head: str, path: str, since: float) -> Paged[str]:
        params = {"ref_name": head, "path": path, "since": iso_of(since)}
        commits = f"{self._root(repository)}/repository/commits"
        return await self._api.pages(commits, list, itemgetter("id"), params)

    async def diff(self, repository: str, sha: str) -> Paged[FileDiff]:
        path = f"{self._root(repository)}/repository/commits/{checked_sha('gitlab', sha)}/diff"
        return await self._api.pages(path, list, _file)

    async def paths(self, repository: str, sha: str, folder: str) -> Paged[str]:
        path = f"{self._root(repository)}/repository/tree"
        params = {"ref": sha, "recursive": "true", **({"path": folder} if folder else {})}
        fields = itemgetter("type", "path")
        found = await self._api.pages(path, list, fields, params, limit=_TREE_PAGES)
        return Paged([name for kind, name in found.items if kind == "blob"], found.is_whole)

    async def text(self, repository: str, sha: str, path: str) -> str:
        file = f"{self._root(repository)}/repository/files/{quote(path, safe='')}"
        return await self._api.file(file, sha)

    async def pull_request(self, repository: str, sha: str) -> PullRequest | None:
        def parse(rows: Any, _: bool) -> PullRequest | None:
            numbers = (int(row["iid"]) for row in rows if row["state"] == "merged")
            found = (PullRequest(f"!{n}", f"{repository}/-/merge_requests/{n}") for n in numbers)
            return next(found, None)

        path = f"{self._root(repository)}/repository/commits/{sha}/merge_requests"
        return await self._api.get(path, parse)

    async def deployments(self, repository: str, sha: str) -> Sequence[DeployRecord]:
        def parse(rows: Any, _: bool) -> list[DeployRecord]:
            return [
                DeployRecord(
                    row["user"]["username"],
                    row["environment"]["name"],
                    seconds_of(row["updated_at"]),
                )
                for row in rows
                if row["sha"] == sha and row["user"]
                # GitLab also lists the deployments that a pipeline has not started.
                if row["status"] in ("running", "success", "failed")
            ]

        params: dict[str, str | int] = {"order_by": "id", "sort": "desc", "per_page": PAGE_SIZE}
        return await self._api.get(f"{self._root(repository)}/deployments", parse, params)

    def commit_page(self, repository: str, sha: str) -> str:
        return f"{repository}/-/commit/{sha}"

    def compare_page(self, repository: str, base: str, head: str) -> str:
        return f"{repository}/-/compare/{base}...{head}"

    def _root(self, repository: str) -> str:
        return f"/projects/{quote(self._api.allowed(repository), safe='')}"

    async def _find(
        self, repository: str, path: str, parse: Callable[[Any], Commit]
    ) -> Commit | None:
        try:
            whole_path = f"{self._root(repository)}/repository/{path}"
            return await self._api.get(whole_path, lambda row, _: parse(row))
        except NotFound as error:
            if error.reason in ("404 Commit Not Found", "404 Tag Not Found"):
                return None
            raise


def _compared(document: Any, is_cut: bool) -> CommitComparison:
    """A comparison is one page with every commit. `compare_timeout` means files are missing."""
    commits = parsed(document["commits"], _commit, is_cut="diffs" not in document)
    newest = commits.items[-MAX_PAGES * PAGE_SIZE :]
    files = parsed(document.get("diffs", ()), _file, is_cut=is_cut)
    return CommitComparison(
        Paged(newest, commits.is_whole and len(newest) == len(commits.items)),
        Paged(files.items, files.is_whole and not document["compare_timeout"]),
    )


def _commit(row: Any) -> Commit:
    return Commit(
        checked_sha("gitlab", row["id"]),
        row["message"],
        row["author_name"],
        seconds_of(row["committed_date"]),
        seconds_of(row["authored_date"]),
        tuple(row["parent_ids"]),
    )


def _file(row: Any) -> FileDiff:
    """Before version 18.4, only an empty diff shows that the file was too large."""
    is_only_moved = row["renamed_file"] and not (row.get("too_large") or row.get("collapsed"))
    return FileDiff(
        row["new_path"], row["old_path"], row["diff"] or ("" if is_only_moved else None)
    )
