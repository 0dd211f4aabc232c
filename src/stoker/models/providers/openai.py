"""OpenAI's API, as vLLM, llama.cpp, DeepSeek, Mistral, Spark, Azure and OpenAI itself speak it."""

import re
from dataclasses import replace

from stoker.models.collector import Collector
from stoker.models.fim import format_for_name
from stoker.models.messages import Chat, Continuation, Message, ModelCapabilities, ToolCall, ToolSpec, Usage
from stoker.models.providers.failures import ServerRefused, finish_for
from stoker.models.providers.server import DONE, Json, ServerClient

ASSUMED_WINDOW = 8192

# For vendors that do not report it. Each is the smallest of its family, so that it never overstates.
_WINDOWS = {r"gpt-4o|gpt-4\.1|gpt-4-turbo|gpt-5|^o\d": 128_000, r"^deepseek-(chat|reasoner|v\d)": 64_000}
_OLLAMA_WINDOW = 4096  # its smallest default, beyond which its /v1 cuts a prompt without an error
_MOST_STOP_STRINGS = 4


class OpenAi:
    def __init__(self, server: ServerClient, model: str, listing: Json | None = None) -> None:
        self._server, self._model, self._listing = server, model, listing or {}
        self._refused: set[str] = set()

    async def abilities(self) -> ModelCapabilities:
        window = self._listed().get("max_model_len") or self._listed().get("context_length")
        known = next((size for pattern, size in _WINDOWS.items() if re.search(pattern, self._model)), None)
        hosted_fim = self._at("mistral.ai") or (self._at("deepseek.com") and "beta" in self._server.url.path)
        fim_format = "suffix" if hosted_fim else format_for_name(self._model) or "chat"
        assumed = _OLLAMA_WINDOW if any(map(is_from_ollama, listed_models(self._listing))) else ASSUMED_WINDOW
        found = ModelCapabilities(self._model, known or assumed, window_assumed=not known, fim_format=fim_format)
        return replace(found, window=window, window_assumed=False) if isinstance(window, int) else found

    async def models(self) -> list[str]:
        with self._server.parsing_reply():
            return [entry["id"] for entry in (await self._server.fetch("models"))["data"]]

    async def chat(self, request: Chat, into: Collector) -> None:
        body = self._body(request.max_tokens, request.temperature, request.stop)
        body["messages"] = [_message(message) for message in request.messages]
        if self._at("mistral.ai"):  # it refuses fields that it does not know
            for message in body["messages"]:
                message.pop("reasoning_content", None)
        if request.tools:
            body["tools"] = [tool_schema(tool) for tool in request.tools]
            if self._at("xf-yun.com"):
                body["tool_calls_switch"] = True
        if request.schema:
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": request.schema},
            }
        await self._stream("chat/completions", body, into)

    async def complete(self, request: Continuation, into: Collector) -> None:
        body = self._body(request.max_tokens, 0, request.stop) | {"prompt": await self._prompt(request)}
        if request.suffix is not None:
            body["suffix"] = request.suffix
        if request.grammar:
            body["grammar"] = request.grammar
        if request.alternatives:
            body["n_probs"] = request.alternatives
        await self._stream("fim/completions" if self._at("mistral.ai") else "completions", body, into)

    async def embed(self, texts: list[str]) -> list[list[float]]:
        reply = await self._server.fetch("embeddings", {"model": self._model, "input": texts})
        with self._server.parsing_reply():
            return [item["embedding"] for item in sorted(reply["data"], key=lambda item: item.get("index", 0))]

    async def _prompt(self, request: Continuation) -> object:
        return request.prompt + request.tail

    def _body(self, max_tokens: int, temperature: float, stop: tuple[str, ...]) -> Json:
        body: Json = {"model": self._model, "max_tokens": max_tokens, "temperature": temperature, "stream": True}
        return (
            body | {"stream_options": {"include_usage": True}} | ({"stop": stop[:_MOST_STOP_STRINGS]} if stop else {})
        )

    async def _stream(self, path: str, body: Json, into: Collector) -> None:
        """Servers differ in the options that they refuse, and name them. Leave those out from then on."""
        while True:
            sent = {name: value for name, value in body.items() if name not in self._refused}
            if "max_tokens" in self._refused:
                sent["max_completion_tokens"] = body["max_tokens"]
            try:
                return await self._server.stream(path, sent, lambda event: self._read(event, into))
            except ServerRefused as refusal:
                named = {name for name in ("temperature", "stream_options", "stop") if name in refusal.reason}
                named |= {"max_tokens"} if "max_completion_tokens" in refusal.reason else set()
                if refusal.status not in (400, 422) or not named & sent.keys():
                    raise
                self._refused |= named

    def _read(self, event: Json, into: Collector) -> None:
        if event is DONE:
            into.finish = into.finish or "stop"
        if usage := event.get("usage"):
            into.usage = Usage(
                prompt_tokens=usage.get("prompt_tokens") or 0,
                completion_tokens=usage.get("completion_tokens") or 0,
                cached_tokens=(usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
            )
        for choice in event.get("choices") or ():
            delta = choice.get("delta") or choice.get("message") or {}
            into.reasoning(delta.get("reasoning_content") or delta.get("reasoning"))
            _read_content(delta.get("content") or choice.get("text"), into)
            calls = delta.get("tool_calls") or []
            for call in [calls] if isinstance(calls, dict) else calls:
                function = call.get("function") or {}
                name, arguments = function.get("name"), function.get("arguments")
                into.tool_call(call.get("index"), call.get("id"), name, arguments, call.get("extra_content"))
            if reason := choice.get("finish_reason"):
                into.finish = finish_for(self._server.name, reason)

    def _listed(self) -> Json:
        return next((entry for entry in listed_models(self._listing) if entry.get("id") == self._model), {})

    def _at(self, domain: str) -> bool:
        return f".{self._server.url.host}".endswith(f".{domain}")


def listed_models(listing: Json) -> list[Json]:
    entries = listing.get("data")
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def is_from_ollama(entry: Json) -> bool:
    return entry.get("owned_by") in ("library", "ollama")


def tool_schema(tool: ToolSpec) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def _read_content(content: str | list[Json] | None, into: Collector) -> None:
    """Mistral's reasoning models send a list of typed parts instead of a string."""
    if not isinstance(content, list):
        into.text(content)
        return
    for part in content:
        into.reasoning("".join(thought.get("text", "") for thought in part.get("thinking") or ()))
        into.text(part.get("text"))


def _call(call: ToolCall) -> Json:
    wire: Json = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
    return wire | {"extra_content": call.extra_content} if call.extra_content else wire


def _message(message: Message) -> Json:
    wire: Json = {"role": message.role, "content": message.content}
    if message.tool_calls:
        wire["tool_calls"] = [_call(call) for call in message.tool_calls]
        if message.reasoning:
            wire["reasoning_content"] = message.reasoning
    if message.tool_call_id:
        wire["tool_call_id"] = message.tool_call_id
    return wire
