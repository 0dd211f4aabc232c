"""Sql."""

import json

from stoker.base.errors import BadRequest
from stoker.call import Call
from stoker.features.agent.tools.tool import Action, Arguments, Bench, tool
from stoker.storage.sources import Sources


def _saved(call: Call) -> list[str]:
    return list(Sources(call.configuration.folders.data, call.notify).all())


class SqlArguments(Arguments):
    query: str
    source: str = ""


@tool("Sql", "fetch", works=lambda call: call.configuration.policy.allows_feature("sql") and _saved(call))
async def query(bench: Bench, given: SqlArguments) -> Action:
    from stoker.context.sql.database import database_of  # slow to import

    saved = _saved(bench.call)
    source = given.source or (saved[0] if len(saved) == 1 else "")
    if source not in saved:  # an address of the model's own choosing is never connected to
        raise BadRequest(f"Give one of the user's databases as `source`: {', '.join(saved)}.")

    async def perform() -> str:
        database = await database_of(bench.call.databases, source)
        found = await database.result(given.query)
        lines = [json.dumps(row, ensure_ascii=False) for row in (found.columns, *found.rows)]
        return "\n".join([*lines, "[There are more rows.]"] if found.truncated else lines)

    return Action(f"{source}: {given.query}", perform, source)
