"""`stoker rpc` with a daemon: passing an editor's frames to it and back."""

import json
import socket
import sys
from contextlib import suppress

from stoker.frontends.connections.reconnecting import ReconnectingLink, init_data
from stoker.frontends.daemon.discovery import client_environment, current_folder, warn_on_stderr
from stoker.frontends.rpc.link import Data
from stoker.protocol.command import MAX_FRAME_BYTES


def relay_stdio() -> None:
    """Until stdin closes. Bytes in and out, so that the locale's encoding plays no part."""
    link = ReconnectingLink(
        init_data(current_folder(), client_environment()), True, warn_on_stderr, _write, strict=False
    )
    link.connect()
    try:
        while line := sys.stdin.buffer.readline(MAX_FRAME_BYTES + 1):
            rest = line
            while rest and not rest.endswith(b"\n"):  # of a frame over the limit, enough goes on to be refused
                rest = sys.stdin.buffer.readline(2**20)
            link.send(_as_request(line), line.removesuffix(b"\n") + b"\n")
    finally:
        link.close(socket.SHUT_WR)


def _write(frame: Data, line: bytes) -> None:
    with suppress(OSError):
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()


def _as_request(line: bytes) -> Data:
    """Empty if it is none. The daemon says what is wrong with it."""
    try:
        request = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return request if isinstance(request, dict) else {}
