"""Anthropic's Messages API."""

import msgspec

from stoker.base.errors import BadRequest
from stoker.models.collector import Collector
from stoker.models.messages import Chat, Continuation, Message, ModelCapabilities, Usage
from stoker.models.providers.failures import finish_for
from stoker.models.providers.server import Json, ServerClient

VERSION = "2023-06-01"

_WINDOW = 200_000


class Anthropic:
    def __init__(self, server: ServerClient, model: str) -> None:
        self._server, self._model = server, model

    async def abilities(self) -> ModelCapabilities:
        return ModelCapabilities(self._model, _WINDOW)

    async def models(self) -> list[str]:
        with self._server.parsing_reply():
            return [entry["id"] for entry in (await self._server.fetch("../v1/models"))["data"]]

    async def chat(self, request: Chat, into: Collector) -> None:
        # No temperature, which newer models refuse, and no stop strings: the collector applies those.
        body: Json = {"model": self._model, "max_tokens": request.max_tokens, "stream": True}
        body["messages"] = [_message(message) for message in request.messages if message.role != "system"]
        if system := "\n\n".join(message.content for message in request.messages if message.role == "system"):
            body["system"] = system
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in request.tools
            ]
        await self._server.stream("../v1/messages", body, lambda event: _read(event, into, self._server.name))

    async def complete(self, request: Continuation, into: Collector) -> None:
        raise BadRequest('Anthropic\'s API takes only chat. Set fim_format to "chat".')

    async def embed(self, texts: list[str]) -> list[list[float]]:
        raise BadRequest("Anthropic's API has no embeddings. Set embedding.base_url to another server.")


def _read(event: Json, into: Collector, server: str) -> None:
    match event.get("type"):
        case "message_start":
            used = event["message"].get("usage", {})
            cached = used.get("cache_read_input_tokens") or 0
            fresh = used.get("input_tokens", 0) + (used.get("cache_creation_input_tokens") or 0)
            into.usage = Usage(prompt_tokens=fresh + cached, cached_tokens=cached)
        case "content_block_start" if event["content_block"]["type"] == "tool_use":
            into.tool_call(event["index"], event["content_block"]["id"], event["content_block"]["name"], "")
        case "content_block_delta":
            delta = event["delta"]
            into.reasoning(delta.get("thinking"))
            into.text(delta.get("text"))
            if delta.get("partial_json"):
                into.tool_call(event["index"], None, None, delta["partial_json"])
        case "message_delta":
            if reason := event["delta"].get("stop_reason"):
                into.finish = finish_for(server, reason)
            if into.usage:
                written = event.get("usage", {}).get("output_tokens", 0)
                into.usage = Usage(**msgspec.structs.asdict(into.usage) | {"completion_tokens": written})


def _message(message: Message) -> Json:
    if message.role == "tool":
        result = {"type": "tool_result", "tool_use_id": message.tool_call_id, "content": message.content}
        return {"role": "user", "content": [result]}
    if not message.tool_calls:
        return {"role": message.role, "content": message.content}
    said = [{"type": "text", "text": message.content}] if message.content else []
    calls = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": call.parsed_arguments() or {}}
        for call in message.tool_calls
    ]
    return {"role": "assistant", "content": [*said, *calls]}
