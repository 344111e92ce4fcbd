"""Reads a store over HTTP, with limits on bytes, time and concurrency."""

import asyncio
import re
import ssl
import time
import zlib
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

import httpx
import stamina
import structlog
from pydantic_core import from_json

from stores.clock import LATEST_DATA, clock_fault
from stores.endpoint import Endpoint
from stores.errors import BadQuery, Denied, NoSuchApi, StoreError, TooLarge, Unreachable
from stores.fanout.gaps import note
from stores.types.gaps import Gap
from stores.types.telemetry import Source, Window, source_title

log = structlog.get_logger()

MEGABYTE = 1_000_000
MAX_BYTES = 8 * MEGABYTE
# Covers the wait for a free slot, the retry and the whole body.
MAX_SECONDS = 20.0
# Below the 20 queries that a Prometheus runs at once by default.
MAX_PARALLEL = 16
# A follow-up then needs no new TLS handshakes. Load balancers often close idle connections at 60 s.
_KEEP_ALIVE = httpx.Limits(keepalive_expiry=50)
LOOPBACK = ("localhost", "127.0.0.1", "::1")

# Larger answers are parsed in a thread, so that other conversations carry on.
_INLINE_BYTES = 200_000
_ERROR_BYTES = 16_000
_REASON_CHARACTERS = 400
# A shorter placeholder, such as `none`, also turns up in a server's own words.
_SHORTEST_CREDENTIALS = 8
_ADDRESS = re.compile(r"\bhttps?://[^\s\"']+")
_OVER_A_LIMIT = re.compile(
    r"too many (samples|bytes|chunks)|maximum (number of series|resolution|allowed)"
    r"|exceeds? (the limit|\d+h)|limit( per query)? exceeded|larger than max",
    re.IGNORECASE,
)
_TIMED_OUT = re.compile(r"timed out|deadline exceeded", re.IGNORECASE)
_ASK_FOR_LESS = "Ask for less: a shorter range, a narrower selector or an aggregate."
_CHECK_THE_URL = "Check its URL, with any sub-path."

T = TypeVar("T")
Params = Mapping[str, str | int | float]
_Pack = Callable[[bytearray], bytes]


class NotFound(NoSuchApi):
    """A 404. It means a wrong URL, unless the client asked for one object by its ID."""


class _Transient(Unreachable):
    """A failure that is worth a retry: it cost the store nothing, and may be gone in a moment."""


