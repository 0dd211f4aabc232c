"""What the engine has recorded of suggestions."""

import sqlite3
from contextlib import closing, suppress


def outcomes(home):
    """Each outcome with its characters, sorted."""
    address = f"{(home / 'usage.sqlite').as_uri()}?mode=ro"
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(address, uri=True)) as database:
        return sorted(database.execute("select outcome, characters from outcomes"))
    return []  # nothing has been recorded yet
