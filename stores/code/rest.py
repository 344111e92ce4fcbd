"""What the REST APIs of GitHub and GitLab share: numbered pages, and a rate limit."""

import asyncio
import math
import re
import time
from base64 import b64decode
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

import httpx

from stores.code.host import CodeSource, Paged
from stores.code.site import Site
from stores.endpoint import Endpoint
from stores.errors import BadQuery, Denied, StoreError, Unreachable
from stores.http import MAX_BYTES, NotFound, Params, Reader
from stores.types.telemetry import HOUR, MINUTE

# The most that either host puts on a page.
PAGE_SIZE = 100
MAX_PAGES = 10

_AT_ONCE = 8
_FILE_BYTES = 300_000
_SHA = re.compile(r"[0-9a-f]{7,64}")

T = TypeVar("T")


class RestApi:
    """Pages are asked for by number, so no address in an answer is ever followed."""

    def __init__(
        self, source: CodeSource, endpoint: Endpoint, site: Site, headers: Mapping[str, str]
    ) -> None:
        self._source = source
        self._site = site
        self._headers = headers
        self._reader = Reader(source, endpoint, on_response=self._note_rate_limit)
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._paused_until = 0.0

    async def aclose(self) -> None:
        await self._reader.aclose()

    def allowed(self, repository: str) -> str:
        """Returns the name, or raises `Denied` if it is not one that may be read."""
        if not self._site.allows(repository):
            raise Denied(self._source, "that repository is not among those that I may read")
        return repository

    async def get(
        self,
        path: str,
        parse: Callable[[Any, bool], T],
        params: Params | None = None,
        *,
        max_bytes: int = MAX_BYTES,
    ) -> T:
        async with self._slots:
            self._check_rate_limit()
            try:
                return await self._reader.get(
                    path, parse, params, headers=self._headers, max_bytes=max_bytes
                )
            except StoreError as error:
                # GitHub's secondary limit may come with no header.
                if "rate limit" in error.reason:
                    self._paused_until = max(self._paused_until, time.time() + MINUTE)
                self._check_rate_limit()
                if isinstance(error, NotFound):
                    # Both hosts answer 404 for a private repository that the token cannot see.
                    fix = "Check the URL, the repository's name, and that the token may read it."
                    raise NotFound(self._source, error.reason, fix) from error
                raise

    async def file(self, path: str, sha: str) -> str:
        """Returns the text of a file, which both hosts send as Base64, or "" if it is not there."""

        def parse(document: Any, is_cut: bool) -> str:
            is_text = not is_cut and isinstance(document, dict) and "content" in document
            return b64decode(document["content"]).decode(errors="replace") if is_text else ""

        try:
            return await self.get(path, parse, {"ref": sha}, max_bytes=_FILE_BYTES)
        except NotFound:
            return ""

    async def pages(
        self,
        path: str,
        rows: Callable[[Any], Sequence[Any]],
        parse: Callable[[Any], T],
        params: Params | None = None,
        *,
        limit: int = MAX_PAGES,
    ) -> Paged[T]:
        """Reads up to `limit` pages. `rows` finds the list in one, and `parse` reads a row."""

        def page(document: Any, is_cut: bool) -> Paged[T]:
            return parsed(rows(document), parse, is_cut=is_cut)

        items: list[T] = []
        for number in range(1, limit + 1):
            found = await self.get(
                path, page, {**(params or {}), "per_page": PAGE_SIZE, "page": number}
            )
            items += found.items
            if len(found.items) < PAGE_SIZE:
                return Paged(items, found.is_whole)
        return Paged(items, is_whole=False)

    def _note_rate_limit(self, response: httpx.Response) -> None:
        """Stops requests for as long as the host asks. GitHub may ban a client that goes on."""
        headers, now = response.headers, time.time()
        wait, reset = headers.get("Retry-After", ""), headers.get("X-RateLimit-Reset", "")
        if response.status_code in (403, 429) and wait.isdecimal():
            until = now + int(wait)
        elif headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
            until = int(reset)
        elif response.status_code == 429:
            until = now + MINUTE
        else:
            return
        self._paused_until = min(until, now + HOUR)

    def _check_rate_limit(self) -> None:
        if (seconds := self._paused_until - time.time()) > 0:
            reason = f"its rate limit is used up for {math.ceil(seconds / MINUTE)} min"
            raise Unreachable(self._source, reason)


def parsed(rows: Sequence[Any], parse: Callable[[Any], T], *, is_cut: bool) -> Paged[T]:
    """Parses a list. In an answer that our byte limit cut, the last row is not whole."""
    return Paged([parse(row) for row in (rows[:-1] if is_cut else rows)], not is_cut)


def checked_sha(source: CodeSource, sha: str) -> str:
    """Returns a commit ID that is safe in a path or a link, or raises `BadQuery`."""
    if not _SHA.fullmatch(sha):
        raise BadQuery(source, "a commit ID is 7 or more hexadecimal digits")
    return sha


def seconds_of(iso: str) -> float:
    return datetime.fromisoformat(iso).timestamp()


def iso_of(seconds: float) -> str:
    return f"{datetime.fromtimestamp(max(seconds, 0), UTC):%Y-%m-%dT%H:%M:%SZ}"
