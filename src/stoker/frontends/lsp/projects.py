"""The editor's folders and open documents. Each folder is a project, with its own connection to the engine."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types as lsp
from pygls.uris import to_fs_path

from stoker.base.errors import BadRequest, StokerError
from stoker.base.folders import find_project
from stoker.base.textfile import MAX_FILE_BYTES, check_size
from stoker.frontends.connections.asynchronous import AsyncConnection
from stoker.frontends.daemon.discovery import client_environment
from stoker.frontends.lsp.document import TextDocument
from stoker.frontends.lsp.editor import LspEditor
from stoker.frontends.rpc.link import Data

_UNTITLED = "untitled:"
_TYPING_SECONDS = 0.1


@dataclass(frozen=True)
class FileLocation:
    """Where a file is, for the engine."""

    root: Path
    path: str
    engine: AsyncConnection


class WorkspaceFolders:
    def __init__(self, editor: LspEditor, params: lsp.InitializeParams, use_daemon: bool) -> None:
        self._editor, self._use_daemon = editor, use_daemon
        uris = [folder.uri for folder in params.workspace_folders or ()] or [params.root_uri or ""]
        self.folders = [folder for folder in map(file_of, uris) if folder]
        if not self.folders and params.root_path:
            self.folders.append(Path(params.root_path))
        self.documents: dict[str, TextDocument] = {}
        self._locations: dict[str, FileLocation] = {}
        self._engines: dict[Path, AsyncConnection] = {}
        self._tasks: set[asyncio.Task[object]] = set()

    def open_document(self, document: TextDocument) -> None:
        """Copies under other schemes, such as a diff's old side, are not ours to serve."""
        if not (document.uri in self._locations or document.uri.startswith(_UNTITLED) or file_of(document.uri)):
            return
        location = self._locations[document.uri] = self.location(document.uri)
        self.documents[document.uri] = document
        if len(document.text) > MAX_FILE_BYTES:
            location.engine.close_document(location.path)
        else:
            location.engine.open_document(location.path, document.text)
        self.in_background(self._send_soon(location))

    def close_document(self, uri: str) -> None:
        if self.documents.pop(uri, None):
            location = self._locations.pop(uri)
            location.engine.close_document(location.path)
            self.in_background(self._send_soon(location))

    def change_folders(self, params: lsp.DidChangeWorkspaceFoldersParams) -> None:
        removed = [file_of(folder.uri) for folder in params.event.removed]
        added = filter(None, (file_of(folder.uri) for folder in params.event.added))
        self.folders = [*(folder for folder in self.folders if folder not in removed), *added]
        documents = list(self.documents.values())
        for document in documents:
            self.close_document(document.uri)
        for root in self._engines.keys() & removed:
            self.in_background(self._engines.pop(root).close())
        for document in documents:
            self.open_document(document)

    def document(self, uri: str) -> TextDocument:
        if uri not in self.documents:
            raise BadRequest(f"{unquote(uri)[-200:]} is not open. Open it in the editor, and try again.")
        check_size(len(self.documents[uri].text), self._locations[uri].path)
        return self.documents[uri]

    def location(self, uri: str) -> FileLocation:
        """The innermost folder around a file."""
        if uri in self._locations:
            return self._locations[uri]
        if file := file_of(uri):
            around = [folder for folder in self.folders if file.is_relative_to(folder)]
            root = max(around, key=lambda folder: len(folder.parts), default=None) or self._fallback_root(file)
            return FileLocation(root, str(file), self._engine(root))
        root = self._fallback_root(None)
        return FileLocation(root, str(root / Path(unquote(uri.removeprefix(_UNTITLED))).name), self._engine(root))

    def uri_of(self, location: FileLocation, path: str) -> str:
        """Of a path in a reply, in the editor's own spelling if it has the file open."""
        file = location.root / path
        real = os.path.realpath(file)
        held = (uri for uri, other in self._locations.items() if os.path.realpath(other.path) == real)
        return next(held, file.as_uri())

    async def ask(
        self,
        command: str,
        document: TextDocument,
        span: lsp.Range | None,
        data: Data | None = None,
        on_frame: Callable[[Data], None] | None = None,
        **fields: object,
    ) -> Data:
        """A request about a place in an open document."""
        location, place = self.location(document.uri), document.to_engine(span) if span else None
        return await location.engine.call(
            command, data, on_frame, path=location.path, lang=document.language, range=place, **fields
        )

    def in_background(self, work: Coroutine[None, None, object]) -> None:
        """Work that nobody waits for. A request that the user makes will meet the same failure, and tell of it."""

        def finished(task: asyncio.Task[object]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and not isinstance(task.exception(), StokerError):
                task.result()

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(finished)

    async def close(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=0.5)  # so that the last outcome is recorded
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*(engine.close() for engine in self._engines.values()))

    async def _send_soon(self, location: FileLocation) -> None:
        """So that no other client writes under unsaved text. The wait gathers a burst of keystrokes."""
        await asyncio.sleep(_TYPING_SECONDS)
        if self._engines.get(location.root) is location.engine:  # its folder may have been removed
            location.engine.send_documents()

    def _fallback_root(self, file: Path | None) -> Path:
        """A file of another repository keeps to that one's ignore rules. A lone file's folder may be a whole home."""
        if file and (own := find_project(file)) != file:
            return own
        return self.folders[0] if self.folders else Path(self._editor.scratch.name)

    def _engine(self, root: Path) -> AsyncConnection:
        if root not in self._engines:
            name, warn = self._editor.name, self._editor.warn_once
            self._engines[root] = AsyncConnection(root, name, client_environment(), self._use_daemon, warn)
        return self._engines[root]


def file_of(uri: str) -> Path | None:
    path = to_fs_path(uri)
    return Path(path) if path else None
