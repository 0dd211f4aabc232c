"""One tool call, from the model's JSON to what the model is told."""

import asyncio
from collections.abc import Callable, Sequence
from posixpath import basename

from msgspec.structs import replace

from stoker.base.errors import Forbidden, StokerError
from stoker.edits.writing import Change
from stoker.features.agent.arguments import arguments_of
from stoker.features.agent.permissions import Permissions
from stoker.features.agent.tools.tool import AgentTool, Bench, Failed
from stoker.models.messages import ToolCall
from stoker.prompts import PromptError
from stoker.prompts.tools import tool_named
from stoker.protocol.events import FileChange, ToolCalled, ToolUse
from stoker.workspace.ignore import IGNORE_FILES, IgnorePolicy


class Toolbox:
    def __init__(
        self, bench: Bench, tools: Sequence[AgentTool], permissions: Permissions, clip: Callable[[str], str]
    ) -> None:
        self._bench, self._tools, self._clip = bench, {tool.name: tool for tool in tools}, clip
        self.permissions = permissions
        self.written: list[str] = []

    async def use(self, call: ToolCall) -> ToolUse:
        use = ToolUse(id=call.id, name=call.name, title=call.name)
        try:
            tool = self._tools[tool_named(call.name, self._tools)]
            action = await tool.prepare(self._bench, arguments_of(call, tool.parameters))
            use = replace(use, name=tool.name, kind=tool.kind, title=f"{tool.name} {action.title}".strip())
            if change := action.change:
                await asyncio.to_thread(_check_ignore_edit, self._bench.call.workspace.ignore, change)
                use.diff, use.change = (
                    change.diff,
                    FileChange(path=change.path, before=change.before, after=change.after),
                )
            self._bench.call.emit(ToolCalled(tool_call=use))
            if refusal := await self.permissions.refusal(use, action.subject, action.warning):
                use = replace(use, status="refused", output=refusal)
            else:
                use = replace(use, status="done", output=self._clip(await action.perform()) or "(nothing)")
        except (Failed, StokerError, PromptError, OSError) as error:
            use = replace(use, status="failed", output=self._clip(f"Error: {error}"))
        use.written = [use.change.path] if use.change and use.status == "done" else self._bench.touched[:]
        self._bench.touched.clear()
        self.written += use.written
        self._bench.call.emit(ToolCalled(tool_call=use))
        return use


def _check_ignore_edit(policy: IgnorePolicy, change: Change) -> None:
    if basename(change.path).lower() in IGNORE_FILES:
        ignored = [entry.name for entry in policy.scan() if entry.ignored_by]
        if exposed := policy.exposed(ignored, {change.path: change.after}):
            raise Forbidden(f"With that change, {exposed[0]} would not be ignored any more. Ask the user to make it.")
