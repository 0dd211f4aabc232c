"""What a name means in a file: its own declarations, its imports, and whatever those export in turn."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from stoker.code import Import, Outline, language_named
from stoker.code.declarations import Declarations, Declared
from stoker.code.imports.modules import module_files, package_mates
from stoker.code.terms import Field, key
from stoker.index.analysis import DEFINES_TYPE
from stoker.index.view import ProjectView

if TYPE_CHECKING:
    from stoker.index.tables import Tables

_DEEPEST = 8
_MOST_HEADERS = 150


class Module(NamedTuple):
    name: str
    files: tuple[str, ...]
    """Empty for a library's."""
    importer: str = ""


Meaning = Declared | Module


class Names:
    """Answers are remembered, so make a new one when the project or the file changes."""

    def __init__(self, view: ProjectView, path: str, outline: Outline) -> None:
        """`outline` is that of the file being worked on, which may differ from the indexed one."""
        self.view, self._own = view, {path: Declarations(path, outline)}
        self.family = lru_cache(maxsize=None)(self._family)
        self.look_up = lru_cache(maxsize=None)(self._look_up)
        self.open_scope = lru_cache(maxsize=None)(self._open_scope)
        self.files_with = lru_cache(maxsize=None)(self._files_with)

    def declarations(self, path: str) -> Declarations:
        return self._own.get(path) or self.view.declarations(path)

    def outline(self, path: str) -> Outline:
        return self.declarations(path).outline

    def _family(self, path: str) -> str:
        language = language_named(self.outline(path).language)
        return language.family if language else ""

    def module(self, path: str, name: str) -> Module:
        return Module(name, tuple(module_files(self.view.layout, self.family(path), path, name)), path)

    def targets(self, path: str, statement: Import) -> list[str]:
        """The files that an import leads to: where its names are declared, or else its module's."""
        files: list[str] = []
        for name, _ in statement.names:
            meaning = self._imported(path, statement, name, 0)
            files += [meaning.path] if isinstance(meaning, Declared) else meaning.files if meaning else ()
        if not statement.names and self.family(path) == "csharp" and (aliased := self._csharp_type(path, statement)):
            return [aliased.path]
        module = self.module(path, statement.module).files
        return list(dict.fromkeys(files or (module if len(module) == 1 or not statement.names else ())))

    def member(self, module: Module, name: str, depth: int = 0) -> Meaning | None:
        """What a module exports under a name, its own or handed on from another."""
        if depth > _DEEPEST:
            return None
        for path in self._worth_reading(module.files, name) if len(module.files) > 1 else module.files:
            default = self.outline(path).default_export
            if found := self._in_file(path, default if name == "default" and default else name, depth + 1):
                return found
        separator = {"python": "" if module.name.endswith(".") else ".", "rust": "::"}.get(self.family(module.importer))
        if separator is not None:
            inner = self.module(module.importer, f"{module.name}{separator}{name}")
            return inner if inner.files and inner.files != module.files else None
        return None

    def exports(self, module: Module, depth: int = 0) -> Iterator[Declared]:
        """Every declaration that a module offers."""
        for path in module.files if depth <= _DEEPEST // 2 else ():
            for declarations in self.declarations(path).top_level.values():
                yield from declarations
            for statement in self.outline(path).imports:
                if not (statement.reexport or path.endswith("__init__.py")):
                    continue
                if statement.wildcard and not statement.alias:
                    yield from self.exports(self.module(path, statement.module), depth + 1)
                meanings = (
                    self._imported(path, statement, name, depth) for name, local in statement.names if name == local
                )
                yield from (meaning for meaning in meanings if isinstance(meaning, Declared))

    def static_owner(self, path: str, statement: Import) -> Declared | None:
        """The class whose members a Java or C# import brings in."""
        if self.family(path) == "csharp":
            return self._csharp_type(path, statement)
        name, files = statement.module.rpartition(".")[2], self.module(path, statement.module).files
        return next((found for file in files for found in self.declarations(file).named(name) if found.is_type), None)

    def _look_up(self, path: str, name: str) -> Meaning | None:
        """A name used at the top level of a file."""
        if found := self._in_file(path, name, 0):
            return found
        candidates = [
            declared
            for other in self._worth_reading(self.open_scope(path), name)
            for declared in self.declarations(other).top_level.get(name, ())
        ]
        with_body = (declared for declared in candidates if declared.symbol.children or declared.symbol.type)
        return next(with_body, None) or next(iter(candidates), None)

    def _open_scope(self, path: str) -> tuple[str, ...]:
        """The files whose declarations need no import by name: package mates, namespaces in use, included headers."""
        family, outline = self.family(path), self.outline(path)
        files = dict.fromkeys(package_mates(self.view.layout, family, path, outline.package))
        importers = [path]
        for importer in importers:
            for statement in self.outline(importer).imports:
                if statement.wildcard and not statement.reexport and not statement.static and not statement.alias:
                    fresh = [file for file in self.module(importer, statement.module).files if file not in files]
                    files |= dict.fromkeys(fresh)
                    if family == "c" and len(files) < _MOST_HEADERS:
                        importers += fresh
        files.pop(path, None)
        return tuple(files)

    def _files_with(self, name: str, field: Field = Field.DEFINED, *, types_only: bool = False) -> tuple[str, ...]:
        """The file being worked on, and then the others that declare a name at any depth."""
        tables = self._tables
        chunks, ranks = tables.look_up(key(name, field))
        found = [tables.file_of(chunk).path for chunk in (chunks[ranks == DEFINES_TYPE] if types_only else chunks)]
        return tuple(dict.fromkeys([*self._own, *found]))

    @cached_property
    def _tables(self) -> "Tables":
        """Without the edits to the file being worked on, which would be analysed again at every key."""
        others = {path: file for path, file in self.view.open_files.items() if path not in self._own}
        return ProjectView(self.view.snapshot, others).tables

    def _worth_reading(self, files: Sequence[str], name: str) -> list[str]:
        defining = set(self.files_with(name))
        return [path for path in files if path in defining]

    def _in_file(self, path: str, name: str, depth: int) -> Meaning | None:
        imports = self.outline(path).imports
        for statement in imports:  # first, since `const x = require(…)` is a declaration too
            for original, local in statement.names:
                if local == name and (found := self._imported(path, statement, original, depth)):
                    return found
            if found := self._module_named(path, statement, name):
                return found
        if declarations := self.declarations(path).top_level.get(name):
            return declarations[0]
        for statement in imports:
            if statement.static and statement.wildcard:
                found = self._imported(path, statement, name, depth)
            elif statement.wildcard and not statement.alias and self.family(path) in ("python", "javascript", "rust"):
                found = self.member(self.module(path, statement.module), name, depth)
            else:
                continue
            if found:
                return found
        return None

    def _module_named(self, path: str, statement: Import, name: str) -> Meaning | None:
        family = self.family(path)
        if family == "python" and statement.alias == statement.module and statement.alias.partition(".")[0] == name:
            return self.module(path, name)
        if family == "go" and not statement.alias:
            module = self.module(path, statement.module)
            package = self.view.layout.package_of(module.files[0]) if module.files else module.name.rpartition("/")[2]
            return module if package == name else None
        if statement.alias != name:
            return None
        module = self.module(path, statement.module)
        if family == "csharp":
            return self._csharp_type(path, statement) or module
        is_whole_export = family == "javascript" and "require" in statement.text and module.files
        return (self.member(module, "default") if is_whole_export else None) or module

    def _imported(self, path: str, statement: Import, name: str, depth: int) -> Meaning | None:
        module, family = self.module(path, statement.module), self.family(path)
        if family == "csharp" or (family == "java" and statement.module.rpartition(".")[2][:1].isupper()):
            owner = self.static_owner(path, statement)
            return owner.child(name) if owner else None
        if family == "java":
            module = self.module(path, f"{statement.module}.{name}") if name[:1].isupper() else module
            return self.member(module, name, depth) or self.member(self.module(path, statement.module), name, depth)
        found = self.member(module, name, depth)
        if found is None and family == "javascript" and module.files:
            whole = self.member(module, "default", depth)  # `module.exports = {…}`, or a class with static members
            if isinstance(whole, Declared):
                return whole.child(name)
            return module if name == "default" else None
        return found

    def _csharp_type(self, path: str, statement: Import) -> Declared | None:
        namespace, _, name = statement.module.rpartition(".")
        found = self.member(self.module(path, namespace), name) if statement.static or statement.alias else None
        return found if isinstance(found, Declared) else None
