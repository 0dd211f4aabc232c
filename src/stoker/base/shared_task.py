"""A single-flight task: several requests await one run of it, which outlives any of them."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

T = TypeVar("T")
Listener = Callable[[Any], None]


class SharedTask(Generic[T]):
    """Runs once at a time. Whoever waits hears its events; one who is cancelled leaves it running."""

    def __init__(self) -> None:
        self._task: asyncio.Task[T] | None = None
        self._listeners: list[Listener] = []

    @property
    def running(self) -> bool:
        return self._task is not None and not self._task.done()

    def start(self, work: Callable[[Listener], Coroutine[None, None, T]]) -> asyncio.Task[T]:
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(work(self._broadcast))
            # A failure with nobody left waiting is not worth a warning: the next run meets it again.
            self._task.add_done_callback(lambda task: task.cancelled() or task.exception())
        return self._task

    async def join(self, work: Callable[[Listener], Coroutine[None, None, T]], emit: Listener) -> T:
        self._listeners.append(emit)
        try:
            return await asyncio.shield(self.start(work))
        finally:
            self._listeners.remove(emit)

    async def cancel(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def _broadcast(self, event: object) -> None:
        for listener in self._listeners:
            listener(event)
