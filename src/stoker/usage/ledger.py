"""Entries on their way to the disk. They are written in batches, so that no request waits for that."""

import asyncio
import logging
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from stoker.base.errors import StokerError
from stoker.storage.history import finished
from stoker.storage.usage import Entry, add_entries, entries_since

log = logging.getLogger(__name__)

_BATCH_SECONDS = 5


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._thread = ThreadPoolExecutor(1)
        self._waiting: list[Entry] = []
        self._timer: asyncio.TimerHandle | None = None
        self._max_days = 0
        self.notices: list[str] = []
        """What the user has yet to be told."""

    def add(self, entry: Entry, max_days: int) -> None:
        self._waiting.append(entry)
        self._max_days = max_days
        self._timer = self._timer or asyncio.get_running_loop().call_later(_BATCH_SECONDS, self._write_unwatched)

    async def save(self, max_days: int) -> None:
        self._max_days = max_days
        await finished(self._write())

    async def since(self, start: int) -> list[Entry]:
        return await finished(self._thread.submit(entries_since, self._folder, start, self.notices.append))

    async def close(self) -> None:
        if self._waiting:
            self._write_unwatched()
        await asyncio.to_thread(self._thread.shutdown)

    def _write(self) -> "Future[None]":
        if self._timer:
            self._timer.cancel()
        entries, self._waiting, self._timer = self._waiting, [], None
        return self._thread.submit(add_entries, self._folder, entries, self._max_days, self.notices.append)

    def _write_unwatched(self) -> None:
        """A full disk must not fail the request that is being counted; `stoker stats` will name the trouble."""

        def note_failure(done: "Future[None]") -> None:
            if isinstance(error := done.exception(), StokerError):
                log.info("usage was not saved: %s", error)

        self._write().add_done_callback(note_failure)
