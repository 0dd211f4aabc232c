"""Journaling what a command does to the project, so that undo can take it back."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from stoker.features.agent.tools.tool import Bench
from stoker.storage.edits import Edits
from stoker.workspace.sandbox.sandbox import Access, Confinement, project_cache
from stoker.workspace.snapshot import Snapshot


@asynccontextmanager
async def tracked(bench: Bench, access: Access) -> AsyncIterator[Confinement]:
    """Run one command inside this."""
    call, run, root = bench.call, bench.run, bench.call.workspace.root
    snapshot = Snapshot(project_cache(call.configuration.folders, root), root)

    def take(edits: Edits) -> None:
        files = confined.changeable(confined.before)
        snapshot.journal_interrupted(edits, files)
        snapshot.take(files, run.id, run.label)

    def journal(edits: Edits) -> None:
        bench.touched.extend(snapshot.journal(edits, confined.changeable(confined.after), confined.moves))

    async with (
        bench.sandbox.turn(),
        AsyncExitStack() as afterwards,
        bench.sandbox.confinement(access, call.writer.unsaved_files()) as confined,
    ):
        await call.writer.with_store(take)
        afterwards.push_async_callback(call.writer.with_store, journal)
        afterwards.callback(asyncio.create_task(snapshot.keep_time()).cancel)
        yield confined
