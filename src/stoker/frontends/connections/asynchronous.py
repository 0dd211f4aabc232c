"""A connection for a front end that runs on asyncio."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from functools import partial
from pathlib import Path

from stoker.frontends.connections.reconnecting import Inboxes, ReconnectingLink, Warn, init_data
from stoker.frontends.daemon.discovery import warn_on_stderr
from stoker.frontends.rpc.link import Data, data_of, is_final, join_frames


class AsyncConnection:
    """One project's connection, for any number of requests at once. A failure raises `StokerError`.

    `on_push` gets each frame that answers no request, such as `login`.
    """

    def __init__(
        self,
        project: Path,
        name: str,
        env: Mapping[str, str],
        use_daemon: bool,
        warn: Warn = warn_on_stderr,
        on_push: Callable[[Data], None] = lambda frame: None,
        file_access: str = "none",
    ) -> None:
        init = init_data(project, env, clientName=name, fileAccess=file_access)
        soon: Callable[..., object] = asyncio.get_running_loop().call_soon_threadsafe
        self._inboxes = Inboxes(on_push)
        self._link = ReconnectingLink(init, use_daemon, partial(soon, warn), partial(soon, self._inboxes.deliver))
        self._sender = ThreadPoolExecutor(1)  # connecting and sending block, and must keep their order
        self._unsent: dict[str, str | None] = {}
        """Documents that the engine has yet to hear of, the latest last. None for one that was closed."""

    def open_document(self, path: str, content: str) -> None:
        """Have `content` stand in for the disk. It travels with `send_documents`, or ahead of the next request."""
        self._unsent.pop(path, None)
        self._unsent[path] = content

    def close_document(self, path: str) -> None:
        self._unsent[path] = None

    def send_documents(self) -> None:
        unsent, self._unsent = self._unsent, {}
        for path, content in unsent.items():
            command = "ACTION:CLOSE_DOCUMENT" if content is None else "ACTION:OPEN_DOCUMENT"
            request = self._inboxes.request(command, None, {"path": path, "content": content})
            self._sender.submit(self._link.send, request)

    async def stream(self, command: str, data: Data | None = None, **fields: object) -> AsyncGenerator[Data, None]:
        """The `data` of each frame, the final one last. Closing the generator, or cancelling, aborts the request."""
        self.send_documents()
        request, inbox = self._inboxes.request(command, data, fields), asyncio.Queue[Data]()
        with self._inboxes.listening(request, inbox.put_nowait, self._abort):
            await asyncio.wrap_future(self._sender.submit(self._link.send, request))
            while not is_final(frame := await inbox.get()):
                yield data_of(frame)
        yield data_of(frame)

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
        return join_frames(seen)

    async def close(self) -> None:
        """Hang up, which aborts whatever is still running."""
        self._link.hang_up()  # the sender may be stuck on a daemon that does not read
        await asyncio.wrap_future(self._sender.submit(self._link.close))

    def _abort(self, request_id: int) -> None:
        self._sender.submit(self._link.abort, request_id)
