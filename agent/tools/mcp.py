"""Offers the read-only tools of an external MCP server to the model."""

import json
import re
from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict

from agent.scope import Scope
from agent.tools.bounds import MAX_RESULT_BYTES
from agent.tools.tool import AnyTool, Arguments, Tool
from agent.wording import excerpt, listing
from stores.errors import StoreError
from stores.mcp import McpServer, RemoteTool, Result
from stores.types.evidence import Reading, Status
from stores.types.telemetry import Query

# Descriptions and schemas cost tokens in every request to the model.
MAX_DESCRIPTION = 500
MAX_SCHEMA = 6000

_CUT = " Cut: ask for less."


@dataclass(frozen=True, slots=True)
class McpTools:
    tools: list[AnyTool]
    # For each listed tool that is not offered, a sentence that says why.
    left_out: list[str]


async def offer(server: McpServer) -> McpTools:
    remote = await server.tools()
    tools, left_out = [], []
    for name in sorted(server.allowed):
        if name not in remote:
            left_out.append(f"It has no tool {name}. It has: {listing(sorted(remote), 30)}.")
        elif remote[name].writes:
            left_out.append(f"It marks {name} as writing, so that tool is never offered.")
        elif len(json.dumps(remote[name].parameters)) > MAX_SCHEMA:
            left_out.append(f"The schema of {name} is over {MAX_SCHEMA:,} characters.")
        else:
            tools.append(_tool(server, remote[name]))
    return McpTools(tools, left_out)


def _tool(server: McpServer, remote: RemoteTool) -> AnyTool:
    class Given(Arguments):
        """Accepts any arguments, since the server validates them."""

        model_config = ConfigDict(extra="allow")

        @classmethod
        def model_json_schema(cls, *_: Any, **__: Any) -> dict[str, Any]:
            return {"properties": {}, **_acceptable(remote.parameters), "type": "object"}

    async def run(given: Given, scope: Scope) -> list[Reading]:
        arguments = given.model_dump()
        asked = f"{server.name} {remote.name} {json.dumps(arguments, ensure_ascii=False)}"
        try:
            result = await server.call(remote.name, arguments)
        except StoreError as error:
            result = Result(str(error), failed=True)
        status, text = _bounded(result)
        return [Reading(Query("mcp", asked, scope.window), status, "other", text)]

    # No tool of ours has two underscores in its name.
    name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{server.name}__{remote.name}")
    description = excerpt(remote.description, MAX_DESCRIPTION)
    return Tool(name, description, Given, run, f"Asking {server.name}")


def _acceptable(schema: object) -> dict[str, Any]:
    """Returns the schema in a form that model providers accept.

    They refuse a whole request over one schema that is `true`, or a list with no items.
    """
    if not isinstance(schema, dict):
        return {}
    repaired = dict(schema)
    if "items" in schema or "array" in str(schema.get("type")):
        repaired["items"] = _acceptable(schema.get("items"))
    for key in repaired.keys() & {"properties", "$defs"}:
        named = schema[key] if isinstance(schema[key], dict) else {}
        repaired[key] = {name: _acceptable(each) for name, each in named.items()}
    for key in repaired.keys() & {"anyOf", "oneOf", "allOf"}:
        options = schema[key] if isinstance(schema[key], list) else [True]
        repaired[key] = [_acceptable(each) for each in options]
    return repaired


def _bounded(result: Result) -> tuple[Status, str]:
    text = excerpt(result.text, MAX_RESULT_BYTES)
    cut = len(text.encode()) > MAX_RESULT_BYTES or (
        len(result.text) > MAX_RESULT_BYTES and text.endswith("…")
    )
    if cut:
        text = text.encode()[: MAX_RESULT_BYTES - len(_CUT)].decode(errors="ignore") + _CUT
    if result.failed:
        return "failed", text or "The tool failed and gave no reason."
    if not text:
        return "empty", "The tool returned nothing."
    return "truncated" if cut else "observed", text
