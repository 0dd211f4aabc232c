"""Working through a job's files. Each is recorded as it ends, so a crash loses only those in hand."""

import asyncio
import logging
from collections import defaultdict
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import PurePosixPath
from typing import Literal

from filelock import BaseFileLock, FileLock, Timeout

from stoker.base.errors import BadRequest, Busy, StokerError
from stoker.call import Call
from stoker.code.imports.layout import join
from stoker.context.target import File
from stoker.edits import writing
from stoker.features.tests.cases import functions_in
from stoker.features.tests.commands import existing_text, open_sandbox, write_tests
from stoker.features.tests.ecosystems import ecosystem_of
from stoker.features.tests.ecosystems.ecosystem import Ecosystem
from stoker.features.tests.ecosystems.go import Go
from stoker.features.tests.ecosystems.java import Java
from stoker.features.tests.java.skeletons import skeleton_of
from stoker.features.tests.merging import merged, without
from stoker.features.tests.suite import every
from stoker.llm.asking import DryRun
from stoker.protocol.events import discard, progress
from stoker.protocol.shapes import ModelParams
from stoker.storage.jobs import Job, JobFile, Jobs

log = logging.getLogger(__name__)


class BatchOptions(ModelParams):
    skeletons: bool = False
    """Java skeletons, with no model."""
    framework: str | None = None
    run: bool = False
    into: str | None = None
    """The folder for the tests, instead of where their ecosystem expects them."""
    on_clash: Literal["skip", "merge", "keep-both"] = "skip"
    """What happens where the test file exists."""


def jobs_of(call: Call) -> Jobs:
    return Jobs(call.configuration.folders.data, call.workspace.root, call.notify)


def is_running(call: Call, job_id: str) -> bool:
    """Its process holds a lock, which a crash releases."""
    try:
        with _lock(call, job_id):
            return False
    except Timeout:
        return True


def _lock(call: Call, job_id: str) -> BaseFileLock:
    return FileLock(call.configuration.folders.locks / f"job-{job_id}", blocking=False)


async def work_through(call: Call, job: Job, options: BatchOptions, *, is_watched: bool) -> asyncio.Task[None]:
    if not options.skeletons:
        await call.model("chat", options)  # so that a wrong setting is one error, and not one for each file
        if options.run:
            async with AsyncExitStack() as held:
                await open_sandbox(call, held, can_ask=options.dry_run)
    lock = _lock(call, job.id)
    try:
        lock.acquire()
    except Timeout:
        raise Busy(f"The job {job.id} is running. Watch it with `stoker test jobs {job.id}`.") from None
    jobs_of(call).set_cancelled(job.id, is_cancelled=False)
    worker = _Worker(replace(call, emit=discard), job, options)
    task = call.workspace.start_job(worker.run(call if is_watched else worker.call))
    task.add_done_callback(lambda _: lock.release())
    return task


