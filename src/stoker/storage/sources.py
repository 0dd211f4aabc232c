"""The databases that the user has named. Their passwords are with the credentials."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from stoker.storage.database import execute

_MIGRATIONS = ("create table sources (name text primary key collate nocase, url text not null)",)


class Sources:
    def __init__(self, folder: Path, tell: Callable[[str], None]) -> None:
        self._run = partial(execute, folder / "sources.sqlite", _MIGRATIONS, tell)

    def all(self) -> dict[str, str]:
        return dict(self._run("select name, url from sources order by name"))

    def save(self, name: str, url: str) -> None:
        self._run("replace into sources values (?, ?)", name, url)

    def delete(self, name: str) -> None:
        self._run("delete from sources where name = ?", name)
