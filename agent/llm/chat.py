"""A client for any OpenAI-compatible model, which repairs the replies that real servers send."""

import json
import re
import uuid
from collections.abc import Sequence
from typing import Any

import openai
from langchain_core.callbacks import AsyncCallbackManagerForLLMRun
from langchain_core.exceptions import ContextOverflowError
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage
from langchain_core.outputs import ChatResult
from langchain_openai import ChatOpenAI
from langchain_openai.chat_models import base
from openai.types.responses import Response

from agent.llm.errors import ModelFailed, Overflow
from agent.tools.tool import UNREADABLE
from agent.wording import excerpt

# Gemini's thought signatures and other servers' reasoning must come back with the calls that they
# led to, and ChatOpenAI drops them.
_ECHOED = ("reasoning", "reasoning_content", "reasoning_details")
_SIGNATURES = "call_signatures"
_OVERFLOW = re.compile(r"(?i)context.{0,20}(length|size|window|limit)|too long|too many tokens")
_WANTS_REASONING = re.compile(r"reasoning_content.* passed back|Missing .?reasoning_content")
_THINKING = "think|thinking|reasoning"


class ChatClient:
    def __init__(
        self, name: str, base_url: str, api_key: str, seconds: float, *, responses_api: bool
    ) -> None:
        async def key() -> str:
            # Local servers want no key, but the client insists on one.
            return api_key or "none"

        self._chat = _Chat(
            model=name,
            base_url=base_url,
            # Given a coroutine, ChatOpenAI builds no blocking client, with certificates of its own.
            api_key=key,
            timeout=seconds,
            # The client waits out 429s and 5xxs itself, honouring Retry-After.
            max_retries=2,
            use_responses_api=responses_api,
        )

    async def reply(
        self, messages: Sequence[AnyMessage], tools: Sequence[dict[str, Any]] = ()
    ) -> AIMessage:
        """Returns the reply without its thinking. Every call has an id and JSON arguments."""
        try:
            return await self._ask(messages, {"tools": list(tools)} if tools else {})
        except openai.APIStatusError as error:
            raise _refusal(error) from error
        except openai.APITimeoutError as error:
            raise ModelFailed("did not answer in time") from error
        except openai.APIError as error:
            raise ModelFailed("could not be reached") from error
        except (ValueError, LookupError, TypeError) as error:
            raise ModelFailed("sent something that is not a chat completion") from error

    async def _ask(self, messages: Sequence[AnyMessage], offered: dict[str, Any]) -> AIMessage:
        """Sends the request. If a refusal asks for another format, switches to it for good."""
        chat = self._chat
        try:
            return await chat.ainvoke(messages, **offered)
        except (openai.BadRequestError, openai.NotFoundError) as error:
            if "v1/responses" in error.message and not chat.use_responses_api:
                form = {"use_responses_api": True}
            elif _WANTS_REASONING.search(error.message) and not chat.pads_reasoning:
                form = {"pads_reasoning": True}
            else:
                raise
        chat = chat.model_copy(update=form)
        reply = await chat.ainvoke(messages, **offered)
        self._chat = chat
        return reply

    async def aclose(self) -> None:
        await self._chat.root_async_client.close()


