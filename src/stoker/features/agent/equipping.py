"""From a preset to an agent: the tools that work here, and a system prompt that tells of those alone."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass

from stoker import prompts
from stoker.call import Call
from stoker.context.system_prompt.building import agent_prompt
from stoker.context.system_prompt.customising import builder_for
from stoker.features.agent.tools import built_in
from stoker.features.agent.tools.tool import AgentTool, McpServer
from stoker.features.agent.transcript import Run
from stoker.models import messages
from stoker.prompts import Prompt, Texts, Tool
from stoker.workspace.sandbox.sandbox import Sandbox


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


async def equip(call: Call, run: Run, texts: Texts, servers: Sequence[McpServer], held: AsyncExitStack) -> Equipment:
    builder = builder_for(call.project, texts)
    preset = builder.presets.get(run.preset)
    tools = await built_in(call, [tool if isinstance(tool, str) else tool.name for tool in preset.tools])
    if servers or call.settings.agent.mcp_servers:
        from stoker.features.agent.tools.mcp import tools_of_servers

        tools += await tools_of_servers(call, servers, held)
    sandbox = await Sandbox.open(call.configuration, call.workspace.ignore, held)
    has_shell = any(tool.name == "Bash" for tool in tools)
    if has_shell and sandbox.problem:
        call.notify(f"Commands will run with no sandbox, since {sandbox.problem}")
    described = [Tool(tool.name, tool.description) for tool in tools]
    confinement = prompts.Sandbox(sandbox.kind) if has_shell else None
    prompt = await agent_prompt(call.project, builder, preset, run.metadata, described, sandbox=confinement)
    return Equipment(texts, prompt, tools, sandbox)
