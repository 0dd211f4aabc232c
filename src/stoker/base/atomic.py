"""The one way to write files: whole, and all of them or none."""

import os
import secrets
import shutil
import stat
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from stoker.base.errors import Forbidden


def write_atomically(path: Path, data: bytes) -> None:
    """One of our own files. If it is new, it is private."""
    write_all({path: data}, new_mode=0o600)


def write_all(files: Mapping[Path, bytes | None], new_mode: int = 0o666) -> None:
    """Give each file its content, or delete it for None. Permissions, owners and links stay."""
    path = None
    try:
        with ExitStack() as staging, ExitStack() as rollback:
            steps = {}
            for path, data in files.items():  # whatever is likely to fail, fails here
                steps[path] = _prepare(path.resolve(), data, new_mode, staging)
            for path, step in steps.items():
                old = path.read_bytes() if path.exists() else None
                rollback.callback(_restore, path.resolve(), old)
                step()
            rollback.pop_all()
    except OSError as error:
        raise Forbidden(
            f"{path} cannot be written: {error.strerror}. Check its permissions and the free space."
        ) from None


def _prepare(target: Path, data: bytes | None, new_mode: int, staging: ExitStack) -> Callable[[], object]:
    """Gives the step that makes the change."""
    status = target.stat() if target.exists() else None
    if status and not stat.S_ISREG(status.st_mode):  # a rename would put a file in the place of a pipe or a device
        raise Forbidden(f"{target} cannot be written: it is not a regular file. Move it away, or choose another path.")
    if data is None:
        return target.unlink
    if status and not (status.st_mode & (stat.S_IWUSR | stat.S_IWGRP) and os.access(target, os.W_OK)):
        raise PermissionError(0, "it is read-only")
    for folder in reversed([folder for folder in target.parents if not folder.exists()]):
        folder.mkdir(exist_ok=True)
        staging.callback(_remove_if_empty, folder)
    staged = target.with_name(f".stoker-{secrets.token_hex(6)}")
    staging.callback(staged.unlink, missing_ok=True)
    _write(staged, data, os.O_EXCL, 0o600 if status else new_mode)
    if status:
        with suppress(OSError, AttributeError):
            os.chown(staged, status.st_uid, status.st_gid)
        shutil.copystat(target, staged)  # with its extended attributes
        os.utime(staged)
    if status and status.st_nlink > 1:  # a rename would part it from its other names
        return lambda: (staged.unlink(), _write(target, data))  # type: ignore[func-returns-value]
    return partial(staged.replace, target)


def _write(path: Path, data: bytes, flags: int = 0, mode: int = 0o666) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0) | flags, mode), "wb") as file:  # noqa: PTH123
        file.write(data)
        file.truncate()
        file.flush()
        os.fsync(file.fileno())


def _restore(path: Path, old: bytes | None) -> None:
    with suppress(OSError):
        if old is None:
            path.unlink()
        elif not path.exists() or path.read_bytes() != old:
            _write(path, old)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