class Reader:
    """Reads JSON from one store.

    Only a broken connection, a 502 or a 503 is retried, once. Redirects are never followed.
    """

    def __init__(
        self,
        source: str,
        endpoint: Endpoint,
        *,
        seconds: float = MAX_SECONDS,
        on_response: Callable[[httpx.Response], None] = lambda _: None,
    ) -> None:
        self._on_response = on_response
        self._source = source
        self._endpoint = endpoint
        self._seconds = seconds
        self._slots = asyncio.Semaphore(MAX_PARALLEL)
        self._clients: list[httpx.AsyncClient] = []
        self._idle: list[httpx.AsyncClient] = []
        # How far its clock was from ours in its latest response, in words, or "".
        self.clock_fault = ""

    async def aclose(self) -> None:
        for client in self._clients:
            await client.aclose()

    async def get(
        self,
        path: str,
        parse: Callable[[Any, bool], T],
        params: Params | None = None,
        *,
        max_bytes: int = MAX_BYTES,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        pack: _Pack | None = None,
    ) -> T:
        """Fetches the JSON at `path`, and returns `parse(document, was_cut)`.

        A document that was cut at `max_bytes` holds all that came before the limit, so its last
        item may lack keys. A query that needs a `body` is sent by POST. `pack` may rewrite the
        JSON into a form that takes less memory once it is decoded.
        """
        try:
            async with asyncio.timeout(self._seconds), self._slots:
                async for attempt in stamina.retry_context(on=_Transient, attempts=2):
                    with attempt:
                        data = await self._download(path, params, headers, body, max_bytes)
        except TimeoutError as error:
            reason = f"no answer within {self._seconds:g} s"
            raise Unreachable(self._source, reason, _ASK_FOR_LESS) from error
        if self.clock_fault and self._source in get_args(Source):
            source = cast(Source, self._source)
            note([Gap(source, "", "", self.clock_fault, is_down=False, part=LATEST_DATA)])
        if cut := len(data) > max_bytes:
            log.warning("an answer was cut", source=self._source, bytes=max_bytes)
        if len(data) < _INLINE_BYTES:
            return self._parse(data, cut, parse, pack)
        return await asyncio.to_thread(self._parse, data, cut, parse, pack)

    async def _download(
        self,
        path: str,
        params: Params | None,
        headers: Mapping[str, str] | None,
        content: bytes | None,
        max_bytes: int,
    ) -> bytearray:
        try:
            sent = time.time()
            method = "GET" if content is None else "POST"
            async with (
                self._own_client() as client,
                client.stream(
                    method, path, params=params, headers=headers, content=content
                ) as response,
            ):
                self._on_response(response)
                if response.is_success:
                    self.clock_fault = clock_fault(response.headers, Window(sent, time.time()))
                    return await read_bounded(response, max_bytes)
                body = await read_bounded(response, _ERROR_BYTES)
                reason = _reason(_without_credentials(body, response.request))
                raise _status_error(self._source, response.status_code, reason)
        except (httpx.HTTPError, httpx.InvalidURL, zlib.error) as error:
            raise transport_error(self._source, error) from error

    @asynccontextmanager
    async def _own_client(self) -> AsyncIterator[httpx.AsyncClient]:
        """Lends a client that no other request is using.

        A shared one polls all its connections at every request, which triples a request's CPU time.
        """
        if not self._idle:
            self._clients.append(client_for(self._source, self._endpoint))
        client = self._idle.pop() if self._idle else self._clients[-1]
        try:
            yield client
        finally:
            self._idle.append(client)

    def _parse(
        self, data: bytearray, cut: bool, parse: Callable[[Any, bool], T], pack: _Pack | None
    ) -> T:
        try:
            document = from_json(
                pack(data) if pack else data,
                allow_partial="trailing-strings" if cut else False,
                cache_strings="keys",
            )
        except ValueError as error:
            kind = "a web page" if data[:100].lstrip().startswith(b"<") else "something else"
            reason = f"it answered with {kind}, not JSON"
            fix = f"{_CHECK_THE_URL} A login page may be in the way."
            raise NoSuchApi(self._source, reason, fix) from error
        try:
            return parse(document, cut)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            if cut:
                raise TooLarge(self._source, "its answer is too large", _ASK_FOR_LESS) from error
            reason = f"its answer is not what {source_title(self._source)} sends"
            raise Unreachable(self._source, reason, _CHECK_THE_URL) from error


def client_for(source: str, endpoint: Endpoint) -> httpx.AsyncClient:
    url = httpx.URL(endpoint.url.strip())
    headers = {
        "Accept": "application/json",
        "Accept-Encoding": "gzip",
        "User-Agent": "oncall-bot",
        "Authorization": _authorization(endpoint.token.strip()),
        "X-Scope-OrgID": endpoint.tenant.strip(),
        "X-Grafana-Org-Id": str(endpoint.grafana_org or ""),
    }
    if not all(value.isascii() and value.isprintable() for value in headers.values()):
        reason = "its token or tenant holds a character that HTTP cannot carry"
        raise Denied(source, reason, "Copy it again.")
    try:
        # Loading certificates takes tens of milliseconds, and plain HTTP has no use for them.
        verify = _tls_context(endpoint.ca_file) if url.scheme == "https" else False
    except OSError as error:
        raise Unreachable(source, "its CA file cannot be read", "Give a PEM file.") from error
    return httpx.AsyncClient(
        base_url=url,
        headers={name: value for name, value in headers.items() if value},
        auth=(endpoint.username, endpoint.password) if endpoint.username else None,
        verify=verify,
        timeout=httpx.Timeout(None, connect=5),
        limits=_KEEP_ALIVE,
        # A proxy named in the environment cannot reach this machine's loopback.
        trust_env=url.host not in LOOPBACK,
    )


def _authorization(token: str) -> str:
    """Elasticsearch's API keys have a scheme of their own, which is given with the key."""
    return token if not token or token.startswith("ApiKey ") else f"Bearer {token}"


@cache
def _tls_context(ca_file: Path | None) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file) if ca_file else httpx.create_ssl_context()


