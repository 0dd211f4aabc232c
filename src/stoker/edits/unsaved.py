"""The text that clients hold and have not saved. No write goes under it."""

import os
from collections.abc import Iterable
from pathlib import Path

from stoker.base.errors import Stale
from stoker.call import Call
from stoker.index.view import OpenFile


def check_saved(call: Call, paths: Iterable[str | Path], known_text: str | None = None) -> None:
    """Refuse if any client holds unsaved text for one of these files, other than the `known_text`."""
    if held := _open_files(call):
        targets = {_real(call.workspace.root / path): path for path in paths}
        for path, opened in held:
            if path in targets and opened.text != known_text and opened.is_unsaved(path):
                name = call.workspace.name_of(str(targets[path]))
                raise Stale(f"{name} has unsaved changes in an editor. It must be saved there first.")


def unsaved_files(call: Call) -> set[Path]:
    """The real paths of the files that any client holds with unsaved changes, in any project."""
    return {path for path, opened in _open_files(call) if opened.is_unsaved(path)}


def _open_files(call: Call) -> list[tuple[Path, OpenFile]]:
    """Clients may know one file through different projects and links."""
    held = call.engine.open_files()
    if call.sent_file:
        held.append((call.workspace.root / call.sent_file.path, call.sent_file))
    return [(_real(path), opened) for path, opened in held]


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
