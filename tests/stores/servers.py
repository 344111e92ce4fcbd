"""Real Loki and Tempo, where they are on PATH, and a server that replays recordings of them."""

import json
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from aiohttp import web

from lab import loopback
from lab.process import LOOPBACK, answers, checked, free_port, http_client, new_folder, serve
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


@asynccontextmanager
async def real_loki():
    """Yields its URL and a function that pushes streams."""
    config = {
        "auth_enabled": True,
        "analytics": {"reporting_enabled": False},
        "common": {
            "instance_addr": LOOPBACK,
            "path_prefix": ".",
            "replication_factor": 1,
            "ring": {"kvstore": {"store": "inmemory"}},
            "storage": {"filesystem": {"chunks_directory": "chunks", "rules_directory": "rules"}},
        },
        "memberlist": {"bind_addr": [LOOPBACK], "bind_port": free_port()},
        "ingester": {"lifecycler": {"min_ready_duration": "0s"}},
        "schema_config": {
            "configs": [
                {
                    "from": "2020-01-01",
                    "store": "tsdb",
                    "object_store": "filesystem",
                    "schema": "v13",
                    "index": {"prefix": "index_", "period": "24h"},
                }
            ]
        },
    }
    async with _running("loki", config) as (url, http):

        async def push(streams):
            checked(await http.post("/loki/api/v1/push", json={"streams": streams}))

        yield url, push


@asynccontextmanager
async def real_tempo():
    """Yields its URL and a function that pushes OTLP resource spans."""
    otlp = f"{LOOPBACK}:{free_port()}"
    ring = {"ring": {"instance_addr": LOOPBACK}}
    config = {
        "usage_report": {"reporting_enabled": False},
        "distributor": {"receivers": {"otlp": {"protocols": {"http": {"endpoint": otlp}}}}, **ring},
        "memberlist": {"bind_addr": [LOOPBACK], "bind_port": free_port()},
        "ingester": {
            "lifecycler": {"address": LOOPBACK, "min_ready_duration": "0s"},
            "trace_idle_period": "100ms",
            "flush_check_period": "100ms",
        },
        "compactor": ring,
        "metrics_generator": ring,
        "storage": {
            "trace": {"backend": "local", "wal": {"path": "wal"}, "local": {"path": "blocks"}}
        },
    }
    async with _running("tempo", config) as (url, http):

        async def push(batches):
            checked(await http.post(f"http://{otlp}/v1/traces", json={"resourceSpans": batches}))

        yield url, push


@asynccontextmanager
async def _running(name, config):
    program = on_path(name) or pytest.skip(f"{name} is not on PATH")
    port, folder = free_port(), new_folder(name)
    server = {
        "http_listen_address": LOOPBACK,
        "http_listen_port": port,
        "grpc_listen_address": LOOPBACK,
        "grpc_listen_port": free_port(),
    }
    (folder / "config.yaml").write_text(json.dumps({"server": server, **config}))
    url = f"http://{LOOPBACK}:{port}"
    async with http_client(url) as http:
        http.headers["X-Scope-OrgID"] = TENANT
        command = [program, "-config.file=config.yaml"]
        async with serve(command, folder, ready=lambda: answers(http, "/ready")):
            yield url, http
