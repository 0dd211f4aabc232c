"""Declaring a command. Routing, validation and the protocol reference all come from the declaration."""

import enum
import typing
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from stoker.base.positions import Range
from stoker.protocol.events import Shape

PROTOCOL = 1
MAX_FRAME_BYTES = 32 * 2**20

RequestId = str | int
Handler = Callable[[Any, Any], Awaitable[Shape]]


class Request(Shape):
    id: RequestId
    command: str
    path: str | None = None
    lang: str | None = None
    content: str | None = None
    range: Range | None = None
    session_id: str | None = None
    traceparent: str | None = None
    data: msgspec.Raw = msgspec.Raw(b"{}")


class Nothing(Shape):
    """The parameters or result of a command that has none."""


class Order(enum.Enum):
    """How a request relates to its client's earlier ones with the same command and path."""

    QUEUED = "waits for them"
    NEWEST = "cancels them"
    INLINE = "is answered before the next frame is read"


@dataclass(frozen=True)
class Command:
    name: str
    handler: Handler
    params: type[Shape]
    result: type[Shape]
    order: Order

    @property
    def summary(self) -> str:
        return (self.handler.__doc__ or "").strip()


def command(name: str, order: Order = Order.QUEUED) -> Callable[[Handler], Command]:
    """Declare `async def handler(call, params: Params) -> Result` as the command `name`."""

    def declare(handler: Handler) -> Command:
        hints = typing.get_type_hints(handler)
        return Command(name, handler, hints["params"], hints["return"], order)

    return declare
