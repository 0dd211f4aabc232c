"""SQL:RUN."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from msgspec import Meta

from stoker.base.errors import BadRequest, Forbidden, UpstreamFailed
from stoker.call import Call
from stoker.databases.cells import cell_text
from stoker.databases.guard import NotReadOnly, Unreadable
from stoker.databases.session import Rejected
from stoker.features.sql.database import Database, database_of
from stoker.features.sql.sources import SourceParams
from stoker.protocol.command import command
from stoker.protocol.events import Shape

RowLimit = Annotated[int, Meta(ge=1, le=100_000)]

_LONGEST_CELL = 1_000_000
_MOST_CHARS = 8 * 2**20


class RunParams(SourceParams):
    sql: str
    max_rows: RowLimit | None = None
    """Instead of the setting `sql.max_rows`."""
    as_text: bool = False
    """Give numbers and booleans as strings too. JavaScript's JSON parser rounds integers over 2^53."""


class ResultRows(Shape):
    columns: list[str]
    rows: list[list[Any]]
    """Integers, floats and booleans are JSON's. Other values are the database's own text, and bytes are `0x…`."""
    truncated: bool


@command("SQL:RUN")
async def run(call: Call, params: RunParams) -> ResultRows:
    """Run one query that only reads. Anything else ends with 403."""
    result = await rows_of(call, await database_of(call, params.source), params.sql, params.max_rows)
    if params.as_text:
        result.rows = [[None if cell is None else cell_text(cell) for cell in row] for row in result.rows]
    return result


async def rows_of(call: Call, database: Database, sql: str, most: int | None) -> ResultRows:
    most = most or call.settings.sql.max_rows
    with explained():
        columns, found = await database.rows(call, sql, most + 1)
    rows, size = [], 0
    for row in found[:most]:
        rows.append(list(map(_plain, row)))
        if (size := size + sum(len(str(cell)) + 3 for cell in rows[-1])) > _MOST_CHARS:
            call.notify(f"A result stops at {_MOST_CHARS:,} characters. For more rows, select fewer columns.")
            break
    if any(isinstance(cell, str) and len(cell) > _LONGEST_CELL for row in rows for cell in row):
        call.notify(f"Values are cut at {_LONGEST_CELL:,} characters. Select longer ones in parts.")
    return ResultRows(columns=columns, rows=rows, truncated=len(rows) < len(found))


@contextmanager
def explained() -> Iterator[None]:
    """For SQL that the user gave, or wants run."""
    try:
        yield
    except NotReadOnly as error:
        raise Forbidden(f"That is not run, because {error}. Stoker never writes; run it yourself.") from None
    except Unreadable as error:
        raise BadRequest(f"That is not run, because {error}. Give one SELECT.") from None
    except Rejected as error:
        raise UpstreamFailed(f"The database refused the query: {str(error).rstrip('.')}. Correct it.") from None


def _plain(value: object) -> object:
    if value is None or isinstance(value, bool | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    text = cell_text(value)
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"
