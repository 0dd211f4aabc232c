"""State that services keep between requests."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Kept:
    """Each thing is made on first use. It may have `async tidy()`, called now and then, and `async close()`."""

    def __init__(self) -> None:
        self._things: dict[Hashable, Any] = {}

    def __call__(self, kind: Callable[..., T], *arguments: Hashable) -> T:
        if (kind, arguments) not in self._things:
            self._things[kind, arguments] = kind(*arguments)
        thing: T = self._things[kind, arguments]
        return thing

    async def tidy(self) -> None:
        await self._tell_all("tidy")

    async def close(self) -> None:
        await self._tell_all("close")

    async def _tell_all(self, method: str) -> None:
        for thing in list(self._things.values()):
            if hasattr(thing, method):
                await getattr(thing, method)()
