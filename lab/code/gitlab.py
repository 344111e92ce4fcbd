"""GitLab's REST API, as GitLab documents it. No real one was compared with it."""

import json
from typing import Any

from aiohttp import web

from lab.code.git import GitCommit, GitFile, GitRepository
from lab.code.host import TOKEN, CodeHostStandIn, iso
from stores.code.gitlab import GitLab

# The defaults of its diff limits.
_DIFF_FILES = 1000
_PATCH_BYTES = 200 * 1024


class GitLabStandIn(CodeHostStandIn):
    source = "gitlab"
    page_size = 20
    client_type = GitLab

    def routes(self) -> list[web.RouteDef]:
        # A project's path and a tag's name are one segment each, with any slash encoded.
        root = "/api/v4/projects/{name}"
        return [
            web.get("/api/v4/projects", self._projects),
            web.get(f"{root}/repository/commits", self._commits),
            web.get(f"{root}/repository/commits/{{ref}}", self._one_commit),
            web.get(f"{root}/repository/commits/{{ref}}/diff", self._diff),
            web.get(f"{root}/repository/commits/{{ref}}/merge_requests", self._merge_requests),
            web.get(f"{root}/repository/tags/{{ref}}", self._tag),
            web.get(f"{root}/repository/compare", self._compare),
            web.get(f"{root}/repository/tree", self._tree),
            web.get(f"{root}/repository/files/{{path}}", self._contents),
            web.get(f"{root}/deployments", self._deployments),
        ]

    def refusal(self, request: web.Request) -> web.Response | None:
        if request.headers.get("Authorization") not in (None, f"Bearer {TOKEN}"):
            return web.json_response({"message": "401 Unauthorized"}, status=401)
        if self.remaining <= 0:
            return web.Response(text="Retry later\n", status=429, headers={"Retry-After": "1800"})
        if request.path.endswith(tuple(self.forbidden)):
            return web.json_response({"message": "403 Forbidden"}, status=403)
        return None

    def _repository(self, request: web.Request) -> GitRepository:
        found = self.repositories.get(request.match_info["name"].lower())
        if found is None or "Authorization" not in request.headers:
            raise _not_found("Project")
        return found

    def _named(self, request: web.Request) -> GitCommit:
        if (found := self._repository(request).find(request.match_info["ref"])) is None:
            raise _not_found("Commit")
        return found

    async def _projects(self, request: web.Request) -> web.Response:
        rows = [{"path_with_namespace": name} for name in self.repositories]
        return web.json_response(self.page(request, rows))

    async def _commits(self, request: web.Request) -> web.Response:
        ref = request.query.get("ref_name", "main")
        found = self.history(request, self._repository(request), ref)
        return web.json_response([_commit(each) for each in found])

    async def _one_commit(self, request: web.Request) -> web.Response:
        return web.json_response(_commit(self._named(request)))

    async def _tag(self, request: web.Request) -> web.Response:
        name = request.match_info["ref"]
        if (commit := self._repository(request).find(f"refs/tags/{name}")) is None:
            raise _not_found("Tag")
        return web.json_response({"name": name, "commit": _commit(commit)})

    async def _diff(self, request: web.Request) -> web.Response:
        files = self._repository(request).files_of(self._named(request))[:_DIFF_FILES]
        return web.json_response([_file(each) for each in self.page(request, files)])

    async def _compare(self, request: web.Request) -> web.Response:
        repository = self._repository(request)
        base, head = (repository.find(request.query[each]) for each in ("from", "to"))
        if not (base and head):
            raise _not_found("Ref")
        commits = repository.log("--reverse", f"{base.sha}..{head.sha}")
        files = repository.files(f"{base.sha}...{head.sha}")
        return web.json_response(
            {
                "commits": [_commit(each) for each in commits],
                "diffs": [_file(each) for each in files[:_DIFF_FILES]],
                "compare_timeout": len(files) > _DIFF_FILES,
                "compare_same_ref": base == head,
            }
        )

    async def _contents(self, request: web.Request) -> web.Response:
        return self.file(request, self._repository(request))

    async def _tree(self, request: web.Request) -> web.Response:
        entries = self._repository(request).tree(
            request.query["ref"], request.query.get("path", "")
        )
        if not entries:
            raise _not_found("Tree")
        # Folders come before files.
        rows = [{"path": path, "type": kind} for kind, path in sorted(entries, reverse=True)]
        return web.json_response(self.page(request, rows))

    async def _merge_requests(self, request: web.Request) -> web.Response:
        number = self._repository(request).pull_requests.get(self._named(request).sha)
        return web.json_response([{"iid": number, "state": "merged"}] if number else [])

    async def _deployments(self, request: web.Request) -> web.Response:
        rows = [
            {
                "sha": sha,
                "status": "success",
                "user": {"username": by},
                "environment": {"name": "production"},
                "updated_at": iso(at),
            }
            for sha, by, at in self._repository(request).deployments
        ]
        is_newest_first = request.query.get("sort") == "desc"
        return web.json_response(self.page(request, rows[::-1] if is_newest_first else rows))


def _not_found(what: str) -> web.HTTPNotFound:
    return web.HTTPNotFound(text=json.dumps({"message": f"404 {what} Not Found"}))


def _commit(commit: GitCommit) -> dict[str, Any]:
    return {
        "id": commit.sha,
        "title": commit.message.partition("\n")[0],
        "message": commit.message,
        "author_name": commit.author,
        "committed_date": iso(commit.time).replace("Z", ".000+00:00"),
        "authored_date": iso(commit.authored).replace("Z", ".000+00:00"),
        "parent_ids": list(commit.parents),
    }


def _file(file: GitFile) -> dict[str, Any]:
    is_too_large = len(file.patch) > _PATCH_BYTES
    return {
        "old_path": file.old_path,
        "new_path": file.path,
        "diff": "" if is_too_large else file.patch,
        "too_large": is_too_large,
        "collapsed": False,
        "new_file": file.status == "A",
        "renamed_file": file.status == "R",
        "deleted_file": file.status == "D",
    }
