"""One bounded request to the API server, and what its failures mean."""

import asyncio
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

import httpx
import orjson

from stores.errors import BadQuery, Denied, StoreError, TooLarge, Unreachable
from stores.http import MEGABYTE, read_bounded, transport_error, without_addresses
from stores.kubernetes.credentials import SOURCE, Credentials, load_credentials

# Enough for all the kinds of a snapshot in one round trip.
PARALLEL_REQUESTS = 16
MAX_SECONDS = 15
MAX_BYTES = 16 * MEGABYTE


class Forbidden(Denied):
    """403: RBAC, a quota or an admission policy says no."""


class Refused(BadQuery):
    """The server understood and changed nothing: 404, 409, 422, or 429 for an eviction.

    `causes` holds the server's machine-readable reasons, such as "DisruptionBudget".
    """

    def __init__(self, status: int, reason: str, causes: tuple[str, ...] = ()) -> None:
        super().__init__(SOURCE, reason)
        self.status = status
        self.causes = causes


class Connection:
    def __init__(self, kubeconfig: Path | None, context: str = "") -> None:
        self._kubeconfig = kubeconfig
        # Empty for the kubeconfig's current context.
        self.chosen_context = context
        self._credentials: Credentials | None = None
        self._client: httpx.AsyncClient | None = None
        self._retired: httpx.AsyncClient | None = None
        self._login = asyncio.Lock()
        self._slots = asyncio.Semaphore(PARALLEL_REQUESTS)

    @property
    def context(self) -> str:
        return self._credentials.context if self._credentials else self.chosen_context

    async def log_in(self, rejected: httpx.AsyncClient | None = None) -> httpx.AsyncClient:
        """Returns the current client, and logs in first if it is missing, expired or `rejected`.

        Requests that were rejected together share one new login.
        """
        async with self._login:
            expired = self._credentials and self._credentials.expires <= time.time()
            if self._client is None or self._client is rejected or expired:
                # Keep the first context, so that `kubectl config use-context` cannot move the bot
                # to another cluster.
                self._credentials = await load_credentials(self._kubeconfig, self.context)
                if self._retired:
                    await self._retired.aclose()
                # Requests may still be using the old client, so it is closed only at the next
                # login.
                self._retired, self._client = self._client, _client(self._credentials)
            return self._client

    async def request(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, str | int] | None = None,
        headers: Mapping[str, str] | None = None,
        body: object = None,
    ) -> bytes:
        """Sends a request, and returns the response's body.

        It is repeated only after a 401, which the server sends before it does anything.
        """
        content = None if body is None else orjson.dumps(body)

        async def send(client: httpx.AsyncClient) -> tuple[int, bytes]:
            name = self._credentials and self._credentials.tls_server_name
            async with client.stream(
                method,
                path,
                params=params,
                headers=headers,
                content=content,
                extensions={"sni_hostname": name},
            ) as response:
                return response.status_code, bytes(await read_bounded(response, MAX_BYTES))

        try:
            async with asyncio.timeout(MAX_SECONDS), self._slots:
                client = await self.log_in()
                status, answer = await send(client)
                if status == HTTPStatus.UNAUTHORIZED:
                    status, answer = await send(await self.log_in(rejected=client))
        except TimeoutError as error:
            raise Unreachable(SOURCE, f"no answer within {MAX_SECONDS} s") from error
        except (httpx.HTTPError, httpx.InvalidURL, zlib.error) as error:
            raise transport_error(SOURCE, error) from error
        if len(answer) > MAX_BYTES:
            raise TooLarge(SOURCE, "its answer is too large", "Name a namespace.")
        if status >= HTTPStatus.MULTIPLE_CHOICES:
            raise _failure(status, answer)
        return answer

    async def aclose(self) -> None:
        for client in filter(None, (self._retired, self._client)):
            await client.aclose()


def _client(credentials: Credentials) -> httpx.AsyncClient:
    headers = {
        "User-Agent": "oncall-bot",
        "Content-Type": "application/json",
        "Accept-Encoding": "gzip",
    }
    if credentials.token:
        headers["Authorization"] = f"Bearer {credentials.token}"
    return httpx.AsyncClient(
        base_url=credentials.server,
        headers=headers,
        verify=credentials.tls,
        proxy=credentials.proxy,
        timeout=httpx.Timeout(None, connect=5),
        # A kubeconfig names its own proxy. One from the environment cannot reach into a cluster.
        trust_env=False,
    )


def _failure(status: int, answer: bytes) -> StoreError:
    reason = f"HTTP {status}"
    causes: tuple[str, ...] = ()
    # A proxy in front of the server answers with something other than a Status.
    with suppress(orjson.JSONDecodeError, KeyError, TypeError):
        document = orjson.loads(answer)
        reason = without_addresses(document["message"])
        causes = tuple(cause["reason"] for cause in document["details"]["causes"])
    if status == HTTPStatus.UNAUTHORIZED:
        return Denied(SOURCE, "our credentials were rejected", "Renew the token or certificate.")
    if status == HTTPStatus.FORBIDDEN:
        return Forbidden(SOURCE, reason)
    throttled = status == HTTPStatus.TOO_MANY_REQUESTS and "DisruptionBudget" not in causes
    if HTTPStatus.BAD_REQUEST <= status < HTTPStatus.INTERNAL_SERVER_ERROR and not throttled:
        return Refused(status, reason, causes)
    return Unreachable(SOURCE, reason)
