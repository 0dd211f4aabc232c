"""What a command's handler is given."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from stoker.base.errors import BadRequest
from stoker.base.kept import Kept
from stoker.base.settings import Configuration, Role, Settings
from stoker.code.document import Document
from stoker.index.index import Index
from stoker.index.view import OpenFile, ProjectView
from stoker.models.model import Model
from stoker.protocol.command import Request
from stoker.protocol.events import Emit, Notice, Shape
from stoker.workspace.workspace import Workspace

if TYPE_CHECKING:
    from stoker.models.pool import ModelPool


class ModelParams(Shape):
    """What every command that calls a model takes."""

    dry_run: bool = False
    model: str | None = None


class Shared(Hashable, Protocol):
    """What the engine holds for all its clients."""

    kept: Kept

    def models(self) -> "ModelPool": ...

    def push(self, name: str, data: Shape) -> None: ...

    def open_files(self) -> list[tuple[Path, OpenFile]]: ...

    def workspace(self, root: Path) -> Workspace: ...

    async def drop_workspace(self, root: Path) -> None: ...


class Editor(Protocol):
    """A client that reads, and perhaps writes, files in its own buffers."""

    @property
    def can_write(self) -> bool: ...

    async def read(self, name: str) -> str | None: ...

    async def write(self, name: str, content: str) -> None: ...


@dataclass(frozen=True)
class Call:
    request: Request
    load_configuration: Callable[[], Configuration]
    workspace: Workspace
    open_documents: Mapping[str, OpenFile]
    """The files that this client has open, by their names in the project."""
    engine: Shared
    client_name: str
    emit: Emit
    sent_file: OpenFile | None = field(default=None, kw_only=True)
    """The editor's text that came with the request."""
    editor: Editor | None = field(default=None, kw_only=True)

    @cached_property
    def configuration(self) -> Configuration:
        """Read on first use, so that a broken settings file cannot stop an abort or a heartbeat."""
        return self.load_configuration()

    @property
    def settings(self) -> Settings:
        return self.configuration.settings

    @property
    def models(self) -> "ModelPool":
        return self.engine.models()

    @property
    def index(self) -> Index:
        return self.workspace.index(self.configuration.folders.indexes)

    def view(self) -> ProjectView:
        """The project as far as it is indexed now."""
        return self.workspace.view(self.index, self.open_documents)

    def notify(self, message: str) -> None:
        self.emit(Notice(notice=message))

    def read(self, path: str, content: str | None = None) -> Document:
        if content is None and (opened := self.open_documents.get(self.workspace.name_of(path))):
            content = opened.content
        return self.workspace.read(path, content)

    def document(self) -> Document:
        """The file that the request is about."""
        if not self.request.path:
            raise BadRequest(f"{self.request.command} needs a file. Give its `path`.")
        return self.read(self.request.path, self.request.content)

    async def model(self, role: Role, params: ModelParams) -> Model:
        return await self.models.get(
            self.configuration, role, self.emit, name=params.model, download=not params.dry_run
        )
