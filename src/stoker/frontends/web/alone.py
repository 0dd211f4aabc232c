"""Serving the panel from the calling process, for a user who wants no daemon."""

import asyncio
import secrets
import signal
from collections.abc import Callable
from contextlib import suppress

from stoker.engine.engine import Engine
from stoker.engine.passes import Inviter
from stoker.engine.table import COMMANDS
from stoker.frontends.daemon.websocket import listen_on_websocket


async def serve_alone(inviter: Inviter, link_seconds: float, announce: Callable[[str], None]) -> None:
    engine = Engine(COMMANDS)
    with suppress(NotImplementedError):  # Windows
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, engine.stopping.set)
    try:
        async with listen_on_websocket(engine, 0, secrets.token_urlsafe(32)):
            announce(engine.passes.link(inviter, link_seconds))
            await engine.stopping.wait()
    finally:
        await engine.close()
