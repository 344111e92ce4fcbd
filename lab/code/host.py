"""What the two stand-ins share: a token, a rate limit, numbered pages and web pages."""

import asyncio
from abc import ABC, abstractmethod
from base64 import encodebytes
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import ClassVar, Self, TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler

from lab.code.git import GitCommit, GitFile, GitRepository
from lab.loopback import serve
from stores.code.github import GitHub
from stores.code.gitlab import GitLab
from stores.code.host import CodeHost
from stores.code.site import Site
from stores.endpoint import Endpoint

TOKEN = "lab-code-host-token"

T = TypeVar("T")


@dataclass
class CodeHostStandIn(ABC):
    """Every repository is private. The web pages are plain text, and need no login."""

    source: ClassVar[str]
    page_size: ClassVar[int]
    client_type: ClassVar[type[GitHub | GitLab]]

    repositories: Mapping[str, GitRepository]
    # Requests that are left before the rate limit.
    remaining: int = 5000
    # The last parts of the paths that the token has no permission for, such as "pulls".
    forbidden: Sequence[str] = ()
    # While it is not set, no request is answered.
    answering: asyncio.Event = field(default_factory=asyncio.Event)
    url: str = ""
    requests: list[str] = field(default_factory=list)

    @property
    def env(self) -> dict[str, str]:
        return {"CODE_HOST_TOKEN": TOKEN}

    def toml(self, *repositories: str) -> str:
        """Returns its table for oncall.toml. By default, all of its repositories may be read."""
        names = ", ".join(f'"{name}"' for name in repositories or self.repositories)
        access = f'url = "{self.url}"\ntoken = "${{CODE_HOST_TOKEN}}"'
        return f"[{self.source}]\n{access}\nrepositories = [{names}]\n"

    def client(self, token: str = TOKEN) -> CodeHost:
        """Returns the bot's own client for it."""
        return self.client_type(Endpoint(self.url, token), Site(self.url, [*self.repositories]))

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[Self]:
        app = web.Application(middlewares=[self._gate])
        app.add_routes(self.routes())
        page = r"/{name:(?!api/).+?}{dash:(/-)?}/{kind:commit|compare|pull|merge_requests}/{ref}"
        app.router.add_get(page, self._web_page)
        self.answering.set()
        async with serve(app, is_linked_to=True) as self.url:
            yield self

    @abstractmethod
    def routes(self) -> list[web.RouteDef]: ...

    @abstractmethod
    def refusal(self, request: web.Request) -> web.Response | None:
        """Returns the answer to a request with a bad token, no permission, or past the limit."""

    def page(self, request: web.Request, rows: Sequence[T], default: int = 0) -> Sequence[T]:
        asked = request.query.get("per_page")
        size = min(int(asked), 100) if asked else default or self.page_size
        start = size * (int(request.query.get("page", 1)) - 1)
        return rows[start : start + size]

    def history(self, request: web.Request, repository: GitRepository, ref: str) -> list[GitCommit]:
        since = [f"--since={request.query['since']}"] if "since" in request.query else []
        path = [request.query["path"]] if "path" in request.query else []
        return list(
            self.page(request, repository.log(*since, "--end-of-options", ref, "--", *path))
        )

    def file(self, request: web.Request, repository: GitRepository) -> web.Response:
        text = repository.text(request.query["ref"], request.match_info["path"])
        if text is None:
            return web.json_response({"message": "Not Found"}, status=404)
        content = encodebytes(text.encode()).decode()
        return web.json_response({"encoding": "base64", "content": content})

    @web.middleware
    async def _gate(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not request.path.startswith("/api/"):
            return await handler(request)
        self.requests.append(request.raw_path)
        await self.answering.wait()
        if (refusal := self.refusal(request)) is not None:
            return refusal
        self.remaining -= 1
        return await handler(request)

    async def _web_page(self, request: web.Request) -> web.Response:
        name, kind, ref = (request.match_info[each] for each in ("name", "kind", "ref"))
        if (repository := self.repositories.get(name)) is None:
            raise web.HTTPNotFound
        shas = [sha for sha, number in repository.pull_requests.items() if str(number) == ref]
        refs = [ref.replace("...", "..")] if kind == "compare" else ["-1", *(shas or [ref])]
        if not (
            commits := repository.log("--ignore-missing", *refs[:-1], "--end-of-options", refs[-1])
        ):
            raise web.HTTPNotFound
        shown = (_as_text(commit, repository.files_of(commit)) for commit in commits)
        return web.Response(text="\n".join(shown))


def iso(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _as_text(commit: GitCommit, files: Sequence[GitFile]) -> str:
    heading = f"commit {commit.sha}\nAuthor: {commit.author}\n\n    {commit.message}\n"
    return "\n".join([heading, *(f"{file.path}\n{file.patch}" for file in files)])
