"""Tests for a whole folder, as a job that is kept in the database and can be resumed."""

import asyncio
import uuid
from typing import Literal

import msgspec
import pathspec

from stoker.base.errors import BadRequest, Busy, NotFound
from stoker.call import Call
from stoker.features.tests.batch_work import BatchOptions, is_running, jobs_of, work_through
from stoker.features.tests.ecosystems import ECOSYSTEMS
from stoker.protocol.command import Nothing, command
from stoker.protocol.events import Shape
from stoker.storage.jobs import FileState, Job
from stoker.workspace.kinds import language_name, role_of

MOST_FILES = 5000


class FileReport(Shape):
    path: str
    state: FileState
    test_path: str
    reason: str


class JobReport(Shape):
    job_id: str
    time: int
    folder: str
    state: Literal["running", "finished", "cancelled", "interrupted"]
    counts: dict[str, int]
    """Of the files, by their state."""
    files: list[FileReport] = []


class CreateParams(BatchOptions):
    include: list[str] = []
    exclude: list[str] = []
    """Patterns as in .gitignore, from the folder down."""
    wait: bool = True
    """False: answer at once, and go on in the daemon. Otherwise aborting the request stops the job."""


@command("TEST:BATCH_CREATE")
async def create(call: Call, params: CreateParams) -> JobReport:
    """Write tests for each source file in the folder `path`. One bad file never stops it."""
    folder = call.workspace.permitted(call.request.path or ".")
    if not (call.workspace.root / folder).is_dir():
        raise NotFound(f"There is no folder {folder}. Name a folder of this project.")
    if params.into and not (call.workspace.root / call.workspace.permitted(params.into)).is_relative_to(
        call.workspace.root
    ):
        raise BadRequest(f"{params.into} is outside the project. Name a folder inside it.")
    files = await asyncio.to_thread(_chosen_files, call, folder, params)
    if not 0 < len(files) <= MOST_FILES:
        problem = f"{folder} has {len(files):,} {'Java' if params.skeletons else 'source'} files that match"
        raise BadRequest(f"{problem}, and a job takes 1 to {MOST_FILES:,}. Check the folder and the patterns.")
    job_id = uuid.uuid4().hex[:8]
    await asyncio.to_thread(jobs_of(call).create, job_id, folder, msgspec.json.encode(params), files)
    try:
        return await _start(call, _job_named(call, job_id), params.wait)
    finally:
        if params.dry_run:
            jobs_of(call).delete(job_id)


class JobParams(Shape):
    job_id: str


class ResumeParams(JobParams):
    wait: bool = True


@command("TEST:BATCH_RESUME")
async def resume(call: Call, params: ResumeParams) -> JobReport:
    """Go on with the files that are left or have failed."""
    return await _start(call, _job_named(call, params.job_id), params.wait)


class ListParams(Shape):
    job_id: str | None = None
    """Only this job, with its files."""


class Jobs(Shape):
    jobs: list[JobReport]
    """The latest first."""


@command("TEST:BATCH_LIST")
async def list_jobs(call: Call, params: ListParams) -> Jobs:
    """This project's jobs."""
    jobs = [_job_named(call, params.job_id)] if params.job_id else jobs_of(call).all()
    return Jobs(jobs=[_report(call, job, with_files=bool(params.job_id)) for job in jobs])


@command("TEST:BATCH_CANCEL")
async def cancel(call: Call, params: JobParams) -> JobReport:
    """Stop a job, in whichever process it runs. What it has written stays."""
    job = _job_named(call, params.job_id)
    jobs_of(call).set_cancelled(job.id, is_cancelled=True)
    while is_running(call, job.id):  # noqa: ASYNC110  (it may be another process's)
        await asyncio.sleep(0.05)
    return _report(call, _job_named(call, job.id), with_files=False)


@command("TEST:BATCH_DELETE")
async def delete(call: Call, params: JobParams) -> Nothing:
    """Forget a job. The tests that it wrote stay."""
    if is_running(call, _job_named(call, params.job_id).id):
        raise Busy(f"The job {params.job_id} is running. Cancel it first.")
    jobs_of(call).delete(params.job_id)
    return Nothing()


async def _start(call: Call, job: Job, wait: bool) -> JobReport:
    options = msgspec.json.decode(job.options, type=BatchOptions)
    task = await work_through(call, job, options, is_watched=wait or options.dry_run)
    if wait or options.dry_run:
        await task
    return _report(call, _job_named(call, job.id), with_files=True)


def _chosen_files(call: Call, folder: str, params: CreateParams) -> list[str]:
    included, excluded = (
        pathspec.GitIgnoreSpec.from_lines(lines) for lines in (params.include or ["*"], params.exclude)
    )
    languages = ("java",) if params.skeletons else ECOSYSTEMS
    return [
        path
        for path in call.workspace.files_in(folder)
        if language_name(path) in languages and role_of(path) in ("source", "example")
        if included.match_file(inside := path.removeprefix(f"{folder}/")) or included.match_file(path)
        if not (excluded.match_file(inside) or excluded.match_file(path))
    ]


def _job_named(call: Call, job_id: str) -> Job:
    if job := next((job for job in jobs_of(call).all() if job.id == job_id), None):
        return job
    raise NotFound(f"This project has no job {job_id[:40]}. See `stoker test jobs`.")


def _report(call: Call, job: Job, *, with_files: bool) -> JobReport:
    running, files = is_running(call, job.id), jobs_of(call).files(job.id)
    counts = {state: sum(one.state == state for one in files) for state in ("done", "skipped", "failed", "waiting")}
    stopped: Literal["cancelled", "interrupted"] = "cancelled" if job.is_cancelled else "interrupted"
    return JobReport(
        job_id=job.id,
        time=job.time,
        folder=job.folder,
        state="running" if running else stopped if counts["waiting"] else "finished",
        counts=counts,
        files=[FileReport(**one._asdict()) for one in files] if with_files else [],
    )
