"""One tool call, from the model's JSON to what the model is told."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from stoker.base.errors import StokerError
from stoker.base.events import FileChange, ToolCalled, ToolUse
from stoker.models.messages import ToolCall
from stoker.prompts import PromptError
from stoker.prompts.tools import tool_named
from stoker.services.agent.approvals import Approvals
from stoker.services.agent.arguments import arguments_of
from stoker.services.agent.tools.tool import AgentTool, Bench, Failed


class Toolbox:
    def __init__(
        self, bench: Bench, tools: Sequence[AgentTool], approvals: Approvals, clip: Callable[[str], str]
    ) -> None:
        self._bench, self._tools, self._clip = bench, {tool.name: tool for tool in tools}, clip
        self.approvals = approvals

    async def use(self, call: ToolCall) -> ToolUse:
        use = ToolUse(id=call.id, name=call.name, title=call.name)
        try:
            tool = self._tools[tool_named(call.name, self._tools)]
            action = await tool.prepare(self._bench, arguments_of(call, tool.parameters))
            use = replace(use, name=tool.name, kind=tool.kind, title=f"{tool.name} {action.title}".strip())
            if change := action.change:
                use.diff, use.change = (
                    change.diff,
                    FileChange(path=change.path, before=change.before, after=change.after),
                )
            self._bench.call.emit(ToolCalled(tool_call=use))
            if refusal := await self.approvals.refusal(use, action.subject):
                use = replace(use, status="refused", output=refusal)
            else:
                use = replace(use, status="done", output=self._clip(await action.perform()) or "(nothing)")
        except (Failed, StokerError, PromptError, OSError) as error:
            use = replace(use, status="failed", output=self._clip(f"Error: {error}"))
        self._bench.call.emit(ToolCalled(tool_call=use))
        return use
