"""Passing an editor's frames to the daemon and back. If the daemon goes, the next request starts another."""

import json
import socket
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from stoker.frontends.daemon.finding import own_environment, own_folder, reach_engine, warn_on_stderr
from stoker.protocol.command import MAX_FRAME_BYTES

_OWN_ID = "relay:restore"
_LOST = "The daemon stopped before it answered. Send the request again."


def relay_stdio() -> None:
    """Until stdin closes. Bytes in and out, so that the locale's encoding plays no part."""

    def deliver(line: bytes) -> None:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()

    with closing(Relay(own_folder(), own_environment(), deliver)) as relay:
        while line := sys.stdin.buffer.readline(MAX_FRAME_BYTES + 1):
            rest = line
            while rest and not rest.endswith(b"\n"):  # of a frame over the limit, enough goes on to be refused
                rest = sys.stdin.buffer.readline(2**20)
            relay.send(line.removesuffix(b"\n") + b"\n")


class Relay:
    def __init__(self, folder: Path, env: Mapping[str, str], deliver: Callable[[bytes], None]) -> None:
        """`deliver` is called on another thread, with each line that comes back."""
        self._env, self._deliver = env, deliver
        own = {"projectPath": str(folder), "workingFolder": str(folder), "env": dict(env)}
        self._opening = {"command": "ACTION:INIT", "data": own}
        self._to_restore: dict[str | None, dict[str, Any]] = {}
        """The client's ACTION:INIT, and its open documents by path."""
        self._lock = threading.Lock()
        self._unanswered: set[str | int] | None = None
        """None while there is no daemon."""
        self._held = ExitStack()
        self._connect(pass_greeting=True)

    def send(self, line: bytes) -> None:
        request = _as_request(line)
        while not self._expect(request):
            self.close()
            self._connect(pass_greeting=False)
        self._remember(request)
        with suppress(OSError):  # the reader finds out too, and fails the request
            self._channel.sendall(line)

    def close(self) -> None:
        """Hang up, and pass on the last frames."""
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_WR)
        self._reader.join()
        self._held.close()

    def _connect(self, *, pass_greeting: bool) -> None:
        self._channel, greeting = self._held.enter_context(reach_engine(self._env, True, warn_on_stderr))
        if pass_greeting:
            self._deliver(greeting)
        self._unanswered = set()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        with suppress(OSError):
            for request in (self._opening, *self._to_restore.values()):
                self._channel.sendall(json.dumps(request | {"id": _OWN_ID}).encode() + b"\n")

    def _expect(self, request: dict[str, Any]) -> bool:
        with self._lock:
            if self._unanswered is not None and isinstance(request.get("id"), str | int):
                self._unanswered.add(request["id"])
            return self._unanswered is not None

    def _remember(self, request: dict[str, Any]) -> None:
        match request.get("command"):
            case "ACTION:INIT":
                earlier = self._to_restore.pop(None, None)
                documents = self._to_restore if earlier and earlier.get("data") == request.get("data") else {}
                self._to_restore = {None: request, **documents}
            case "ACTION:OPEN_DOCUMENT":
                self._to_restore[str(request.get("path"))] = request
            case "ACTION:CLOSE_DOCUMENT":
                self._to_restore.pop(str(request.get("path")), None)

    def _read(self) -> None:
        with suppress(OSError), self._channel.makefile("rb") as lines:
            for line in lines:
                if line.endswith(b"\n") and (frame := json.loads(line))["id"] != _OWN_ID:
                    if frame["code"] != 200 or frame["data"].get("ended"):
                        with self._lock:
                            (self._unanswered or set()).discard(frame["id"])
                    self._deliver(line)
        with self._lock:
            lost, self._unanswered = self._unanswered or set(), None
        with suppress(OSError):
            for request_id in lost:
                self._deliver(json.dumps({"id": request_id, "code": 500, "msg": _LOST}).encode() + b"\n")


def _as_request(line: bytes) -> dict[str, Any]:
    """Empty if it is none. The daemon says what is wrong with it."""
    try:
        request = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return request if isinstance(request, dict) else {}
