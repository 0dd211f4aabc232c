"""The client's end of the protocol for a front end that runs on asyncio. It outlasts the daemon."""

import asyncio
import itertools
import json
import os
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import ExitStack, aclosing, suppress
from functools import partial
from pathlib import Path

from stoker.base.errors import StokerError
from stoker.frontends.daemon.finding import own_folder, reach_engine, warn_on_stderr
from stoker.frontends.rpc.connection import Data, joined

_LONGEST_LINE = 2**30


class EngineLost(StokerError):
    """The request may or may not have been carried out. The next one connects anew."""

    def __init__(self) -> None:
        super().__init__("The engine stopped without answering. Try again; if that fails too, add --debug.")


class AsyncConnection:
    """One project's connection, for any number of requests at once.

    The first request connects, and so does the first after the daemon has gone. A failure raises `StokerError`.
    `on_push` gets each frame that answers no request, such as `login`.
    """

    def __init__(
        self,
        project: Path,
        name: str,
        env: Mapping[str, str],
        use_daemon: bool,
        warn: Callable[[str], None] = warn_on_stderr,
        on_push: Callable[[Data], None] = lambda frame: None,
        file_access: str = "none",
    ) -> None:
        self._reach = partial(reach_engine, env, use_daemon)
        self._init = {
            "projectPath": str(project),
            "clientName": name,
            "workingFolder": str(own_folder()),
            "env": dict(env),
            "fileAccess": file_access,
        }
        self._warn, self._on_push = warn, on_push
        self._connecting: asyncio.Task[_Wire] | None = None
        self._documents: dict[str, str] = {}
        self._unsent: dict[str, str | None] = {}
        """Documents that the engine has yet to hear of, the latest last. None for one that was closed."""

    def open_document(self, path: str, content: str) -> None:
        """Have `content` stand in for the disk. It travels with `send_documents`, or ahead of the next request."""
        for texts in (self._documents, self._unsent):
            texts.pop(path, None)
        self._documents[path] = self._unsent[path] = content

    def close_document(self, path: str) -> None:
        if self._documents.pop(path, None) is not None:
            self._unsent[path] = None

    async def send_documents(self) -> "_Wire":
        wire = await self._wire()
        unsent, self._unsent = self._unsent, {}
        for path, content in unsent.items():
            wire.send(f"ACTION:{'CLOSE' if content is None else 'OPEN'}_DOCUMENT", path=path, content=content)
        return wire

    async def stream(self, command: str, data: Data | None = None, **fields: object) -> AsyncGenerator[Data, None]:
        """The `data` of each frame, the final one last. Closing the generator, or cancelling, aborts the request."""
        wire = await self.send_documents()
        async with aclosing(wire.stream(command, data, **fields)) as frames:
            async for frame in frames:
                yield frame

    async def call(
        self, command: str, data: Data | None = None, on_frame: Callable[[Data], None] | None = None, **fields: object
    ) -> Data:
        """The final frame's `data`, with any streamed text joined into it. `on_frame` sees the frames before it."""
        seen = []
        async with aclosing(self.stream(command, data, **fields)) as frames:
            async for frame in frames:
                seen.append(frame)
                if on_frame and not frame["ended"]:
                    on_frame(frame)
        return joined(seen)

    async def close(self) -> None:
        """Hang up, which aborts whatever is still running."""
        connecting, self._connecting = self._connecting, None
        if connecting:
            with suppress(StokerError):
                await (await connecting).close()

    async def _wire(self) -> "_Wire":
        task = self._connecting
        if task is None or (task.done() and (task.cancelled() or task.exception() or task.result().is_lost)):
            task = self._connecting = asyncio.create_task(self._connect())
        return await asyncio.shield(task)  # others may be waiting for it too

    async def _connect(self) -> "_Wire":
        held, warnings = ExitStack(), list[str]()
        link = await asyncio.to_thread(held.enter_context, self._reach(warnings.append))
        for warning in warnings:
            self._warn(warning)
        wire = _Wire(*await asyncio.open_connection(sock=link.channel, limit=_LONGEST_LINE), held, self._on_push)
        try:
            async for _ in wire.stream("ACTION:INIT", self._init):
                pass
        except StokerError:
            await wire.close()
            raise
        self._unsent = dict(self._documents)
        return wire


class _Wire:
    """One socket to one engine, until either end hangs up."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, held: ExitStack, push: Callable[[Data], None]
    ) -> None:
        self._writer, self._held, self._push = writer, held, push
        self._ids = itertools.count(1)
        self._unread: dict[int, asyncio.Queue[Data | None]] = {}
        self._reading = asyncio.create_task(self._read(reader))

    @property
    def is_lost(self) -> bool:
        return self._writer.is_closing()

    def send(self, command: str, data: Data | None = None, **fields: object) -> int:
        request_id = next(self._ids)
        request = {"id": request_id, "command": command, **fields, "data": data or {}}
        if not self.is_lost:
            line = json.dumps(request, ensure_ascii=False, default=os.fspath)
            self._writer.write(line.encode("utf-8", "replace") + b"\n")
        return request_id

    async def stream(self, command: str, data: Data | None, **fields: object) -> AsyncGenerator[Data, None]:
        request_id, has_ended = self.send(command, data, **fields), False
        unread = self._unread[request_id] = asyncio.Queue[Data | None]()
        if self.is_lost:
            unread.put_nowait(None)
        try:
            while not has_ended:
                if (frame := await unread.get()) is None:
                    raise EngineLost
                has_ended = frame["code"] != 200 or frame["data"]["ended"]
                if frame["code"] != 200:
                    raise StokerError(frame["msg"], frame["code"])
                yield frame["data"]
        finally:
            del self._unread[request_id]
            if not has_ended:
                self.send("ACTION:ABORT", {"requestId": request_id})

    async def close(self) -> None:
        self._writer.transport.abort()
        await self._reading

    async def _read(self, reader: asyncio.StreamReader) -> None:
        """Our ids are numbers, and a push has a name. The frames of an aborted request are dropped."""
        try:
            with suppress(OSError):
                while (line := await reader.readline()).endswith(b"\n"):
                    frame = json.loads(line)
                    if isinstance(frame["id"], str):
                        asyncio.get_running_loop().call_soon(self._push, frame)
                    elif unread := self._unread.get(frame["id"]):
                        unread.put_nowait(frame)
        finally:
            self._writer.transport.abort()
            for unread in self._unread.values():
                unread.put_nowait(None)
            with suppress(OSError):
                await self._writer.wait_closed()
            await asyncio.to_thread(self._held.close)  # waits for an engine in this process
