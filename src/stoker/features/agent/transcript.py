"""A run as it is stored, after every step."""

import asyncio
from typing import Any

import msgspec

from stoker.base.errors import NotFound
from stoker.call import Call
from stoker.models.messages import Message
from stoker.prompts import Texts
from stoker.protocol.events import Shape, Todo, ToolUse
from stoker.storage.runs import Runs

DEFAULT_PRESET = "code-assistant"


class Run(Shape):
    id: str
    preset: str = DEFAULT_PRESET
    metadata: dict[str, Any] = {}
    language: str = "en"
    messages: list[Message] = []
    uses: list[ToolUse] = []
    """What came of each tool call, less the output, which is in `messages`."""
    todos: list[Todo] = []
    granted: list[tuple[str, str]] = []
    """What the user has allowed for the rest of the run: a tool, and the subject of its call."""
    faded: int = 0
    """Before this message, the model is shown only the start of long texts."""
    dropped: int = 0
    """Before this one, it is shown only a list of what was done."""

    @property
    def label(self) -> str:
        """What `stoker undo` calls it."""
        return "agent: " + " ".join(self.messages[0].content.split())[:60]


def runs_of(call: Call) -> Runs:
    loop = asyncio.get_running_loop()
    return Runs(
        call.configuration.folders.data, call.workspace.root, lambda text: loop.call_soon_threadsafe(call.notify, text)
    )


async def saved_run(call: Call, run_id: str, otherwise: Run | None = None) -> Run:
    if data := await asyncio.to_thread(runs_of(call).load, run_id):
        return msgspec.json.decode(data, type=Run)
    if otherwise:
        return otherwise
    raise NotFound(f"This project has no run {run_id[:40]}. See `stoker agent --list`.")


class Transcript:
    def __init__(self, call: Call, run: Run, texts: Texts) -> None:
        self.run, self._texts = run, texts
        self._runs = runs_of(call)

    def open_with(self, task: str) -> None:
        """A call that a crash or a cancel left with no result gets one, which servers insist on."""
        messages = self.run.messages
        answered = {message.tool_call_id for message in messages}
        for call in [call for message in messages for call in message.tool_calls if call.id not in answered]:
            messages.append(Message(role="tool", content=self._texts.render("agent/interrupted"), tool_call_id=call.id))
        if task or messages[-1].role == "assistant":
            messages.append(Message(role="user", content=task or self._texts.render("agent/go_on")))

    async def add(self, message: Message) -> None:
        self.run.messages.append(message)
        await self.save()

    async def add_result(self, use: ToolUse, *, is_repeat: bool) -> None:
        remark = f"\n\n{self._texts.render('agent/repeat')}" * is_repeat
        self.run.uses.append(msgspec.structs.replace(use, output="", change=None))
        await self.add(Message(role="tool", content=use.output + remark, tool_call_id=use.id))

    async def save(self) -> None:
        title = " ".join(self.run.messages[0].content.split())[:100]
        await asyncio.to_thread(self._runs.save, self.run.id, title, msgspec.json.encode(self.run))
