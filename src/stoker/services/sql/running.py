"""SQL:RUN."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from msgspec import Meta

from stoker.base.command import command
from stoker.base.errors import BadRequest, Forbidden, UpstreamFailed
from stoker.base.events import Shape
from stoker.databases.guard import NotReadOnly, Unreadable
from stoker.databases.session import Rejected
from stoker.services.call import Call
from stoker.services.sql.database import Database, database_of
from stoker.services.sql.sources import SourceParams

RowLimit = Annotated[int, Meta(ge=1, le=100_000)]

_LONGEST_CELL = 10_000
_MOST_CHARS = 8 * 2**20


class RunParams(SourceParams):
    sql: str
    max_rows: RowLimit | None = None
    """Instead of the setting `sql.max_rows`."""


class ResultRows(Shape):
    columns: list[str]
    rows: list[list[Any]]
    """Decimals, dates and the like are strings. A cell is cut at 10,000 characters."""
    truncated: bool


@command("SQL:RUN")
async def run(call: Call, params: RunParams) -> ResultRows:
    """Run one query that only reads. Anything else ends with 403."""
    return await rows_of(call, await database_of(call, params.source), params.sql, params.max_rows)


async def rows_of(call: Call, database: Database, sql: str, most: int | None) -> ResultRows:
    most = most or call.settings.sql.max_rows
    with explained():
        columns, found = await database.rows(call, sql, most + 1)
    rows, size = [], 0
    for row in found[:most]:
        rows.append(list(map(_plain, row)))
        if (size := size + sum(len(str(cell)) + 3 for cell in rows[-1])) > _MOST_CHARS:
            break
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
    if isinstance(value, bytes | memoryview):
        value = f"0x{bytes(value[:_LONGEST_CELL]).hex()}"
    text = json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | list) else str(value)
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"
