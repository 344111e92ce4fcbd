"""Reads the text files that people attach. Their text is redacted before anything keeps it."""

import asyncio
import codecs
import ssl
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import httpx
from slack_sdk.web.async_client import AsyncWebClient

from agent.parsing.snippets import ATTACHED, UNREAD
from agent.wording import excerpt, sanitised
from bot.slack.api import FAILURES, error_code

MAX_FILES = 3
MAX_BYTES = 256 * 2**10

_SECONDS = 10.0
# A download sends the bot's token, so it is made only from these hosts and the API's own.
_FILE_HOSTS = ("files.slack.com", "files.slack-gov.com")
_NOT_TEXT = ("image/", "audio/", "video/", "application/pdf", "application/zip")
_CUT = "\n[… the middle of the file is left out …]\n"


@dataclass(frozen=True, slots=True)
class Snippet:
    name: str
    text: str = ""
    # Why it was not read, if it was not.
    unread: str = ""
    is_cut: bool = False

    @property
    def quoted(self) -> str:
        """The text that is added to the question for this file."""
        if self.unread:
            return f"{UNREAD}: {self.unread}.]"
        return f"{ATTACHED}\n{self.text}"


class _Unreadable(Exception):
    """A file cannot be read. The message completes "I did not read the file:"."""


async def read_snippets(
    client: AsyncWebClient, files: Sequence[Mapping[str, str]], room: int
) -> list[Snippet]:
    """Reads the last few files, which share `room` characters. Each has an `id` and a `name`."""
    skipped, wanted = files[:-MAX_FILES], files[-MAX_FILES:]
    read = await asyncio.gather(*(_read(client, each, room // len(wanted)) for each in wanted))
    too_many = f"I read at most {MAX_FILES} files for one question"
    return [*(Snippet(each["name"], unread=too_many) for each in skipped), *read]


async def _read(client: AsyncWebClient, file: Mapping[str, str], room: int) -> Snippet:
    try:
        async with asyncio.timeout(_SECONDS):
            found = (await client.files_info(file=file["id"]))["file"]
            content = await _download(client, found)
        text = await asyncio.to_thread(sanitised, _decoded(content))
    except _Unreadable as why:
        return Snippet(file["name"], unread=str(why))
    except (*FAILURES, httpx.HTTPError, httpx.InvalidURL) as error:
        if (code := error_code(error)) == "missing_scope":
            return Snippet(file["name"], unread="the app lacks the Slack scope files:read")
        return Snippet(file["name"], unread=f"Slack did not send it ({excerpt(code, 60)})")
    if len(text := text.strip()) <= room:
        return Snippet(file["name"], text)
    # Keep both ends: a stack trace has its cause at either, and a log its newest lines at the end.
    half = room // 2
    return Snippet(file["name"], text[:half] + _CUT + text[len(text) - half :], is_cut=True)


async def _download(client: AsyncWebClient, file: Mapping[str, Any]) -> bytes:
    kind, url = file.get("mimetype") or "", httpx.URL(file.get("url_private") or "")
    api = httpx.URL(client.base_url)
    is_ours = (url.scheme, url.netloc) == (api.scheme, api.netloc)
    if not (is_ours or (url.scheme == "https" and url.host in _FILE_HOSTS)):
        raise _Unreadable("it is not stored in Slack")
    if kind.startswith(_NOT_TEXT):
        raise _Unreadable("it is not text")
    headers, content = {"Authorization": f"Bearer {client.token}"}, bytearray()
    # The same proxy and authorities as Slack's own client uses.
    trust = client.ssl or ssl.create_default_context()
    async with (
        httpx.AsyncClient(proxy=client.proxy, verify=trust, trust_env=False) as http,
        http.stream("GET", url, headers=headers) as response,
    ):
        # Slack refuses a download with a redirect to its sign-in page, or with that page.
        is_page = "html" in response.headers.get("content-type", "") and "html" not in kind
        if not response.is_success or is_page:
            raise _Unreadable("Slack refused the download")
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > MAX_BYTES:
                raise _Unreadable(f"it is larger than {MAX_BYTES // 2**10} KiB")
    return bytes(content)


def _decoded(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    if b"\0" in content:
        raise _Unreadable("it is not text")
    return content.decode("utf-8-sig", errors="replace")
