"""`stoker rpc`: the engine on this process's standard streams."""

import asyncio
import os
import queue
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from stoker.engine.engine import Engine
from stoker.engine.table import COMMANDS
from stoker.frontends.rpc.lines import serve_lines

T = TypeVar("T")

_CHUNK = 2**20


async def serve_stdio() -> None:
    """Bytes in and out, so that the locale's encoding plays no part."""
    frames_out = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not break the protocol
    reader, writer = _Blocking(), _Blocking()

    def write(data: bytes) -> None:
        frames_out.write(data)
        frames_out.flush()

    engine = Engine(COMMANDS)
    serving = asyncio.create_task(
        serve_lines(
            engine, lambda: reader.run(lambda: os.read(0, _CHUNK)), lambda data: writer.run(lambda: write(data))
        )
    )
    with suppress(NotImplementedError):  # Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, serving.cancel)
    try:
        await asyncio.wait([serving])
    finally:
        await engine.close()


class _Blocking:
    """Runs calls on a thread that cannot hold up the exit, as one of asyncio's own would while it waits on a pipe.

    Standard streams may be files, terminals or Windows pipes, none of which asyncio can watch.
    """

    def __init__(self) -> None:
        self._calls: queue.SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]]] = queue.SimpleQueue()
        self._loop = asyncio.get_running_loop()
        threading.Thread(target=self._work, daemon=True).start()

    async def run(self, call: Callable[[], T]) -> T:
        outcome: asyncio.Future[T | OSError] = self._loop.create_future()
        self._calls.put((call, outcome))
        if isinstance(result := await outcome, OSError):
            raise result
        return result

    def _work(self) -> None:
        while True:
            call, outcome = self._calls.get()
            try:
                result = call()
            except OSError as error:
                result = error
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(_settle, outcome, result)


def _settle(outcome: asyncio.Future[Any], result: object) -> None:
    if not outcome.done():
        outcome.set_result(result)
