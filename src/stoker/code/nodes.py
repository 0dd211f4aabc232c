"""Reading text and children out of syntax nodes. A missing node reads as empty."""

import re

from tree_sitter import Node

_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node is not None else ""


def flat(node: Node | None) -> str:
    """A node's text on one line."""
    return one_line(text(node)) if node is not None else ""


def one_line(source: str) -> str:
    """Collapse whitespace, and close up brackets that were broken over lines."""
    if "\n" not in source:
        return " ".join(source.split())
    joined = ""
    for line in filter(None, (" ".join(line.split()) for line in source.split("\n"))):
        if line[0] in ")]>":
            joined = joined.removesuffix(",")
        elif joined and joined[-1] not in "([<":
            joined += " "
        joined += line
    return joined


def clipped(node: Node | None, source: bytes, limit: int) -> str:
    """The start of a node's text on one line, at a cost that does not depend on the node's size."""
    if node is None:
        return ""
    start, end = node.byte_range
    head = one_line(source[start : min(end, start + 4 * limit)].decode(errors="ignore"))
    return head if len(head) <= limit and end - start <= 4 * limit else head[:limit] + "…"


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
