"""An ACP session is a run of the agent and a chat session, both under the session's id."""

import asyncio
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from acp import PROTOCOL_VERSION, Agent, Client, RequestError, run_agent, schema

from stoker import __version__
from stoker.base.errors import StokerError
from stoker.frontends.acp import messages
from stoker.frontends.connections.asynchronous import AsyncConnection
from stoker.frontends.rpc.link import Data

_MODES = [
    schema.SessionMode(id="agent", name="Agent", description="Reads, edits and runs commands, with your approval"),
    schema.SessionMode(id="chat", name="Chat", description="Answers from the project, and changes nothing"),
]
_OPTIONS = [
    schema.PermissionOption(option_id="once", name="Allow", kind="allow_once"),
    schema.PermissionOption(option_id="always", name="Allow for this session", kind="allow_always"),
    schema.PermissionOption(option_id="no", name="Refuse", kind="reject_once"),
]
_STOP_REASONS: dict[str, schema.StopReason] = {"done": "end_turn", "length": "max_tokens", "tokens": "max_tokens"}
_SIGN_IN, _NOT_FOUND, _INTERNAL = -32000, -32002, -32603


@dataclass
class _AcpSession:
    id: str
    project: Path
    engine: AsyncConnection
    servers: list[Data]
    mode: str = "agent"
    turn: asyncio.Task[schema.StopReason] | None = None


