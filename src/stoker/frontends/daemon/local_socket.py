"""The daemon's channel for programs of the same user: a Unix socket, or on Windows a loopback port with a token."""

import asyncio
import secrets
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

from stoker.base.sockets import socket_path
from stoker.engine.engine import Engine
from stoker.frontends.rpc.server import serve_lines

_TOKEN_SECONDS = 5
_BACKLOG = 512


@asynccontextmanager
async def listen_locally(engine: Engine, folder: Path, transport: str, token: str) -> AsyncIterator[str | int]:
    """Gives the socket's path, or the port."""
    is_port = transport == "tcp" or sys.platform == "win32"
    serving: set[asyncio.Task[None]] = set()

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async def write(data: bytes) -> None:
            writer.write(data)
            await writer.drain()

        try:
            if not is_port or await _authenticate(reader, token):
                await serve_lines(engine, lambda: reader.read(2**20), write)
        finally:
            writer.transport.abort() if writer.transport.get_write_buffer_size() else writer.close()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.transport.set_write_buffer_limits(0)  # so that what has been drained has left this process
        task = asyncio.create_task(serve(reader, writer))
        serving.add(task)
        task.add_done_callback(serving.discard)

    with ExitStack() as cleanup:
        if is_port:
            server = await asyncio.start_server(accept, "127.0.0.1", 0, backlog=_BACKLOG)
        else:
            path = cleanup.enter_context(socket_path(folder / "daemon.sock"))
            server = await asyncio.start_unix_server(accept, path, backlog=_BACKLOG)
            path.chmod(0o600)
        try:
            yield server.sockets[0].getsockname()[1] if is_port else str(path)
        finally:
            server.close()
            if serving:
                await asyncio.wait(serving)  # each ends by itself when the engine stops


async def _authenticate(reader: asyncio.StreamReader, token: str) -> bool:
    with suppress(TimeoutError, ValueError, OSError):
        line = await asyncio.wait_for(reader.readline(), _TOKEN_SECONDS)
        return secrets.compare_digest(line.strip(), token.encode())
    return False
