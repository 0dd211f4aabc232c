"""What became of suggestions. It holds no code and no paths."""

import sqlite3
from pathlib import Path
from typing import NamedTuple

from stoker.storage.database import transact

KEPT_DAYS = 90

_MIGRATIONS = (
    """create table outcomes (
           time integer not null, suggestion text not null, outcome text not null,
           language text not null, model text not null, characters integer not null);
       create index outcomes_by_time on outcomes (time)""",
)


class Outcome(NamedTuple):
    time: int
    """In milliseconds."""
    suggestion: str
    outcome: str
    language: str
    model: str
    characters: int


def record_outcome(folder: Path, outcome: Outcome) -> list[str]:
    """Gives what the user should be told, if anything."""

    def write(database: sqlite3.Connection) -> None:
        database.execute("insert into outcomes values (?, ?, ?, ?, ?, ?)", outcome)
        database.execute("delete from outcomes where time < ?", [outcome.time - KEPT_DAYS * 86_400_000])

    notices: list[str] = []
    transact(folder / "usage.sqlite", _MIGRATIONS, write, notices.append, writes=True)
    return notices
