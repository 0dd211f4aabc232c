"""The description of a language: some facts, two queries, and hooks for what queries cannot say."""

from collections.abc import Iterable
from typing import NamedTuple

from tree_sitter import Node

from stoker.code.declaration import Declaration, DeclaredFile
from stoker.code.nodes import field, flat, parts, text
from stoker.code.symbols import Import, Parameter


class BoundName(NamedTuple):
    name: str
    position: int = 0
    member: str = ""
    """The member of the value that the name takes, as in `{member: name} = value`."""


class Language:
    name: str
    family: str
    """Languages of one family can import each other."""
    extensions: tuple[str, ...]
    aliases: tuple[str, ...] = ()
    """What editors and Markdown fences call it."""
    line_comment: str = "//"
    self_names: tuple[str, ...] = ("this",)
    implicit_self: bool = False
    """Members can be used without a receiver."""
    indent_blocks: bool = False
    keywords: frozenset[str]

    grammar: str
    """The function that gives the grammar, as `module:function`."""
    queries: tuple[str, ...]
    """The stems of its files in `languages/queries`."""
    function_nodes: frozenset[str]
    """The node types that have parameters and locals."""
    result_field: str = "type"
    """The grammar's field for a function's return type."""
    inferred_types: frozenset[str] = frozenset()
    """What stands in the place of a type that is left to the compiler."""
    literals: str = r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|'(?:\\.[^'\n]{0,8}|[^'\\\n])'"""
    """A regular expression for comments and strings, whose brackets do not count."""
    newer_syntax: tuple[tuple[str, str], ...] = ()
    """Patterns for valid code that the grammar does not know, each with a replacement that it does. No line moves."""

    def __repr__(self) -> str:
        return f"<Language {self.name}>"

    def dialect(self, text: str) -> "Language":
        """The description that suits this text, where the file's name does not settle it."""
        return self

    def mask(self, source: bytes) -> bytes:
        """Blank out what the grammar cannot read. Every byte and line must keep its place."""
        return source

    def describe(self, declaration: Declaration) -> bool:
        """Complete a symbol: visibility, supertypes and the like. False drops it."""
        return True

    def imports(self, node: Node) -> Iterable[Import]:
        """What a node captured as `@import` brings in. The caller fills in the line and the text."""
        return ()

    def parameters(self, node: Node) -> list[Parameter]:
        """Read a parameter list."""
        return [Parameter(text(field(part, "name")), self.type_text(field(part, "type"))) for part in parts(node)]

    def type_text(self, node: Node | None) -> str:
        written = flat(node)
        return "" if written in self.inferred_types else written

    def declared_type(self, node: Node | None, target: Node) -> str:
        """A local's type, for languages in which the declared name carries a part of it."""
        return self.type_text(node)

    def initializer(self, declarator: Node) -> Node | None:
        return declarator.child_by_field_name("value")

    def bound_names(self, pattern: Node) -> list[BoundName]:
        """The names that the target of an assignment binds."""
        return [BoundName(text(pattern))]

    def finish(self, file: DeclaredFile) -> None:
        """Do what needs the whole file, such as adding implied members."""
