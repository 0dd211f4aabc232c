"""The daemon's channel for browsers and other programs that have no Unix socket: `ws://127.0.0.1:PORT/ws/CLIENT`."""

import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from urllib.parse import parse_qs, unquote, urlsplit

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from stoker.base.command import MAX_FRAME_BYTES
from stoker.base.errors import Busy
from stoker.engine.engine import Engine
from stoker.frontends.rpc.lines import serve_lines

_PATH = "/ws/"
_SILENT = logging.Logger("websockets", logging.CRITICAL)  # its lines would hold tokens and frames


@asynccontextmanager
async def listen_on_websocket(engine: Engine, port: int, token: str) -> AsyncIterator[int]:
    def check(connection: ServerConnection, request: Request) -> Response | None:
        refusal = _refusal(request, connection.local_address[1], token)
        return connection.respond(refusal[0], refusal[1] + "\n") if refusal else None

    try:
        server = await serve(
            lambda connection: _serve(engine, connection),
            "127.0.0.1",
            port,
            process_request=check,
            max_size=2 * MAX_FRAME_BYTES,  # one that is somewhat too large still gets its 413
            max_queue=2,
            compression=None,
            ping_timeout=None,  # a paused editor is still a client
            close_timeout=1,
            server_header=None,
            logger=_SILENT,
        )
    except OSError:
        raise Busy(f"Port {port} cannot be listened on. Choose another with --port or daemon.port.") from None
    async with server:
        yield next(iter(server.sockets)).getsockname()[1]


def _refusal(request: Request, port: int, token: str) -> tuple[HTTPStatus, str] | None:
    """Any web page can open a socket to this machine, or point a name of its own at it. Hence Origin and Host."""
    hosts = [f"{name}:{port}" for name in ("127.0.0.1", "localhost")]
    named, address = request.headers.get_all("Host"), urlsplit(request.path)
    if len(named) != 1 or named[0].lower() not in hosts:
        return HTTPStatus.FORBIDDEN, f"This host name is not served. Use {hosts[0]}."
    if any(origin.lower() not in [f"http://{host}" for host in hosts] for origin in request.headers.get_all("Origin")):
        return HTTPStatus.FORBIDDEN, "Pages from other origins may not connect."
    if not address.path.startswith(_PATH):
        return HTTPStatus.NOT_FOUND, f"There is nothing here. Connect to ws://{hosts[0]}{_PATH}CLIENT."
    offered = [value.partition(" ")[2] for value in request.headers.get_all("Authorization")]
    offered += parse_qs(address.query).get("token", [])
    if not any(secrets.compare_digest(one.encode(errors="replace"), token.encode()) for one in offered):
        return HTTPStatus.UNAUTHORIZED, "Give the token of `stoker status --json`, as a bearer token or as ?token=."
    return None


async def _serve(engine: Engine, connection: ServerConnection) -> None:
    async def read() -> bytes:
        try:
            return (await connection.recv(decode=False)).replace(b"\n", b" ") + b"\n"
        except ConnectionClosed:
            return b""

    async def write(lines: bytes) -> None:
        try:
            for frame in lines.split(b"\n")[:-1]:
                await connection.send(frame, text=True)
        except ConnectionClosed:
            raise ConnectionResetError from None

    path = urlsplit(connection.request.path).path if connection.request else ""
    await serve_lines(engine, read, write, unquote(path.removeprefix(_PATH))[:80])
    if connection.transport.get_write_buffer_size():  # it has stopped reading, so would never see a goodbye
        connection.transport.abort()
