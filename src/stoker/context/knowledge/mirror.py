"""Syncing a folder of plain text with a folder of documents."""

import os
from collections.abc import Iterator
from pathlib import Path

from stoker.base.errors import Forbidden, StokerError, TooLarge
from stoker.context.knowledge.documents import CONVERTED, text_of
from stoker.workspace.file_types import reason_to_skip
from stoker.workspace.ignore import IGNORE_FILES, MAX_FILES, IgnorePolicy


def mirror(source: Path, copy: Path) -> tuple[int, dict[str, str]]:
    """Gives the number of files in the copy, and why each other one is not. A copy has its original's time."""
    copy.mkdir(parents=True, exist_ok=True, mode=0o700)
    current: set[Path] = set()
    skipped = {}
    for count, (name, file, status) in enumerate(_files(source, copy)):
        if count == MAX_FILES:
            raise TooLarge(f"{source} has over {MAX_FILES:,} files. Add a folder within it.")
        is_converted = name.lower().endswith(CONVERTED)
        target = copy / (f"{name}.md" if is_converted else name)
        if not is_converted and (reason := reason_to_skip(name)):
            skipped[name] = reason
            continue
        try:
            if not target.is_file() or target.stat().st_mtime_ns != status.st_mtime_ns:
                text = text_of(file, name)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_text(text, "utf-8", "replace", newline="\n")
                os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
            current.add(target)
        except (StokerError, OSError) as error:
            skipped[name] = str(error)
    for old in sorted(copy.rglob("*"), reverse=True):
        if old.is_file() and old not in current:
            old.unlink()
        elif old.is_dir() and not any(old.iterdir()):
            old.rmdir()
    return len(current), skipped


def _files(source: Path, copy: Path) -> Iterator[tuple[str, Path, os.stat_result]]:
    if source.is_file():
        if reason := IgnorePolicy(source.parent).reason(source):
            raise Forbidden(f"{source} is ignored by {reason}, so it is not read. Add another file.")
        yield source.name, source, source.stat()
        return
    for name, status in IgnorePolicy(source).walk():
        file = source / name
        if status and file.name.lower() not in IGNORE_FILES and not file.is_relative_to(copy):
            yield name, file, status
