"""etcd, and the one thing that the API server will not do: give objects a past."""

import base64
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import httpx
import orjson

from lab.cluster.api import Manifest, stamp
from lab.process import answers, checked, free_address, http_client, new_folder, serve
from lab.programs import program

_KINDS = (
    "configmaps",
    "controllerrevisions",
    "daemonsets",
    "deployments",
    "events",
    "persistentvolumeclaims",
    "pods",
    "replicasets",
    "services/specs",
    "statefulsets",
)
_TIME = re.compile(rb'(?<=")\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?=(\.\d+)?Z")')
_WRITES_PER_TRANSACTION = 100


@dataclass(frozen=True)
class Etcd:
    url: str
    _http: httpx.AsyncClient

    async def backdate(self, namespace: str, *, since: float, to: float, prefix: str = "") -> None:
        """Makes all that happened in a namespace from `since` on have happened at `to`.

        With a `prefix`, only to objects whose names begin with it.
        """
        for kind in _KINDS:
            while not await self._rewrite(f"/registry/{kind}/{namespace}/{prefix}", since, to):
                pass  # A controller wrote in between; read its version and try again.

    async def put(self, key: str, manifest: Manifest) -> None:
        """Stores an object exactly as given, with its status and its times."""
        await self._call(
            "put", {"key": _text(key.encode()), "value": _text(orjson.dumps(manifest))}
        )

    async def _rewrite(self, prefix: str, since: float, to: float) -> bool:
        earliest, moment = (stamp(at).removesuffix("Z").encode() for at in (since, to))
        keys = {"key": _text(prefix.encode()), "range_end": _text(prefix.encode() + b"\xff")}
        changed = []
        for entry in (await self._call("range", keys)).get("kvs", []):
            old = base64.b64decode(entry["value"])
            new = _TIME.sub(lambda time: moment if time[0] >= earliest else time[0], old)
            if new != old:
                changed.append({**entry, "value": _text(new)})
        size = _WRITES_PER_TRANSACTION
        return all([await self._put(changed[i : i + size]) for i in range(0, len(changed), size)])

    async def _put(self, entries: list[dict[str, str]]) -> bool:
        transaction = {
            "compare": [
                {"key": entry["key"], "target": "MOD", "mod_revision": entry["mod_revision"]}
                for entry in entries
            ],
            "success": [
                {"request_put": {"key": entry["key"], "value": entry["value"]}} for entry in entries
            ],
        }
        return "succeeded" in await self._call("txn", transaction)

    async def _call(self, method: str, body: object) -> Any:
        return checked(await self._http.post(f"/v3/kv/{method}", json=body)).json()


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()


@asynccontextmanager
async def etcd() -> AsyncIterator[Etcd]:
    url, peer = f"http://{free_address()}", f"http://{free_address()}"
    command = [
        str(await program("etcd")),
        f"--listen-client-urls={url}",
        f"--advertise-client-urls={url}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
        "--heartbeat-interval=100",
        "--election-timeout=500",
        "--unsafe-no-fsync",
    ]
    async with (
        http_client(url) as http,
        serve(command, new_folder("etcd"), ready=lambda: answers(http, "/health")),
    ):
        yield Etcd(url, http)
