"""The client of a cluster. Every request's names and namespace are checked here."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Literal

import orjson

from stores.errors import BadQuery, Denied, StoreError, Unreachable
from stores.kubernetes.connection import Connection
from stores.kubernetes.credentials import SOURCE
from stores.kubernetes.objects import Json, Kind, Object, timestamp
from stores.kubernetes.revisions import Revision, revision_kind, revisions
from stores.types.telemetry import LogLine

PAGE_SIZE = 500
MAX_OBJECTS = 5000
MAX_LOG_LINES = 2000
MAX_LOG_BYTES = 2 * 2**20

_NAME = re.compile(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?")
_METADATA_ONLY = "application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1"


@dataclass(frozen=True, slots=True)
class Listing:
    items: tuple[Object, ...]
    # There are more objects than these.
    truncated: bool = False
    # Allowed namespaces that could not be read, when others could.
    unread: tuple[str, ...] = ()


# Takes each page of a listing as it arrives, and returns whether to read the next.
OnPage = Callable[[Listing], Awaitable[bool]]


@dataclass(frozen=True, slots=True)
class PodLog:
    lines: tuple[LogLine, ...]
    truncated: bool


class Cluster:
    """The client of one Kubernetes cluster.

    It raises only `StoreError`s. After `Unreachable`, a write may or may not have happened.
    """

    def __init__(
        self,
        connection: Connection,
        name: str,
        namespaces: frozenset[str],
        *,
        is_first: bool = True,
        is_only: bool = True,
        only_own_nodes: bool = False,
    ) -> None:
        self._connection = connection
        self._only_own_nodes = only_own_nodes
        # As telemetry spells it in its `cluster` label. May be empty.
        self.name = name
        # Empty means all of them.
        self.namespaces = namespaces
        # It is the cluster of KUBECONFIG or of our pod, and not a further one from oncall.toml.
        self.is_first = is_first
        self._is_only = is_only

    @classmethod
    async def connect(
        cls,
        kubeconfig: Path | None,
        *,
        name: str = "",
        namespaces: Iterable[str] = (),
        context: str = "",
        is_first: bool = True,
        is_only: bool = True,
    ) -> "Cluster":
        """Reads `kubeconfig`, or else our pod's service account. Does not call the server."""
        connection = Connection(kubeconfig, context)
        with suppress(Unreachable):
            await connection.log_in()
        allowed = frozenset(map(checked_name, namespaces))
        return cls(connection, name, allowed, is_first=is_first, is_only=is_only)

    @property
    def title(self) -> str:
        """The cluster's name as it is shown to people."""
        return self.name or self._connection.context

    @property
    def context(self) -> str:
        """The context that a kubectl command must name, or "" if it is the current one."""
        # One of several clusters may be current in the bot's kubeconfig, but not in the reader's.
        return self._connection.chosen_context if self._is_only else self._connection.context

    def is_called(self, name: str) -> bool:
        """Whether this is its name, or its context's."""
        return bool(name) and name.lower() in (self.title.lower(), self._connection.context.lower())

    def within(self, namespaces: frozenset[str]) -> "Cluster":
        """Returns a view of only these namespaces, and of the nodes that run their pods.

        It never allows more than this one does.
        """
        allowed = namespaces & self.namespaces if self.namespaces else namespaces
        return Cluster(
            self._connection,
            self.name,
            allowed or self.namespaces,
            is_first=self.is_first,
            is_only=self._is_only,
            only_own_nodes=self._only_own_nodes or bool(namespaces),
        )

    async def aclose(self) -> None:
        await self._connection.aclose()

    async def version(self) -> str:
        return str((await self._json("GET", "/version"))["gitVersion"])

    async def get(self, kind: Kind, namespace: str, name: str) -> Object:
        if kind is Kind.NODE and self._only_own_nodes and name not in await self._own_nodes():
            raise Denied(SOURCE, "that node runs no pod that the bot may read here")
        path = f"{self._path(kind, namespace)}/{checked_name(name)}"
        return Object.parse(kind, await self._json("GET", path, headers=_accept(kind, "")))

    async def list(
        self,
        kind: Kind,
        namespace: str = "",
        *,
        labels: str = "",
        fields: str = "",
        on_page: OnPage | None = None,
    ) -> Listing:
        """Lists the objects of a kind. With no namespace, lists every allowed one.

        Allowed namespaces are listed one by one, so that namespaced RBAC is enough.
        """
        params = {"labelSelector": labels, "fieldSelector": fields}
        if namespace or not kind.namespaced or not self.namespaces:
            return await self._pages(kind, namespace, params, MAX_OBJECTS, on_page)
        names = sorted(self.namespaces)
        limit = max(MAX_OBJECTS // len(names), PAGE_SIZE)

        async def attempt(name: str) -> Listing | StoreError:
            try:
                return await self._pages(kind, name, params, limit, on_page)
            except StoreError as error:
                return error

        return _merged(dict(zip(names, await asyncio.gather(*map(attempt, names)), strict=True)))

    async def pods(self, workload: Object) -> Sequence[Object]:
        return (await self.list(Kind.POD, workload.namespace, labels=workload.selector)).items

    async def history(self, workload: Object) -> Sequence[Revision]:
        """The revisions that the cluster still holds, oldest first. The last is the current one."""
        kind = revision_kind(workload)
        listing = await self.list(kind, workload.namespace, labels=workload.selector)
        return revisions(workload, listing.items)

    async def logs(
        self, pod: Object, container: str, *, since: float | None = None, previous: bool = False
    ) -> PodLog:
        """The newest lines. `previous` reads the run before the container's last restart."""
        params: dict[str, str | int] = {
            "container": container,
            "timestamps": "true",
            "tailLines": MAX_LOG_LINES,
            "limitBytes": MAX_LOG_BYTES,
        }
        if previous:
            params["previous"] = "true"
        if since is not None:
            params["sinceTime"] = datetime.fromtimestamp(int(since), UTC).isoformat()
        path = f"{self._path(Kind.POD, pod.namespace)}/{checked_name(pod.name)}/log"
        body = await self._connection.request("GET", path, params=params)
        return _pod_log(body, {"namespace": pod.namespace, "pod": pod.name, "container": container})

    async def patch(
        self,
        kind: Kind,
        namespace: str,
        name: str,
        operations: Sequence[Json],
        *,
        subresource: Literal["", "status"] = "",
        field_manager: str = "oncall-bot",
        dry_run: bool = False,
    ) -> Object:
        """Applies a JSON Patch, and returns the object as it now is, or would be."""
        path = f"{self._path(kind, namespace)}/{checked_name(name)}"
        answer = await self._json(
            "PATCH",
            f"{path}/{subresource}" if subresource else path,
            params={"fieldManager": field_manager, **_dry_run(dry_run)},
            headers={"Content-Type": "application/json-patch+json"},
            body=operations,
        )
        return Object.parse(kind, answer)

    async def evict(self, namespace: str, name: str, *, uid: str, dry_run: bool = False) -> None:
        """Evicts the pod.

        Raises `Refused` with 404 if it is gone, 409 if another pod has its name, and 429 if a
        disruption budget forbids it.
        """
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": name, "namespace": namespace},
            "deleteOptions": {"preconditions": {"uid": uid}},
        }
        path = f"{self._path(Kind.POD, namespace)}/{checked_name(name)}/eviction"
        await self._json("POST", path, params=_dry_run(dry_run), body=eviction)

    async def create_job(self, namespace: str, job: Json, *, dry_run: bool = False) -> None:
        """Creates a Job from its metadata and spec. Raises `Refused` with 409 if it exists."""
        params = {"fieldManager": "oncall-bot", **_dry_run(dry_run)}
        await self._json("POST", self._path(Kind.JOB, namespace), params=params, body=job)

    async def create_event(self, namespace: str, event: Json) -> None:
        """Creates a core/v1 Event. Raises `Refused` with 409 if one of that name exists."""
        await self._json("POST", self._path(Kind.EVENT, namespace), body=event)

    async def can(
        self, verb: str, kind: Kind, namespace: str = "", *, subresource: str = "", name: str = ""
    ) -> bool:
        """Whether RBAC allows this verb. With no namespace, whether it does in all of them."""
        attributes = {
            "verb": verb,
            "group": kind.group,
            "resource": kind.plural,
            "subresource": subresource,
            "namespace": namespace if kind.namespaced else "",
            "name": name,
        }
        review = await self._json(
            "POST",
            "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
            body={"spec": {"resourceAttributes": attributes}},
        )
        return bool(review["status"]["allowed"])

    async def _own_nodes(self) -> set[str]:
        return {pod.spec.get("nodeName", "") for pod in (await self.list(Kind.POD)).items}

    def _path(self, kind: Kind, namespace: str) -> str:
        root = f"/{'apis' if kind.group else 'api'}/{kind.api_version}"
        if not kind.namespaced:
            return f"{root}/{kind.plural}"
        if self.namespaces and namespace not in self.namespaces:
            allowed = ", ".join(sorted(self.namespaces))
            raise Denied(SOURCE, "the bot may not read that namespace", f"Allowed: {allowed}.")
        scope = f"/namespaces/{checked_name(namespace)}" if namespace else ""
        return f"{root}{scope}/{kind.plural}"

    async def _pages(
        self,
        kind: Kind,
        namespace: str,
        selectors: Mapping[str, str],
        limit: int,
        on_page: OnPage | None,
    ) -> Listing:
        path, headers = self._path(kind, namespace), _accept(kind, "List")
        items: list[Object] = []
        token = ""
        own = await self._own_nodes() if kind is Kind.NODE and self._only_own_nodes else None
        for _ in range(limit // PAGE_SIZE):
            params: dict[str, str | int] = {**selectors, "limit": PAGE_SIZE, "continue": token}
            page = await self._json("GET", path, params=params, headers=headers)
            found = tuple(Object.parse(kind, raw) for raw in page["items"] or ())
            found = tuple(each for each in found if own is None or each.name in own)
            items += found
            token = page["metadata"].get("continue")
            goes_on = on_page is None or await on_page(Listing(found, truncated=bool(token)))
            if not (goes_on and token):
                break
        return Listing(tuple(items), truncated=bool(token))

    async def _json(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, str | int] | None = None,
        headers: Mapping[str, str] | None = None,
        body: object = None,
    ) -> Json:
        answer = await self._connection.request(
            method, path, params=params, headers=headers, body=body
        )
        with suppress(orjson.JSONDecodeError):
            document = orjson.loads(answer)
            if isinstance(document, dict) and ("metadata" in document or "gitVersion" in document):
                return document
        raise Unreachable(SOURCE, "the response is not from Kubernetes", "Check the server's URL.")


