"""The AGENT commands."""

import asyncio
import uuid
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from typing import Annotated, Any

from filelock import FileLock, Timeout
from msgspec import Meta

from stoker.base.errors import BadRequest, Busy
from stoker.call import Call
from stoker.context.pasted_diffs import without_ignored_files
from stoker.context.system_prompt.building import fit_agent_prompt
from stoker.features.agent.compaction import clipped
from stoker.features.agent.equipping import equip
from stoker.features.agent.loop import Limits, StopReason, work
from stoker.features.agent.permissions import Permissions
from stoker.features.agent.rules import read_rules
from stoker.features.agent.tool_calling import ToolCallingClient
from stoker.features.agent.toolbox import Toolbox
from stoker.features.agent.tools.tool import Bench, McpServer
from stoker.features.agent.transcript import DEFAULT_PRESET, Run, Transcript, runs_of, saved_run
from stoker.llm.asking import DryRun
from stoker.llm.templates import texts_for
from stoker.models.messages import Message, Usage
from stoker.protocol.command import Nothing, Order, command
from stoker.protocol.events import RunStarted, Shape, Todo, ToolUse
from stoker.protocol.shapes import ModelParams, PartReport
from stoker.workspace import approvals
from stoker.workspace.sandbox.sandbox import project_cache

RunId = Annotated[str, Meta(pattern=r"^[\w-]+\Z", max_length=40)]

_LONGEST_OUTPUT_TOKENS = 8000
_WHY = {
    "done": "the model's reply was empty",
    "steps": "it has taken agent.max_steps steps",
    "tokens": "it has used agent.max_tokens tokens",
    "time": "it has run for agent.max_seconds seconds",
    "repeats": "the model keeps making the same calls",
    "length": "a reply was cut off at max_reply_tokens",
}


class AgentParams(Shape):
    preset: str = DEFAULT_PRESET
    metadata: dict[str, Any] = {}


class RunParams(ModelParams):
    input_text: Annotated[str, Meta(max_length=1_000_000)] = ""
    preset: str | None = None
    """By default `code-assistant`."""
    metadata: dict[str, Any] = {}
    run_id: RunId | None = None
    """Go on with this run, with new text or without."""
    create: bool = False
    """If there is no run `runId`, start one under that id."""
    allow: tuple[str, ...] = ()
    """Rules, beside those of `agent.allow`."""
    interactive: bool = False
    """The client answers each `approval` with AGENT:APPROVE. If not, what no rule allows is refused."""
    mcp_servers: tuple[McpServer, ...] = ()
    """Beside those of `agent.mcp_servers`."""


class Outcome(Shape):
    text: str = ""
    run_id: str
    """DIALOG:UNDO takes it as an `editId`."""
    stop_reason: StopReason
    answer: str
    """What the model said last."""
    steps: int
    written: list[str]
    model: str
    usage: Usage
    parts: list[PartReport]
    """Of the last prompt."""
    window: int


