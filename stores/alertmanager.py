"""Alertmanager's API: the alerts that fire, and creating and expiring silences."""

import asyncio
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar
from uuid import UUID

import httpx

from stores.endpoint import Endpoint
from stores.errors import BadQuery, Denied, StoreError, TooLarge, Unreachable
from stores.http import (
    MAX_SECONDS,
    Reader,
    client_for,
    read_bounded,
    transport_error,
    without_addresses,
)
from stores.namespaces import NAMESPACE_LABELS, cluster_in, is_readable

SOURCE = "alertmanager"
_ANSWER_BYTES = 16_000

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class FiringAlert:
    # Alertmanager's hash of the labels.
    fingerprint: str
    labels: Mapping[str, str]
    silenced: bool

    @property
    def name(self) -> str:
        return self.labels.get("alertname", "")

    @property
    def namespace(self) -> str:
        """The alert's namespace, or "". If `exported_namespace` is set, it wins."""
        names = ("exported_namespace", *NAMESPACE_LABELS)
        return next(filter(None, map(self.labels.get, names)), "")


@dataclass(frozen=True, slots=True)
class StoredSilence:
    id: str
    # By label: the operator, such as `=` or `!~`, and the value.
    matchers: Mapping[str, tuple[str, str]]
    comment: str
    expired: bool


class Alertmanager:
    """The client of an Alertmanager.

    It raises only `StoreError`s. After `Unreachable`, a write may or may not have happened.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        namespaces: frozenset[str] = frozenset(),
        clusters: frozenset[str] = frozenset(),
        *,
        strict: bool = False,
    ) -> None:
        """`strict` also leaves out the alerts that name no namespace."""
        self._strict = strict
        self._endpoint = endpoint
        self._reader = Reader(SOURCE, endpoint)
        # The namespaces and the clusters whose alerts may be read. Empty means all of them.
        self._namespaces = namespaces
        self._clusters = clusters

    async def aclose(self) -> None:
        await self._reader.aclose()

    async def version(self) -> str:
        return await self._reader.get(
            "/api/v2/status", lambda status, _: str(status["versionInfo"]["version"])
        )

    async def alerts(self) -> list[FiringAlert]:
        """Returns the alerts that fire, silenced or not, in the namespaces that may be read."""
        return [alert for alert in await self._all_alerts() if self._may_read(alert)]

    async def exact_matchers(self, alert: FiringAlert) -> dict[str, str]:
        """Returns equality matchers that select this alert and no other that is firing now.

        An alert's own labels also match any alert that has those and more, so each such extra label
        is required to be empty. An alert that starts later with other extra labels still matches.
        """
        own = alert.labels.items()
        wider = (each.labels for each in await self._all_alerts() if each.labels.items() >= own)
        return {name: "" for labels in wider for name in labels} | dict(own)

    async def silences(self) -> list[StoredSilence]:
        """Returns all silences. Alertmanager keeps expired ones for five days by default."""
        return await self._reader.get("/api/v2/silences", partial(_whole_list, _silence))

    async def create_silence(
        self, matchers: Mapping[str, str], *, start: float, end: float, author: str, comment: str
    ) -> None:
        """Creates a silence of equality matchers. Each call creates another one."""
        body = {
            "matchers": [
                {"name": name, "value": value, "isRegex": False, "isEqual": True}
                for name, value in matchers.items()
            ],
            "startsAt": datetime.fromtimestamp(start, UTC).isoformat(),
            "endsAt": datetime.fromtimestamp(end, UTC).isoformat(),
            "createdBy": author,
            "comment": comment,
        }
        if b'"silenceID"' not in await self._write("POST", "/api/v2/silences", body):
            raise Unreachable(SOURCE, "its answer is not what Alertmanager sends")

    async def expire_silence(self, silence: StoredSilence) -> None:
        await self._write("DELETE", f"/api/v2/silence/{silence.id}")

    async def _all_alerts(self) -> list[FiringAlert]:
        return await self._reader.get("/api/v2/alerts", partial(_whole_list, _alert))

    def _may_read(self, alert: FiringAlert) -> bool:
        is_ours = not self._clusters or cluster_in(alert.labels) in self._clusters
        return is_ours and is_readable(alert.labels, self._namespaces, strict=self._strict)

    async def _write(self, method: str, path: str, body: object = None) -> bytes:
        """Sends the request once, on a connection of its own, and never repeats it."""
        try:
            async with (
                asyncio.timeout(MAX_SECONDS),
                client_for(SOURCE, self._endpoint) as client,
                client.stream(method, path, json=body) as response,
            ):
                answer = bytes(await read_bounded(response, _ANSWER_BYTES))
        except TimeoutError as error:
            raise Unreachable(SOURCE, f"no answer within {MAX_SECONDS:g} s") from error
        except (httpx.HTTPError, httpx.InvalidURL, zlib.error) as error:
            raise transport_error(SOURCE, error) from error
        if not response.is_success:
            raise _write_error(response.status_code, answer)
        return answer


def _write_error(status: int, answer: bytes) -> StoreError:
    """Returns the error for a failed write.

    Only Alertmanager's own 400 is quoted, since a gateway's error may echo the credentials.
    """
    if status in (401, 403, 407):
        return Denied(SOURCE, f"HTTP {status}", "Its token or password must be allowed to write.")
    if status == 400 and answer.startswith(b'"'):
        return BadQuery(SOURCE, without_addresses(answer.decode(errors="replace")).strip('"'))
    return (Unreachable if status >= 500 else BadQuery)(SOURCE, f"HTTP {status}")


def _whole_list(parse: Callable[[Any], T], document: Any, cut: bool) -> list[T]:
    if cut:
        raise TooLarge(SOURCE, "its answer is too large")
    if not isinstance(document, list):
        raise TypeError("not a list")
    return [parse(each) for each in document]


def _alert(given: Any) -> FiringAlert:
    silenced = bool(given["status"]["silencedBy"])
    return FiringAlert(given["fingerprint"], dict(given["labels"]), silenced)


def _silence(given: Any) -> StoredSilence:
    operators = {(True, False): "=", (False, False): "!=", (True, True): "=~", (False, True): "!~"}
    matchers = {
        each["name"]: (operators[each.get("isEqual", True), each["isRegex"]], each["value"])
        for each in given["matchers"]
    }
    expired = given["status"]["state"] == "expired"
    # The id becomes part of a path.
    return StoredSilence(str(UUID(given["id"])), matchers, given["comment"], expired)
