"""A copy of the project's files from before a command, to tell what the command changed."""

import asyncio
import os
import shutil
import sqlite3
import stat
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from stoker.base.atomic import write_atomically
from stoker.base.errors import TooLarge
from stoker.base.surrogates import encodable
from stoker.storage.database import transact
from stoker.storage.edits import KEPT_DAYS, EditStore, Write

LARGEST_FILE = 50 * 2**20
LARGEST_PROJECT = 2 * 2**30

Files = Mapping[str, os.stat_result]

_NOT_KEPT = b"\0not kept: "
_BEAT_SECONDS, _TICK_NS = 0.1, 2 * 10**8
_RECENT_NS = 3 * 10**9
_SCHEMA = ("create table files (path blob primary key, stamp text not null, mode integer not null, data blob)",)


class FileState(NamedTuple):
    mode: int = 0
    data: bytes | None = None
    """A file's content or a link's target. It is empty for a folder, and None where nothing is."""


def state_of(root: Path, name: str) -> FileState:
    path = root / name
    try:
        status = path.lstat()
        if path.parent.resolve() != path.parent:  # a link has taken its folder's place
            return FileState()
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return FileState()
    if stat.S_ISLNK(status.st_mode):
        return FileState(status.st_mode, os.fsencode(path.readlink()))
    if not stat.S_ISREG(status.st_mode):
        return FileState(status.st_mode, b"") if stat.S_ISDIR(status.st_mode) else FileState()
    if status.st_size > LARGEST_FILE or not os.access(path, os.R_OK):
        return FileState(status.st_mode, _NOT_KEPT + f"{status.st_size} {status.st_mtime_ns}".encode())
    return FileState(status.st_mode, path.read_bytes())


def is_kept(data: bytes | None) -> bool:
    """Whether it is a file's content, and not what stands for one that is too large or cannot be read."""
    return not (data or b"").startswith(_NOT_KEPT)


class _Command(msgspec.Struct):
    edit_id: str
    label: str
    start_ns: int


class Snapshot:
    """Only the files whose status has changed are read, so each one after the first is quick."""

    def __init__(self, folder: Path, root: Path) -> None:
        self._file, self._root = folder / "snapshot.sqlite", root
        self._running = folder / "running.json"
        """It names the command that runs. After a kill, its time of change tells until when that ran."""

    @property
    def was_interrupted(self) -> bool:
        """Ask only while nothing runs in the project."""
        return self._running.exists()

    def take(self, files: Files, edit_id: str, label: str) -> None:
        if sum(one.st_size for one in files.values() if one.st_size <= LARGEST_FILE) > LARGEST_PROJECT:
            problem = f"The project is over {LARGEST_PROJECT // 2**30} GB, too much to keep a copy of for undo."
            raise TooLarge(f"{problem} Name its folders of data in .stokerignore.")

        def update(database: sqlite3.Connection) -> None:
            for name in _outdated(database, files):
                database.execute("delete from files where path = ?", [os.fsencode(name)])
                if name in files:
                    row = os.fsencode(name), _stamp(files[name]), *state_of(self._root, name)
                    database.execute("insert into files values (?, ?, ?, ?)", row)

        self._transact(update)
        write_atomically(self._running, msgspec.json.encode(_Command(edit_id, label, time.time_ns())))
        self._delete_unused()

    async def keep_time(self) -> None:
        while True:
            await asyncio.sleep(_BEAT_SECONDS)
            os.utime(self._running)

    def journal(
        self, edits: EditStore, files: Files, moves: Mapping[str, str], is_commands: Callable[[str], bool] = bool
    ) -> list[str]:
        """Record the changes since it was taken as writes, and name the files. `files` are those there now."""
        command, writes = self._command(), [Write.of_move(*move) for move in moves.items()]

        def compare(database: sqlite3.Connection) -> None:
            for name in filter(is_commands, _outdated(database, files)):
                row = database.execute("select mode, data from files where path = ?", [os.fsencode(name)]).fetchone()
                before, after = FileState(*row or ()), state_of(self._root, name)
                if before != after and is_kept(before.data) and (is_kept(after.data) or before.data is not None):
                    writes.append(Write(name, before.data, after.data, before.mode, after.mode))

        self._transact(compare)
        if writes:
            edits.journal(command.edit_id, command.label, writes)
        self._running.unlink()
        return [encodable(one.path) for one in writes if not one.is_folder]

    def journal_interrupted(self, edits: EditStore, files: Files) -> None:
        """For a command during which Stoker was killed. What has changed since the kill is the user's work."""
        if not self.was_interrupted:
            return
        start, end = self._command().start_ns - _TICK_NS, self._running.stat().st_mtime_ns + _TICK_NS

        def is_commands(name: str) -> bool:
            path = self._root / name
            return not os.path.lexists(path) or start <= path.lstat().st_ctime_ns <= end

        self.journal(edits, files, {}, is_commands)

    def _command(self) -> _Command:
        return msgspec.json.decode(self._running.read_bytes(), type=_Command)

    def _transact(self, work: Callable[[sqlite3.Connection], None]) -> None:
        transact(self._file, _SCHEMA, work, lambda _: None, writes=True)

    def _delete_unused(self) -> None:
        for folder in self._file.parent.parent.iterdir():
            if time.time() - folder.stat().st_mtime > KEPT_DAYS * 86_400:
                shutil.rmtree(folder, ignore_errors=True)


def _outdated(database: sqlite3.Connection, files: Files) -> list[str]:
    stamps = {os.fsdecode(path): stamp for path, stamp in database.execute("select path, stamp from files")}
    current = {name for name, status in files.items() if stamps.get(name) and stamps[name] == _stamp(status)}
    return sorted({*stamps, *files} - current)


def _stamp(status: os.stat_result) -> str:
    """Empty for a file so new that it could change again within one tick of the file system's clock."""
    if time.time_ns() - status.st_mtime_ns < _RECENT_NS:
        return ""
    return f"{status.st_mode} {status.st_size} {status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"
