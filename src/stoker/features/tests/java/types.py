"""Java's types as values."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

PRIMITIVES = frozenset({"boolean", "byte", "char", "short", "int", "long", "float", "double", "void"})

Kind = Literal["written", "primitive", "class", "variable", "wildcard", "on demand", "doubtful"]
"""`written` is not resolved yet. `on demand` comes from one of its file's `.*` imports, of a library. `doubtful` may
also be a member of a library's class that is inherited, and so be out of a test's reach."""

_NOISE = re.compile(r'(?s)/\*.*?\*/|//[^\n]*|@[\w.]+\s*(\((?:"[^"]*"|[^()"]|\([^()]*\))*\))?')
_TOKEN = re.compile(r"\.\.\.|[\w$]+|[<>?,.\[]")


class Type(NamedTuple):
    kind: Kind
    name: str
    """Without its package, as in `Map.Entry`. A wildcard's is `?`, `? extends` or `? super`."""
    package: str = ""
    """For `on demand` and `doubtful`, the class in which the name was written."""
    arguments: tuple["Type", ...] = ()
    dimensions: int = 0

    @property
    def qualified(self) -> str:
        return f"{self.package}.{self.name}" if self.package and self.kind == "class" else self.name

    @property
    def simple(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def raw(self) -> "Type":
        return self._replace(arguments=()) if self.arguments else self

    @property
    def element(self) -> "Type":
        return self._replace(dimensions=0)

    @property
    def is_primitive(self) -> bool:
        return self.kind == "primitive" and not self.dimensions

    def parts(self) -> Iterator["Type"]:
        yield self
        for argument in self.arguments:
            yield from argument.parts()

    def has(self, kind: Kind) -> bool:
        return any(part.kind == kind for part in self.parts())

    def bound(self, bindings: Mapping[str, "Type"]) -> "Type":
        """With these types in place of variables."""
        if not bindings:
            return self
        if self.kind == "variable" and self.name in bindings:
            chosen = bindings[self.name]
            return chosen._replace(dimensions=chosen.dimensions + self.dimensions)
        if self.arguments:
            return self._replace(arguments=tuple(argument.bound(bindings) for argument in self.arguments))
        return self


def named(qualified: str) -> Type:
    """A library's class. Its package ends where the capitals start."""
    found = re.fullmatch(r"((?:[^A-Z.][^.]*\.)*)(.+)", qualified)
    return Type("class", found[2], found[1][:-1]) if found else Type("class", qualified)


OBJECT, STRING = named("java.lang.Object"), named("java.lang.String")
VOID = Type("primitive", "void")


@lru_cache(maxsize=10_000)
def parse_type(written: str) -> Type:
    return _take_type(["", "", *_TOKEN.findall(_NOISE.sub(" ", written))[::-1]])


def _take_type(tokens: list[str]) -> Type:
    """`tokens` are reversed, over empty ones that are never taken."""

    def take(*wanted: str) -> str:
        return tokens.pop() if tokens[-1] and (not wanted or tokens[-1] in wanted) else ""

    if take("?"):
        word = take("extends", "super")
        return Type("wildcard", f"? {word}", arguments=(_take_type(tokens),)) if word else Type("wildcard", "?")
    names, arguments, dimensions = [], list[Type](), 0
    while True:
        names.append(take())
        arguments = []
        while take("," if arguments else "<"):
            arguments.append(_take_type(tokens))
        if arguments:
            take(">")
        if not take("."):
            break
    while take("[", "..."):
        dimensions += 1
    name = ".".join(names)
    return Type("primitive" if name in PRIMITIVES else "written", name, "", tuple(arguments), dimensions)
