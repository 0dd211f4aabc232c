"""Which files the agent may read, and which it may change."""

import os
from pathlib import Path

from stoker.base.errors import Forbidden
from stoker.call import Call

_PROTECTED = {".git", "git~1", ".hg", ".svn", ".stoker", ".stokerignore"}


def readable(call: Call, path: str) -> str:
    """The name of the file that `path` leads to."""
    root = call.workspace.root
    real = Path(os.path.realpath(root / call.workspace.name_of(path)))
    if not real.is_relative_to(root):
        raise Forbidden(f"{path} leads outside the project. Use only the project's files.")
    if any(
        real.is_relative_to(own.resolve()) for own in call.configuration.folders.own if not root.is_relative_to(own)
    ):
        raise Forbidden(f"{path} is one of Stoker's own files. Leave it alone.")
    call.workspace.permitted(path)
    return call.workspace.permitted(str(real))


def writable(call: Call, path: str) -> str:
    name = readable(call, path)
    # Windows reads `.GIT. ` and `.git:stream` as `.git`.
    if _PROTECTED.intersection(part.partition(":")[0].rstrip(". ").lower() for part in Path(name).parts):
        raise Forbidden(f"{name} belongs to version control or to Stoker's settings. Ask the user to change it.")
    return name
