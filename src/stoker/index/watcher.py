"""Noticing that files have changed."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


class Watcher:
    """Watches the given folders and no others, so that node_modules uses up none of the system's watches."""

    def __init__(self, root: Path, folders: frozenset[str], on_change: Callable[[], None]) -> None:
        self.folders = folders
        self.working = True
        """False once the system has refused, as it does past its limit on watches."""
        self._stop = threading.Event()
        self._loop = asyncio.get_running_loop()
        self._on_change = on_change
        self._thread = threading.Thread(target=self._watch, args=([root, *(root / name for name in folders)],))
        self._thread.start()

    async def close(self) -> None:
        self._stop.set()
        await asyncio.to_thread(self._thread.join)

    def _watch(self, folders: list[Path]) -> None:
        import watchfiles

        try:
            changes = watchfiles.watch(
                *folders,
                watch_filter=None,
                recursive=False,
                debounce=400,
                step=30,
                stop_event=self._stop,
                rust_timeout=500,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            )
            # The first report stands for whatever changed before the watches were in place.
            for number, changed in enumerate(changes):
                if changed or number == 0:
                    self._notify()
        except (OSError, RuntimeError):
            self.working = False

    def _notify(self) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._on_change)
