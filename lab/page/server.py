"""Serves the page, keeps it up to date, and passes on what the visitor types and clicks."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from aiohttp import web

from lab.page.drawing import Drawing
from lab.page.graph import graph
from lab.slack import RESPONDER, Message, Slack
from stores.prometheus.client import Prometheus

_STATIC = Path(__file__).parent / "static"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_LONGEST_MESSAGE = 40_000


class Page:
    """The visitor is `RESPONDER`, and writes in `thread`.

    `other_demos` maps a command to what it shows.
    """

    def __init__(
        self,
        slack: Slack,
        thread: Message,
        suggestions: Sequence[str],
        metrics: Prometheus,
        other_demos: Mapping[str, str],
    ) -> None:
        self._slack = slack
        self._thread = thread
        self._suggestions = suggestions
        self._metrics = metrics
        self._other_demos = other_demos

    def app(self) -> web.Application:
        app = web.Application()
        app.on_response_prepare.append(_add_headers)
        app.router.add_get("/", _index)
        app.router.add_static("/static", _STATIC)
        app.router.add_get("/channel", self._stream)
        app.router.add_get("/files/{id}", self._file)
        app.router.add_get("/graph", partial(graph, self._metrics))
        app.router.add_post("/say", self._say)
        app.router.add_post("/click", self._click)
        return app

    async def _stream(self, request: web.Request) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        changed = asyncio.Event()
        with self._slack.workspace.watch(lambda _: changed.set()), suppress(ConnectionError):
            while True:
                changed.clear()
                state = {
                    "messages": self._draw(),
                    "suggestions": self._suggestions,
                    "otherDemos": self._other_demos,
                }
                await response.write(f"data: {json.dumps(state)}\n\n".encode())
                await changed.wait()
        return response

    def _draw(self) -> dict[str, str]:
        drawing = Drawing(self._slack)
        messages = [
            message
            for message in self._slack.workspace.messages.values()
            if message.channel == self._thread.channel and message.only_for in (None, RESPONDER)
        ]
        messages.sort(key=lambda message: (message.root, message.ts))
        return {message.ts: drawing.message(message) for message in messages}

    async def _file(self, request: web.Request) -> web.Response:
        if not (file := self._slack.workspace.files.get(request.match_info["id"])):
            raise web.HTTPNotFound
        # Never a type that a browser would run.
        kind = "image/png" if file.name.endswith(".png") else "text/plain; charset=utf-8"
        return web.Response(body=file.content, headers={"Content-Type": kind})

    async def _say(self, request: web.Request) -> web.Response:
        text = str((await request.post()).get("text", "")).strip().removeprefix("@oncall").strip()
        if not 0 < len(text) <= _LONGEST_MESSAGE:
            raise web.HTTPBadRequest(text=f"A message has 1 to {_LONGEST_MESSAGE:,} characters.")
        self._slack.mention(text, thread=self._thread)
        return web.Response(status=204)

    async def _click(self, request: web.Request) -> web.Response:
        form = await request.post()
        clicked = (form.get("block"), form.get("action"))
        if message := self._slack.workspace.messages.get(
            (self._thread.channel, str(form.get("ts")))
        ):
            for button in message.buttons:
                if (button["block_id"], button.get("action_id", "")) == clicked:
                    self._slack.press(message, button, RESPONDER)
                    return web.Response(status=204)
        raise web.HTTPNotFound(text="That button is gone.")


async def _index(_: web.Request) -> web.FileResponse:
    return web.FileResponse(_STATIC / "index.html")


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
