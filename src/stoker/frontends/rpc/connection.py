"""The client's end of the protocol. It blocks, and imports little, so that a command starts quickly."""

import itertools
import json
import socket
from collections.abc import Iterator
from typing import Any

from stoker.base.errors import StokerError

Data = dict[str, Any]


class Connection:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._lines = channel.makefile("rb")
        self._ids = itertools.count(1)

    def stream(self, command: str, data: Data | None = None, **fields: object) -> Iterator[Data]:
        """Send a request and yield the `data` of each frame, the final one last. A failure is raised."""
        request_id = str(next(self._ids))
        request = {"id": request_id, "command": command, **fields, "data": data or {}}
        self._channel.sendall(json.dumps(request, ensure_ascii=False).encode("utf-8", "replace") + b"\n")
        for line in self._lines:
            frame = json.loads(line)
            if frame["id"] not in (request_id, None):
                continue
            if frame["code"] != 200:
                raise StokerError(frame["msg"], frame["code"])
            yield frame["data"]
            if frame["data"]["ended"]:
                return
        raise StokerError("The engine stopped without answering. Run it again with --debug.")

    def call(self, command: str, data: Data | None = None, **fields: object) -> Data:
        *_, final = self.stream(command, data, **fields)
        return final

    def close(self) -> None:
        """Hang up, which aborts whatever is still running."""
        self._lines.close()
        self._channel.close()
