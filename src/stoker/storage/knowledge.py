"""The list of the user's knowledge bases."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from stoker.storage.database import transact

T = TypeVar("T")

_MIGRATIONS = ("create table bases (name text primary key collate nocase, kind text not null, source text not null)",)


class Base(NamedTuple):
    name: str
    kind: str
    """`folder`, `file`, `page` or `repository`."""
    source: str


class Bases:
    def __init__(self, folder: Path, tell: Callable[[str], None]) -> None:
        self._path, self._tell = folder / "knowledge.sqlite", tell

    def all(self) -> list[Base]:
        return self._do(lambda database: [Base(*row) for row in database.execute("select * from bases order by 1")])

    def save(self, base: Base) -> None:
        self._do(lambda database: database.execute("replace into bases values (?, ?, ?)", base), writes=True)

    def delete(self, name: str) -> None:
        self._do(lambda database: database.execute("delete from bases where name = ?", [name]), writes=True)

    def _do(self, work: Callable[[sqlite3.Connection], T], *, writes: bool = False) -> T:
        return transact(self._path, _MIGRATIONS, work, self._tell, writes=writes)
