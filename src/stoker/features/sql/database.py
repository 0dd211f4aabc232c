"""One source as the SQL commands use it: its cached schema, and the only way by which SQL reaches it."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from stoker.call import Call
from stoker.context.sql.choosing import TableRanker
from stoker.databases.address import Address
from stoker.databases.ddl import check_names
from stoker.databases.guard import check_read_only
from stoker.databases.schema import Schema
from stoker.databases.session import Plan, Rows, Session, with_session
from stoker.features.sql.sources import address_of
from stoker.protocol.events import progress

T = TypeVar("T")

_CACHE_SECONDS = 600
_CATALOGUE_QUERIES = 8


@dataclass
class Database:
    address: Address
    schema: Schema
    read_at: float
    stamp: object

    @cached_property
    def ranker(self) -> TableRanker:
        return TableRanker(self.schema)

    async def plan(self, call: Call, sql: str) -> Plan | None:
        """None for a DDL file, which can only tell whether the names exist."""
        if self.address.kind == "ddl":
            check_read_only(sql, self.schema.kind)
            check_names(sql, self.schema)
            return None
        return await self._guarded(call, sql, lambda session, query: session.plan(query))

    async def rows(self, call: Call, sql: str, most: int) -> Rows:
        return await self._guarded(call, sql, lambda session, query: session.rows(query, most))

    async def _guarded(self, call: Call, sql: str, work: Callable[[Session, str], T]) -> T:
        """EXPLAIN is guarded like the query itself, since MySQL's may run a part of it."""

        def checked(session: Session) -> T:
            check_read_only(sql, self.schema.kind, session.functions_with_effects())
            return work(session, sql.strip().removesuffix(";"))

        await asyncio.to_thread(check_read_only, sql, self.schema.kind)
        return await with_session(self.address, call.settings.sql.seconds, checked)


class _Cache(dict[Address, Database]):
    async def tidy(self) -> None:
        for address in [address for address, one in self.items() if time.monotonic() - one.read_at > _CACHE_SECONDS]:
            del self[address]


async def database_of(call: Call, source: str | None, *, refresh: bool = False) -> Database:
    address, cache = await address_of(call, source), call.engine.kept(_Cache)
    await cache.tidy()
    file = Path(address.database)
    stamp = file.stat().st_mtime_ns if address.kind in ("sqlite", "ddl") and file.exists() else None
    database = cache.get(address)
    if refresh or database is None or database.stamp != stamp:
        call.emit(progress("Reading the schema"))
        schema = await with_session(
            address, call.settings.sql.seconds, lambda session: session.schema(), _CATALOGUE_QUERIES
        )
        database = cache[address] = Database(address, schema, time.monotonic(), stamp)
    for notice in database.schema.notices[:5]:
        call.notify(notice)
    return database
