"""The agent's transcripts."""

import sqlite3
from collections.abc import Callable
from functools import partial
from pathlib import Path

from stoker.storage.database import execute, now, transact

KEPT = 200

_MIGRATIONS = (
    """create table runs (
           id text primary key, project text not null, time integer not null, title text not null,
           run blob not null)""",
)


class Runs:
    """Those of one project."""

    def __init__(self, folder: Path, project: Path, tell: Callable[[str], object]) -> None:
        self._project = str(project)
        self._run = partial(execute, folder / "runs.sqlite", _MIGRATIONS, tell)
        self._write = partial(transact, folder / "runs.sqlite", _MIGRATIONS, tell=tell, writes=True)

    def save(self, run_id: str, title: str, run: bytes) -> None:
        def write(database: sqlite3.Connection) -> None:
            database.execute("replace into runs values (?, ?, ?, ?, ?)", [run_id, self._project, now(), title, run])
            oldest = "select id from runs where project = ? order by time desc limit -1 offset ?"
            database.execute(f"delete from runs where id in ({oldest})", [self._project, KEPT])

        self._write(write)

    def load(self, run_id: str) -> bytes | None:
        found = self._run("select run from runs where id = ? and project = ?", run_id, self._project)
        return bytes(found[0][0]) if found else None

    def all(self) -> list[tuple[str, int, str]]:
        return self._run("select id, time, title from runs where project = ? order by time desc", self._project)

    def delete(self, run_id: str) -> None:
        self._run("delete from runs where id = ?", run_id)
