"""The system prompts of a task and of the agent, and fitting either to its share of a model's window."""

import asyncio
from collections.abc import Mapping, Sequence

from stoker.context.system_prompt.customising import builder_for
from stoker.context.system_prompt.environment import environment, nearest_rules, preferences
from stoker.index.project import Project
from stoker.llm.asking import ModelClient
from stoker.prompts import Builder, Preset, Prompt, Reduction, Sandbox, Texts, Tool, compress
from stoker.prompts.fitting import Measure

_ALWAYS_WHOLE = ("base", "language")
_SHARE_OF_PROMPT = 4


async def system_prompt(
    project: Project,
    llm: ModelClient,
    texts: Texts,
    preset: Preset,
    path: str | None = None,
    language: str | None = None,
) -> str:
    """The preset, the rules nearest to `path`, the preferred languages and the user's modules.

    Its size depends on the model and never on the question, so that a server's prefix cache hits.
    """
    settings, builder = project.configuration.settings, builder_for(project, texts)
    builder.disable("environment")
    prompt = builder.build(
        preset,
        preferences(settings) | ({"reply_language": language} if language else {}),
        environment=await environment(project.root),
        rules=nearest_rules(project, path),
    )
    limits = [
        (settings.prompt.task_tokens, "prompt.task_tokens"),
        (llm.abilities.window // _SHARE_OF_PROMPT, "context_window"),
    ]
    if llm.readable_tokens is not None:
        limits.append((llm.readable_tokens // _SHARE_OF_PROMPT, "embedded.reading_seconds"))
    limit, setting = min(limits)
    reduced, limit = await _compress(prompt, limit, _ALWAYS_WHOLE, llm.abilities.count)
    changes = [f"{name} was shortened" for name in reduced.shortened]
    changes += [f"{name} was dropped" for name in reduced.dropped]
    if changes:
        project.notify(f"To keep the system prompt to {limit:,} tokens, {', '.join(changes)}. Raise {setting}.")
    return reduced.text


async def agent_prompt(
    project: Project,
    builder: Builder,
    preset: Preset,
    metadata: Mapping[str, object],
    tools: Sequence[Tool | str] | None,
    *,
    sandbox: Sandbox | None = None,
    path: str | None = None,
) -> Prompt:
    """`metadata` wins over the preset's own, and that over the user's settings."""
    settings = project.configuration.settings
    preferred = {key: value for key, value in preferences(settings).items() if key not in preset.metadata}
    return builder.build(
        preset,
        {**preferred, **metadata},
        environment=await environment(project.root),
        sandbox=sandbox,
        tools=tools,
        rules=nearest_rules(project, path),
    )


async def fit_agent_prompt(prompt: Prompt, llm: ModelClient) -> str:
    limit = llm.abilities.window // _SHARE_OF_PROMPT
    reduced, _ = await _compress(prompt, limit, (*_ALWAYS_WHOLE, "sandbox"), llm.abilities.count)
    if changed := [*reduced.shortened, *reduced.dropped]:
        llm.notify(f"To leave room for the work, {', '.join(changed)} were cut. Raise context_window.")
    return reduced.text


async def _compress(prompt: Prompt, limit: int, whole: tuple[str, ...], count: Measure) -> tuple[Reduction, int]:
    """Gives the limit too, which is raised if the sections that stay whole need more."""
    limit = max(limit, count("\n\n".join(section.text for section in prompt.sections if section.name in whole)))
    return await asyncio.to_thread(compress, prompt, limit, "tokens", preserve=whole, count=count), limit
