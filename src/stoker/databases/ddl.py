"""A file of DDL in place of a database. Queries are checked against its names, and cannot be planned or run."""

from pathlib import Path
from typing import NoReturn

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import traverse_scope

from stoker.base.errors import BadRequest, StokerError
from stoker.base.textfile import MAX_DOCUMENT_BYTES, read_text
from stoker.databases.ddl_parser import read_ddl
from stoker.databases.guard import DIALECTS, parse_all
from stoker.databases.schema import Schema
from stoker.databases.session import DatabaseSession, Rejected


class DdlFile(DatabaseSession):
    def connect(self) -> None:
        self._text = read_text(Path(self.address.database), limit=MAX_DOCUMENT_BYTES).text

    def schema(self) -> Schema:
        schema = read_ddl(self._text, self.address.option("dialect"))
        if not schema.tables:
            raise BadRequest(f"{self.address.database} has no CREATE TABLE that can be read. Export the schema as SQL.")
        return schema

    def plan(self, sql: str, most: int = 0) -> NoReturn:
        raise BadRequest("A DDL file has no plans and no rows. Add the database itself as a source.")

    rows = plan

    def cancel(self) -> None:
        """Nothing runs."""

    def close(self) -> None:
        """Nothing is open."""


def check_names(sql: str, schema: Schema) -> None:
    """Every table and column of a query must exist, in any letter case."""
    [query] = parse_all(sql, schema.kind)
    known: dict[str, object] = {}
    for name in query.find_all(exp.Identifier):
        name.set("this", name.name.lower())
        name.set("quoted", True)
    try:
        used = [
            one
            for scope in traverse_scope(query)
            for one in scope.sources.values()
            if isinstance(one, exp.Table) and one.name
        ]
        for source in (one for one in used if one.name != "dual"):
            table = schema.table_named(".".join(filter(None, (source.db, source.name))))
            source.set("db", None)
            known[f'"{source.name}"'] = {f'"{column.name.lower()}"': "unknown" for column in table.columns}
        for column in query.find_all(exp.Column):
            column.set("db", None)
        qualify(query, schema=known, dialect=DIALECTS["postgresql"], validate_qualify_columns=True)
    except (SqlglotError, StokerError) as error:
        raise Rejected(str(error).partition(" Line:")[0].rstrip(".")) from None


SESSION = DdlFile
