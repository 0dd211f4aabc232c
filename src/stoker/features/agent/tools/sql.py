"""Sql: a read-only query of one of the user's saved databases."""

import json

from stoker.base.errors import BadRequest
from stoker.features.agent.tools.context import ToolContext
from stoker.features.agent.tools.tool import PreparedCall, ToolArguments, tool
from stoker.index.project import Project
from stoker.storage.sources import SourceStore


def _saved_sources(project: Project) -> list[str]:
    return list(SourceStore(project.configuration.folders.data, project.notify).all())


class SqlArguments(ToolArguments):
    query: str
    source: str = ""


@tool(
    "Sql",
    "fetch",
    is_available=lambda project: project.configuration.policy.allows_feature("sql") and _saved_sources(project),
)
async def query(context: ToolContext, given: SqlArguments) -> PreparedCall:
    from stoker.context.sql.database import database_of  # slow to import

    saved = _saved_sources(context.project)
    source = given.source or (saved[0] if len(saved) == 1 else "")
    if source not in saved:  # an address of the model's own choosing is never connected to
        raise BadRequest(f"Give one of the user's databases as `source`: {', '.join(saved)}.")

    async def perform() -> str:
        database = await database_of(context.databases, source)
        found = await database.result(given.query)
        lines = [json.dumps(row, ensure_ascii=False) for row in (found.columns, *found.rows)]
        return "\n".join([*lines, "[There are more rows.]"] if found.truncated else lines)

    return PreparedCall(f"{source}: {given.query}", perform, source)
