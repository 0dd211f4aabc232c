"""Analysing many files in worker processes, and surviving their crashes."""

import asyncio
import os
from collections import deque
from collections.abc import Callable
from pathlib import Path

import msgspec

from stoker.base import process
from stoker.base.errors import StokerError
from stoker.index.analysis import Analysis, Stamp, skipped
from stoker.index.worker import LENGTH_BYTES

Job = tuple[str, Stamp]

_MOST_WORKERS = 4
_FILES_WORTH_A_WORKER = 40
_BATCH = 8
_SECONDS_PER_FILE = 60
_MOST_FAILURES_IN_A_ROW = 20


async def analyse_all(root: Path, jobs: list[Job], deliver: Callable[[Analysis], None]) -> None:
    waiting = deque(jobs)
    count = min(os.cpu_count() or 1, _MOST_WORKERS, -(-len(jobs) // _FILES_WORTH_A_WORKER))
    workers = [asyncio.create_task(_keep_working(root, waiting, deliver)) for _ in range(count)]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)


async def _keep_working(root: Path, waiting: deque[Job], deliver: Callable[[Analysis], None]) -> None:
    """The file at which a worker dies gets a second try, since something else may have killed it."""
    suspect, failures = None, 0
    while waiting:
        sent: deque[Job] = deque()
        command = [*process.python_module("stoker.index.worker"), str(root)]
        worker = await process.start(command, stderr=asyncio.subprocess.DEVNULL)
        try:
            while waiting or sent:
                deliver(await _exchange(worker, waiting, sent))
                sent.popleft()
                failures = 0
        except (asyncio.IncompleteReadError, TimeoutError):
            failures += 1
            if failures > _MOST_FAILURES_IN_A_ROW:
                raise StokerError("The indexer's processes keep dying. Check the free memory, or reinstall.") from None
            if sent[0] == suspect:
                deliver(skipped(*sent.popleft(), "it crashed the parser"))
            suspect = sent[0] if sent else None
            waiting.extendleft(reversed(sent))
        finally:
            await process.stop(worker)


async def _exchange(worker: process.Process, waiting: deque[Job], sent: deque[Job]) -> Analysis:
    """Keep the worker a batch ahead, and read its answer for the oldest file sent."""
    assert worker.stdin and worker.stdout
    if waiting and len(sent) < _BATCH:
        batch = [waiting.popleft() for _ in range(min(_BATCH, len(waiting)))]
        sent.extend(batch)
        worker.stdin.write(msgspec.json.encode(batch) + b"\n")
    async with asyncio.timeout(_SECONDS_PER_FILE):
        length = int.from_bytes(await worker.stdout.readexactly(LENGTH_BYTES))
        return msgspec.msgpack.decode(await worker.stdout.readexactly(length), type=Analysis)
