"""Reading and writing a file through a client's editor: a request to the client, and its reply."""

import asyncio
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from stoker.base.errors import NotFound, StokerError
from stoker.protocol.events import Shape

FileAccess = Literal["none", "read", "write"]


class FileRequest(Shape):
    request_id: str
    session_id: str | None
    path: str
    content: str | None
    """None to read."""


class FileReply(Shape):
    request_id: str
    content: str | None = None
    """What was read. Null if the editor has no such file."""
    error: str = ""


@dataclass(frozen=True)
class EditorFiles:
    push: Callable[[str, Shape], None]
    waiting: dict[str, asyncio.Future[FileReply]]
    session_id: str | None
    can_write: bool

    async def read(self, name: str) -> str | None:
        return await self._ask(name, None)

    async def write(self, name: str, content: str) -> None:
        await self._ask(name, content)

    async def _ask(self, name: str, content: str | None) -> str | None:
        request_id = uuid.uuid4().hex
        self.waiting[request_id] = asyncio.get_running_loop().create_future()
        try:
            self.push(
                "file", FileRequest(request_id=request_id, session_id=self.session_id, path=name, content=content)
            )
            reply = await self.waiting[request_id]
        finally:
            del self.waiting[request_id]
        if reply.error:
            verb = "read" if content is None else "write"
            raise StokerError(f"The editor could not {verb} {name}: {reply.error[:200]}. Look at the file there.", 502)
        return reply.content


def deliver(waiting: dict[str, asyncio.Future[FileReply]], reply: FileReply) -> None:
    future = waiting.get(reply.request_id)
    if future is None or future.done():
        raise NotFound(f"Nothing waits for the reply {reply.request_id[:40]}. Its request has ended.")
    future.set_result(reply)
