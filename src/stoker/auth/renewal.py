"""Getting a new token once, however many requests want it."""

import asyncio
import time
from collections.abc import Callable, Coroutine

from stoker.base.shared_task import SharedTask

_PAUSE_SECONDS = 10
_GOODBYE_SECONDS = 10


class Renewal:
    """A request that is cancelled leaves it running, since the provider may already have spent the refresh token."""

    def __init__(self) -> None:
        self._shared: SharedTask[str] = SharedTask()
        self._task: asyncio.Task[str] | None = None
        self._replacement = ("", 0.0)

    async def join(self, renew: Callable[[str | None], Coroutine[None, None, str]], refused: str | None) -> str:
        token, since = self._replacement
        if refused == token and time.monotonic() - since < _PAUSE_SECONDS:
            return token  # a gateway that refuses every token must not cost a renewal for each keystroke
        self._task = self._shared.start(lambda emit: renew(refused))
        token = await asyncio.shield(self._task)
        if refused and token != refused:
            self._replacement = token, time.monotonic()
        return token

    async def close(self) -> None:
        if self._task:
            await asyncio.wait([self._task], timeout=_GOODBYE_SECONDS)
        await self.abandon()

    async def abandon(self) -> None:
        await self._shared.cancel()
