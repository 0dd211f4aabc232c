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
from stoker.frontends.daemon.discovery import own_environment
from stoker.frontends.lsp.document import Document
from stoker.frontends.lsp.editor import Editor
from stoker.frontends.rpc.link import Data

_UNTITLED = "untitled:"
_TYPING_SECONDS = 0.1


@dataclass(frozen=True)
class Home:
    """Where a file is, for the engine."""

    root: Path
    path: str
    engine: AsyncConnection


class Projects:
    def __init__(self, editor: Editor, params: lsp.InitializeParams, use_daemon: bool) -> None:
        self._editor, self._use_daemon = editor, use_daemon
        uris = [folder.uri for folder in params.workspace_folders or ()] or [params.root_uri or ""]
        self.folders = [folder for folder in map(file_of, uris) if folder]
        if not self.folders and params.root_path:
            self.folders.append(Path(params.root_path))
        self.documents: dict[str, Document] = {}
        self._homes: dict[str, Home] = {}
        self._engines: dict[Path, AsyncConnection] = {}
        self._errands: set[asyncio.Task[object]] = set()

    def hold(self, document: Document) -> None:
        """Copies under other schemes, such as a diff's old side, are not ours to serve."""
        if not (document.uri in self._homes or document.uri.startswith(_UNTITLED) or file_of(document.uri)):
            return
        home = self._homes[document.uri] = self.home(document.uri)
        self.documents[document.uri] = document
        if len(document.text) > MAX_FILE_BYTES:
            home.engine.close_document(home.path)
        else:
            home.engine.open_document(home.path, document.text)
        self.in_background(self._send_soon(home))

    def release(self, uri: str) -> None:
        if self.documents.pop(uri, None):
            home = self._homes.pop(uri)
            home.engine.close_document(home.path)
            self.in_background(self._send_soon(home))

    def change_folders(self, params: lsp.DidChangeWorkspaceFoldersParams) -> None:
        removed = [file_of(folder.uri) for folder in params.event.removed]
        added = filter(None, (file_of(folder.uri) for folder in params.event.added))
        self.folders = [*(folder for folder in self.folders if folder not in removed), *added]
        documents = list(self.documents.values())
        for document in documents:
            self.release(document.uri)
        for root in self._engines.keys() & removed:
            self.in_background(self._engines.pop(root).close())
        for document in documents:
            self.hold(document)

    def document(self, uri: str) -> Document:
        if uri not in self.documents:
            raise BadRequest(f"{unquote(uri)[-200:]} is not open. Open it in the editor, and try again.")
        check_size(len(self.documents[uri].text), self._homes[uri].path)
        return self.documents[uri]

    def home(self, uri: str) -> Home:
        """The innermost folder around a file."""
        if uri in self._homes:
            return self._homes[uri]
        if file := file_of(uri):
            around = [folder for folder in self.folders if file.is_relative_to(folder)]
            root = max(around, key=lambda folder: len(folder.parts), default=None) or self._root_for_stray(file)
            return Home(root, str(file), self._engine(root))
        root = self._root_for_stray(None)
        return Home(root, str(root / Path(unquote(uri.removeprefix(_UNTITLED))).name), self._engine(root))

    def uri_of(self, home: Home, path: str) -> str:
        """Of a path in a reply, in the editor's own spelling if it has the file open."""
        file = home.root / path
        real = os.path.realpath(file)
        held = (uri for uri, other in self._homes.items() if os.path.realpath(other.path) == real)
        return next(held, file.as_uri())

    async def ask(
        self,
        command: str,
        document: Document,
        span: lsp.Range | None,
        data: Data | None = None,
        on_frame: Callable[[Data], None] | None = None,
        **fields: object,
    ) -> Data:
        """A request about a place in an open document."""
        home, place = self.home(document.uri), document.to_engine(span) if span else None
        return await home.engine.call(
            command, data, on_frame, path=home.path, lang=document.language, range=place, **fields
        )

    def in_background(self, errand: Coroutine[None, None, object]) -> None:
        """Work that nobody waits for. A request that the user makes will meet the same failure, and tell of it."""

        def finished(task: asyncio.Task[object]) -> None:
            self._errands.discard(task)
            if not task.cancelled() and not isinstance(task.exception(), StokerError):
                task.result()

        task = asyncio.create_task(errand)
        self._errands.add(task)
        task.add_done_callback(finished)

    async def close(self) -> None:
        if self._errands:
            await asyncio.wait(self._errands, timeout=0.5)  # so that the last outcome is recorded
        for errand in self._errands:
            errand.cancel()
        await asyncio.gather(*(engine.close() for engine in self._engines.values()))

    async def _send_soon(self, home: Home) -> None:
        """So that no other client writes under unsaved text. The wait gathers a burst of keystrokes."""
        await asyncio.sleep(_TYPING_SECONDS)
        if self._engines.get(home.root) is home.engine:  # its folder may have been removed
            home.engine.send_documents()

    def _root_for_stray(self, file: Path | None) -> Path:
        """A file of another repository keeps to that one's ignore rules. A lone file's folder may be a whole home."""
        if file and (own := find_project(file)) != file:
            return own
        return self.folders[0] if self.folders else Path(self._editor.scratch.name)

    def _engine(self, root: Path) -> AsyncConnection:
        if root not in self._engines:
            name, warn = self._editor.name, self._editor.warn_once
            self._engines[root] = AsyncConnection(root, name, own_environment(), self._use_daemon, warn)
        return self._engines[root]


def file_of(uri: str) -> Path | None:
    path = to_fs_path(uri)
    return Path(path) if path else None
