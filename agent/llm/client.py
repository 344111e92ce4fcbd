"""The interface through which the graph calls the language model."""

import asyncio
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from langchain_core.messages import AIMessage, AnyMessage

from agent.llm.errors import Overflow

if TYPE_CHECKING:
    from agent.llm.chat import ChatClient

# Real prompts have three or four characters a token. A higher ratio means that the server cut the
# prompt.
_MOST_CHARACTERS_PER_TOKEN = 6


class Model:
    """Opens its client on first use: the import is slow, and findings should not wait for it."""

    def __init__(
        self, name: str, *, base_url: str, api_key: str, seconds: float, responses_api: bool
    ) -> None:
        def open_client() -> "ChatClient":
            from agent.llm.chat import ChatClient

            return ChatClient(name, base_url, api_key, seconds, responses_api=responses_api)

        self._open_client = open_client
        self._client: asyncio.Task[ChatClient] | None = None

    def load(self) -> "asyncio.Future[ChatClient]":
        """Starts to open the client in a thread, unless that has begun. Await it for the client."""
        self._client = self._client or asyncio.create_task(asyncio.to_thread(self._open_client))
        return asyncio.shield(self._client)

    async def reply(
        self, messages: Sequence[AnyMessage], tools: Sequence[dict[str, Any]] = ()
    ) -> AIMessage:
        """Returns the model's next message. Raises `ModelFailed`."""
        reply = await (await self.load()).reply(messages, tools)
        if (read := tokens_read_by_ollama(reply)) is not None:
            size = sum(len(each.text) for each in messages) + len(json.dumps(list(tools)))
            if size > read * _MOST_CHARACTERS_PER_TOKEN:
                raise Overflow(f"Ollama read only {read:,} tokens of the request")
        return reply

    async def aclose(self) -> None:
        if self._client:
            await (await self._client).aclose()


def tokens_read_by_ollama(reply: AIMessage) -> int | None:
    """Returns how much of the request Ollama read, since it cuts a long one without saying so.

    Returns None for any other server.
    """
    is_ollama = reply.response_metadata.get("system_fingerprint") == "fp_ollama"
    return reply.usage_metadata["input_tokens"] if is_ollama and reply.usage_metadata else None
