"""The system prompt of a chat: one of our styles, or a preset."""

from stoker.base.errors import BadRequest
from stoker.context.system_prompt.building import system_prompt
from stoker.context.system_prompt.customising import builder_for
from stoker.index.project import Project
from stoker.llm.asking import ModelClient
from stoker.prompts import Preset, Texts
from stoker.prompts.errors import suggest

STYLES = ("direct", "general", "pseudocode")


async def styled_prompt(project: Project, llm: ModelClient, texts: Texts, style: str | None, path: str | None) -> str:
    settings = project.configuration.settings
    style = (style or settings.chat.style).lower()
    if style in STYLES:
        preset = Preset(style, texts.render(f"styles/{style}", {"name": settings.assistant_name}))
    else:
        presets = {preset.id.lower(): preset for preset in builder_for(project, texts).presets}
        if style not in presets:
            raise BadRequest(f"There is no style or preset {style[:80]}. {suggest(style[:80], [*STYLES, *presets])}")
        # A chat has no tools, so nothing may speak of them.
        metadata = {**presets[style].metadata, "show_capabilities": False, "enable_todo": False}
        preset = presets[style]._replace(tools=(), sandbox=None, metadata=metadata)
    return await system_prompt(project, llm, texts, preset, path)
