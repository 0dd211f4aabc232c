"""Which prompt a PROMPT command is about."""

from typing import Any, Literal

import msgspec

from stoker.base.errors import BadRequest
from stoker.call import Call
from stoker.code.document import Document
from stoker.context.system_prompt.building import agent_prompt
from stoker.context.system_prompt.customising import builder_for
from stoker.llm.templates import texts_for
from stoker.prompts import Preset, Prompt
from stoker.protocol.events import Shape


class PromptSource(Shape):
    """A preset, a file, or loose text in `content`. The other fields say how to build it."""

    preset: str | None = None
    path: str | None = None
    content: str | None = None
    metadata: dict[str, Any] = msgspec.field(default_factory=dict)
    tools: tuple[str, ...] | None = None
    """In place of the preset's own."""
    disable: tuple[str, ...] = ()
    language: Literal["en", "zh"] | None = None
    """Of the packaged texts; by default, the one in the settings."""


async def built(call: Call, source: PromptSource) -> Prompt:
    """As an agent in this project gets it. A file or loose text stands in for a preset's base prompt."""
    text = _text(call, source)
    builder = builder_for(call.project, texts_for(call.configuration, language=source.language))
    builder.disable(*source.disable)
    preset = builder.presets.get(source.preset or "") if text is None else Preset(source.path or "input", text)
    return await agent_prompt(call.project, builder, preset, source.metadata, source.tools, path=call.request.path)


async def resolved(call: Call, source: PromptSource) -> Prompt | str:
    """A file or loose text as it is, unless the source asks for modules around it."""
    is_plain = source.preset is None and not source.metadata and source.tools is None and not source.disable
    return (_text(call, source) or "") if is_plain else await built(call, source)


def _text(call: Call, source: PromptSource) -> str | None:
    has_text = bool(source.path) or source.content is not None
    if has_text == (source.preset is not None):
        raise BadRequest("A source is a `preset`, or else a `path` or `content`. Give one of the two.")
    if source.path:
        return call.read(source.path, source.content).text
    return None if source.content is None else Document.of("input", source.content).text
