"""The agent's tools."""

import asyncio
from collections.abc import Iterable

from stoker.call import Call
from stoker.features.agent.tools import files, finding, shell, sql, todos, web
from stoker.features.agent.tools.tool import AgentTool

_ALL = (
    *(files.read, files.write, files.edit, finding.glob, finding.grep, finding.search, finding.outline),
    *(shell.bash, todos.todo_write, sql.query, web.fetch, web.search),
)


async def built_in(call: Call, names: Iterable[str]) -> list[AgentTool]:
    """Those of these names that can work here."""
    by_name = {tool.name.lower(): tool for tool in _ALL}
    wanted = [by_name[name] for name in dict.fromkeys(map(str.lower, names)) if name in by_name]
    return [tool for tool in wanted if await asyncio.to_thread(tool.works, call)]
