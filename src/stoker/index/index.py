"""Keeping one project's index current."""

import asyncio
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from stoker.base.errors import BadRequest, StokerError, TooLarge
from stoker.base.shared_task import SharedTask
from stoker.code import Outline
from stoker.index.analysis import Analysis, FileFacts, Stamp, decode_outline, skipped, stamp_of
from stoker.index.store import Damaged, Store
from stoker.index.watcher import Watcher
from stoker.index.workers import analyse_all
from stoker.protocol.events import Emit, discard, progress
from stoker.workspace.file_types import UNREADABLE, reason_to_skip, role_of
from stoker.workspace.ignore import MAX_FILES, IgnorePolicy

if TYPE_CHECKING:
    from stoker.index.tables import Tables


_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_SAVE_SECONDS = 0.1
_FEW_FILES = 200  # scanning this many takes about as long as a search, and analysing them under a second
_UNWATCHED_SECONDS = 2  # how long a scan is trusted where changes cannot be watched


class ProjectIndex:
    def __init__(self, root: Path, ignore: IgnorePolicy, folder: Path) -> None:
        self.root, self._ignore = root, ignore
        self.store = Store(folder, root)
        self.files: dict[str, FileFacts] = {}
        """Replaced, never changed, so that a request may hold on to it."""
        self.version = 0
        self.pending = 0
        self.is_current = False
        self.problem = ""
        """Why the last refresh failed, if it did."""
        self._refreshing: SharedTask[None] = SharedTask()
        self._waiters = 0
        self._paused = False
        self._scanned_at = 0.0
        self._outdated = True
        self._has_finished = False
        self._watcher: Watcher | None = None
        self._base: tuple[dict[str, FileFacts], Tables] | None = None
        self._latest: tuple[dict[str, FileFacts], Tables] | None = None
        self._tables_rest_until = 0.0
        self._adopt_stored()

    @property
    def is_refreshing(self) -> bool:
        return self._refreshing.running

    async def refresh(self, emit: Emit) -> None:
        """End when the index is current. Cancelling the last caller stops the work; what was done is kept."""
        self._paused, self._outdated = False, True
        self._waiters += 1
        try:
            await self._refreshing.join(self._refresh, emit)
        finally:
            self._waiters -= 1
            if not self._waiters and self._refreshing.running:
                self._paused = True
                await self._refreshing.cancel()

    async def catch_up(self, seconds: float | None, *, thorough: bool = False) -> None:
        """Start on any changes, and wait a little for them; but not for a long job that was already running.

        With no `seconds` it waits to the end. It never fails: `problem` has any error. `thorough` also resumes
        cancelled work, and scans a small project instead of waiting for the watcher to report.
        """
        if self._paused and (thorough or seconds is None):
            self._paused, seconds = False, seconds and 0
        is_long_job = self._refreshing.running and (self._waiters or self.pending > _FEW_FILES or not self._scanned_at)
        if self._paused or (seconds is not None and (is_long_job or (self.problem and not thorough))):
            return
        unwatched = not (self._watcher and self._watcher.working)
        is_old = unwatched and time.monotonic() - self._scanned_at > _UNWATCHED_SECONDS
        self._outdated |= is_old or (thorough and len(self.files) <= _FEW_FILES)
        if self._outdated or self._refreshing.running:
            task = self._refreshing.start(self._refresh)
            if thorough or seconds is None or not self._has_finished:  # a keystroke does not wait after a save
                await asyncio.wait([task], timeout=seconds)

    def notice_change(self) -> None:
        self._outdated = True
        if not self._paused:
            self._refreshing.start(self._refresh)

    def outline(self, path: str) -> Outline | None:
        try:
            return decode_outline(self.store.outline(path))
        except Damaged:
            self.reset()
            return None

    def reset(self) -> None:
        self.store.reset()
        self.files, self.is_current = {}, False
        self.notice_change()

    def tables(self) -> "Tables":
        """The files as arrays. During a long job they lag a little, so that rebuilding them cannot take over."""
        from stoker.index.tables import Tables

        files, started = self.files, time.monotonic()
        if self._latest and (
            self._latest[0] is files or (self.pending > _FEW_FILES and started < self._tables_rest_until)
        ):
            return self._latest[1]
        known, base = self._base or ({}, None)
        changed = [facts for path, facts in files.items() if known.get(path) is not facts]
        gone = known.keys() - files.keys()
        if base and len(changed) + len(gone) < len(files) // 20:
            self._latest = files, Tables(changed, base, gone)
        else:
            self._latest = self._base = files, Tables([files[path] for path in sorted(files)])
        self._tables_rest_until = started + 10 * (time.monotonic() - started)
        return self._latest[1]

    async def close(self) -> None:
        self._paused = True
        await self._refreshing.cancel()
        if self._watcher:
            await self._watcher.close()
        self.store.close()

    async def _refresh(self, emit: Emit = discard) -> None:
        try:
            while self._outdated:
                self._outdated = False
                try:
                    await self._update(emit)
                except Damaged:
                    self.reset()
            self.is_current, self._has_finished, self.problem = True, True, ""
        except BaseException as error:
            self._outdated, self.is_current, self.problem = True, False, str(error)
            raise

    async def _update(self, emit: Emit) -> None:
        stamps, folders = await asyncio.to_thread(self._scan)
        self._scanned_at = time.monotonic()
        self._adopt_stored()
        changed = [(path, stamp) for path, stamp in stamps.items() if not self._has(path, stamp)]
        unread = [skipped(path, stamp, reason) for path, stamp in changed if (reason := reason_to_skip(path))]
        self._save(unread, self.files.keys() - stamps.keys())
        jobs = sorted((job for job in changed if not self._has(*job)), key=lambda job: role_of(job[0]) != "source")
        await self._analyse(jobs, emit)
        if not self._watcher or self._watcher.folders != folders:
            old, self._watcher = self._watcher, Watcher(self.root, folders, self.notice_change)
            if old:
                await old.close()

    def _scan(self) -> tuple[dict[str, Stamp], frozenset[str]]:
        if self.root in (Path.home(), Path(self.root.anchor)):
            raise BadRequest(f"{self.root} is not a project, so it is not indexed. Run this in a project's folder.")
        stamps: dict[str, Stamp] = {}
        folders = set()
        for path, status in self._ignore.walk():
            name = path if path.isprintable() else _NOT_TEXT.sub(UNREADABLE, path)  # it must fit in a frame
            if status is not None:
                stamps[name] = stamp_of(status)
            elif name == path:
                folders.add(path)
            if len(stamps) > MAX_FILES:
                raise TooLarge(f"The project has over {MAX_FILES:,} files. Leave some out in .stokerignore.")
        return stamps, frozenset(folders)

    async def _analyse(self, jobs: list[tuple[str, Stamp]], emit: Emit) -> None:
        unsaved: list[Analysis] = []
        saved_at = time.monotonic()

        def deliver(analysis: Analysis) -> None:
            nonlocal saved_at
            unsaved.append(analysis)
            self.pending -= 1
            if time.monotonic() - saved_at > _SAVE_SECONDS:
                self._save(unsaved)
                unsaved.clear()
                saved_at = time.monotonic()
                emit(progress("Indexing", len(jobs) - self.pending, len(jobs), "files"))

        self.pending = len(jobs)
        if jobs:
            self.is_current = False
            emit(progress("Indexing", 0, len(jobs), "files"))
            try:
                await analyse_all(self.root, jobs, deliver)
            except (asyncio.CancelledError, StokerError):
                with suppress(Damaged):
                    self._save(unsaved)
                raise
            self._save(unsaved)

    def _has(self, path: str, stamp: Stamp) -> bool:
        return path in self.files and self.files[path].stamp == stamp

    def _save(self, analyses: list[Analysis], removed: set[str] | None = None) -> None:
        if analyses or removed:
            self.store.save(analyses, removed or ())
            files = self.files | {analysis.facts.path: analysis.facts for analysis in analyses}
            for path in removed or ():
                del files[path]
            self.files, self.version = files, self.version + 1

    def _adopt_stored(self) -> None:
        """Take over what an earlier run, or another process, has done."""
        try:
            if self.store.changed_elsewhere():
                stored = self.store.all_facts()
                self.files = {
                    path: self.files[path] if self._has(path, new.stamp) else new for path, new in stored.items()
                }
        except Damaged:
            self.store.reset()
            self.files = {}
