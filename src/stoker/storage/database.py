"""Opening a SQLite file of the user's: private, migrated, and never overwritten."""

import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from stoker.base.errors import StokerError


class StorageFailed(StokerError):
    pass


class Opened(NamedTuple):
    database: sqlite3.Connection
    notice: str = ""


def open_database(path: Path, migrations: Sequence[str]) -> Opened:
    """`migrations` only ever grows: the file's `user_version` counts those that it has had."""
    try:
        try:
            return Opened(_connect(path, migrations))
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            notice = set_aside(path)
            return Opened(_connect(path, migrations), notice)
    except (OSError, sqlite3.Error) as error:
        raise failure(path, error) from None


def set_aside(path: Path) -> str:
    aside = path.with_name(f"{path.name}.damaged-{time.time_ns()}")
    for ending in ("-wal", "-shm", ""):
        if (part := Path(f"{path}{ending}")).exists():
            part.rename(f"{aside}{ending}")
    return f"{path} was damaged, so a new one was started. The old one is kept as {aside.name}."


def failure(path: Path, error: Exception) -> StorageFailed:
    reason = error.strerror if isinstance(error, OSError) else error
    return StorageFailed(f"{path} cannot be used: {reason}. Check the free space and the folder's permissions.")


def _connect(path: Path, migrations: Sequence[str]) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    if not path.exists():  # opening and closing one that is in use would drop this process's locks on it
        path.touch(mode=0o600)
    database = sqlite3.connect(path, timeout=10, isolation_level=None, check_same_thread=False)
    try:
        if _version(database) > len(migrations):
            raise StorageFailed(f"{path} is from a newer Stoker, so it is left as it is. Upgrade Stoker to use it.")
        if _version(database) < len(migrations):
            _migrate(database, migrations)
    except BaseException:
        database.close()
        raise
    return database


def _migrate(database: sqlite3.Connection, migrations: Sequence[str]) -> None:
    database.execute("begin immediate")
    for migration in migrations[_version(database) :]:  # read again: another process may have been first
        for statement in migration.split(";"):
            database.execute(statement)
    database.execute(f"pragma user_version = {len(migrations)}")
    database.execute("commit")
    database.execute("pragma journal_mode = wal")


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("pragma user_version").fetchone()[0])
