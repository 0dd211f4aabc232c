"""What the engine knows of one client."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from stoker.engine.editor_files import FileAccess, FileReply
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
