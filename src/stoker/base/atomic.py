"""Atomic writes of one file or many, with a journal to roll back from. It is the one way to write files."""

import os
import secrets
import shutil
import stat
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from stoker.base.errors import Forbidden


class _FileWrite(msgspec.Struct):
    """One file's change, with what it takes to roll it back. Paths are bytes, since not every name is Unicode."""

    target: bytes
    staged: bytes
    old: bytes | None
    new: bytes | None
    mode: int
    new_folders: list[bytes]


def write_atomically(path: Path, data: bytes) -> None:
    """One of our own files. If it is new, it is private."""
    write_all({path: data}, new_mode=0o600)


def write_all(files: Mapping[Path, bytes | None], new_mode: int = 0o666, journal: Path | None = None) -> None:
    """Give each file its content, or delete it for None. Permissions, owners and links stay.

    If the process is killed, `recover` rolls back from the `journal`. The caller holds a lock on that.
    """
    path, steps = None, {}
    try:
        for path, data in files.items():
            steps[path] = _plan(path.resolve(), data, new_mode)
        if path := journal:
            _write(path, msgspec.msgpack.encode(list(steps.values())), mode=0o600)
        for stage in (_stage, _commit):  # whatever is likely to fail, fails before any file has changed
            for path in steps:
                stage(steps[path])
    except BaseException as error:
        _roll_back(list(steps.values()))
        if not isinstance(error, OSError):
            raise
        raise Forbidden(
            f"{path} cannot be written: {error.strerror}. Check its permissions and the free space."
        ) from None
    finally:
        if journal:
            journal.unlink(missing_ok=True)


def recover(journal: Path, spared: Container[Path]) -> list[Path]:
    """Roll back a write that was killed. Gives the files that stay changed: the `spared`, and those changed since."""
    try:
        steps = msgspec.msgpack.decode(journal.read_bytes(), type=list[_FileWrite])
    except msgspec.DecodeError:  # killed while it wrote the journal, so before anything else
        steps = []
    left = _roll_back(steps, spared)
    journal.unlink()
    return left


def _plan(target: Path, data: bytes | None, new_mode: int) -> _FileWrite:
    status = target.stat() if target.exists() else None
    if status and not stat.S_ISREG(status.st_mode):  # a rename would put a file in the place of a pipe or a device
        raise Forbidden(f"{target} cannot be written: it is not a regular file. Move it away, or choose another path.")
    if status and data is not None and not (status.st_mode & 0o220 and os.access(target, os.W_OK)):
        raise PermissionError(0, "it is read-only")
    return _FileWrite(
        target=bytes(target),
        staged=bytes(target.with_name(f".stoker-{secrets.token_hex(6)}")),
        old=target.read_bytes() if status else None,
        new=data,
        mode=stat.S_IMODE(status.st_mode) if status else new_mode,
        new_folders=[bytes(folder) for folder in target.parents if not folder.exists()],
    )


def _stage(step: _FileWrite) -> None:
    target, staged = _path(step.target), _path(step.staged)
    if step.new is None:
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    status = target.stat() if target.exists() else None
    _write(staged, step.new, os.O_EXCL, 0o600 if status else step.mode)
    if status:
        with suppress(OSError, AttributeError):
            os.chown(staged, status.st_uid, status.st_gid)
        shutil.copystat(target, staged)  # with its extended attributes
        os.utime(staged)


def _commit(step: _FileWrite) -> None:
    target, staged = _path(step.target), _path(step.staged)
    if step.new is None:
        target.unlink(missing_ok=True)
    elif target.exists() and target.stat().st_nlink > 1:  # a rename would part it from its other names
        staged.unlink()
        _write(target, step.new)
    else:
        staged.replace(target)


def _roll_back(steps: list[_FileWrite], spared: Container[Path] = ()) -> list[Path]:
    left = []
    for step in steps:  # first, since the disk may be full
        with suppress(OSError):
            _path(step.staged).unlink()
    for step in steps:
        target = _path(step.target)
        try:
            current = target.read_bytes() if target.is_file() else None
            if current == step.old:
                continue
            if target in spared or not _is_ours(current, step):
                left.append(target)
                continue
            back = msgspec.structs.replace(step, new=step.old)
            _stage(back)
            _commit(back)
            if current is None:
                target.chmod(step.mode)  # whatever the umask
        except OSError:
            left.append(target)
            with suppress(OSError):
                _path(step.staged).unlink()
    for folder in sorted({folder for step in steps for folder in step.new_folders}, reverse=True):
        with suppress(OSError):
            _path(folder).rmdir()
    return left


def _is_ours(current: bytes | None, step: _FileWrite) -> bool:
    """A file with hard links is written in place, so it may hold the start of the new and the rest of the old."""
    if current is None or step.old is None or step.new is None or _path(step.target).stat().st_nlink == 1:
        return current == step.new
    written = len(os.path.commonprefix([current, step.new]))
    return current in (step.new, step.new[:written] + step.old[written:])


def _write(path: Path, data: bytes, flags: int = 0, mode: int = 0o666) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0) | flags, mode), "wb") as file:  # noqa: PTH123
        file.write(data)
        file.truncate()
        file.flush()
        os.fsync(file.fileno())


def _path(name: bytes) -> Path:
    return Path(os.fsdecode(name))
