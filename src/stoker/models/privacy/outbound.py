"""Masking each kind of request to one model server."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from stoker.models.collector import StopStream
from stoker.models.messages import Chat, Continuation, Message, Reply, ToolCall
from stoker.models.privacy.masks import MADE_UP, Masks, Unmasking, without_half_a_mask
from stoker.models.privacy.quoted_secrets import QuotedSecrets
from stoker.protocol.events import Emit

Change = Callable[[str], str]


class SecretFilter:
    def __init__(self, data_folder: Path) -> None:
        self._quoted = QuotedSecrets(data_folder)

    def chat(self, request: Chat) -> tuple[Chat, Masks]:
        texts: list[str] = []

        def note(text: str) -> str:
            texts.append(text)
            return text

        _map_chat(request, note)
        self._quoted.load()
        masks = Masks(texts, self._quoted)
        return _map_chat(request, masks.hide), masks

    def continuation(self, request: Continuation) -> tuple[Continuation, Masks]:
        masks = Masks([request.prompt, request.suffix or ""], self._quoted)
        prompt = masks.hide(request.prompt)
        return replace(request, prompt=prompt, suffix=request.suffix and masks.hide(request.suffix)), masks

    def text(self, text: str) -> str:
        return Masks([text], self._quoted).hide(text)

    async def unmasked(self, ask: Callable[[Emit], Awaitable[Reply]], masks: Masks, emit: Emit) -> Reply:
        """The reply that `ask` gets, with the secrets restored in it and in its stream."""
        stream, cut_off = Unmasking(masks, emit), True
        try:
            reply = self._restored_in(await ask(stream.emit), masks)
            cut_off = reply.cut_off
        finally:
            with suppress(StopStream):
                stream.finish(cut_off=cut_off)
        if masks.was_made_up:
            emit(MADE_UP)
        return reply

    def _restored_in(self, reply: Reply, masks: Masks) -> Reply:
        text = masks.restore(without_half_a_mask(reply.text) if reply.cut_off else reply.text)
        calls = [_map_call(one, masks.restore) for one in reply.tool_calls]
        reasoning = masks.restore(reply.reasoning)
        return replace(reply, text=text, reasoning=reasoning, tool_calls=calls)


def _map_chat(request: Chat, change: Change) -> Chat:
    """In the order in which a server lays them out: tools, then messages."""
    tools = tuple(
        replace(tool, description=change(tool.description), parameters=_map_json(tool.parameters, change))
        for tool in request.tools
    )
    return replace(request, tools=tools, messages=[_map_message(one, change) for one in request.messages])


def _map_message(message: Message, change: Change) -> Message:
    return msgspec.structs.replace(
        message,
        reasoning=change(message.reasoning),
        content=change(message.content),
        tool_calls=tuple(_map_call(call, change) for call in message.tool_calls),
    )


def _map_call(call: ToolCall, change: Change) -> ToolCall:
    """A file's text is searched as it is, not as JSON escapes it."""
    arguments = call.parsed_arguments()
    if arguments is None:
        return msgspec.structs.replace(call, arguments=change(call.arguments))
    changed = _map_json(arguments, change)
    text = call.arguments if changed == arguments else json.dumps(changed, ensure_ascii=False)
    return msgspec.structs.replace(call, arguments=text)


def _map_json(value: Any, change: Change, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _map_json(one, change, key) for key, one in value.items()}
    if isinstance(value, list):
        return [_map_json(one, change) for one in value]
    if not isinstance(value, str):
        return value
    if not name.isidentifier() or '"' in value or "\n" in value:
        return change(value)
    head = f'{name}="'  # the name may be all that says what it is
    return change(f'{head}{value}"')[len(head) : -1]
