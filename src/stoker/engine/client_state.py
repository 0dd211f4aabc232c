"""What the engine knows of one client, and the call that lets a command change it."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from stoker.base.folders import Folders
from stoker.call import Call
from stoker.engine.editor_files import FileAccess, FileReply
from stoker.engine.engine import Engine
from stoker.engine.requests import Requests
from stoker.index.view import OpenFile
from stoker.protocol.events import Shape


@dataclass(eq=False)
class ClientState:
    project: Path
    working_folder: Path
    env: Mapping[str, str]
    push: Callable[[str, Shape], None]
    """Sends a frame that nobody asked for."""
    name: str = ""
    open_documents: dict[str, OpenFile] = field(default_factory=dict)
    requests: Requests = field(default_factory=Requests)
    file_access: FileAccess = "none"
    file_replies: dict[str, asyncio.Future[FileReply]] = field(default_factory=dict)


@dataclass(frozen=True)
class ClientCall(Call):
    engine: Engine
    client: ClientState

    @property
    def folders(self) -> Folders:
        return Folders.of(self.client.env)
