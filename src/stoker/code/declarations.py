"""A file's declarations, arranged for looking them up."""

from collections.abc import Iterator
from functools import cached_property

from stoker.code import TYPE_KINDS, Outline, Symbol
from stoker.code.terms import Field, key, whole


class Declared:
    """A symbol, and where it stands."""

    __slots__ = ("children", "parent", "path", "symbol")

    def __init__(self, path: str, symbol: Symbol, parent: "Declared | None" = None) -> None:
        self.path, self.symbol, self.parent = path, symbol, parent
        self.children = [Declared(path, child, self) for child in symbol.children]

    @property
    def is_type(self) -> bool:
        return self.symbol.kind in TYPE_KINDS

    @property
    def owner_name(self) -> str:
        """The type or object that this is a member of, if any."""
        is_member = self.parent and self.parent.symbol.kind != "namespace"
        return self.symbol.owner or (self.parent.symbol.name if self.parent and is_member else "")

    def child(self, name: str) -> "Declared | None":
        return next((child for child in self.children if child.symbol.name == name), None)

    def outward(self) -> Iterator["Declared"]:
        """This, and then each declaration around it."""
        declared: Declared | None = self
        while declared:
            yield declared
            declared = declared.parent


class Declarations:
    def __init__(self, path: str, outline: Outline | None) -> None:
        self.outline = outline or Outline("")
        self.roots = [Declared(path, symbol) for symbol in self.outline.symbols]

    @cached_property
    def all(self) -> list[Declared]:
        """The outermost first."""
        found = list(self.roots)
        for declared in found:
            found += declared.children
        return found

    @cached_property
    def top_level(self) -> dict[str, list[Declared]]:
        """By name, with namespaces opened. A type comes before anything else of its name, and a full one first."""
        found: dict[str, list[Declared]] = {}
        for declared in self.all:
            if not declared.owner_name:
                found.setdefault(declared.symbol.name, []).append(declared)
        for namesakes in found.values():
            namesakes.sort(key=lambda declared: (not declared.is_type, not declared.children))
        return found

    @cached_property
    def by_key(self) -> dict[int, list[Declared]]:
        """By the index's key for the name."""
        found: dict[int, list[Declared]] = {}
        for declared in self.all:
            found.setdefault(key(declared.symbol.name, Field.DEFINED), []).append(declared)
        return found

    @cached_property
    def types(self) -> dict[str, list[Declared]]:
        """By their names in any case or spelling."""
        found: dict[str, list[Declared]] = {}
        for declared in self.all:
            if declared.is_type:
                found.setdefault(whole(declared.symbol.name), []).append(declared)
        return found

    def named(self, name: str) -> list[Declared]:
        return self.by_key.get(key(name, Field.DEFINED), [])

    def around(self, line: int) -> Declared | None:
        """The innermost declaration that spans a line and can hold code."""
        found, level = None, self.roots
        while spanning := [
            declared
            for declared in level
            if declared.symbol.start_line <= line <= declared.symbol.end_line
            and not declared.symbol.implied
            and declared.symbol.kind != "field"
        ]:
            found = max(spanning, key=lambda declared: declared.symbol.end_line - declared.symbol.start_line)
            level = found.children
        return found
