"""One source as a request uses it: its cached schema, and the only way by which SQL reaches it."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from stoker.base.errors import BadRequest, Forbidden, UpstreamFailed
from stoker.base.settings.schema import SqlSettings
from stoker.context.sql.ranking import TableRanker
from stoker.context.sql.sources import DatabaseSources
from stoker.databases.address import DatabaseAddress
from stoker.databases.cells import cell_text
from stoker.databases.ddl import check_names
from stoker.databases.guard import NotReadOnly, UnparsableSql, check_read_only
from stoker.databases.schema import Schema
from stoker.databases.session import DatabaseSession, Plan, Rejected, Rows, with_session
from stoker.protocol.events import Notify, Shape, progress

T = TypeVar("T")

_CACHE_SECONDS = 600
_CATALOGUE_QUERIES = 8
_LONGEST_CELL = 1_000_000
_MOST_CHARS = 8 * 2**20


class ResultRows(Shape):
    columns: list[str]
    rows: list[list[Any]]
    """Integers, floats and booleans are JSON's. Other values are the database's own text, and bytes are `0x…`."""
    truncated: bool


@dataclass
class _CachedSchema:
    schema: Schema
    read_at: float
    stamp: object

    @cached_property
    def ranker(self) -> TableRanker:
        return TableRanker(self.schema)


@dataclass(frozen=True)
class Database:
    address: DatabaseAddress
    cached: _CachedSchema
    settings: SqlSettings
    notify: Notify

    @property
    def schema(self) -> Schema:
        return self.cached.schema

    async def plan(self, sql: str) -> Plan | None:
        """None for a DDL file, which can only tell whether the names exist."""
        if self.address.kind == "ddl":
            check_read_only(sql, self.schema.kind)
            check_names(sql, self.schema)
            return None
        return await self._guarded(sql, lambda session, query: session.plan(query))

    async def rows(self, sql: str, most: int) -> Rows:
        return await self._guarded(sql, lambda session, query: session.rows(query, most))

    async def result(self, sql: str, most: int | None = None) -> ResultRows:
        """The rows of a query, in a form and a size that can be sent."""
        most = most or self.settings.max_rows
        with explained():
            columns, found = await self.rows(sql, most + 1)
        rows, size = [], 0
        for row in found[:most]:
            rows.append(list(map(_plain, row)))
            if (size := size + sum(len(str(cell)) + 3 for cell in rows[-1])) > _MOST_CHARS:
                self.notify(f"A result stops at {_MOST_CHARS:,} characters. For more rows, select fewer columns.")
                break
        if any(isinstance(cell, str) and len(cell) > _LONGEST_CELL for row in rows for cell in row):
            self.notify(f"Values are cut at {_LONGEST_CELL:,} characters. Select longer ones in parts.")
        return ResultRows(columns=columns, rows=rows, truncated=len(rows) < len(found))

    async def _guarded(self, sql: str, work: Callable[[DatabaseSession, str], T]) -> T:
        """EXPLAIN is guarded like the query itself, since MySQL's may run a part of it."""

        def checked(session: DatabaseSession) -> T:
            check_read_only(sql, self.schema.kind, session.functions_with_effects())
            return work(session, sql.strip().removesuffix(";"))

        await asyncio.to_thread(check_read_only, sql, self.schema.kind)
        return await with_session(self.address, self.settings.seconds, checked)


class _Cache(dict[DatabaseAddress, _CachedSchema]):
    async def tidy(self) -> None:
        for address in [address for address, one in self.items() if time.monotonic() - one.read_at > _CACHE_SECONDS]:
            del self[address]


async def database_of(sources: DatabaseSources, source: str | None, *, refresh: bool = False) -> Database:
    address, cache = await sources.address_of(source), sources.kept(_Cache)
    await cache.tidy()
    file, settings = Path(address.database), sources.configuration.settings.sql
    stamp = file.stat().st_mtime_ns if address.kind in ("sqlite", "ddl") and file.exists() else None
    cached = cache.get(address)
    if refresh or cached is None or cached.stamp != stamp:
        sources.emit(progress("Reading the schema"))
        schema = await with_session(address, settings.seconds, lambda session: session.schema(), _CATALOGUE_QUERIES)
        cached = cache[address] = _CachedSchema(schema, time.monotonic(), stamp)
    for notice in cached.schema.notices[:5]:
        sources.notify(notice)
    return Database(address, cached, settings, sources.notify)


@contextmanager
def explained() -> Iterator[None]:
    """For SQL that the user gave, or wants run."""
    try:
        yield
    except NotReadOnly as error:
        raise Forbidden(f"That is not run, because {error}. Stoker never writes; run it yourself.") from None
    except UnparsableSql as error:
        raise BadRequest(f"That is not run, because {error}. Give one SELECT.") from None
    except Rejected as error:
        raise UpstreamFailed(f"The database refused the query: {str(error).rstrip('.')}. Correct it.") from None


def _plain(value: object) -> object:
    if value is None or isinstance(value, bool | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    text = cell_text(value)
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"
