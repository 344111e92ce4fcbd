"""An empty Tempo, fed with OTLP JSON. It must be on PATH."""

import json
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import httpx

from lab.process import (
    LOOPBACK,
    answers,
    checked,
    free_address,
    free_port,
    http_client,
    new_folder,
    serve,
)
from lab.programs import program

Json = Mapping[str, Any]

_RESOURCE_TAGS = ("k8s.namespace.name", "k8s.pod.name", "service.version")
_KINDS = {"SERVER": 2, "CLIENT": 3}
_STATUS_ERROR = 2
_BATCH = 4000


@dataclass(frozen=True)
class TempoServer:
    url: str
    _otlp_url: str
    _http: httpx.AsyncClient

    async def write_otlp(self, resource_spans: Sequence[Json]) -> None:
        body = {"resourceSpans": resource_spans}
        checked(await self._http.post(f"{self._otlp_url}/v1/traces", json=body))

    async def write(self, spans: Sequence[Json]) -> None:
        """Takes Zipkin v2 spans, as Jaeger does. They can be searched a few seconds later."""
        for first in range(0, len(spans), _BATCH):
            await self.write_otlp(_resource_spans(spans[first : first + _BATCH]))


@asynccontextmanager
async def tempo() -> AsyncIterator[TempoServer]:
    command = [str(await program("tempo")), "-config.file=config.yml"]
    folder, port, otlp = new_folder("tempo"), free_port(), free_address()
    config = {
        "usage_report": {"reporting_enabled": False},
        "server": {
            "http_listen_address": LOOPBACK,
            "http_listen_port": port,
            "grpc_listen_address": LOOPBACK,
            "grpc_listen_port": free_port(),
        },
        "memberlist": {"bind_addr": [LOOPBACK], "bind_port": free_port()},
        "distributor": {"receivers": {"otlp": {"protocols": {"http": {"endpoint": otlp}}}}},
        "ingester": {
            "lifecycler": {"address": LOOPBACK, "min_ready_duration": "0s"},
            "trace_idle_period": "1s",
            "flush_check_period": "1s",
        },
        "compactor": {"ring": {"instance_addr": LOOPBACK}},
        "metrics_generator": {"ring": {"instance_addr": LOOPBACK}},
        # Back-filled spans are in the ingester, however old they look.
        "query_frontend": {"search": {"query_ingesters_until": "72h"}},
        "overrides": {"defaults": {"ingestion": {"max_traces_per_user": 0}}},
        "storage": {
            "trace": {
                "backend": "local",
                "local": {"path": str(folder / "blocks")},
                "wal": {"path": str(folder / "wal"), "ingestion_time_range_slack": "72h"},
            }
        },
    }
    (folder / "config.yml").write_text(json.dumps(config))
    url = f"http://{LOOPBACK}:{port}"
    async with (
        http_client(url) as http,
        serve(command, folder, ready=lambda: answers(http, "/ready")),
    ):
        yield TempoServer(url, f"http://{otlp}", http)


def _resource_spans(spans: Sequence[Json]) -> list[Json]:
    by_resource = defaultdict(list)
    for span in spans:
        tags = dict(span.get("tags", {}))
        resource = {name: tags.pop(name) for name in _RESOURCE_TAGS if name in tags}
        resource["service.name"] = span["localEndpoint"]["serviceName"]
        failure = tags.pop("error", None)
        by_resource[tuple(resource.items())].append(
            {
                "traceId": span["traceId"],
                "spanId": span["id"],
                "parentSpanId": span.get("parentId", ""),
                "name": span["name"],
                "kind": _KINDS.get(span.get("kind", ""), 0),
                "startTimeUnixNano": str(span["timestamp"] * 1000),
                "endTimeUnixNano": str((span["timestamp"] + span["duration"]) * 1000),
                "attributes": _attributes(tags),
                "status": {"code": _STATUS_ERROR, "message": failure} if failure else {},
            }
        )
    return [
        {"resource": {"attributes": _attributes(dict(resource))}, "scopeSpans": [{"spans": found}]}
        for resource, found in by_resource.items()
    ]


def _attributes(tags: Mapping[str, str]) -> list[Json]:
    return [{"key": name, "value": {"stringValue": value}} for name, value in tags.items()]
