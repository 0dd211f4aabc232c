"""The daemon's life: take the lock, listen, and leave when nobody needs it."""

import asyncio
import json
import logging
import secrets
import signal
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from stoker.base.atomic import write_atomically
from stoker.base.errors import Busy
from stoker.base.settings.schema import DaemonSettings
from stoker.base.version import BUILD
from stoker.engine.engine import Engine
from stoker.engine.table import COMMANDS
from stoker.frontends.daemon.address import ADDRESS_FILE, Address, read_address
from stoker.frontends.daemon.local_socket import listen_locally
from stoker.frontends.daemon.websocket import listen_on_websocket

log = logging.getLogger(__name__)

_HANDOVER_SECONDS = 15
_CHECK_SECONDS = 0.25


async def serve_daemon(folder: Path, settings: DaemonSettings, announce: Callable[[Address], None]) -> None:
    with _only_one(folder):
        engine, token = Engine(COMMANDS, settings), secrets.token_urlsafe(32)
        with suppress(NotImplementedError):  # Windows
            for number in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, engine.stopping.set)
        try:
            async with AsyncExitStack() as listeners:
                port = await listeners.enter_async_context(listen_on_websocket(engine, settings.port, token))
                local = await listeners.enter_async_context(listen_locally(engine, folder, settings.transport, token))
                address = Address(engine.pid, local, port, token)
                write_atomically(folder / ADDRESS_FILE, json.dumps(address._asdict()).encode())
                log.info("started %s as process %d", BUILD, engine.pid)
                announce(address)
                await _until_unwanted(engine, settings.idle_seconds, folder)
                engine.stopping.set()
        except Busy as error:
            log.info("did not start: %s", error)
            raise
        finally:
            await engine.close()
            if (saved := read_address(folder)) and saved.token == token:  # else it is a successor's
                (folder / ADDRESS_FILE).unlink(missing_ok=True)
            log.info("stopped")


@contextmanager
def _only_one(folder: Path) -> Iterator[None]:
    """The system lets go of the lock however its holder ends."""
    lock = FileLock(folder / "daemon.lock")
    try:
        lock.acquire(timeout=_HANDOVER_SECONDS)  # the last one may still be closing
    except Timeout:
        raise Busy("Another daemon is running. See `stoker status`, or end it with `stoker stop`.") from None
    try:
        yield
    finally:
        lock.release()


async def _until_unwanted(engine: Engine, idle_seconds: float, folder: Path) -> None:
    # With its address deleted, nobody could reach or stop it, and its lock would keep another from starting.
    while not engine.stopping.is_set() and (folder / ADDRESS_FILE).exists():
        idle = engine.idle_seconds
        if idle is not None and (engine.is_retiring or 0 < idle_seconds <= idle):
            return
        with suppress(TimeoutError):
            await asyncio.wait_for(engine.stopping.wait(), _CHECK_SECONDS)
