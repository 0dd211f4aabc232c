"""From a preset to an agent: the tools that work here, and a system prompt that tells of those alone."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass

from stoker import prompts
from stoker.call import Call
from stoker.context.system_prompt.customising import builder_for
from stoker.context.system_prompt.environment import environment, nearest_rules, preferences
from stoker.features.agent.tools import built_in
from stoker.features.agent.tools.tool import AgentTool, McpServer
from stoker.features.agent.transcript import Run
from stoker.models import messages
from stoker.models.model import Model
from stoker.prompts import Prompt, Texts, Tool, compress
from stoker.workspace.sandbox.sandbox import Sandbox

_ALWAYS_WHOLE = ("base", "language", "sandbox")
_SHARE_OF_WINDOW = 4


@dataclass(frozen=True)
class Equipment:
    texts: Texts
    prompt: Prompt
    tools: list[AgentTool]
    sandbox: Sandbox

    @property
    def tools_for_model(self) -> list[messages.Tool]:
        return [
            messages.Tool(tool.name, tool.description or self.texts.render(f"tools/{tool.name}"), tool.parameters)
            for tool in self.tools
        ]

    async def system_for(self, call: Call, model: Model) -> str:
        limit, count = model.abilities.window // _SHARE_OF_WINDOW, model.abilities.count
        limit = max(limit, count("\n\n".join(one.text for one in self.prompt.sections if one.name in _ALWAYS_WHOLE)))
        reduced = await asyncio.to_thread(compress, self.prompt, limit, "tokens", preserve=_ALWAYS_WHOLE, count=count)
        if changed := [*reduced.shortened, *reduced.dropped]:
            call.notify(f"To leave room for the work, {', '.join(changed)} were cut. Raise context_window.")
        return reduced.text


async def equip(call: Call, run: Run, texts: Texts, servers: Sequence[McpServer], held: AsyncExitStack) -> Equipment:
    builder = builder_for(call, texts)
    preset = builder.presets.get(run.preset)
    tools = await built_in(call, [tool if isinstance(tool, str) else tool.name for tool in preset.tools])
    if servers or call.settings.agent.mcp_servers:
        from stoker.features.agent.tools.mcp import tools_of_servers

        tools += await tools_of_servers(call, servers, held)
    sandbox = await Sandbox.open(call.configuration, call.workspace.ignore, held)
    has_shell = any(tool.name == "Bash" for tool in tools)
    if has_shell and sandbox.problem:
        call.notify(f"Commands will run with no sandbox, since {sandbox.problem}")
    preferred = {key: value for key, value in preferences(call.settings).items() if key not in preset.metadata}
    prompt = builder.build(
        preset,
        preferred | run.metadata,
        environment=await environment(call),
        sandbox=prompts.Sandbox(sandbox.kind) if has_shell else None,
        tools=[Tool(tool.name, tool.description) for tool in tools],
        rules=nearest_rules(call),
    )
    return Equipment(texts, prompt, tools, sandbox)
