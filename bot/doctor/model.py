"""Whether the model calls a tool and takes its result."""

import re
import time
from contextlib import AsyncExitStack, suppress

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from agent.llm.client import Model, tokens_read_by_ollama
from agent.llm.errors import ModelFailed, Overflow
from agent.tools.tool import Arguments, schema
from agent.wording import duration
from bot.config.errors import ConfigError
from bot.config.settings import Settings
from bot.doctor.lines import Check
from bot.wiring import open_model

_CHARACTERS_PER_TOKEN = 3
IF_LATE = (
    "Check OPENAI_BASE_URL, and any firewall. A model that is only slow or still loading may yet "
    "work: the bot waits for ONCALL_MODEL_SECONDS."
)
_NEEDS_TOOLS = (
    "It needs tool calling: choose another model, or turn that on in its server "
    "(vLLM: --enable-auto-tool-choice; llama.cpp: --jinja)."
)
# The first whose pattern matches the error message applies.
_FIXES = {
    "api key": "Check OPENAI_API_KEY, and that it belongs to the provider at OPENAI_BASE_URL.",
    # Not as part of a model's name, such as llama3-tool-use.
    r"(?<![\w:-])tool|tool.(?:choice|call)": _NEEDS_TOOLS,
    "not found": "Check the name in ONCALL_MODEL, and OPENAI_BASE_URL, which often ends in /v1.",
    "quota": "Check the account's billing and limits.",
    "in time": "Check its server, or raise ONCALL_MODEL_SECONDS.",
}


class _Health(Arguments):
    service: str


async def check(settings: Settings, stack: AsyncExitStack) -> Check:
    if (model := open_model(settings, stack)) is None:
        yield "off", "The sweep answers alone. Set ONCALL_MODEL for open questions and follow-ups."
        return
    await model.load()
    name, started = settings.oncall.model, time.monotonic()
    tools = [schema("health", "Says whether a service is healthy.", _Health)]
    question = HumanMessage("Is the service checkout healthy? Use the tool, then answer.")
    try:
        reply = await model.reply([question], tools)
        if not reply.tool_calls:
            raise ConfigError(
                f"{name} answered, but did not call the tool it was given. {_NEEDS_TOOLS}"
            )
        results = [ToolMessage("Healthy.", tool_call_id=call["id"]) for call in reply.tool_calls]
        await model.reply([question, reply, *results], tools)
        took = duration(time.monotonic() - started)
        yield "ok", f"{name} called a tool and took its result in {took}."
        await _check_context(model, reply, settings)
    except ModelFailed as error:
        raise ConfigError(f"{name} {str(error).rstrip('.')}. {_fix(error, settings)}") from error


async def _check_context(model: Model, earlier: AIMessage, settings: Settings) -> None:
    """Checks that Ollama accepts a full-size request. It cuts a long one silently."""
    if tokens_read_by_ollama(earlier) is None:
        return
    needed = settings.oncall.context_size // _CHARACTERS_PER_TOKEN
    with suppress(Overflow):
        reply = await model.reply([HumanMessage(f"{'ok ' * needed}\nSay ok.")])
        if (tokens_read_by_ollama(reply) or 0) >= needed:
            return
    raise ConfigError(
        f"Ollama cuts a request of {needed:,} tokens. Set OLLAMA_CONTEXT_LENGTH on its server to "
        "more than that, or lower ONCALL_CONTEXT_SIZE."
    )


def _fix(error: ModelFailed, settings: Settings) -> str:
    cause: BaseException | None = error
    while cause := cause and cause.__cause__:
        if "CERTIFICATE_VERIFY_FAILED" in str(cause):
            return "Its TLS certificate is not trusted. Put its CA in the bundle of SSL_CERT_FILE."
    message, responses_api = str(error).lower(), settings.oncall.responses_api
    fixes = (fix for pattern, fix in _FIXES.items() if re.search(pattern, message))
    fix = next(fixes, "Check OPENAI_BASE_URL, and that its server is running.")
    if responses_api and "not found" in message:
        return f"{fix} If its server has only chat completions, unset ONCALL_RESPONSES_API."
    return fix
