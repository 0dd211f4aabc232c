"""The project's types: what a written type means in a file, and all the members that it has."""

import posixpath
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from stoker.code import terms
from stoker.code.declarations import Declared
from stoker.code.imports.names import Meaning, Module, Names
from stoker.code.terms import Field
from stoker.code.types.values import Value, doubted, unwrapped
from stoker.code.types.written import TypeRef, read_type

Arguments = Mapping[str, Value | None]
"""What a generic type's parameters stand for."""

_DEEPEST = 10
_EMPTY_BASES = frozenset({"object", "Object", "ABC", "Generic", "Protocol", "Serializable", "Cloneable"})
_SURE_ANNOTATIONS = ("dataclass", "final", "total_ordering", "runtime_checkable")
# Lombok's, and other generators', whose members the outline does not list.
_GENERATING_ANNOTATIONS = ("Delegate", "Singular", "UtilityClass", "FieldNameConstants", "ExtensionMethod")


class Member(NamedTuple):
    declared: Declared
    depth: int = 0
    """How many supertypes up it is declared."""
    arguments: Arguments = {}


class Members(NamedTuple):
    by_name: dict[str, list[Member]]
    complete: bool
    """Nothing else can be a member, beyond what every object has."""


class Catalogue:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.members = lru_cache(maxsize=None)(self._members)

    def read(
        self, written: str, path: str, around: Declared | None, arguments: Arguments | None = None
    ) -> Value | None:
        """The meaning of a type that is written in a file, inside the declaration `around`."""
        return self._resolve(read_type(written), path, around, arguments or {}, 0) if written else None

    def find(self, name: str, path: str, around: Declared | None) -> Meaning | None:
        """A type, module or other top-level name as it is seen from a place."""
        for outer in around.outward() if around else ():
            scopes = [outer, *([owner] if (owner := self.owner_of(outer)) else [])]
            if nested := next((child for scope in scopes if (child := scope.child(name)) and child.is_type), None):
                return nested
        return self.names.look_up(path, name)

    def owner_of(self, declared: Declared) -> Declared | None:
        """The type of a member that is declared outside it."""
        name = declared.symbol.owner
        found = self.names.look_up(declared.path, name) or self.named_like(name, declared.path) if name else None
        return found if isinstance(found, Declared) else None

    def named_like(self, name: str, path: str) -> Declared | None:
        """The project's one type of this name, in any case or spelling."""
        wanted, family = terms.whole(name), self.names.family(path)
        found = [
            declared
            for file in self.names.files_with(wanted, Field.DEFINED_ANY_CASE, types_only=True)
            for declared in self.names.declarations(file).types.get(wanted, ())
            if declared.children and self.names.family(file) == family
        ]
        return found[0] if len({declared.symbol.name for declared in found}) == 1 and len(found) <= 2 else None

    def of_meaning(self, meaning: Meaning | None) -> Value | None:
        """A module, or a type or namespace as a thing in itself."""
        if isinstance(meaning, Module):
            return Value(meaning.name, module=meaning)
        return Value(meaning.symbol.name, meaning, static=True) if meaning else None

    def supertypes(self, value: Value) -> list[Value | None]:
        if not (declared := value.declared):
            return []
        arguments = _arguments_of(value)
        return [self.read(written, declared.path, declared.parent, arguments) for written in declared.symbol.supertypes]

    def _resolve(
        self, written: TypeRef | None, path: str, around: Declared | None, bound: Arguments, depth: int
    ) -> Value | None:
        if written is None or depth > _DEEPEST:
            return None
        first, *rest = written.path
        if first in bound and not rest:
            return bound[first]
        if any(first in outer.symbol.type_parameters for outer in (around.outward() if around else ())):
            return None
        meaning, certain = self.find(first, path, around), written.certain
        for name in rest:
            inner = self.names.member(meaning, name) if isinstance(meaning, Module) else meaning and meaning.child(name)
            meaning = inner or (None if isinstance(meaning, Module) else self.names.look_up(path, name))
            certain &= bool(inner)  # `library.Proxy` need not be the Proxy that this file imports
        if not isinstance(meaning, Declared) or not meaning.is_type:
            meaning, certain = self._unimported(written, path), False
        arguments = tuple(self._resolve(argument, path, around, bound, depth + 1) for argument in written.arguments)
        if meaning is None:
            return unwrapped(Value(written.path[-1], arguments=arguments), self.names.family(path))
        symbol = meaning.symbol
        if written.arguments and not symbol.type_parameters and self.names.family(path) == "javascript":
            picked = meaning.child(written.arguments[0].path[0]) if written.arguments[0] else None  # `Order["lines"]`
            return self._resolve(read_type(picked.symbol.type), picked.path, picked, {}, depth + 1) if picked else None
        if symbol.kind == "type" and not meaning.children and not self._additions(meaning):  # an alias
            target = read_type(symbol.type)
            if target and target.path[-1] == symbol.name:  # `typedef struct loop loop`
                return doubted(self.of_instance(self.named_like(symbol.name, path)))
            certain &= self.names.family(path) != "go"
            return doubted(self._resolve(target, meaning.path, meaning.parent, {}, depth + 1), certain)
        return Value(symbol.name, meaning, arguments, exact=certain)

    @staticmethod
    def of_instance(declared: Declared | None) -> Value | None:
        return Value(declared.symbol.name, declared) if declared else None

    def _unimported(self, written: TypeRef, path: str) -> Declared | None:
        """A type that is only declared forward, or named in a comment; unless it is imported from a library."""
        imports = self.names.outline(path).imports
        brought_in = (name for item in imports for name in (item.alias, *(local for _, local in item.names)))
        name = written.path[-1]
        if self.names.family(path) in ("java", "go") or written.path[0] in ("std", *brought_in):
            return None
        found = self.named_like(name, path)
        return found if found and found.symbol.name == name else None

    def _members(self, value: Value, depth: int = 0) -> Members:
        found: dict[str, list[Member]] = {}
        if value.module:
            for declared in self.names.exports(value.module):
                found.setdefault(declared.symbol.name, []).append(Member(declared))
            return Members(found, self._is_plain_module(value.module))
        if not value.declared or depth > _DEEPEST:
            return Members(found, value.name in _EMPTY_BASES)
        arguments = _arguments_of(value)
        parts = [value.declared, *self._other_parts(value.declared)]
        for declared in [*(child for part in parts for child in part.children), *self._additions(value.declared)]:
            if declared.symbol.kind != "constructor":
                found.setdefault(declared.symbol.name, []).append(Member(declared, depth, arguments))
        complete = self._is_plain_type(value.declared)
        for parent in (parent for part in parts for parent in self.supertypes(value._replace(declared=part))):
            inherited = self.members(parent, depth + 1) if parent else Members({}, False)
            complete &= inherited.complete and bool(parent and parent.exact)
            found = found | {name: found.get(name, []) + members for name, members in inherited.by_name.items()}
        return Members(found, complete and not found.keys() & {"__getattr__", "__getattribute__", "operator->"})

    def _additions(self, declared: Declared) -> list[Declared]:
        """Members declared outside their type: Go's and Rust's methods, C#'s extensions, a prototype's functions."""
        family, name = self.names.family(declared.path), declared.symbol.name
        if family in ("java", "python", "c"):
            return []
        folder = posixpath.dirname(declared.path)
        files = self.names.files_with(name, Field.OWNER) if family != "javascript" else [declared.path]
        files = [file for file in files if family != "go" or posixpath.dirname(file) == folder]
        return [other for file in files for other in self.names.declarations(file).all if other.symbol.owner == name]

    def _other_parts(self, declared: Declared) -> Iterator[Declared]:
        """Of a partial class, a namespace or an interface that is opened again."""
        symbol = declared.symbol
        is_spread = symbol.kind == "namespace" or "partial " in symbol.signature
        for file in self.names.files_with(symbol.name) if is_spread else [declared.path]:
            for other in self.names.declarations(file).named(symbol.name):
                is_sibling = is_spread or (other.parent is declared.parent and other.is_type)
                if other is not declared and is_sibling and other.children:
                    yield other

    def _is_plain_type(self, declared: Declared) -> bool:
        """Whether its declaration tells all: no macro, decorator or convention of the language adds members."""
        symbol, family = declared.symbol, self.names.family(declared.path)
        if symbol.kind not in ("class", "interface", "struct", "record") or family == "rust":
            return symbol.kind == "type" and family == "go" and not symbol.type[:1].isupper() and "." not in symbol.type
        annotations = [
            text.partition("(")[0] for part in (declared, *declared.children) for text in part.symbol.annotations
        ]
        if family == "python":
            own = [text.partition("(")[0] for text in symbol.annotations]
            has_metaclass = "metaclass" in symbol.signature.replace("metaclass=ABCMeta", "")
            return not has_metaclass and all(text.endswith(_SURE_ANNOTATIONS) for text in own)
        if family == "javascript":  # JavaScript's objects gain members as they go; TypeScript's may not
            return self.names.outline(declared.path).language in ("typescript", "tsx") and not symbol.annotations
        if family == "c":
            return bool(declared.children or symbol.supertypes) and not self._has_macro(declared)
        return not any(text.endswith(_GENERATING_ANNOTATIONS) for text in annotations)

    def _has_macro(self, declared: Declared) -> bool:
        lines = self.names.view.lines(declared.path)[declared.symbol.start_line : declared.symbol.end_line]
        heads = (line.strip().partition("(")[0].rstrip(";") for line in lines)
        return any((head.isupper() and head.isidentifier()) or head.startswith("using ") for head in heads)

    def _is_plain_module(self, module: Module) -> bool:
        """Go's packages are what their files say. Other modules may export in ways that no outline shows."""
        return bool(module.files) and self.names.family(module.files[0]) == "go"


def _arguments_of(value: Value) -> Arguments:
    parameters = value.declared.symbol.type_parameters if value.declared else []
    return dict.fromkeys(parameters) | dict(zip(parameters, value.arguments, strict=False))
