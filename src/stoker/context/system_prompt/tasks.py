"""The system prompt of a task such as a question."""

import asyncio

from stoker.call import Call
from stoker.context.system_prompt.customising import builder_for
from stoker.context.system_prompt.environment import environment, nearest_rules, preferences
from stoker.models.model import Model
from stoker.prompts import Preset, Texts, compress

_ALWAYS_WHOLE = ("base", "language")
_SHARE_OF_PROMPT = 4


async def system_prompt(
    call: Call, model: Model, texts: Texts, preset: Preset, path: str | None = None, *, language: str | None = None
) -> str:
    """The preset, the rules nearest to `path`, the preferred languages and the user's modules.

    Its size depends on the model and never on the question, so that a server's prefix cache hits.
    """
    builder = builder_for(call, texts)
    builder.disable("environment")
    prompt = builder.build(
        preset,
        preferences(call.settings) | ({"reply_language": language} if language else {}),
        environment=await environment(call),
        rules=nearest_rules(call, path),
    )
    count = model.abilities.count
    limit, setting = min(_limits(call, model))
    whole = "\n\n".join(section.text for section in prompt.sections if section.name in _ALWAYS_WHOLE)
    limit = max(limit, count(whole))
    reduced = await asyncio.to_thread(compress, prompt, limit, "tokens", preserve=_ALWAYS_WHOLE, count=count)
    changes = [f"{name} was shortened" for name in reduced.shortened] + [
        f"{name} was dropped" for name in reduced.dropped
    ]
    if changes:
        call.notify(f"To keep the system prompt to {limit:,} tokens, {', '.join(changes)}. Raise {setting}.")
    return reduced.text


def _limits(call: Call, model: Model) -> list[tuple[int, str]]:
    """In tokens, each with the setting that raises it."""
    settings, abilities = call.settings, model.abilities
    limits = [
        (settings.prompt.task_tokens, "prompt.task_tokens"),
        (abilities.window // _SHARE_OF_PROMPT, "context_window"),
    ]
    if abilities.prefill_speed:
        readable = int(abilities.prefill_speed * settings.embedded.reading_seconds)
        limits.append((readable // _SHARE_OF_PROMPT, "embedded.reading_seconds"))
    return limits
