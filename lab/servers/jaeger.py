"""An empty Jaeger with memory storage, fed with Zipkin JSON."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import httpx
import orjson

from lab.process import answers, checked, free_address, http_client, new_folder, serve
from lab.programs import program
from lab.tasks import until

# Unused here, but left alone they listen on every interface, at fixed ports.
_OTHER_LISTENERS = (
    "collector.grpc-server.host-port",
    "collector.http-server.host-port",
    "http-server.host-port",
    "processor.jaeger-binary.server-host-port",
    "processor.jaeger-compact.server-host-port",
    "processor.zipkin-compact.server-host-port",
    "query.grpc-server.host-port",
)
_BATCH = 10_000


@dataclass(frozen=True)
class JaegerServer:
    url: str
    _zipkin_url: str
    _http: httpx.AsyncClient

    async def write(self, spans: Sequence[Mapping[str, Any]]) -> None:
        """Takes Zipkin v2 spans, and returns once they can be read."""
        for first in range(0, len(spans), _BATCH):
            await self._write_batch(spans[first : first + _BATCH])

    async def has(self, trace_id: str) -> bool:
        return await answers(self._http, f"/api/traces/{trace_id}")

    async def _write_batch(self, spans: Sequence[Mapping[str, Any]]) -> None:
        response = await self._http.post(
            f"{self._zipkin_url}/api/v2/spans",
            content=orjson.dumps(spans),
            headers={"Content-Type": "application/json"},
        )
        checked(response)
        last = spans[-1]

        async def stored() -> bool:
            trace = await self._http.get(f"/api/traces/{last['traceId']}")
            return trace.is_success and last["id"].lstrip("0") in trace.text

        await until(stored, "Jaeger to store the spans")


@asynccontextmanager
async def jaeger() -> AsyncIterator[JaegerServer]:
    query, zipkin, admin = free_address(), free_address(), free_address()
    command = [
        str(await program("jaeger-all-in-one")),
        f"--query.http-server.host-port={query}",
        f"--collector.zipkin.host-port={zipkin}",
        f"--admin.http.host-port={admin}",
        *(f"--{listener}={free_address()}" for listener in _OTHER_LISTENERS),
        # One worker stores spans in order, so the last one's arrival vouches for the rest.
        "--collector.num-workers=1",
        f"--collector.queue-size={20 * _BATCH}",
        "--memory.max-traces=500000",
    ]
    # Jaeger would otherwise trace its own queries, and send the spans to a fixed port.
    env = {"JAEGER_DISABLED": "true"}
    async with http_client(f"http://{query}") as http:

        async def ready() -> bool:
            return await answers(http, f"http://{admin}/") and await answers(http, "/api/services")

        async with serve(command, new_folder("jaeger"), ready=ready, env=env):
            yield JaegerServer(f"http://{query}", f"http://{zipkin}", http)
