"""Reads github.com, GitHub Enterprise Cloud or GitHub Enterprise Server."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any
from urllib.parse import quote, urlsplit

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
from stores.errors import BadQuery

# A comparison lists no more files than this, and does not say that it left any out.
_MOST_COMPARED_FILES = 300
_HEADERS = {"Accept": "application/vnd.github+json"}


def api_url(url: str) -> str:
    """GitHub's own sites have their API on a subdomain. A self-hosted one has it under a path."""
    host = urlsplit(url).hostname or ""
    is_hosted = host == "github.com" or host.endswith(".ghe.com")
    return f"https://api.{host}" if is_hosted else f"{url}/api/v3"


class GitHub:
    source: CodeSource = "github"

    def __init__(self, endpoint: Endpoint, site: Site) -> None:
        self.site = site
        self._api = RestApi("github", replace(endpoint, url=api_url(endpoint.url)), site, _HEADERS)

    async def aclose(self) -> None:
        await self._api.aclose()

    async def check(self, repository: str) -> None:
        path = f"{self._root(repository)}/commits"
        await self._api.get(path, lambda rows, _: _commit(rows[0]), {"per_page": 1})

    async def check_token(self) -> None:
        # The one call that every kind of token may make.
        await self._api.get("/", lambda document, _: document["repository_url"])

    async def commit(self, repository: str, sha: str) -> Commit | None:
        found = await self._commit_at(repository, checked_sha("github", sha))
        return found if found and found.sha.startswith(sha) else None

    async def tagged(self, repository: str, tag: str) -> Commit | None:
        return await self._commit_at(repository, quote(f"tags/{tag}", safe=""))

    async def compare(self, repository: str, base: str, head: str) -> CommitComparison:
        path = f"{self._root(repository)}/compare/{base}...{head}"

        async def page(number: int) -> tuple[int, list[Commit], Paged[FileDiff]]:
            return await self._api.get(path, _compared, {"per_page": PAGE_SIZE, "page": number})

        # Only the first page has the files. The newest commits are on the last pages.
        total, first, files = await page(1)
        wanted = range(1, math.ceil(total / PAGE_SIZE) + 1)[-MAX_PAGES:]
        later = await asyncio.gather(*(page(number) for number in wanted if number > 1))
        commits = [*(first if 1 in wanted else ()), *(c for _, some, _ in later for c in some)]
        return CommitComparison(Paged(commits, len(commits) >= total), files)

    async def touching(self, repository: str, head: str, path: str, since: float) -> Paged[str]:
        params = {"sha": head, "path": path, "since": iso_of(since)}
        commits = f"{self._root(repository)}/commits"
        return await self._api.pages(commits, list, itemgetter("sha"), params)

    async def diff(self, repository: str, sha: str) -> Paged[FileDiff]:
        path = f"{self._root(repository)}/commits/{checked_sha('github', sha)}"
        return await self._api.pages(path, lambda document: document.get("files", ()), _file)

    async def paths(self, repository: str, sha: str, folder: str) -> Paged[str]:
        def parse(document: Any, is_cut: bool) -> Paged[str]:
            files = [row["path"] for row in document["tree"] if row.get("type") == "blob"]
            return Paged(files, not (is_cut or document["truncated"]))

        path = f"{self._root(repository)}/git/trees/{sha}"
        return await self._api.get(path, parse, {"recursive": 1})

    async def text(self, repository: str, sha: str, path: str) -> str:
        return await self._api.file(
            f"{self._root(repository)}/contents/{quote(path, safe='')}", sha
        )

    async def pull_request(self, repository: str, sha: str) -> PullRequest | None:
        def parse(rows: Any, _: bool) -> PullRequest | None:
            numbers = (int(row["number"]) for row in rows if row["merged_at"])
            return next((PullRequest(f"#{n}", f"{repository}/pull/{n}") for n in numbers), None)

        return await self._api.get(f"{self._root(repository)}/commits/{sha}/pulls", parse)

    async def deployments(self, repository: str, sha: str) -> Sequence[DeployRecord]:
        def parse(rows: Any, _: bool) -> list[DeployRecord]:
            return [
                DeployRecord(
                    row["creator"]["login"], row["environment"], seconds_of(row["created_at"])
                )
                for row in rows
                if row["creator"]
            ]

        return await self._api.get(f"{self._root(repository)}/deployments", parse, {"sha": sha})

    def commit_page(self, repository: str, sha: str) -> str:
        return f"{repository}/commit/{sha}"

    def compare_page(self, repository: str, base: str, head: str) -> str:
        return f"{repository}/compare/{base}...{head}"

    def _root(self, repository: str) -> str:
        return f"/repos/{self._api.allowed(repository)}"

    async def _commit_at(self, repository: str, ref: str) -> Commit | None:
        path = f"{self._root(repository)}/commits/{ref}"
        try:
            # The page size is that of its list of files, which is not needed.
            return await self._api.get(path, lambda row, _: _commit(row), {"per_page": 1})
        except BadQuery:
            # An unknown name is a 422. A 404 is about the repository.
            return None


def _compared(document: Any, is_cut: bool) -> tuple[int, list[Commit], Paged[FileDiff]]:
    files = parsed(document.get("files", ()), _file, is_cut=is_cut)
    is_whole = files.is_whole and len(files.items) < _MOST_COMPARED_FILES
    commits = [_commit(row) for row in document["commits"]]
    return document["total_commits"], commits, Paged(files.items, is_whole)


def _commit(row: Any) -> Commit:
    details = row["commit"]
    return Commit(
        checked_sha("github", row["sha"]),
        details["message"],
        # An author with no account on the host has only the name in the commit.
        (row["author"] or {}).get("login") or details["author"]["name"],
        seconds_of(details["committer"]["date"]),
        seconds_of(details["author"]["date"]),
        tuple(parent["sha"] for parent in row["parents"]),
    )


def _file(row: Any) -> FileDiff:
    is_only_moved = row["status"] == "renamed" and not row["changes"]
    patch = "" if is_only_moved else row.get("patch")
    return FileDiff(row["filename"], row.get("previous_filename") or row["filename"], patch)