class _AcpAgent:
    """The SDK calls these by name, and answers for those that are missing."""

    def __init__(self, env: Mapping[str, str], use_daemon: bool) -> None:
        self._env, self._use_daemon = env, use_daemon
        self._sessions: dict[str, _AcpSession] = {}
        self.engines: dict[Path, AsyncConnection] = {}
        self._file_access = "none"
        self._file_requests: set[asyncio.Task[None]] = set()

    def on_connect(self, conn: Client) -> None:
        self._editor = conn

    async def initialize(
        self, client_capabilities: schema.ClientCapabilities | None = None, **_: Any
    ) -> schema.InitializeResponse:
        files = client_capabilities.fs if client_capabilities else None
        if files and files.read_text_file:  # to write a buffer unread would replace its unsaved text
            self._file_access = "write" if files.write_text_file else "read"
        capabilities = schema.AgentCapabilities(
            load_session=True,
            prompt_capabilities=schema.PromptCapabilities(embedded_context=True),
            mcp_capabilities=schema.McpCapabilities(http=True),
        )
        about = schema.Implementation(name="stoker", title="Stoker", version=__version__)
        return schema.InitializeResponse(
            protocol_version=PROTOCOL_VERSION, agent_capabilities=capabilities, agent_info=about
        )

    async def new_session(self, cwd: str, mcp_servers: Any = None, **_: Any) -> schema.NewSessionResponse:
        session = await self._open(uuid.uuid4().hex[:12], cwd, mcp_servers)
        return schema.NewSessionResponse(session_id=session.id, modes=_modes_of(session))

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: Any = None, **_: Any
    ) -> schema.LoadSessionResponse:
        session, updates = await self._open(session_id, cwd, mcp_servers), []
        with suppress(StokerError):  # it may have had only one of the two modes
            for record in (await session.engine.call("TALK:HISTORY", sessionId=session_id))["records"]:
                updates += [
                    messages.user_message(record["user"]["content"]),
                    messages.agent_message(record["assistant"]["content"]),
                ]
                session.mode = "chat"
        with suppress(StokerError):
            history = await session.engine.call("AGENT:HISTORY", {"runId": session_id})
            updates += messages.history_updates(history, session.project)
            session.mode = "agent"
        if not updates:
            del self._sessions[session_id]
            raise RequestError.resource_not_found(session_id)
        for update in updates:
            await self._editor.session_update(session_id, update)
        return schema.LoadSessionResponse(modes=_modes_of(session))

    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> schema.SetSessionModeResponse:
        if mode_id not in [mode.id for mode in _MODES]:
            raise RequestError.invalid_params({"modeId": "Choose agent or chat."})
        self._session(session_id).mode = mode_id
        return schema.SetSessionModeResponse()

    async def prompt(self, session_id: str, prompt: Sequence[object], **_: Any) -> schema.PromptResponse:
        session = self._session(session_id)
        turn = session.turn = asyncio.create_task(self._turn(session, prompt))
        await asyncio.wait([turn])
        return schema.PromptResponse(stop_reason="cancelled" if turn.cancelled() else turn.result())

    async def cancel(self, session_id: str, **_: Any) -> None:
        if (session := self._sessions.get(session_id)) and session.turn:
            session.turn.cancel()

    async def _turn(self, session: _AcpSession, blocks: Sequence[object]) -> schema.StopReason:
        text, files = messages.question_in(blocks, session.project)
        if session.mode == "chat":
            data: Data = {"inputText": text, "places": [await self._place(session, file) for file in files]}
            stream = session.engine.stream("TALK:ASK", data, sessionId=session.id)
        else:
            data = {"inputText": text, "runId": session.id, "create": True, "interactive": True}
            stream = session.engine.stream("AGENT:RUN", data | {"mcpServers": session.servers}, sessionId=session.id)
        started, use = set[str](), Data()
        with _as_request_errors():
            async with aclosing(stream) as frames:
                async for frame in frames:
                    use = frame.get("toolCall", use)
                    for update in messages.updates_in(frame, session.project, started):
                        await self._editor.session_update(session.id, update)
                    if "approval" in frame:
                        await self._request_permission(session, frame["approval"], use)
        reason = frame.get("stopReason") or ("length" if frame["truncated"] else "done")
        return _STOP_REASONS.get(reason, "max_turn_requests")

    async def _request_permission(self, session: _AcpSession, question: Data, use: Data) -> None:
        call = schema.ToolCallUpdate(**messages.call_fields(use, session.project))
        options = _OPTIONS
        if question["warning"]:
            call.title = f"{call.title}\n\n{question['warning']}"
            options = [option for option in _OPTIONS if option.option_id != "always"]
        outcome = (await self._editor.request_permission(session.id, call, options)).outcome
        if not isinstance(outcome, schema.AllowedOutcome):
            raise asyncio.CancelledError
        await session.engine.call("AGENT:APPROVE", {"approvalId": question["approvalId"], "answer": outcome.option_id})

    def _on_push(self, frame: Data) -> None:
        if frame["id"] == "file":
            task = asyncio.create_task(self._serve_file(frame["data"]))
            self._file_requests.add(task)
            task.add_done_callback(self._file_requests.discard)

    async def _serve_file(self, asked: Data) -> None:
        session, reply = self._session(asked["sessionId"]), {"requestId": asked["requestId"]}
        try:
            if asked["content"] is None:
                reply["content"] = await self._buffer(session, asked["path"])
            else:
                path = str(session.project / asked["path"])
                await self._editor.write_text_file(session_id=session.id, path=path, content=asked["content"])
        except Exception as error:  # whatever it is, the run must not wait for ever
            reply["error"] = str(error) or type(error).__name__
        with suppress(StokerError):  # the turn may have been cancelled
            await session.engine.call("ACTION:FILE_REPLY", reply)

    async def _place(self, session: _AcpSession, name: str) -> Data:
        """A linked file, with the editor's text if it can read it."""
        with suppress(RequestError):
            text = None if self._file_access == "none" else await self._buffer(session, name)
            if text and "\ufffd" not in text:
                return {"path": name, "content": text}
        return {"path": name}

    async def _buffer(self, session: _AcpSession, name: str) -> str | None:
        try:
            return (await self._editor.read_text_file(session_id=session.id, path=str(session.project / name))).content
        except RequestError as error:
            if error.code != _NOT_FOUND:
                raise
            return None

    async def _open(self, session_id: str, cwd: str, servers: Sequence[object] | None) -> _AcpSession:
        project = Path(cwd)
        if project not in self.engines:
            self.engines[project] = AsyncConnection(
                project, "acp", self._env, self._use_daemon, on_push=self._on_push, file_access=self._file_access
            )
        engine = self.engines[project]
        with _as_request_errors():
            await engine.call("USER:VERSION")
        named = list(filter(None, map(messages.mcp_server, servers or ())))
        self._sessions[session_id] = _AcpSession(session_id, project, engine, named)
        return self._sessions[session_id]

    def _session(self, session_id: str) -> _AcpSession:
        if session_id not in self._sessions:
            raise RequestError.resource_not_found(session_id)
        return self._sessions[session_id]


def _modes_of(session: _AcpSession) -> schema.SessionModeState:
    return schema.SessionModeState(current_mode_id=session.mode, available_modes=_MODES)


@contextmanager
def _as_request_errors() -> Iterator[None]:
    try:
        yield
    except StokerError as error:
        raise RequestError(_SIGN_IN if error.code == 401 else _INTERNAL, str(error)) from None


async def serve(env: Mapping[str, str], use_daemon: bool) -> None:
    agent = _AcpAgent(env, use_daemon)
    try:
        await run_agent(cast(Agent, agent))
    finally:
        for engine in agent.engines.values():
            await engine.close()
