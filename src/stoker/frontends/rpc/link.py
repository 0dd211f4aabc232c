"""The client's end of the protocol: one socket to an engine, and what its frames mean. It is quick to import."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from stoker.base.errors import StokerError, error_with_code

Data = dict[str, Any]

LOST = "The engine stopped without answering. Send the request again; if that fails too, add --debug."


class EngineLost(StokerError):
    """The request may or may not have been carried out."""


class EngineLink:
    """A connected socket, whose first line has been read."""

    def __init__(self, channel: socket.socket) -> None:
        self._channel, self._lines = channel, channel.makefile("rb")
        self.greeting = self._lines.readline()
        if not self.greeting.endswith(b"\n"):
            raise ConnectionResetError

    def send(self, line: bytes) -> None:
        with suppress(OSError):  # whoever reads finds out too
            self._channel.sendall(line)

    def lines(self) -> Iterator[bytes]:
        """Until either end hangs up."""
        with suppress(OSError):
            while (line := self._lines.readline()).endswith(b"\n"):
                yield line

    def call(self, command: str, data: Data | None = None) -> Data:
        """One request, while nothing else uses the link. Gives the final frame's `data`."""
        self.send(encode({"id": "link", "command": command, "data": data or {}}))
        for frame in map(json.loads, self.lines()):
            if is_final(frame):
                return data_of(frame)
        raise EngineLost(LOST)

    def hang_up(self, how: int = socket.SHUT_RDWR) -> None:
        """The engine aborts whatever is still running. Any thread may call this."""
        with suppress(OSError):
            self._channel.shutdown(how)

    def close(self) -> None:
        self._lines.close()
        self._channel.close()


def encode(frame: Data) -> bytes:
    return json.dumps(frame, ensure_ascii=False, default=os.fspath).encode("utf-8", "replace") + b"\n"


def is_final(frame: Data) -> bool:
    return frame["code"] != 200 or bool(frame["data"].get("ended"))


def data_of(frame: Data) -> Data:
    """A failure is raised."""
    if frame["code"] != 200:
        raise EngineLost(LOST) if frame["msg"] == LOST else error_with_code(frame["code"], frame["msg"])
    return dict(frame["data"])


def join_frames(frames: list[Data]) -> Data:
    """A request's final frame, with the text and reasoning of all its frames."""
    streamed = {"text": "", "reasonText": ""}
    for frame in frames:
        if frame.get("discardText"):
            streamed["text"] = ""
        for key in streamed:
            streamed[key] += frame.get(key, "")
    return frames[-1] | {key: text for key, text in streamed.items() if text}
