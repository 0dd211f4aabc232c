"""Reading a schema from PostgreSQL, against reflecting its tables one by one with SQLAlchemy.

python benchmarks/schema_speed.py SCHEMA.sql    # a CREATE TABLE on each line
"""

import re
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

import sqlalchemy
from engine import Engine
from index_speed import seconds

from kit.databases import postgresql


def reflect(server):
    """Columns, keys, indexes and the comment of each table."""
    unpooled = sqlalchemy.NullPool  # the server would wait for a pooled connection, and never stop
    with sqlalchemy.create_engine(
        "postgresql+psycopg://", creator=server.connect, poolclass=unpooled
    ).connect() as connection:
        for name in sqlalchemy.inspect(connection).get_table_names():
            sqlalchemy.Table(name, sqlalchemy.MetaData(), autoload_with=connection, resolve_fks=False)


def main(schema):
    with postgresql() as server, tempfile.TemporaryDirectory() as folder, Engine(Path(folder)) as engine:
        # Keys that SQLite lets pass, to a column that is not unique, would stop PostgreSQL.
        server.run(*(re.sub(r' references \S+ \("[^"]*"\)', "", line) for line in schema.splitlines()), "analyze")
        read = partial(engine.call, "SQL:TABLE_LIST", data={"source": server.url, "refresh": True})
        count = len(read()["tables"])
        ours, theirs = statistics.median(seconds(read) for _ in range(3)), seconds(partial(reflect, server))
    print(f"{count} tables: {ours:.3f} s, one by one {theirs:.2f} s: {theirs / ours:.0f}x faster")


if __name__ == "__main__":
    main(Path(sys.argv[1]).read_text("utf-8"))
