"""The MCP server of `oncall mcp`, on standard input and output."""

import asyncio
import io
import sys
import time
from contextlib import AsyncExitStack, redirect_stdout
from pathlib import Path
from typing import Any

import anyio
import structlog
from mcp import types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.stdio import stdio_server

from agent.api import ReadOnlyAgent
from agent.scope import DEFAULT_WINDOW, Scope
from agent.tools.calls import not_run
from agent.tools.tool import Arguments
from agent.wording import duration, excerpt
from bot.config.errors import ConfigError
from bot.config.file import Config
from bot.config.settings import Settings
from bot.mcp.offered import INSTRUCTIONS, OfferedTool, offered_tools
from bot.mcp.results import error_result
from bot.render.links import Links
from bot.wiring import open_read_only
from stores.errors import StoreError
from stores.types.telemetry import Window

log = structlog.get_logger()


async def serve(settings: Settings, config: Config) -> None:
    """Serves one client, until it closes standard input."""
    async with AsyncExitStack() as stack:
        handler = ToolServer(settings, config, stack)
        try:
            await handler.connect()
        except StoreError as error:
            # An editor often starts before the VPN or a login, and does not restart its servers.
            log.warning("the stores are not known yet; each call tries again", error=str(error))
        assert isinstance(sys.stdout, io.TextIOWrapper)
        sys.stdout.reconfigure(encoding="utf-8")
        stdio = stdio_server(stdout=anyio.wrap_file(sys.stdout))
        requests, replies = await stack.enter_async_context(stdio)
        # A library's stray print would break the protocol.
        stack.enter_context(redirect_stdout(sys.stderr))
        options = handler.server.create_initialization_options(
            NotificationOptions(tools_changed=True)
        )
        await handler.server.run(requests, replies, options)


class ToolServer:
    """Lists the tools, and runs each call within the limits of a turn."""

    def __init__(self, settings: Settings, config: Config, stack: AsyncExitStack) -> None:
        self._settings = settings
        self._config = config
        self._stack = stack
        self._opened: tuple[ReadOnlyAgent, Links] | None = None
        self._opening = asyncio.Lock()
        self._tools = offered_tools(None)
        self._slots = asyncio.Semaphore(max(settings.oncall.limits.tool_calls, 1))
        self.server: Server[Any] = Server("oncall-bot", instructions=INSTRUCTIONS)
        self.server.list_tools()(self._list)  # type: ignore[no-untyped-call]
        # The SDK's own check quotes a bad value, which may be a secret.
        self.server.call_tool(validate_input=False)(self._call)

    async def connect(self) -> tuple[ReadOnlyAgent, Links]:
        """Finds the stores, once. That can fail, as it asks Grafana and logs in to clusters."""
        async with self._opening:
            if self._opened is None:
                opening = open_read_only(self._settings, self._config)
                agent, links = await self._stack.enter_async_context(opening)
                if not agent.sources.configured:
                    raise ConfigError(
                        "There is no store or cluster to read. Set PROMETHEUS_URL, or GRAFANA_URL "
                        f"and GRAFANA_TOKEN, in the environment or in {Path.cwd() / '.env'}. "
                        "`oncall mcp DIR` takes the settings from another folder."
                    )
                self._opened, self._tools = (agent, links), offered_tools(agent)
            return self._opened

    async def _list(self) -> list[types.Tool]:
        return [tool.listing() for tool in self._tools.values()]

    async def _call(self, name: str, given: dict[str, Any]) -> types.CallToolResult:
        seconds = self._settings.oncall.limits.turn_seconds
        try:
            async with asyncio.timeout(seconds), self._slots:
                return await self._run(name, given)
        except TimeoutError:
            return error_result(f"No answer within {duration(seconds)}. Ask about a shorter time.")
        except ConfigError as error:
            return error_result(str(error))
        except (StoreError, ValueError) as error:
            return error_result(not_run(error))
        except Exception:
            # The SDK would send the error's own text, which has not been redacted.
            log.exception("a tool call failed", tool=name)
            return error_result("The call failed on a bug in oncall-bot. Its log has the details.")

    async def _run(self, name: str, given: dict[str, Any]) -> types.CallToolResult:
        listed = self._tools
        agent, links = await self.connect()
        if self._tools is not listed:
            await self.server.request_context.session.send_tool_list_changed()
        if name not in self._tools:
            raise ValueError(f"no such tool. There are: {', '.join(self._tools)}.")
        tool, now = self._tools[name], time.time()
        scope = Scope(now, self._settings.oncall.timezone, Window(now - DEFAULT_WINDOW, now))
        return await tool.run(agent, links, self._arguments(tool, given), scope)

    def _arguments(self, tool: OfferedTool, given: dict[str, Any]) -> Arguments:
        known, limit = tool.arguments.model_fields, self._settings.oncall.question_size
        for name, value in given.items():
            # If it were ignored, a misspelt filter would give an answer about something else.
            if name not in known:
                takes = ", ".join(known) or "no arguments"
                raise ValueError(f"{excerpt(name, 40)} is unknown. {tool.name} takes {takes}.")
            if isinstance(value, str) and len(value) > limit:
                raise ValueError(f"{name} has {len(value):,} characters; the limit is {limit:,}.")
        return tool.arguments.model_validate(given)