async def read_bounded(response: httpx.Response, max_bytes: int) -> bytearray:
    """Reads and decompresses the body, up to one byte more than `max_bytes`.

    httpx by itself would inflate each chunk without a limit.
    """
    gzipped = response.headers.get("Content-Encoding") == "gzip"
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    data = bytearray()
    async for chunk in response.aiter_raw():
        room = max_bytes + 1 - len(data)
        data += inflater.decompress(chunk, room) if gzipped else chunk[:room]
        if len(data) > max_bytes or inflater.unused_data:
            break
    return data


def without_addresses(message: str) -> str:
    """A server's message on one short line, with its URLs removed.

    It is cut between words, so that no half of a secret is left.
    """
    words = " ".join(_ADDRESS.sub("(address)", message).split())
    if len(words) > _REASON_CHARACTERS:
        return words[:_REASON_CHARACTERS].rpartition(" ")[0] + " …"
    return words.rstrip(".")


def _without_credentials(data: bytearray, request: httpx.Request) -> bytearray:
    """The response's body without the credentials that the request sent.

    A gateway may echo what it refused, with no name before it for redaction to go by.
    """
    sent = request.headers.get("Authorization", "").partition(" ")[2].encode()
    return data.replace(sent, b"(credentials)") if len(sent) >= _SHORTEST_CREDENTIALS else data


def _reason(data: bytearray) -> str:
    """The error message in a response's body, or "".

    The content type is ignored, because Jaeger labels its JSON errors as text.
    """
    try:
        document = from_json(data)
    except ValueError:
        document = data.decode(errors="replace").strip()
    return _reason_in(document)


def _reason_in(document: Any) -> str:
    match document:
        case {
            "error": {"root_cause": [{"reason": str(text)}, *_]}
            | {"message": str(text)}
            | {"reason": str(text)}
        }:
            return without_addresses(text)
        case {"errors": [{"msg": str(text)}, *_]} | {"error": str(text)} | {"message": str(text)}:
            return without_addresses(text)
        case str(text) if not text.startswith("<"):
            return without_addresses(text)
    return ""


def error_in(source: str, status: int, document: Any) -> StoreError:
    """The error for one part of an answer, which has a status of its own."""
    return _status_error(source, status, _reason_in(document))


def _status_error(source: str, status: int, reason: str) -> StoreError:
    """The error for an HTTP status. This decides, for every store, what is retried."""
    message = reason or f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip()
    if "no org id" in message:
        return Denied(source, message, "It needs a tenant; set one.")
    # Grafana's proxy turns a data source's 401 into a 400.
    if status in (401, 403, 407) or "Authentication to data source failed" in message:
        return Denied(source, message, "Check its token or password, which may have expired.")
    if status < 400:
        # Following it could hand the credentials to another host.
        return NoSuchApi(source, f"it redirects elsewhere (HTTP {status})", _CHECK_THE_URL)
    if status == 404:
        return NotFound(source, message, _CHECK_THE_URL)
    if status == 501:
        return NoSuchApi(source, message, _CHECK_THE_URL)
    if status in (413, 414, 431) or _OVER_A_LIMIT.search(message):
        return TooLarge(source, message, _ASK_FOR_LESS)
    if status < 500 and status != 429:
        return BadQuery(source, message)
    if status == 504 or _TIMED_OUT.search(message):
        return Unreachable(source, message, _ASK_FOR_LESS)
    kind = _Transient if status in (502, 503) else Unreachable
    return kind(source, message, "It is failing or overloaded; try again shortly.")


def transport_error(source: str, error: Exception) -> StoreError:
    """The error for a request that got no complete response."""
    if isinstance(error, httpx.InvalidURL) and "too long" in str(error):
        return TooLarge(source, "the query is too long to send")
    if isinstance(error, httpx.InvalidURL | httpx.UnsupportedProtocol):
        return Unreachable(source, "its URL is not valid", "Give it as http(s)://host:port.")
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        fix = "Set its CA file, and check that the certificate is current and names this host."
        return Unreachable(source, "its TLS certificate is not trusted", fix)
    if "[SSL" in str(error):
        return Unreachable(source, "the TLS handshake failed", "It may speak plain HTTP.")
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        return Unreachable(source, "no connection", "Check its URL, and that it is running.")
    return _Transient(source, "the connection broke before the answer was complete")