def checked_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise BadQuery(
            SOURCE,
            "that is not a Kubernetes name",
            "Names have lower-case letters, digits, dots and dashes.",
        )
    return name


def _accept(kind: Kind, suffix: str) -> dict[str, str]:
    """The Accept header. For a ConfigMap it asks for metadata only, never the contents."""
    return {"Accept": _METADATA_ONLY.format(suffix)} if kind is Kind.CONFIG_MAP else {}


def _dry_run(wanted: bool) -> dict[str, str]:
    return {"dryRun": "All"} if wanted else {}


def _merged(results: Mapping[str, Listing | StoreError]) -> Listing:
    read = [result for result in results.values() if isinstance(result, Listing)]
    failed = {name: error for name, error in results.items() if isinstance(error, StoreError)}
    if not read:
        raise next(iter(failed.values()))
    items = tuple(chain.from_iterable(listing.items for listing in read))
    return Listing(items, any(listing.truncated for listing in read), tuple(failed))


def _pod_log(body: bytes, labels: Mapping[str, str]) -> PodLog:
    rows = body.decode(errors="replace").removesuffix("\n").split("\n") if body else []
    cut = len(body) >= MAX_LOG_BYTES
    if cut:
        # The server stopped mid-line, and half a secret would slip past redaction.
        rows.pop()
    lines: list[LogLine] = []
    time = 0.0
    for row in rows:
        stamp, _, text = row.partition(" ")
        try:
            time = timestamp(stamp) or time
        except ValueError:
            text = row
        lines.append(LogLine(time, text, labels))
    return PodLog(tuple(lines), cut or len(rows) >= MAX_LOG_LINES)
