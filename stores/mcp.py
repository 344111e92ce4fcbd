"""The client of an external MCP server. Needs the `mcp` extra.

Every request has its own session, so a server that hung or died needs no reconnecting.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import anyio
import httpx
from langchain_core.tools import BaseTool
from langchain_mcp_adapters.sessions import Connection, create_session
from langchain_mcp_adapters.tools import load_mcp_tools
from mcp import ClientSession, McpError, StdioServerParameters, stdio_client, types

from stores.errors import BadQuery, Denied, StoreError, Unreachable
from stores.http import transport_error, without_addresses
from stores.stderr import Stderr

MAX_PARALLEL = 4

T = TypeVar("T")

# The SDK raises ValueError and RuntimeError for answers that break the protocol.
_FAILURES = (
    McpError,
    OSError,
    RuntimeError,
    ValueError,
    anyio.BrokenResourceError,
    anyio.ClosedResourceError,
    httpx.HTTPError,
    httpx.InvalidURL,
)


@dataclass(frozen=True, slots=True)
class RemoteTool:
    name: str
    description: str
    # JSON Schema, as the server wrote it.
    parameters: dict[str, Any]
    # As the server's own annotations state it.
    writes: bool


@dataclass(frozen=True, slots=True)
class Result:
    text: str
    failed: bool


class McpServer:
    """A client of one MCP server. It raises only `StoreError`s.

    `allowed` are the tools that the operator lists as read-only.
    `on_stderr` is given what a program wrote there, unredacted, and whether its request failed.
    """

    def __init__(
        self,
        name: str,
        connection: Connection,
        allowed: Collection[str],
        seconds: float,
        on_stderr: Callable[[str, bool], None],
    ) -> None:
        self.name = name
        self.allowed = allowed
        self._connection = connection
        self._seconds = seconds
        self._on_stderr = on_stderr
        self._slots = asyncio.Semaphore(MAX_PARALLEL)
        self._sessions: dict[asyncio.Task[None], anyio.CancelScope] = {}

    async def aclose(self) -> None:
        for scope in self._sessions.values():
            scope.cancel()
        await asyncio.gather(*self._sessions)

    async def tools(self) -> dict[str, RemoteTool]:
        """All the tools that the server has, allowed or not."""
        return await self._request(_listed)

    async def call(self, name: str, arguments: Mapping[str, Any]) -> Result:
        async def request(session: ClientSession) -> Result:
            # The server may have been upgraded since its tools were offered.
            tool = (await _listed(session)).get(name)
            if name not in self.allowed or tool is None or tool.writes:
                return Result(f"{name} is not a read-only tool of {self.name}.", failed=True)
            result = await session.call_tool(name, dict(arguments))
            return Result(_text(result), result.isError)

        return await self._request(request)

    async def _request(self, request: Callable[[ClientSession], Awaitable[T]]) -> T:
        """Runs the request in a new session, within the time limit.

        The session has its own task, because cancelling it while it closes could hang for ever.
        """
        answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        scope = anyio.CancelScope()
        try:
            async with asyncio.timeout(self._seconds), self._slots:
                task = asyncio.create_task(self._exchange(request, answer, scope))
                self._sessions[task] = scope
                task.add_done_callback(self._sessions.pop)
                return await answer
        except TimeoutError as error:
            fix = "Check that its URL or command leads to an MCP server, or raise its `seconds`."
            raise Unreachable(self.name, f"no answer within {self._seconds:g} s", fix) from error
        finally:
            scope.cancel()

    async def _exchange(
        self,
        request: Callable[[ClientSession], Awaitable[T]],
        answer: asyncio.Future[T],
        scope: anyio.CancelScope,
    ) -> None:
        stderr, failed = Stderr(), True
        try:
            async with _session(self._connection, stderr) as session:
                with scope:
                    await session.initialize()
                    result = await request(session)
                    failed = False
                    if not answer.done():
                        answer.set_result(result)
        except* _FAILURES as errors:
            if not answer.done():
                answer.set_exception(_failure(self.name, errors))
        if stderr.text:
            self._on_stderr(stderr.text, failed)


@asynccontextmanager
async def _session(connection: Connection, stderr: Stderr) -> AsyncIterator[ClientSession]:
    if connection["transport"] != "stdio":
        async with create_session(connection) as session:
            yield session
        return
    # `create_session` would hand the program our own standard error.
    program = StdioServerParameters(
        command=connection["command"], args=connection["args"], env=connection["env"]
    )
    with stderr.pipe() as pipe:
        async with stdio_client(program, pipe) as streams, ClientSession(*streams) as session:
            yield session


async def _listed(session: ClientSession) -> dict[str, RemoteTool]:
    return {tool.name: _remote(tool) for tool in await load_mcp_tools(session)}


def _remote(tool: BaseTool) -> RemoteTool:
    assert isinstance(tool.args_schema, dict)
    hints = tool.metadata or {}
    read_only = hints.get("readOnlyHint")
    # The protocol gives the destructive hint no meaning on a tool that is marked read-only.
    writes = bool(hints.get("destructiveHint")) if read_only is None else not read_only
    return RemoteTool(tool.name, tool.description, tool.args_schema, writes)


def _text(result: types.CallToolResult) -> str:
    parts = []
    for block in result.content:
        match block:
            case types.TextContent(text=text):
                parts.append(text)
            case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
                parts.append(text)
            case _:
                parts.append(f"({block.type} left out)")
    if not parts and result.structuredContent:
        return json.dumps(result.structuredContent, ensure_ascii=False)
    return "\n".join(parts)


def _failure(source: str, error: Exception) -> StoreError:
    match error:
        case ExceptionGroup(exceptions=[first, *_]):
            return _failure(source, first)
        case httpx.HTTPStatusError(response=httpx.Response(status_code=401 | 403)):
            return Denied(source, "it refused our credentials", "Check its headers.")
        case httpx.HTTPStatusError(response=response):
            return Unreachable(source, f"HTTP {response.status_code}", "Check its URL.")
        case httpx.HTTPError() | httpx.InvalidURL():
            return transport_error(source, error)
        case FileNotFoundError() | PermissionError():
            return Unreachable(source, "its command cannot be run", "Is it installed and on PATH?")
        case McpError(error=reply) if reply.message == "Session terminated":
            # The SDK's words for a 404.
            return Unreachable(source, "HTTP 404", "Check its URL, which often ends in /mcp.")
        case McpError(error=reply) if reply.code != types.CONNECTION_CLOSED:
            return BadQuery(source, without_addresses(reply.message))
        case ValueError() | RuntimeError():
            return Unreachable(source, "its answer does not follow the protocol")
    return Unreachable(source, "it stopped before it answered", "See what it logged.")
