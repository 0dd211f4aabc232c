"""A test file as its parts: imports, tests, the groups around them, and helpers."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from tree_sitter import Node

from stoker.code.nodes import text

Kind = Literal["header", "import", "test", "group", "namespace", "helper", "ending"]
"""A `header` stays first and an `ending` last."""


class ImportedName(NamedTuple):
    """One name of an import. Those with the same `head` and `tail` can share a statement."""

    head: str
    name: str = ""
    """What it binds. Empty if that cannot be told."""
    part: str = ""
    tail: str = ""

    @property
    def meaning(self) -> tuple[str, str]:
        """Whatever its quotes, its semicolon and a script's extension are."""
        return self.name, re.sub(r"""\.[cm]?[jt]sx?(?=["'])|[\s;"']""", "", self.head + self.tail)


class Item(NamedTuple):
    kind: Kind
    node: Node
    label: Node | str = ""
    """Its name. With none, it is known by its text."""
    body: Node | None = None
    children: tuple["Item", ...] = ()
    imported: tuple[ImportedName, ...] = ()

    @property
    def name(self) -> str:
        return text(self.label) if isinstance(self.label, Node) else self.label or self.words

    @property
    def identifier(self) -> str:
        """Its name as code uses it, less what tells overloads apart."""
        return self.name.partition("/")[0].partition("(")[0]

    @property
    def text(self) -> str:
        return text(self.node)

    @property
    def words(self) -> str:
        return " ".join(self.text.split())

    @property
    def first_node(self) -> Node:
        """With the comments that stand on their own lines right above it."""
        node = self.node
        while (above := node.prev_sibling) and "comment" in above.type:
            earlier = above.prev_sibling
            if above.end_point.row + 1 < node.start_point.row or (
                earlier and earlier.end_point.row == above.start_point.row and earlier.end_point.column
            ):
                break
            node = above
        return node


def of_kind(items: Iterable[Item], kind: Kind) -> Iterator[Item]:
    for item in items:
        if item.kind == kind:
            yield item
        yield from of_kind(item.children, kind)


def imports_in(items: Iterable[Item]) -> list[ImportedName]:
    return [one for item in of_kind(items, "import") for one in item.imported]


def flattened(items: Iterable[Item]) -> list[Item]:
    """As if there were no namespaces."""
    return [one for item in items for one in (flattened(item.children) if item.kind == "namespace" else [item])]
