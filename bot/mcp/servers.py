"""The `[mcp.NAME]` entries of oncall.toml, and how their tools reach the model."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Mapping
from contextlib import AsyncExitStack
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Self

import structlog
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from agent.tools.tool import AnyTool
from bot.config.errors import ConfigError
from bot.config.settings import ExactUrl, environment
from guards.redaction import redact_known, redact_secrets
from stores.errors import StoreError

if TYPE_CHECKING:
    from langchain_mcp_adapters.sessions import Connection

    from stores.mcp import McpServer

log = structlog.get_logger()

START_SECONDS = 5
FIRST_PAUSE = 1
LONGEST_PAUSE = 60
# A shorter value is a setting such as `true`, and masking it would garble what a server says.
SHORTEST_SECRET = 8

_VARIABLE = re.compile(r"\$\{(\w+)\}")


def _server_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,15}", name, re.ASCII):
        raise ValueError("a server's name has up to 16 letters, digits, - and _")
    return name


def _without_secrets(values: dict[str, str]) -> dict[str, str]:
    for name, value in values.items():
        line = f"{name}={value}"
        if not _VARIABLE.search(value) and redact_secrets(line) != line:
            raise ValueError(f"{name} looks like a secret. Write ${{VARIABLE}} and set that")
    return values


ServerName = Annotated[str, AfterValidator(_server_name)]
# With the server's name, it must fit the 64 characters that providers allow.
ToolName = Annotated[str, Field(min_length=1, max_length=46)]
Values = Annotated[dict[str, str], AfterValidator(_without_secrets)]


class ServerEntry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    read_only_tools: frozenset[ToolName]
    """The only tools that are offered. List none that can change anything."""
    command: tuple[str, ...] = ()
    """A program and its arguments, to be spoken to over stdio."""
    env: Values = {}
    """The program's variables. `${NAME}` is filled in from the bot's environment."""
    url: ExactUrl = ""
    """A Streamable HTTP address, in place of `command`."""
    headers: Values = {}
    """Sent to `url`. `${NAME}` is filled in from the bot's environment."""
    seconds: float = Field(20, gt=0)
    """The longest wait for one call, the server's start included."""

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either command or url")
        if self.headers if self.command else self.env:
            raise ValueError("env goes with command, and headers go with url")
        return self

    def secrets(self) -> set[str]:
        """The values that its `${NAME}`s are filled in with."""
        given = environment()
        names = _VARIABLE.findall(" ".join([*self.env.values(), *self.headers.values()]))
        return {given[name] for name in names if len(given.get(name, "")) >= SHORTEST_SECRET}


def open_server(name: str, entry: ServerEntry, stack: AsyncExitStack) -> "McpServer":
    """Makes the server's client, without calling the server."""
    if find_spec("langchain_mcp_adapters") is None:
        raise ConfigError(f"oncall.toml lists mcp.{name}, which needs oncall-bot's `mcp` extra.")
    from stores.mcp import McpServer

    # The SDK logs a traceback for every stray line that a server prints.
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    secrets = entry.secrets()

    def log_stderr(text: str, failed: bool) -> None:
        # `oncall doctor` shows only errors, and says to see what the server logged.
        write = log.error if failed else log.info
        write("an MCP server wrote to stderr", server=name, text=redact_known(text, secrets))

    connection = _connection(name, entry)
    server = McpServer(name, connection, entry.read_only_tools, entry.seconds, log_stderr)
    stack.push_async_callback(server.aclose)
    return server


async def add_mcp_tools(
    tools: list[AnyTool], entries: Mapping[str, ServerEntry], stack: AsyncExitStack
) -> None:
    """Adds each server's tools to `tools`.

    A server that is slow or down does not hold up the start: its tools are added when it answers.
    """
    servers = [open_server(name, entry, stack) for name, entry in entries.items()]
    firsts = [asyncio.create_task(_add_tools(server, tools)) for server in servers]
    for server, first in zip(servers, firsts, strict=True):
        stack.callback(asyncio.create_task(_keep_trying(first, server, tools)).cancel)
    if firsts:
        await asyncio.wait(firsts, timeout=START_SECONDS)


async def _keep_trying(attempt: Awaitable[bool], server: "McpServer", tools: list[AnyTool]) -> None:
    pause = FIRST_PAUSE
    while not await attempt:
        await asyncio.sleep(pause)
        attempt, pause = _add_tools(server, tools), min(pause * 2, LONGEST_PAUSE)


async def _add_tools(server: "McpServer", tools: list[AnyTool]) -> bool:
    """Adds the server's tools, and returns whether it answered."""
    from agent.tools.mcp import offer

    try:
        offered = await offer(server)
    except StoreError as error:
        log.warning("waiting for an MCP server", error=str(error))
        return False
    for reason in offered.left_out:
        log.warning("an MCP tool is left out", server=server.name, reason=reason)
    tools += offered.tools
    return True


def _connection(name: str, entry: ServerEntry) -> "Connection":
    given = environment()

    def value(reference: re.Match[str]) -> str:
        if reference[1] not in given:
            raise ConfigError(f"{reference[1]} is not set, and mcp.{name} in oncall.toml needs it.")
        return given[reference[1]]

    def filled(values: Mapping[str, str]) -> dict[str, str]:
        return {key: _VARIABLE.sub(value, text) for key, text in values.items()}

    if entry.url:
        return {
            "transport": "streamable_http",
            "url": entry.url,
            "headers": filled(entry.headers),
            "timeout": entry.seconds,
            "sse_read_timeout": entry.seconds,
        }
    # Of our own variables, the SDK passes on only HOME, LOGNAME, PATH, SHELL, TERM and USER.
    program, *arguments = entry.command
    return {"transport": "stdio", "command": program, "args": arguments, "env": filled(entry.env)}
