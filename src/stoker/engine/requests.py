"""One client's running requests: queueing and cancellation."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass

from stoker.base.errors import BadRequest, Busy, Cancelled
from stoker.protocol.command import Order, RequestId

MOST_AT_ONCE = 256


@dataclass
class _RunningRequest:
    task: asyncio.Task[None]
    lane: Hashable
    why_cancelled: str = "The request was aborted."


class RunningRequests:
    def __init__(self) -> None:
        self._running: dict[RequestId, _RunningRequest] = {}

    def start(
        self,
        request_id: RequestId,
        lane: Hashable,
        order: Order,
        work: Callable[[], Awaitable[None]],
        on_cancel: Callable[[Cancelled], None],
    ) -> None:
        """Run `work` once the earlier requests in its lane have ended. A lane of None is shared with nobody."""
        if request_id in self._running:
            raise BadRequest(f"A request with the id {request_id} is still running. Give each its own id.")
        if len(self._running) >= MOST_AT_ONCE:
            raise Busy(f"{MOST_AT_ONCE} requests of this client are already running. Wait for some to end.")
        ahead = [other for other in self._running.values() if lane is not None and other.lane == lane]
        if order is Order.NEWEST:
            for other in ahead:
                _cancel(other, "A newer request for this file took its place.")

        async def take_turn(earlier: list[asyncio.Task[None]]) -> None:
            if earlier:
                await asyncio.wait(earlier)
            await work()

        # A callback rather than try and except, since a task may be cancelled before its first line runs.
        def finished(task: asyncio.Task[None]) -> None:
            running = self._running.pop(request_id)
            if task.cancelled():
                on_cancel(Cancelled(running.why_cancelled))

        task = asyncio.create_task(take_turn([other.task for other in ahead]))
        task.add_done_callback(finished)
        self._running[request_id] = _RunningRequest(task, lane)

    async def abort(self, request_id: RequestId) -> bool:
        """Cancel a request and wait until it has let go of everything. False if it was not running."""
        running = self._running.get(request_id)
        if running is None:
            return False
        await _end([running])
        return running.task.cancelled()

    async def abort_all(self, why: str) -> None:
        for running in self._running.values():
            _cancel(running, why)
        await _end(list(self._running.values()))


async def _end(requests: list[_RunningRequest]) -> None:
    for running in requests:
        _cancel(running, running.why_cancelled)
    if requests:
        await asyncio.wait([running.task for running in requests])


def _cancel(running: _RunningRequest, why: str) -> None:
    if not running.task.cancelling():  # a second cancel would interrupt its clean-up
        running.why_cancelled = why
        running.task.cancel()
