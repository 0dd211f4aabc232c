"""A whole project from one string."""

import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

CURSOR = "‸"


@dataclass
class Project:
    root: Path
    cursor: dict = field(default_factory=dict)
    """The `path` and `range` of the marked cursor or selection, ready to go into a request."""

    def write(self, description):
        """`//- path` starts a file. One `‸` marks the cursor, and two a selection."""
        _, *pieces = re.split(r"(?m)^//- (.+)\n", textwrap.dedent(description).lstrip("\n"))
        for name, text in zip(pieces[::2], pieces[1::2], strict=True):
            if CURSOR in text:
                self.cursor = {"path": name, "range": marked_range(text)}
            self.save(name, text.replace(CURSOR, "").encode())
        return self

    def save(self, name, data):
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data.encode() if isinstance(data, str) else data)
        return file


def marked_range(text):
    positions = []
    for mark in re.finditer(CURSOR, text):
        before = text[: mark.start()].replace(CURSOR, "")
        column = len(before.rpartition("\n")[2].encode("utf-16-le")) // 2
        positions.append({"line": before.count("\n"), "character": column})
    return [positions[0], positions[-1]]


def typed(path, text):
    """The fields of a request about an editor's unsaved text, with its cursor marked."""
    return {"path": path, "content": text.replace(CURSOR, ""), "range": marked_range(text)}
