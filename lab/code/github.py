"""GitHub Enterprise Server's REST API, as GitHub documents it. No real one was compared with it."""

import json
import time
from typing import Any

from aiohttp import web

from lab.code.git import GitCommit, GitFile, GitRepository
from lab.code.host import TOKEN, CodeHostStandIn, iso
from stores.code.github import GitHub

_COMPARED_COMMITS = 250
_FILES_A_PAGE = 300
_COMMIT_FILES = 3000
_TREE_ENTRIES = 100_000
# GitHub leaves out the patch of a large file. It does not document the size.
_PATCH_BYTES = 100_000
_STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed"}


class GitHubStandIn(CodeHostStandIn):
    source = "github"
    page_size = 30
    client_type = GitHub

    def routes(self) -> list[web.RouteDef]:
        root = "/api/v3/repos/{name:[^/]+/[^/]+}"
        return [
            web.get("/api/v3/", self._index),
            web.get(f"{root}/commits", self._commits),
            web.get(f"{root}/commits/{{ref}}/pulls", self._pulls),
            web.get(f"{root}/commits/{{ref:.+}}", self._one_commit),
            web.get(f"{root}/compare/{{ref}}", self._compare),
            web.get(f"{root}/git/trees/{{ref}}", self._tree),
            web.get(f"{root}/contents/{{path:.+}}", self._contents),
            web.get(f"{root}/deployments", self._deployments),
        ]

    def refusal(self, request: web.Request) -> web.Response | None:
        given = request.headers.get("Authorization")
        if given not in (None, f"Bearer {TOKEN}", f"token {TOKEN}"):
            return web.json_response({"message": "Bad credentials"}, status=401)
        if self.remaining <= 0:
            reset = str(int(time.time()) + 1800)
            headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": reset}
            message = "API rate limit exceeded for user ID 1."
            return web.json_response({"message": message}, status=403, headers=headers)
        if request.path.endswith(tuple(self.forbidden)):
            message = "Resource not accessible by personal access token"
            return web.json_response({"message": message}, status=403)
        return None

    def _repository(self, request: web.Request) -> GitRepository:
        found = self.repositories.get(request.match_info["name"].lower())
        if found is None or "Authorization" not in request.headers:
            raise web.HTTPNotFound(text=json.dumps({"message": "Not Found"}))
        return found

    async def _index(self, _: web.Request) -> web.Response:
        return web.json_response({"repository_url": f"{self.url}/api/v3/repos/{{owner}}/{{repo}}"})

    async def _commits(self, request: web.Request) -> web.Response:
        found = self.history(request, self._repository(request), request.query.get("sha", "main"))
        return web.json_response([_commit(each) for each in found])

    async def _one_commit(self, request: web.Request) -> web.Response:
        repository, ref = self._repository(request), request.match_info["ref"]
        if (commit := repository.find(ref)) is None:
            return web.json_response({"message": f"No commit found for SHA: {ref}"}, status=422)
        files = self.page(request, repository.files_of(commit)[:_COMMIT_FILES], _FILES_A_PAGE)
        return web.json_response(_commit(commit) | {"files": [_file(each) for each in files]})

    async def _compare(self, request: web.Request) -> web.Response:
        repository = self._repository(request)
        base, head = map(repository.find, request.match_info["ref"].split("..."))
        if not (base and head):
            return web.json_response({"message": "Not Found"}, status=404)
        commits = repository.log("--reverse", "--date-order", f"{base.sha}..{head.sha}")
        is_paged = "page" in request.query or "per_page" in request.query
        shown = self.page(request, commits) if is_paged else commits[-_COMPARED_COMMITS:]
        answer = {"total_commits": len(commits), "commits": [_commit(each) for each in shown]}
        if request.query.get("page", "1") == "1":
            files = repository.files(f"{base.sha}...{head.sha}")[:_FILES_A_PAGE]
            answer["files"] = [_file(each) for each in files]
        return web.json_response(answer)

    async def _contents(self, request: web.Request) -> web.Response:
        return self.file(request, self._repository(request))

    async def _tree(self, request: web.Request) -> web.Response:
        entries = self._repository(request).tree(request.match_info["ref"])
        if "recursive" not in request.query:
            entries = [(kind, path) for kind, path in entries if "/" not in path]
        rows = [{"path": path, "type": kind} for kind, path in entries[:_TREE_ENTRIES]]
        return web.json_response({"tree": rows, "truncated": len(rows) < len(entries)})

    async def _pulls(self, request: web.Request) -> web.Response:
        number = self._repository(request).pull_requests.get(request.match_info["ref"])
        return web.json_response([{"number": number, "merged_at": iso(0)}] if number else [])

    async def _deployments(self, request: web.Request) -> web.Response:
        rows = [
            {"creator": {"login": by}, "environment": "production", "created_at": iso(at)}
            for sha, by, at in reversed(self._repository(request).deployments)
            if sha == request.query.get("sha", sha)
        ]
        return web.json_response(self.page(request, rows))


def _commit(commit: GitCommit) -> dict[str, Any]:
    person = {"name": commit.author, "email": "dev@example.com", "date": iso(commit.time)}
    author = person | {"date": iso(commit.authored)}
    return {
        "sha": commit.sha,
        "commit": {"message": commit.message, "author": author, "committer": person},
        # An author whose address belongs to no account.
        "author": None,
        "parents": [{"sha": each} for each in commit.parents],
    }


def _file(file: GitFile) -> dict[str, Any]:
    changes = sum(line.startswith(("+", "-")) for line in file.patch.split("\n"))
    row = {"filename": file.path, "status": _STATUSES[file.status], "changes": changes}
    if file.status == "R":
        row["previous_filename"] = file.old_path
    if 0 < len(file.patch) <= _PATCH_BYTES:
        row["patch"] = file.patch.removesuffix("\n")
    return row
