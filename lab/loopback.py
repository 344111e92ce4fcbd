"""Serves an aiohttp application where only this machine can reach it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler

_IS_LINKED_TO = web.AppKey("is_linked_to", bool)


@asynccontextmanager
async def serve(
    app: web.Application, port: int = 0, *, is_linked_to: bool = False
) -> AsyncIterator[str]:
    """Yields the application's address. Port 0 takes any free one.

    A link on another page may open only `/`, unless the application `is_linked_to`.
    """
    app[_IS_LINKED_TO] = is_linked_to
    app.middlewares.insert(0, _refuse_other_origins)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", port, backlog=1024).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


@web.middleware
async def _refuse_other_origins(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Any web page open on this machine can send requests to loopback, or point its name there."""
    own_name = request.url.host in ("127.0.0.1", "localhost")
    own_origin = request.headers.get("Origin") in (None, f"http://{request.host}")
    own_site = request.headers.get("Sec-Fetch-Site") in (None, "none", "same-origin")
    follows_link = request.method == "GET" and (request.path == "/" or request.app[_IS_LINKED_TO])
    if not (own_name and own_origin and (own_site or follows_link)):
        raise web.HTTPForbidden(text="Requests from other origins are refused.")
    return await handler(request)
