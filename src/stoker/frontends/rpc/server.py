"""Serving one client over any stream of bytes, with back-pressure."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

from stoker.engine.client import ClientConnection
from stoker.engine.engine import Engine
from stoker.protocol.command import MAX_FRAME_BYTES

Read = Callable[[], Awaitable[bytes]]
"""Gives the next bytes, or none at the end."""
Write = Callable[[bytes], Awaitable[None]]

_PAUSING_BYTES = 4 * 2**20
_MOST_UNREAD_BYTES = MAX_FRAME_BYTES
_GOODBYE_SECONDS = 2


async def serve_lines(engine: Engine, read: Read, write: Write, name: str = "") -> None:
    """Until either direction ends, or the engine stops. Then the client's requests are aborted."""
    outbox = _Outbox(write)
    client = ClientConnection(engine, outbox.put, name)

    async def receive() -> None:
        with suppress(OSError):
            async for line in _lines(read):
                await outbox.has_room.wait()  # a client that does not read is given no more to read
                await client.receive(line)

    receiving, stopping = asyncio.create_task(receive()), asyncio.create_task(engine.stopping.wait())
    try:
        await asyncio.wait([receiving, outbox.sending, stopping], return_when=asyncio.FIRST_COMPLETED)
    finally:
        receiving.cancel()
        stopping.cancel()
        await client.close()
        await outbox.close()


class _Outbox:
    """Lets requests send without waiting. A client that stops reading is paused, and at worst dropped."""

    def __init__(self, write: Write) -> None:
        self._unsent = bytearray()
        self._wake = asyncio.Event()
        self.has_room = asyncio.Event()
        self.has_room.set()
        self._closing = False
        self.sending = asyncio.create_task(self._send(write))

    def put(self, frame: bytes) -> None:
        if len(self._unsent) > _MOST_UNREAD_BYTES:
            self.sending.cancel()
        elif not self.sending.done():
            self._unsent += frame + b"\n"
            self._wake.set()
            if len(self._unsent) > _PAUSING_BYTES:
                self.has_room.clear()

    async def close(self) -> None:
        self._closing = True
        self._wake.set()
        await asyncio.wait([self.sending], timeout=_GOODBYE_SECONDS)
        self.sending.cancel()

    async def _send(self, write: Write) -> None:
        with suppress(OSError):
            while self._unsent or not self._closing:
                await self._wake.wait()
                self._wake.clear()
                batch, self._unsent = self._unsent, bytearray()
                self.has_room.set()
                await write(bytes(batch))


async def _lines(read: Read) -> AsyncIterator[bytes]:
    """Each line that is not blank. Of one over the limit, just enough is kept to show that it is."""
    line = bytearray()
    while chunk := await read():
        *ends, start = chunk.split(b"\n")
        for end in ends:
            line += end[: MAX_FRAME_BYTES + 1 - len(line)]
            if line and not line.isspace():
                yield bytes(line)
            line = bytearray()
        line += start[: MAX_FRAME_BYTES + 1 - len(line)]
    if line.strip():
        yield bytes(line)