@command("AGENT:RUN")
async def run_agent(call: Call, params: RunParams) -> Outcome:
    """Work on a task with tools. It streams `runId` first, then `text`, `toolCall`, `approval` and `todos`."""
    rules = read_rules([*call.settings.agent.allow, *params.allow])
    task = without_ignored_files(call.project, params.input_text).strip()
    if not (task or params.run_id):
        raise BadRequest("The task is empty. Say what to do.")
    run = Run(id=params.run_id or uuid.uuid4().hex[:12], language=texts_for(call.configuration, task).language)
    async with AsyncExitStack() as held:
        held.enter_context(_alone(call, run.id))
        if params.run_id:
            run = await saved_run(call, run.id, run if params.create and task else None)
        run.preset, run.metadata = params.preset or run.preset, run.metadata | params.metadata
        texts, llm = texts_for(call.configuration, language=run.language), await call.llm(params)
        equipment = await equip(call, run, texts, params.mcp_servers, held)
        system = await fit_agent_prompt(equipment.prompt, llm)
        client = ToolCallingClient(llm, call.settings.agent.tool_calls, texts, system, equipment.tools_for_model)
        transcript, place = Transcript(call, run, texts), _place_in_view(call)
        transcript.open_with(task + place if task else "")
        prompt = client.prompt(run)  # first, since a task that cannot fit is not worth saving
        if params.dry_run:
            raise DryRun(llm.preview(prompt, client.budget))
        await transcript.save()
        call.emit(RunStarted(run_id=run.id))

        room, count = min(_LONGEST_OUTPUT_TOKENS, client.budget // 5), llm.abilities.count
        bench = Bench(call.on_disk(), run, equipment.sandbox, room, count)
        asking = Permissions(call, run, rules, can_ask=params.interactive)
        toolbox = Toolbox(bench, equipment.tools, asking, partial(clipped, limit=room, count=count))
        limits = Limits(call.settings.agent, toolbox)
        reason = await work(transcript, client, toolbox, limits)
    answer = next(message.content for message in reversed(run.messages) if message.role == "assistant")
    if reason != "done" or not answer:
        call.notify(f"The agent stopped, because {_WHY[reason]}. To go on: stoker agent --resume {run.id}")
    return Outcome(
        run_id=run.id,
        stop_reason=reason,
        answer=answer,
        steps=limits.steps,
        written=list(dict.fromkeys(toolbox.written)),
        model=llm.abilities.name,
        usage=limits.usage,
        parts=client.parts,
        window=llm.abilities.window,
    )


@contextmanager
def _alone(call: Call, run_id: str) -> Iterator[None]:
    """Two requests for one run would overwrite each other's steps."""
    folders = call.configuration.folders
    project = project_cache(folders, call.workspace.root).name
    try:
        lock = FileLock(folders.locks / f"run-{project}-{run_id}", blocking=False).acquire()
    except Timeout:
        raise Busy(f"The run {run_id} is still going. Wait for it, or stop it.") from None
    with lock:
        yield


def _place_in_view(call: Call) -> str:
    path, span = call.request.path, call.request.range
    lines = f":{span[0].line + 1}-{span[1].line + 1}" if span else ""
    return f"\n\n({call.workspace.permitted(path)}{lines})" if path else ""


class ApproveParams(Shape):
    approval_id: str
    answer: approvals.Answer
    """`always` holds for this run: for every edit, or for this very command, host, database or MCP tool."""
    reason: Annotated[str, Meta(max_length=10_000)] = ""
    """With `no`: why not, or what to do instead. The model is told."""


@command("AGENT:APPROVE", Order.INLINE)
async def approve(call: Call, params: ApproveParams) -> Nothing:
    """Answer an `approval` of AGENT:RUN or TEST:MAKE_CODE."""
    approvals.answer(call.workspace, params.approval_id, approvals.Decision(params.answer, params.reason))
    return Nothing()


class Description(Shape):
    system_prompt: str
    tools: list[str]


@command("AGENT:DESCRIBE")
async def describe(call: Call, params: AgentParams) -> Description:
    """A preset's system prompt and tools, as they are on this system. It needs no model."""
    texts = texts_for(call.configuration)
    async with AsyncExitStack() as held:
        equipment = await equip(call, Run(id="", preset=params.preset, metadata=params.metadata), texts, (), held)
    return Description(system_prompt=equipment.prompt.text, tools=[tool.name for tool in equipment.tools])


class RunSummary(Shape):
    run_id: str
    time: int
    title: str


class RunList(Shape):
    runs: list[RunSummary]
    """The latest first."""


@command("AGENT:LIST")
async def list_runs(call: Call, params: Nothing) -> RunList:
    """The last 200 runs of this project, which is how many are kept."""
    found = await asyncio.to_thread(runs_of(call).all)
    return RunList(runs=[RunSummary(run_id=run_id, time=time, title=title) for run_id, time, title in found])


class RunName(Shape):
    run_id: RunId


class RunHistory(Shape):
    preset: str
    messages: list[Message]
    tool_calls: list[ToolUse]
    """Their output is in `messages`."""
    todos: list[Todo]


@command("AGENT:HISTORY")
async def history(call: Call, params: RunName) -> RunHistory:
    """A run's whole transcript."""
    run = await saved_run(call, params.run_id)
    return RunHistory(preset=run.preset, messages=run.messages, tool_calls=run.uses, todos=run.todos)


@command("AGENT:DELETE")
async def delete(call: Call, params: RunName) -> Nothing:
    """Forget a run's transcript."""
    with _alone(call, params.run_id):
        await asyncio.to_thread(runs_of(call).delete, (await saved_run(call, params.run_id)).id)
    return Nothing()
