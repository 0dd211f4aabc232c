"""A cache of the objects that hold state between requests."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class InstanceCache:
    """One instance for each class and its arguments, made on first use.

    It may have `async tidy()`, called now and then, and `async close()`.
    """

    def __init__(self) -> None:
        self._instances: dict[Hashable, Any] = {}

    def __call__(self, kind: Callable[..., T], *arguments: Hashable) -> T:
        if (kind, arguments) not in self._instances:
            self._instances[kind, arguments] = kind(*arguments)
        instance: T = self._instances[kind, arguments]
        return instance

    async def tidy(self) -> None:
        await self._call_on_all("tidy")

    async def close(self) -> None:
        await self._call_on_all("close")

    async def _call_on_all(self, method: str) -> None:
        for instance in list(self._instances.values()):
            if hasattr(instance, method):
                await getattr(instance, method)()
