"""What a tool is, and what it works with."""

import typing
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from stoker.base.errors import BadRequest
from stoker.call import Call
from stoker.edits.writing import Change
from stoker.features.agent.transcript import Run
from stoker.prompts.fitting import Measure
from stoker.protocol.events import Shape, ToolKind
from stoker.workspace.sandbox.sandbox import Sandbox


class Seen(NamedTuple):
    """A file as it was when the model last read or wrote it."""

    text: str
    unread_lines: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Bench:
    call: Call
    """It sees the disk, as the agent's commands do, and not the editor."""
    run: Run
    sandbox: Sandbox
    room: int
    """The tokens of output that the model is shown."""
    count: Measure
    seen: dict[str, Seen] = field(default_factory=dict)
    doubted: set[str] = field(default_factory=set)
    """The files for which the model has been told of a parser's doubt."""
    touched: list[str] = field(default_factory=list)
    """The files that the command of the current call has changed."""


@dataclass(frozen=True)
class Action:
    """A call that has been checked, and has done nothing yet."""

    title: str
    perform: Callable[[], Awaitable[str]]
    subject: str = ""
    """What the pattern of a rule is compared with."""
    change: Change | None = None
    warning: str = ""
    """If there is one, the user must see it and say yes, whatever the rules allow."""


@dataclass(frozen=True)
class AgentTool:
    name: str
    kind: ToolKind
    parameters: dict[str, Any]
    prepare: Callable[[Bench, dict[str, Any]], Awaitable[Action]]
    description: str = ""
    """One of ours has it among the prompt texts."""
    works: Callable[[Call], object] = bool


class Failed(Exception):
    """With output of many lines, where a `StokerError` has one."""


class McpServer(Shape):
    name: str
    command: tuple[str, ...] = ()
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}


class Arguments(msgspec.Struct, forbid_unknown_fields=True):
    pass


_Prepare = Callable[[Bench, Any], Awaitable[Action]]


def tool(name: str, kind: ToolKind, works: Callable[[Call], object] = bool) -> Callable[[_Prepare], AgentTool]:
    """Declare `async def prepare(bench, given: SomeArguments) -> Action` as a tool."""

    def declare(prepare: _Prepare) -> AgentTool:
        shape = typing.get_type_hints(prepare)["given"]

        async def checked(bench: Bench, arguments: dict[str, Any]) -> Action:
            given = {key: value for key, value in arguments.items() if value is not None}
            try:
                converted = msgspec.convert(given, shape, strict=False)
            except msgspec.ValidationError as error:
                raise BadRequest(f"{error}. {name} takes: {', '.join(shape.__struct_fields__)}.") from None
            return await prepare(bench, converted)

        schema = msgspec.json.schema(shape)
        return AgentTool(name, kind, _inlined(schema, schema["$defs"]), checked, works=works)

    return declare


def _inlined(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Chat templates do not follow references, and titles and defaults only cost tokens."""
    schema = definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    plain = {key: value for key, value in schema.items() if key not in ("title", "default")}
    if "properties" in plain:
        plain["properties"] = {name: _inlined(inner, definitions) for name, inner in plain["properties"].items()}
    if "items" in plain:
        plain["items"] = _inlined(plain["items"], definitions)
    return {"type": "string"} | plain