@dataclass(frozen=True)
class _Worker:
    call: Call
    job: Job
    options: BatchOptions
    claimed: set[str] = field(default_factory=set)
    turns: dict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    """Tests that are written at once cannot avoid each other's names."""

    async def run(self, watcher: Call) -> None:
        jobs = jobs_of(self.call)
        await self.call.index.catch_up(None)
        files = jobs.files(self.job.id)
        waiting = [file for file in files if file.state in ("waiting", "failed")]
        ended = count(len(files) - len(waiting))

        async def take_files() -> None:
            while waiting:
                outcome = await self._attempt(waiting.pop(0))
                await asyncio.to_thread(jobs.record, self.job.id, outcome)
                report()

        def report() -> None:
            watcher.emit(progress(f"Job {self.job.id}", next(ended), len(files), "files"))

        report()
        at_once = 1 if self.options.dry_run else self.call.settings.test.parallel
        working = asyncio.gather(*(take_files() for _ in range(at_once)))
        try:
            while not (await asyncio.wait([working], timeout=0.2))[0]:
                if await asyncio.to_thread(jobs.is_cancelled, self.job.id):
                    return
            await working
        finally:
            working.cancel()
            await asyncio.gather(working, return_exceptions=True)

    async def _attempt(self, file: JobFile) -> JobFile:
        try:
            return await self._write(file)
        except DryRun:
            raise
        except Exception as error:
            if not isinstance(error, StokerError):
                log.info("%s failed", file.path, exc_info=error)
            return file._replace(state="failed", reason=str(error) or type(error).__name__)

    async def _write(self, file: JobFile) -> JobFile:
        call, options, job_id = self.call, self.options, self.job.id
        if file.state == "waiting" and file.test_path and await call.writer.has_written(job_id, file.test_path):
            return file._replace(state="done")  # the crash came between writing it and recording that
        subject = File(call.read(file.path))
        if not (options.skeletons or subject.outline.language == "vue" or functions_in(subject.whole())):
            return file._replace(state="skipped", reason="it has no function")
        ecosystem = ecosystem_of(call, subject, options.framework)
        if options.into:
            ecosystem.path = self._inside_target(ecosystem)

        def is_taken(path: str) -> bool:
            return path in self.claimed or (ecosystem.root / path).exists()

        if is_taken(ecosystem.path) and options.on_clash == "skip":
            return file._replace(state="skipped", test_path=ecosystem.path, reason="the test file exists")
        if is_taken(ecosystem.path) and options.on_clash == "keep-both":
            ecosystem.path = next(path for number in count(2) if not is_taken(path := ecosystem.variant(str(number))))
        self.claimed.add(ecosystem.path)
        async with self.turns[ecosystem.scope]:
            change, file = await self._change(ecosystem, file._replace(test_path=ecosystem.path))
            if file.state == "done" and not options.dry_run:
                await asyncio.to_thread(jobs_of(call).record, job_id, file._replace(state="waiting"))
                await call.on_disk().writer.write(job_id, f"tests: {self.job.folder}", [change])
        return file

    async def _change(self, ecosystem: Ecosystem, file: JobFile) -> tuple[writing.Change, JobFile]:
        if self.options.skeletons:
            return await self._skeleton(ecosystem, file)
        tests, change = await write_tests(ecosystem, self.options, ecosystem.subject.whole(), [], run=self.options.run)
        if self.options.run and not tests.ran:
            return change, file._replace(state="failed", reason="; ".join(["nothing is written", *tests.warnings]))
        notes = [f"{len(tests.added)} {'passing' if tests.ran else 'not run'}"]
        notes += [f"{one.name} fails, and may have found a bug: {one.reason.splitlines()[0]}" for one in tests.failing]
        notes += [f"{len(tests.dropped)} dropped"] * bool(tests.dropped) + tests.warnings
        return change, file._replace(state="done" if tests.added else "failed", reason="; ".join(notes))

    async def _skeleton(self, ecosystem: Ecosystem, file: JobFile) -> tuple[writing.Change, JobFile]:
        assert isinstance(ecosystem, Java)
        before = existing_text(ecosystem)
        unchanged = writing.Change(path=ecosystem.path, before=before, after=before or "")
        try:
            skeleton = await skeleton_of(self.call, ecosystem.subject.document, self.options.framework)
        except BadRequest as reason:
            return unchanged, file._replace(state="skipped", reason=str(reason))
        code = ecosystem.renamed(skeleton.code, ecosystem.class_name)
        if before:
            known = {test.name for test in every(ecosystem.read(before), "test")}
            code = merged(ecosystem, before, without(ecosystem, code, known))
        if code == before:
            return unchanged, file._replace(state="skipped", reason="the test file has all these tests")
        change = writing.Change(path=ecosystem.path, before=before, after=code)
        return change, file._replace(state="done", reason=" ".join(skeleton.missing))

    def _inside_target(self, ecosystem: Ecosystem) -> str:
        folders = str(ecosystem.source.parent.relative_to(self.job.folder))
        if isinstance(ecosystem, Go):
            raise BadRequest("Go's tests must stand beside their code. Leave --into out.")
        if isinstance(ecosystem, Java):
            folders = ecosystem.subject.outline.package.replace(".", "/")
        return join(self.call.workspace.name_of(self.options.into or ""), folders, PurePosixPath(ecosystem.path).name)
