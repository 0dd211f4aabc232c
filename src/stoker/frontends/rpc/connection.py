"""The client's end of the protocol. It blocks, and imports little, so that a command starts quickly."""

import itertools
import json
import os
import select
import socket
from collections import deque
from collections.abc import Generator
from contextlib import suppress
from typing import Any, NamedTuple

from stoker.base.errors import StokerError

Data = dict[str, Any]


class Link(NamedTuple):
    """A channel to an engine, whose first line has been read."""

    channel: socket.socket
    greeting: bytes


def greeted(channel: socket.socket) -> Link:
    greeting = b""
    while not greeting.endswith(b"\n"):  # nothing follows it until we ask
        if not (chunk := channel.recv(4096)):
            raise ConnectionResetError
        greeting += chunk
    return Link(channel, greeting)


class Connection:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._lines = channel.makefile("rb")
        self._ids = itertools.count(1)
        self._is_lost = False
        self._unread: dict[str, deque[Data]] = {}
        """The frames of each open request, since another may be made while one streams."""

    @property
    def is_alive(self) -> bool:
        """To be asked between requests."""
        try:
            while not self._is_lost and select.select([self._channel], [], [], 0)[0]:
                self._receive()
        except (OSError, StokerError):
            self._is_lost = True
        return not self._is_lost

    def stream(self, command: str, data: Data | None = None, **fields: object) -> Generator[Data, None, None]:
        """Send a request and yield the `data` of each frame, the final one last. A failure is raised.

        Leaving early aborts the request.
        """
        request_id, has_ended = self._send(command, data, fields), False
        unread = self._unread[request_id] = deque()
        try:
            while not has_ended:
                while not unread:
                    self._receive(request_id)
                frame = unread.popleft()
                has_ended = frame["code"] != 200 or frame["data"]["ended"]
                if frame["code"] != 200:
                    raise StokerError(frame["msg"], frame["code"])
                yield frame["data"]
        finally:
            del self._unread[request_id]
            if not has_ended:
                self._send("ACTION:ABORT", {"requestId": request_id}, {})

    def call(self, command: str, data: Data | None = None, **fields: object) -> Data:
        """The final frame's `data`, with any streamed text joined into it."""
        return joined(list(self.stream(command, data, **fields)))

    def close(self) -> None:
        """Hang up, which aborts whatever is still running."""
        self._lines.close()
        self._channel.close()

    def _send(self, command: str, data: Data | None, fields: dict[str, object]) -> str:
        request_id = str(next(self._ids))
        request = {"id": request_id, "command": command, **fields, "data": data or {}}
        line = json.dumps(request, ensure_ascii=False, default=os.fspath)
        with suppress(OSError):  # reading finds out too
            self._channel.sendall(line.encode("utf-8", "replace") + b"\n")
        return request_id

    def _receive(self, waiting: str = "") -> None:
        """A frame with no id is for the request that is `waiting`. Those of an aborted one are dropped."""
        with suppress(OSError, ValueError):  # the latter once it is closed
            if (line := self._lines.readline()).endswith(b"\n"):
                frame: Data = json.loads(line)
                self._unread.get(frame["id"] or waiting, deque()).append(frame)
                return
        self._is_lost = True
        raise StokerError("The engine stopped without answering. Run it again; if that fails too, add --debug.")


def joined(frames: list[Data]) -> Data:
    """A request's final frame, with the text and reasoning of all its frames."""
    streamed = {"text": "", "reasonText": ""}
    for frame in frames:
        if frame.get("discardText"):
            streamed["text"] = ""
        for key in streamed:
            streamed[key] += frame.get(key, "")
    return frames[-1] | {key: text for key, text in streamed.items() if text}
