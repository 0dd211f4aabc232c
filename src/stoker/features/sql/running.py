"""SQL:RUN."""

from typing import Annotated

from msgspec import Meta

from stoker.call import Call
from stoker.context.sql.database import ResultRows, database_of
from stoker.databases.cells import cell_text
from stoker.features.sql.sources import SourceParams
from stoker.protocol.command import command

RowLimit = Annotated[int, Meta(ge=1, le=100_000)]


class SqlRunParams(SourceParams):
    sql: str
    max_rows: RowLimit | None = None
    """Instead of the setting `sql.max_rows`."""
    as_text: bool = False
    """Give numbers and booleans as strings too. JavaScript's JSON parser rounds integers over 2^53."""


@command("SQL:RUN")
async def run(call: Call, params: SqlRunParams) -> ResultRows:
    """Run one query that only reads. Anything else ends with 403."""
    database = await database_of(call.databases, params.source)
    result = await database.result(params.sql, params.max_rows)
    if params.as_text:
        result.rows = [[None if cell is None else cell_text(cell) for cell in row] for row in result.rows]
    return result
