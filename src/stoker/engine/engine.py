"""What all clients share."""

from collections.abc import Iterable
from pathlib import Path

from stoker.base.command import Command
from stoker.models.pool import ModelPool
from stoker.workspace.workspace import Workspace


class Engine:
    def __init__(self, commands: Iterable[Command]) -> None:
        self.commands = {name: command for command in commands for name in (command.name, *command.aliases)}
        self.models = ModelPool()
        self._workspaces: dict[Path, Workspace] = {}

    def workspace(self, root: Path) -> Workspace:
        if root not in self._workspaces:
            self._workspaces[root] = Workspace(root)
        return self._workspaces[root]

    async def close(self) -> None:
        await self.models.close()
