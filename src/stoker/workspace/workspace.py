"""One project, shared by all the clients that work in it."""

import os
from dataclasses import dataclass
from pathlib import Path

from stoker.base.errors import BadRequest, Forbidden
from stoker.base.textfile import TextFile, check_size, read_text
from stoker.workspace.ignore import SECRETS, IgnorePolicy


@dataclass(frozen=True)
class Document:
    path: str
    """Relative to the project, with `/`; absolute for a file outside it."""
    text: str
    newline: str

    @classmethod
    def of(cls, path: str, content: str) -> "Document":
        check_size(len(content), path)
        file = TextFile.of(content)
        return cls(path, file.text, file.newline)


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.ignore = IgnorePolicy(root)

    def name_of(self, path: str) -> str:
        """The one spelling of a path that a client gave, as replies have it."""
        if "\0" in path:
            raise BadRequest("A path cannot hold a NUL character. Check the path.")
        given = Path(os.path.normpath(self.root / path))
        # The client may know the project by a link to it.
        for absolute in (given, Path(os.path.realpath(given.parent), given.name)):
            if absolute.is_relative_to(self.root):
                return absolute.relative_to(self.root).as_posix()
        return given.as_posix()

    def read(self, path: str, content: str | None = None) -> Document:
        """A file that may be shown to a model. `content` is an editor's text, which wins over the disk."""
        name = self.name_of(path)
        if reason := self.ignore.reason(self.root / name):
            remedy = "Pipe in the part that is safe to send." if reason == SECRETS else "Allow it in .stokerignore."
            raise Forbidden(f"{name} is ignored by {reason}, so it is not read. {remedy}")
        if content is not None:
            return Document.of(name, content)
        file = read_text(self.root / name, name)
        return Document(name, file.text, file.newline)
