"""What all clients share."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from stoker.base.command import Command
from stoker.workspace.workspace import Workspace

if TYPE_CHECKING:
    from stoker.models.pool import ModelPool


class Engine:
    def __init__(self, commands: Mapping[str, Command]) -> None:
        self.commands = commands
        self._models: ModelPool | None = None
        self._workspaces: dict[Path, Workspace] = {}

    def models(self) -> "ModelPool":
        if self._models is None:
            from stoker.models.pool import ModelPool  # slow to import, and many runs call no model

            self._models = ModelPool()
        return self._models

    def workspace(self, root: Path) -> Workspace:
        if root not in self._workspaces:
            self._workspaces[root] = Workspace(root)
        return self._workspaces[root]

    async def close(self) -> None:
        for workspace in self._workspaces.values():
            await workspace.close()
        if self._models:
            await self._models.close()
