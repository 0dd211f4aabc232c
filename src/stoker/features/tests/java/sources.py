"""Finding the project's classes by name, as a compiler does on its source path. It needs no index."""

import time
from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from stoker.base.errors import StokerError
from stoker.base.textfile import TextFile, read_text
from stoker.call import Call
from stoker.code import Parsed, TooDeepError, parse
from stoker.code.languages.java.syntax import Java
from stoker.features.tests.java.declarations import Class, Unit, read_unit
from stoker.features.tests.java.implied import add_implied
from stoker.workspace.workspace import Workspace

_MOST_UNITS = 3000
_TRUSTED_SECONDS = 3
_MODULE_DEPTH = 4
_NEVER_MODULES = frozenset({"src", "target", "build", "node_modules"})


def parse_java(text: str) -> Parsed:
    return parse(text, Java())


def unit_of(parsed: Parsed, *, with_bodies: bool = False) -> Unit:
    unit = read_unit(parsed, with_bodies=with_bodies)
    add_implied(unit, parsed)
    return unit


class _Memory:
    """What a workspace keeps between requests. `moment` changes every few seconds, and renews what depends on it."""

    def __init__(self, workspace: Workspace) -> None:
        self.unit = lru_cache(_MOST_UNITS)(lambda file, stamp: unit_of(parse_java(read_text(Path(file)).text)))
        self.is_ignored = lru_cache(_MOST_UNITS)(lambda file, moment: bool(workspace.ignore.reason(Path(file))))
        self.roots = lru_cache(1)(lambda moment: list(_source_roots(workspace.root, _MODULE_DEPTH)))
        self.folders = lru_cache(_MOST_UNITS)(self._folders)

    def _folders(self, package: str, own_root: str, moment: Hashable) -> list[Path]:
        roots = dict.fromkeys([own_root, *self.roots(moment)])
        with suppress(OSError):  # such as a name that is too long
            return [folder for root in roots if (folder := Path(root, *package.split("."))).is_dir()]
        return []


class Sources:
    """The project as one request sees it from one file."""

    def __init__(self, call: Call, path: str, unit: Unit) -> None:
        self.unit, self._workspace = unit, call.workspace
        self._memory = call.workspace.kept(_Memory, call.workspace)
        self._open = {str(call.workspace.root / name): file for name, file in call.open_documents.items()}
        self._moment: Hashable = time.monotonic() // _TRUSTED_SECONDS
        self._found = {(unit.package, name): found for name, found in unit.classes.items()}
        self._absent: set[tuple[str, str]] = set()
        self._folder = (call.workspace.root / path).parent
        self._root = str(self._folder)[: len(str(self._folder)) - len(unit.package)].rstrip("/\\")

    def find(self, package: str, name: str) -> Class | None:
        """A top-level class."""
        key = package, name
        if key not in self._found and key not in self._absent:
            folders = self._memory.folders(package, self._root, self._moment)
            for folder in dict.fromkeys([self._folder, *folders]) if package == self.unit.package else folders:
                unit = self._read(folder / f"{name}.java")
                if unit and unit.package == package and name in unit.classes:
                    self._found = {(package, each): found for each, found in unit.classes.items()} | self._found
                    break
            else:
                self._absent.add(key)
        return self._found.get(key)

    def _read(self, file: Path) -> Unit | None:
        with suppress(OSError, UnicodeError, StokerError, TooDeepError, RecursionError):
            opened = self._open.get(str(file))
            status = None if opened else file.stat()
            if self._memory.is_ignored(str(file), self._moment):
                return None
            if opened:
                return unit_of(parse_java(TextFile.of(opened.content).text))
            return self._memory.unit(str(file), status and (status.st_mtime_ns, status.st_size))
        return None


def _source_roots(folder: Path, depth: int) -> Iterator[str]:
    if (folder / "src/main/java").is_dir():
        yield str(folder / "src/main/java")
    with suppress(OSError):
        for entry in sorted(folder.iterdir()) if depth else ():
            if "." not in entry.name[:1] and entry.suffix != ".java" and entry.name not in _NEVER_MODULES:
                yield from _source_roots(entry, depth - 1) if entry.is_dir() and not entry.is_symlink() else ()
