"""A loopback proxy before a server, which counts writes and can hold a request up."""

import asyncio
import json
from collections.abc import Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web

from lab.loopback import serve

BODY = web.RequestKey("body", bytes)


def is_write(request):
    creates = request.method == "POST" and request.url.name in ("eviction", "jobs", "silences")
    changes = creates or request.method in ("PATCH", "DELETE")
    return changes and "dryRun" not in request.query


@dataclass
class Hold:
    """Stops the next matching request, before the server gets it or before its answer returns."""

    matches: Callable[[web.Request], bool]
    after: bool = False
    reached: asyncio.Event = field(default_factory=asyncio.Event)
    # True lets it go on, and False cuts the connection.
    verdict: asyncio.Future = field(default_factory=asyncio.Future)

    async def wait(self, request):
        self.reached.set()
        if not await asyncio.shield(self.verdict):
            if request.transport:
                request.transport.abort()
            raise web.HTTPBadGateway


class Gate:
    def __init__(self, upstream):
        self._upstream = upstream
        self._holds = []
        self.kubeconfig = None
        # The status of each write that reached the server.
        self.attempts = []
        # The last part of the path of each one that succeeded.
        self.written = []

    @property
    def writes(self):
        return len(self.written)

    def hold(self, matches=is_write, *, after=False):
        self._holds.append(Hold(matches, after))
        return self._holds[-1]

    def serving(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self.forward)
        return serve(app)

    async def forward(self, request):
        body = request[BODY] = await request.read()
        hold = next((hold for hold in self._holds if hold.matches(request)), None)
        if hold:
            self._holds.remove(hold)
            if not hold.after:
                await hold.wait(request)
        # The bot's own token replaces the administrator's, also when it sent none.
        passed = ("Authorization", "Content-Type", "Accept")
        headers = {name: request.headers.get(name, "") for name in passed}
        answer = await self._upstream.request(
            request.method, request.raw_path, content=body, headers=headers
        )
        if is_write(request):
            self.attempts.append(answer.status_code)
            self.written += [request.url.name] if answer.is_success else []
        if hold and hold.after:
            await hold.wait(request)
        return web.Response(status=answer.status_code, body=answer.content)


@asynccontextmanager
async def open_gate(kubernetes, kubeconfig, folder):
    """The gate's own `kubeconfig` has the credentials of the given one."""
    gate = Gate(kubernetes.api.http)
    async with gate.serving() as url:
        config = json.loads(kubeconfig.read_text())
        config["clusters"][0]["cluster"]["server"] = url
        gate.kubeconfig = folder / "gate.kubeconfig"
        gate.kubeconfig.write_text(json.dumps(config))
        yield gate
