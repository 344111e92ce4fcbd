"""Small loopback servers, one of which replays recordings of Loki and Tempo."""

import json
from pathlib import Path

import pytest
from aiohttp import web

from lab import loopback
from lab.programs import on_path
from stores.telemetry import Window

RECORDED = Path(__file__).parents[1] / "recorded"
# The ten minutes that most recordings ask about.
RECORDED_WINDOW = Window(1798881360, 1798881960)
TENANT = "shop"


def recording(server, name):
    return json.loads((RECORDED / server / f"{name}.json").read_text())


def answering(handler):
    """A loopback server that answers every GET with `handler`."""
    app = web.Application()
    app.router.add_get("/{path:.*}", handler)
    return loopback.serve(app)


def replaying(server, *, compared):
    """Answers a request only if its path, tenant and `compared` parameters were recorded."""
    names = sorted(path.stem for path in (RECORDED / server).glob("*.json"))

    async def replay(request):
        for name in names:
            exchange = recording(server, name)
            asked, answer = exchange["request"], exchange["response"]
            usual = None if name == "auth-missing-tenant" else TENANT
            if (
                request.path == asked["path"]
                and request.headers.get("X-Scope-OrgID")
                == asked["headers"].get("X-Scope-OrgID", usual)
                and all(request.query.get(key) == asked["params"].get(key) for key in compared)
            ):
                body = answer["body"]
                return web.Response(
                    status=answer["status"],
                    body=body if isinstance(body, str) else json.dumps(body),
                    headers={"Content-Type": answer["content_type"]},
                )
        return web.Response(status=418, text=f"not recorded: {request.path_qs}")

    return answering(replay)


def needs(program):
    if not on_path(program):
        pytest.skip(f"{program} is not on PATH")
