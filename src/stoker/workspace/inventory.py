"""A project's files, sorted by what a command may do with them: the user's own, private, build output, dependencies."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from posixpath import dirname
from typing import Literal

from stoker.base.errors import TooLarge
from stoker.code import language_of
from stoker.index.index import MAX_FILES
from stoker.workspace.ignore import SECRETS, Entry, IgnorePolicy

Kind = Literal["own", "private", "local", "output", "dependency", "repository"]
"""`private` is secret by its name or by .stokerignore. `local` is ignored by git, and no build is known to make it."""

BUILD_FILE = re.compile(r"pom\.xml|(build|settings)\.gradle(\.kts)?|package\.json|Cargo\.toml|.*\.csproj")

_SMALL_FILES, _SMALL_BYTES = 1000, 50 * 2**20
_REPOSITORY = re.compile(r"\.(git|hg|svn)")
_INSTALLED = re.compile(r"node_modules|site-packages|__pycache__|\.(gradle|tox|nox|mypy_cache|pytest_cache|ruff_cache)")
_DEPENDENCIES = re.compile(r"(?i)vendor|_?deps|third[_-]?party|bower_components|pods|\.(yarn|pnpm-store|mvn|eggs)")
_USUAL_OUTPUT = re.compile(r"target|build|dist|out|bin|obj")
_OUTPUT = re.compile(
    r"(?i)(.*[._-])?(target|build|dist|out(put)?|bin|obj|gen(erated)?|cache|cov(erage)?|reports?|results)([._-].*)?"
    r"|libs?|es|cjs|esm|classes|debug|release|packages|gradle|htmlcov|unpackage|_?site|.*\.egg-info"
    r"|\.(next|nuxt|svelte-kit|angular|vite|turbo|umi|kotlin|hypothesis)"
)
_GENERATED_FILE = re.compile(
    r"(?i).*\.(class|jar|war|[oad]|so(\.\d+)*|dylib|dll|exe|lib|py[cdi]|node|wasm|map|css|lock|log|tsbuildinfo|mk|cmake)"
    r"|.*-lock\.(json|yaml)|\.coverage.*|coverage\.\w+|\.\w+cache|\.flattened-pom\.xml|go\.work(\.sum)?|Makefile"
    r"|(mvn|gradle)w(\.\w+)?|\.(\w+-version|nvmrc|tool-versions|gitignore)"
)
_PERSONAL = re.compile(r"(?i)local|secret|private|credential|passw|key|conf|settings|env(?!\.d\.ts)")


@dataclass
class Inventory:
    root: Path
    kinds: dict[str, Kind] = field(default_factory=dict)
    """By their paths in the project. Of what is inside build output, only the private files are here."""
    statuses: dict[str, os.stat_result] = field(default_factory=dict)
    built: list[str] = field(default_factory=list)
    """The files inside build output."""
    ignored: list[str] = field(default_factory=list)
    """What the ignore policy keeps from a model, less what is inside such a folder."""
    closed: set[str] = field(default_factory=set)
    """The folders whose content is not listed in `kinds`."""

    def named(self, *kinds: Kind) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in kinds]


def take_inventory(policy: IgnorePolicy, private_folders: Collection[Path] = ()) -> Inventory:
    inventory, is_private = Inventory(policy.root), policy.privacy_test()
    entered: dict[str, Kind] = {"": "own"}
    for entry in policy.scan(lambda entry: entry.name in entered):
        name, outer = entry.name, entered[dirname(entry.name)]
        is_secret = bool(entry.ignored_by or outer != "own") and is_private(f"{name}/" if entry.is_folder else name)
        kind = _kind_of(entry, outer, is_secret)
        if entry.is_folder and Path(entry.found.path) in private_folders:
            kind = "private"
        elif entry.is_folder and (kind in ("own", "output") or kind == outer or _is_small_and_hidden(entry, kind)):
            entered[name] = kind
        if entry.is_folder and entered.get(name, "output") == "output":
            inventory.closed.add(name)
        if entry.ignored_by and outer == "own":
            inventory.ignored.append(name)
        if outer == kind == "output":
            inventory.built.append(name)
            continue
        with suppress(OSError):
            inventory.statuses[name], inventory.kinds[name] = entry.found.stat(follow_symlinks=False), kind
        if len(inventory.kinds) > MAX_FILES:
            raise TooLarge(f"{policy.root} has over {MAX_FILES:,} files, so no command is run. Start in one project.")
    return inventory


def folders_above(name: str) -> list[str]:
    return [name[:at] for at, letter in enumerate(name) if letter == "/"]


def _is_small_and_hidden(folder: Entry, kind: Kind) -> bool:
    """An ignored folder may hold any amount of data, so only a small one is listed."""
    if kind not in ("private", "local"):
        return False
    with suppress(OSError):
        sizes = [path.lstat().st_size for path in islice(Path(folder.found.path).rglob("*"), _SMALL_FILES)]
        return len(sizes) < _SMALL_FILES and sum(sizes) < _SMALL_BYTES
    return False


def _kind_of(entry: Entry, outer: Kind, is_secret: bool) -> Kind:
    name, path = entry.found.name, Path(entry.found.path)
    if outer in ("private", "local"):
        return outer
    if entry.ignored_by == SECRETS or name == ".stoker":
        return "private"
    if _REPOSITORY.fullmatch(name):
        return "repository" if outer == "own" else "output"
    is_folder = entry.is_folder or (entry.found.is_symlink() and path.is_dir())
    if is_folder and entry.ignored_by and (_INSTALLED.fullmatch(name) or (path / "pyvenv.cfg").is_file()):
        return "dependency"
    if outer == "output":  # a .stokerignore often names `target/` or `*.class`, as noise and not as secrets
        return "private" if entry.ignored_by and is_secret and not _GENERATED_FILE.fullmatch(name) else "output"
    if not entry.ignored_by:
        return "own"
    if is_secret:
        is_built = is_folder and _USUAL_OUTPUT.fullmatch(name) and any(map(BUILD_FILE.fullmatch, _names_beside(path)))
        return "output" if is_built else "private"
    if is_folder:
        return "dependency" if _DEPENDENCIES.fullmatch(name) else "output" if _OUTPUT.fullmatch(name) else "local"
    is_generated = _GENERATED_FILE.fullmatch(name) or (language_of(name) and not _PERSONAL.search(name))
    return "own" if is_generated or ("." not in name and os.access(path, os.X_OK)) else "local"


def _names_beside(path: Path) -> list[str]:
    return [other.name for other in path.parent.iterdir()]
