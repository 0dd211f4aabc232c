"""What became of suggestions. It holds no code and no paths."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from stoker.storage.database import failure, open_database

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


def record_outcome(folder: Path, outcome: Outcome) -> str:
    """Gives what the user should be told, if anything."""
    path = folder / "usage.sqlite"
    database, notice = open_database(path, _MIGRATIONS)
    try:
        with closing(database):
            database.execute("insert into outcomes values (?, ?, ?, ?, ?, ?)", outcome)
            database.execute("delete from outcomes where time < ?", [outcome.time - KEPT_DAYS * 86_400_000])
    except sqlite3.Error as error:
        raise failure(path, error) from None
    return notice
