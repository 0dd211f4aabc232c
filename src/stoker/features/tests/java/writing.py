"""The names in a test file: its imports, and each method's variables."""

import re
from collections.abc import Iterable
from itertools import pairwise

from stoker.code.languages.java.syntax import Java
from stoker.features.tests.java.declarations import Method
from stoker.features.tests.java.resolving import Resolver
from stoker.features.tests.java.types import Type, named

# A variable of such a name would hide the package in a qualified name.
_TAKEN = Java.keywords | {"_", "java", "javax", "org", "com", "mocks"}
_LONGEST_NESTED = 30  # beyond which it is imported by its own name
_WIDTH = 108  # and the indent of a method's body
_BRACKETS_AND_COMMAS = re.compile(r'"[^"]*"|->|, |[(){}<>]')


class Imports:
    """The first class to want a simple name gets it, and any other is written in full."""

    def __init__(self, resolver: Resolver, test_class: str) -> None:
        self._resolver = resolver
        self._packages = dict.fromkeys((test_class, *resolver.sources.unit.classes), resolver.package)
        self._statics: dict[str, str] = {}
        self._on_demand = False

    def write(self, type: Type) -> str:
        if type.kind == "wildcard":
            return " ".join([type.name, *map(self.write, type.arguments)])
        arguments = f"<{', '.join(map(self.write, type.arguments))}>" if type.arguments else ""
        return self._name(type) + arguments + "[]" * type.dimensions

    def type(self, qualified: str) -> str:
        return self._name(named(qualified))

    def static(self, qualified: str) -> str:
        owner, _, name = qualified.rpartition(".")
        return name if self._statics.setdefault(name, owner) == owner else f"{self.type(owner)}.{name}"

    def statements(self) -> str:
        implicit = ("java.lang", self._resolver.package, "*")
        lines = {f"{package}.{name}" for name, package in self._packages.items() if package not in implicit}
        lines |= {f"static {owner}.{name}" for name, owner in self._statics.items()}
        for each in self._resolver.sources.unit.imports if self._on_demand else ():
            if each.wildcard and not each.module.startswith("lombok"):
                lines.add(f"{'static ' * each.static}{each.module}.*")
        groups = ([line for line in sorted(lines) if line.startswith("static ") == wanted] for wanted in (True, False))
        return "\n\n".join("\n".join(f"import {line};" for line in group) for group in groups if group)

    def _name(self, type: Type) -> str:
        top = type.name.partition(".")[0]
        if type.kind == "doubtful" and not any(each.wildcard for each in self._resolver.sources.unit.imports):
            return f"{self.type(type.package)}.{type.name}"
        if type.kind in ("on demand", "doubtful"):
            self._on_demand = True
            self._packages.setdefault(top, "*")
        if type.kind != "class":
            return type.name
        if len(type.name) > _LONGEST_NESTED and type.package and type.simple not in (top, "Builder"):
            outer = type.qualified.rpartition(".")[0]
            if self._resolver.declared(type) and self._packages.setdefault(type.simple, outer) == outer:
                return type.simple
        is_hidden = type.package == "java.lang" and self._resolver.sources.find(self._resolver.package, top)
        is_ours = not is_hidden and self._packages.setdefault(top, type.package) == type.package
        return type.name if is_ours else type.qualified


class Block:
    """The statements of one method."""

    def __init__(self, fields: Iterable[str] = ()) -> None:
        self.lines: list[str] = []
        self.names = set(fields)
        self.mocks: dict[str, Type] = {}
        """The variables that hold one."""
        self.throws = ""

    def name(self, wanted: str) -> str:
        name, number = wanted, 1
        while name in self.names or name in _TAKEN:
            number += 1
            name = f"{wanted}{number}"
        self.names.add(name)
        return name

    def may_throw(self, what: str = "Exception") -> None:
        self.throws = max(self.throws, what)  # Throwable sorts last

    def calls(self, resolver: Resolver, method: Method) -> None:
        for written in method.throws:
            thrown = resolver.erasure(resolver.resolve(written, method), method)
            root = next((above for above, source in resolver.ancestry(thrown) if source is None), thrown)
            self.may_throw("Exception" if root.name.endswith(("Exception", "Error")) else "Throwable")


def wrapped(lines: list[str]) -> list[str]:
    return [piece for line in lines for piece in _broken(line)]


def _broken(statement: str) -> list[str]:
    """A long statement, broken after the commas of its first call that has any, or else between chained calls."""
    indent = " " * (len(statement) - len(statement.lstrip()) + 8)
    depth, start, pieces, links = 0, 0, list[str](), [0]
    for token in _BRACKETS_AND_COMMAS.finditer(statement) if len(statement) > _WIDTH else ():
        depth += (token[0] in "({<") - (token[0] in ")}>")
        if token[0] == "(" and depth == 1:
            start, pieces = token.end(), [statement[: token.end()]]
        elif token[0] == ", " and depth == 1 and pieces:
            pieces.append(statement[start : token.start() + 1])
            start = token.end()
        elif token[0] == ")" and depth == 0:
            if len(pieces) > 1:
                return [pieces[0], *(indent + piece for piece in (*pieces[1:], statement[start:]))]
            pieces = []
            links += [token.end()] if statement.startswith(".", token.end()) else []
    return [indent * bool(start) + statement[start:end] for start, end in pairwise([*links, len(statement)])]


def variable_for(type: Type) -> str:
    """`URLReader` gives `urlReader`."""
    name = re.sub(r"^[A-Z]+?(?=[A-Z][a-z]|[^A-Z]|$)", lambda found: found[0].lower(), type.simple)
    return f"a{capitalised(name)}" if name in _TAKEN or name == type.simple else name


def capitalised(name: str) -> str:
    return name[:1].upper() + name[1:]
