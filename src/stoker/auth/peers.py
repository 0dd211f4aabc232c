"""Telling the user's other engines of a login or a logout, and through them their clients.

The daemon hears it on its local socket. An engine that runs by itself opens a socket of the same kind for this one
message, so no daemon has to be running. The message is an id: each engine reads the rest from the user's own files.
"""

import asyncio
import logging
import os
import secrets
import socket
import sys
from collections.abc import Hashable
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import msgspec

from stoker.base.account import read_account
from stoker.base.atomic import write_atomically
from stoker.base.errors import StokerError
from stoker.base.instance_cache import InstanceCache
from stoker.base.sockets import socket_path
from stoker.protocol.events import Shape

if TYPE_CHECKING:
    from stoker.models.pool import ModelPool

log = logging.getLogger(__name__)

COMMAND = "USER:LOGIN_CHANGED"

_TIMEOUT_SECONDS = 1


class AuthHost(Hashable, Protocol):
    """What signing in needs of the engine."""

    kept: InstanceCache

    def models(self) -> "ModelPool": ...

    def push(self, name: str, data: Shape) -> None: ...


class LoginChange(Shape):
    change_id: str


class LoginPush(LoginChange):
    user: str | None


class _PeerAddress(msgspec.Struct):
    """The part of the daemon's own address file that is needed here."""

    pid: int
    socket: str | int
    token: str


class _PeerFrame(msgspec.Struct):
    id: str
    command: str
    data: LoginChange


class PeerEngines:
    def __init__(self, engine: AuthHost, folder: Path) -> None:
        self._engine, self._folder = engine, folder
        self._daemon_file, self._registry = folder / "daemon" / "daemon.json", folder / "daemon" / "engines"
        self._name, self._token = secrets.token_hex(4), secrets.token_urlsafe(32)
        self._is_reachable = False
        self._serving: Future[asyncio.Server] | None = None
        self._cleanup = ExitStack()

    def listen(self, transport: str, loop: asyncio.AbstractEventLoop) -> None:
        """From any thread."""
        if self._is_reachable:
            return
        self._is_reachable = True
        if (daemon := _read(self._daemon_file)) and daemon.pid == os.getpid():
            return
        try:
            self._registry.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._registry.mkdir(exist_ok=True, mode=0o700)
            is_port = transport == "tcp" or sys.platform == "win32"
            channel = socket.create_server(("127.0.0.1", 0)) if is_port else self._unix_socket()
            self._serving = asyncio.run_coroutine_threadsafe(asyncio.start_server(self._serve, sock=channel), loop)
            place, file = channel.getsockname(), self._registry / f"{self._name}.json"
            write_atomically(
                file, msgspec.json.encode(_PeerAddress(os.getpid(), place[1] if is_port else place, self._token))
            )
            self._cleanup.callback(file.unlink, missing_ok=True)
        except (OSError, StokerError) as error:  # its requests still see each change; only the pushes are lost
            log.info("not listening for sign-ins: %s", error)

    async def announce(self) -> None:
        change = LoginChange(change_id=secrets.token_hex(8))
        self.push_to_clients(change)
        frame = msgspec.json.encode(_PeerFrame(change.change_id, COMMAND, change)) + b"\n"
        others = [file for file in (self._daemon_file, *self._registry.glob("*.json")) if file.stem != self._name]
        await asyncio.gather(*(self._send_to(file, frame, change) for file in others))

    def push_to_clients(self, change: LoginChange) -> None:
        account = read_account(self._folder)
        pushed = LoginPush(change_id=change.change_id, user=account.name if account else None)
        self._engine.push("login" if account else "logout", pushed)

    async def close(self) -> None:
        if self._serving:
            (await asyncio.wrap_future(self._serving)).close()
        self._cleanup.close()

    def _unix_socket(self) -> socket.socket:
        path = self._cleanup.enter_context(socket_path(self._registry / f"{self._name}.sock"))
        channel = socket.create_server(str(path), family=socket.AF_UNIX)
        path.chmod(0o600)
        return channel

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError):
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                is_port = isinstance(writer.get_extra_info("sockname"), tuple)
                if not is_port or secrets.compare_digest((await reader.readline()).strip(), self._token.encode()):
                    self.push_to_clients(msgspec.json.decode(await reader.readline(), type=_PeerFrame).data)

    async def _send_to(self, file: Path, frame: bytes, change: LoginChange) -> None:
        address = _read(file)
        if not address or (file == self._daemon_file and address.pid == os.getpid()):
            return
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                if isinstance(address.socket, int):
                    reader, writer = await asyncio.open_connection("127.0.0.1", address.socket)
                    frame = f"{address.token}\n".encode() + frame
                else:
                    reader, writer = await asyncio.open_unix_connection(address.socket)
                with closing(writer):
                    writer.write(frame)
                    while (line := await reader.readline()) and change.change_id.encode() not in line:
                        pass  # the daemon greets, then answers; the others hang up
        except (ConnectionRefusedError, FileNotFoundError):
            if file != self._daemon_file:  # what a killed engine left
                file.unlink(missing_ok=True)
                file.with_suffix(".sock").unlink(missing_ok=True)
        except (OSError, ValueError) as error:
            log.info("process %d was not told of the sign-in: %r", address.pid, error)


def _read(file: Path) -> _PeerAddress | None:
    with suppress(OSError, ValueError):
        return msgspec.json.decode(file.read_bytes(), type=_PeerAddress)
    return None
