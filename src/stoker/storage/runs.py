"""The agent's transcripts."""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from stoker.storage.database import SqliteStore, now

KEPT = 200

_MIGRATIONS = (
    """create table runs (
           id text primary key, project text not null, time integer not null, title text not null,
           run blob not null)""",
    """create table keyed (
           id text not null, project text not null, time integer not null, title text not null, run blob not null,
           primary key (project, id));
       insert into keyed select * from runs;
       drop table runs;
       alter table keyed rename to runs""",
)


class RunStore(SqliteStore):
    """Those of one project."""

    def __init__(self, folder: Path, project: Path, tell: Callable[[str], object]) -> None:
        self._project = str(project)
        super().__init__(folder / "runs.sqlite", _MIGRATIONS, tell)
        self._saved: set[str] = set()

    def save(self, run_id: str, title: str, run: bytes) -> None:
        """A run that was deleted since this object saved it stays deleted."""

        def write(database: sqlite3.Connection) -> None:
            exists = database.execute("select 1 from runs where id = ? and project = ?", [run_id, self._project])
            if not exists.fetchone() and run_id in self._saved:
                return
            database.execute("replace into runs values (?, ?, ?, ?, ?)", [run_id, self._project, now(), title, run])
            oldest = "select rowid from runs where project = ? order by time desc limit -1 offset ?"
            database.execute(f"delete from runs where rowid in ({oldest})", [self._project, KEPT])

        self._transact(write)
        self._saved.add(run_id)

    def load(self, run_id: str) -> bytes | None:
        found = self._execute("select run from runs where id = ? and project = ?", run_id, self._project)
        return bytes(found[0][0]) if found else None

    def all(self) -> list[tuple[str, int, str]]:
        return self._execute("select id, time, title from runs where project = ? order by time desc", self._project)

    def delete(self, *run_ids: str) -> int:
        """Gives how many there were."""
        statement, keys = "delete from runs where id = ? and project = ?", [(one, self._project) for one in run_ids]
        return self._transact(lambda database: database.executemany(statement, keys).rowcount)
