"""Leaving ignored files out of a diff that a user piped or pasted.

The text may hold more than the diff, and the diff may be cut off or in any format, so only its headings are relied on.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from stoker.base.errors import BadRequest
from stoker.base.process import TERMINAL_CODE
from stoker.index.project import Project
from stoker.workspace.changes.from_diff import HUNK_HEADER, unquoted_path
from stoker.workspace.git import repository_root
from stoker.workspace.workspace import Workspace

_HEADING = re.compile(r"(?P<margin>[ \t|>/\\]*)(?:diff (?=-)(?:-r \w{12,40} |-\S+ )*|Index: )(?P<names>.+)")
_OLD_NAME = re.compile(r"(?P<margin>[ \t|>]*)(?:---|\*\*\*) (?!\d+(?:,\d+)? [-*]{4}$)\S")
_NAME = re.compile(r"(?:---|\+\+\+|\*\*\*|(?:rename|copy) (?:from|to)) ([^\t]+)")
_COMMIT = re.compile(r"[ |*]*(?:commit|From) [0-9a-f]{40}\b")


@dataclass
class _PastedSection:
    """One file's part of a diff, or else the text between two."""

    margin: int = 0
    """Of a diff that is quoted, or drawn beside a graph of commits."""
    names: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    has_old_name: bool = False


def without_ignored_files(project: Project, text: str) -> str:
    """Also without colours and other terminal codes, which would only cost tokens."""
    kept, left_out = list[str](), dict[str, None]()
    for section in _sections(TERMINAL_CODE.sub("", text).split("\n")):
        if name := _ignored_name(section.names, project.workspace, project.configuration.working_folder):
            left_out[name] = None
            kept.append(f"(The changes to {name} are left out.)")
        else:
            kept += section.lines
    if left_out:
        project.notify(f"Ignored files are left out of the diff: {', '.join(left_out)}.")
    return "\n".join(kept)


def _sections(lines: list[str]) -> Iterator[_PastedSection]:
    plain = [line.rstrip("\r").removeprefix("\ufeff") for line in lines]
    section, old, new, is_counted = _PastedSection(), 0, 0, False
    for line, whole, following in zip(lines, plain, [*plain[1:], ""], strict=True):
        body = whole[section.margin :]
        mark = body[:1] or " "
        if (old > 0 or new > 0) and mark in " +-\\":
            old, new = old - 1 if mark in " -" else old, new - 1 if mark in " +" else new
            section.lines.append(line)
            continue
        if old or new:  # a diff by words, or an edited one: only the next heading ends it
            old, new, is_counted = 0, 0, False
        heading, naming = _HEADING.match(whole), _OLD_NAME.match(whole)
        naming = naming if naming and following[len(naming["margin"]) :].startswith(("+++ ", "--- ")) else None
        is_after = _COMMIT.match(whole) or (is_counted and mark not in " +-\\@")
        if heading or (naming and (section.has_old_name or not section.names)) or is_after:
            yield section
            start = heading or naming
            section, is_counted = _PastedSection(len(start["margin"]) if start else 0), False
            body = whole[section.margin :]
        section.lines.append(line)
        section.has_old_name |= bool(naming)
        if heading:
            names = heading["names"]
            section.names += [names] if body.startswith("Index") else _two_names(names)
        elif (naming or section.names) and (named := _NAME.match(body)):
            section.names.append(named[1].rstrip())
        elif section.names and (hunk := HUNK_HEADER.match(body)):
            old, new, is_counted = int(hunk[2] or 1), int(hunk[4] or 1), True
    yield section


def _two_names(names: str) -> list[str]:
    """Either may hold spaces. Unless the file was renamed, they are equally long."""
    middle = len(names) // 2
    return [names[:middle], names[middle + 1 :]] if names[middle] == " " else [names, *names.split()[-2:]]


def _ignored_name(names: list[str], workspace: Workspace, folder: Path) -> str | None:
    """A name may have a prefix such as `a/`. It may start at the project, its repository or the working folder."""
    root = workspace.root
    top = (repository_root(root) or root) if names else root
    for name in dict.fromkeys(map(unquoted_path, names)):
        for spelling in filter(None, (name.partition("/")[2] if name[:1] != "/" else "", name)):
            for base in dict.fromkeys((root, top, folder)):
                try:
                    path = workspace.name_of(str(base / spelling))
                    if workspace.ignore.reason(root / path):
                        return path
                except (OSError, BadRequest):  # no file can have that name
                    continue
    return None
