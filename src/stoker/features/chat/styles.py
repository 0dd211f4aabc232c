"""The system prompt of a chat: one of our styles, or a preset."""

from stoker.base.errors import BadRequest
from stoker.call import Call
from stoker.context.system_prompt.customising import builder_for
from stoker.context.system_prompt.tasks import system_prompt
from stoker.models.model import Model
from stoker.prompts import Preset, Texts
from stoker.prompts.errors import suggest

STYLES = ("direct", "general", "pseudocode")


async def styled_prompt(call: Call, model: Model, texts: Texts, style: str | None, path: str | None) -> str:
    style = (style or call.settings.chat.style).lower()
    if style in STYLES:
        preset = Preset(style, texts.render(f"styles/{style}", {"name": call.settings.assistant_name}))
    else:
        presets = {preset.id.lower(): preset for preset in builder_for(call, texts).presets}
        if style not in presets:
            raise BadRequest(f"There is no style or preset {style[:80]}. {suggest(style[:80], [*STYLES, *presets])}")
        # A chat has no tools, so nothing may speak of them.
        metadata = {**presets[style].metadata, "show_capabilities": False, "enable_todo": False}
        preset = presets[style]._replace(tools=(), sandbox=None, metadata=metadata)
    return await system_prompt(call, model, texts, preset, path)
