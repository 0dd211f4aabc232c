"""`stoker rpc`: the engine on this process's standard streams."""

import asyncio
import json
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


async def serve_stdio(*, wait: bool = False) -> None:
    """Bytes in and out, so that the locale's encoding plays no part. With `wait`, requests outlast stdin."""
    frames_out = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not break the protocol
    reader, writer = _Blocking(), _Blocking()
    unanswered = _Unanswered() if wait else None

    def write_out(data: bytes) -> None:
        frames_out.write(data)
        frames_out.flush()

    async def read() -> bytes:
        data = await reader.run(lambda: os.read(0, _CHUNK))
        return await unanswered.pass_in(data) if unanswered else data

    async def write(data: bytes) -> None:
        await writer.run(lambda: write_out(data))
        if unanswered:
            unanswered.count_out(data)

    engine = Engine(COMMANDS)
    serving = asyncio.create_task(serve_lines(engine, read, write))
    with suppress(NotImplementedError):  # Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, serving.cancel)
    try:
        await asyncio.wait([serving])
    finally:
        await engine.close()


class _Unanswered:
    """Holds back the end of the input. Each line that is not blank gets exactly one final frame."""

    def __init__(self) -> None:
        self._count = 0
        self._line_has_text = False
        self._answered = asyncio.Event()

    async def pass_in(self, data: bytes) -> bytes:
        data = data or b"\n" * self._line_has_text  # the last line may lack its end
        *ends, start = data.split(b"\n")
        for end in ends:
            self._count += self._line_has_text or bool(end.strip())
            self._line_has_text = False
        self._line_has_text |= bool(start.strip())
        while not data and self._count > 0:
            self._answered.clear()
            await self._answered.wait()
        return data

    def count_out(self, data: bytes) -> None:
        frames = map(json.loads, data.splitlines())
        self._count -= sum(frame["code"] != 200 or bool(frame["data"].get("ended")) for frame in frames)
        self._answered.set()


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
