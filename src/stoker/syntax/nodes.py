"""Reading text and children out of syntax nodes. A missing node reads as empty."""

import re

from tree_sitter import Node

_BREAK_INSIDE_BRACKET = re.compile(r"(?<=[(\[<])\s*\n\s*|,?\s*\n\s*(?=[)\]>])")
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node is not None else ""


def flat(node: Node | None) -> str:
    """A node's text on one line."""
    return one_line(text(node))


def one_line(source: str) -> str:
    if "\n" in source:
        source = _BREAK_INSIDE_BRACKET.sub("", "\n".join(line.strip() for line in source.split("\n") if line.strip()))
    return " ".join(source.split())


def clipped(node: Node | None, source: bytes, limit: int) -> str:
    """The start of a node's text on one line, at a cost that does not depend on the node's size."""
    if node is None:
        return ""
    start, end = node.byte_range
    head = one_line(source[start : min(end, start + 8 * limit)].decode(errors="ignore"))
    return head if len(head) <= limit and end - start <= 8 * limit else head[:limit] + "…"


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node is not None else None


def parts(node: Node | None) -> list[Node]:
    """The named children, less comments."""
    return [part for part in node.named_children if not part.is_extra] if node is not None else []


def first_part(node: Node | None) -> Node | None:
    return next(iter(parts(node)), None)


def child(node: Node | None, *types: str) -> Node | None:
    """The first child of one of these types."""
    for candidate in node.children if node is not None else ():
        if candidate.type in types:
            return candidate
    return None


def unquoted(node: Node | None) -> str:
    return text(node).strip("\"'`<>")


def bare_type(written: str) -> str:
    """`*pkg.List[T]` and `a::List<T>` are both `List`."""
    names = re.findall(r"[\w$]+", re.split(r"(?<=\w)\s*[<\[]", written, maxsplit=1)[0])
    return names[-1] if names else ""


def blanked(source: bytes) -> bytes:
    """Spaces in place of all but the line ends."""
    return source.translate(_BLANKS)