class _Chat(ChatOpenAI):
    """ChatOpenAI with repairs for other servers' replies.

    It overrides private methods, so pyproject.toml caps langchain-openai's version.
    """

    # DeepSeek wants reasoning in every assistant message, even one that code wrote.
    pads_reasoning: bool = False

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        if not self.use_responses_api:
            return await super()._agenerate(messages, stop, run_manager, **kwargs)
        # On this API, ChatOpenAI has no hook between the request and its reading of the reply.
        # Nothing is stored at the provider, so reasoning comes back encrypted, and never by its id.
        payload = self._get_request_payload(messages, stop=stop, store=False, **kwargs)
        for item in payload["input"]:
            if item.get("type") == "function_call":
                item.pop("id", None)
        response = await self.root_async_client.responses.create(**payload)
        return base._construct_lc_result_from_responses_api(_repaired_response(response))

    def _create_chat_result(
        self,
        response: dict[str, Any] | openai.BaseModel,
        generation_info: dict[str, Any] | None = None,
    ) -> ChatResult:
        if not isinstance(response, openai.BaseModel):
            raise TypeError("the server did not answer with JSON")
        body = response.model_dump(warnings=False)
        sent = body["choices"][0]["message"]
        sent["role"] = "assistant"
        sent["content"] = _without_thinking(sent.get("content") or "")
        calls = sent["tool_calls"] = _repaired_calls(sent.get("tool_calls") or [])
        result = super()._create_chat_result(body, generation_info)
        if calls:
            kept = result.generations[0].message.additional_kwargs
            kept.update((name, sent[name]) for name in _ECHOED if sent.get(name))
            kept[_SIGNATURES] = [call.get("extra_content") for call in calls]
        return result

    def _get_request_payload(
        self, input_: LanguageModelInput, *, stop: list[str] | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, stop=stop, **kwargs)
        # The Responses API has no "messages", and its client keeps all that it needs.
        messages = self._convert_input(input_).to_messages()
        for message, sent in zip(messages, payload.get("messages", []), strict=False):
            kept = message.additional_kwargs
            sent.update((name, kept[name]) for name in _ECHOED if name in kept)
            if self.pads_reasoning and sent["role"] == "assistant":
                sent.setdefault("reasoning_content", " ")
            for index, signature in enumerate(kept.get(_SIGNATURES, [])):
                if signature:
                    sent["tool_calls"][index]["extra_content"] = signature
        return payload


def _repaired_response(response: object) -> Response:
    if not isinstance(response, Response):
        raise TypeError("the server did not answer with JSON")
    for message in (item for item in response.output if item.type == "message"):
        for part in message.content:
            if part.type == "output_text":
                part.text = _without_thinking(part.text)
    items = [item for item in response.output if item.type == "function_call"]
    calls = _repaired_calls([{"id": item.call_id, "function": dict(item)} for item in items])
    for item, call in zip(items, calls, strict=True):
        item.call_id = call["id"]
        item.name, item.arguments = call["function"]["name"], call["function"]["arguments"]
    return response


def _without_thinking(content: str | list[dict[str, Any]]) -> str:
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    # Some templates open the tag in the prompt, so only its end is in the reply. A tool call that
    # a wrong parser left in the text is no answer either.
    after = re.split(f"</(?:{_THINKING})>", content)[-1]
    return re.split(f"<(?:{_THINKING}|tool_call)>", after)[0].strip()


def _repaired_calls(calls: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Gives each tool call a unique id, a valid name and JSON arguments.

    A call is sent back in every later request, so a malformed one would get them all rejected.
    """
    ids: set[str] = set()
    for call in calls:
        if not call.get("id") or call["id"] in ids:
            # Nine letters and digits is the one form that Mistral accepts.
            call["id"] = uuid.uuid4().hex[:9]
        ids.add(call["id"])
        function = call.get("function") or {}
        name = re.sub(r"[^A-Za-z0-9_-]", "_", function.get("name") or "unnamed")[:64]
        call["type"] = "function"
        call["function"] = {"name": name, "arguments": _arguments(function.get("arguments"))}
    return calls


def _arguments(given: object) -> str:
    try:
        parsed = json.loads(given or "{}") if isinstance(given, str) else given or {}
    except ValueError:
        parsed = None
    if not isinstance(parsed, dict):
        parsed = {UNREADABLE: str(given)[:200]}
    return json.dumps(parsed)


def _refusal(error: openai.APIStatusError) -> ModelFailed:
    said = error.body.get("message", "") if isinstance(error.body, dict) else error.body
    detail = excerpt(str(said or ""), 200)
    too_big = error.status_code == 413 or (error.status_code == 400 and _OVERFLOW.search(detail))
    if too_big or isinstance(error, ContextOverflowError):
        return Overflow(detail)
    reasons = {
        401: "refused the API key",
        403: "refused the API key",
        404: "was not found at the provider",
        429: "is rate limited or out of quota",
    }
    if error.code == "content_filter":
        return ModelFailed("was blocked by the provider's content filter", detail)
    return ModelFailed(reasons.get(error.status_code, f"failed (HTTP {error.status_code})"), detail)
