"""The comments and annotations of a file, and the declarations that they belong to."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from tree_sitter import Node

from stoker.code.nodes import flat, text

_MARKER = re.compile(r"\n[ \t]*(?:/\*+[!<]?|//[/!]?<?|#+:?|\*+) ?")
_XML_WRAPPERS = re.compile(r"</?(?:summary|remarks|para)>")


class CommentIndex:
    """What stands in and before declarations without being part of their signatures."""

    def __init__(self, source: bytes, comments: list[Node], annotations: list[Node]) -> None:
        self._source = source
        self._annotation_ids = {node.id for node in annotations}
        self._nodes = sorted(comments + annotations, key=lambda node: node.start_byte)
        self._starts = [node.start_byte for node in self._nodes]

    def before(self, start: int) -> tuple[list[Node], list[Node]]:
        """The doc comments and the annotations that lead up to an offset."""
        comments: list[Node] = []
        annotations: list[Node] = []
        for index in range(bisect_left(self._starts, start) - 1, -1, -1):
            node = self._nodes[index]
            if start - node.end_byte > 200:
                break
            gap = self._source[node.end_byte - 1 : start]  # some grammars count the line end into a comment
            if gap[1:].strip():
                break
            if node.id in self._annotation_ids:
                annotations.append(node)
            elif gap.count(b"\n") > 1 or self._follows_code(node) or (comments and self._is_block(node, comments[-1])):
                break
            else:
                comments.append(node)
            start = node.start_byte
        return comments[::-1], annotations[::-1]

    def trailing(self, end: int) -> list[Node]:
        """The comment that follows an offset on the same line, if any."""
        index = bisect_left(self._starts, end)
        if index == len(self._starts) or self._starts[index] - end > 80:
            return []
        node = self._nodes[index]
        adjacent = not self._source[end : node.start_byte].strip(b" \t,;")
        return [node] if adjacent and node.id not in self._annotation_ids else []

    def without(self, start: int, end: int) -> tuple[str, list[Node]]:
        """The text of a range less its remarks, and the annotations that open it."""
        first, last = bisect_left(self._starts, start), bisect_left(self._starts, end)
        if first == last:
            return self._source[start:end].decode(errors="replace"), []
        pieces: list[bytes] = []
        annotations: list[Node] = []
        for node in self._nodes[first:last]:
            if node.start_byte >= start:
                pieces.append(self._source[start : node.start_byte])
                start = node.end_byte
                if node.id in self._annotation_ids:
                    if self._source.startswith(b" ", start):
                        start += 1
                    if not any(b"(" in piece for piece in pieces):  # later ones belong to parameters
                        annotations.append(node)
        pieces.append(self._source[start:end])
        return b"".join(pieces).decode(errors="replace"), annotations

    def _follows_code(self, comment: Node) -> bool:
        start = comment.start_byte
        return bool(self._source[start - min(comment.start_point.column, 200) : start].strip())

    def _is_block(self, *comments: Node) -> bool:
        return any(self._source.startswith(b"/*", comment.start_byte) for comment in comments)


def doc_text(comments: Iterable[Node]) -> str:
    joined = "".join("\n" + text(comment).rstrip().removesuffix("*/") for comment in comments)
    return _XML_WRAPPERS.sub("", _MARKER.sub("\n", joined)).strip()


def annotation_text(node: Node) -> str:
    written = flat(node)
    return written[2:-1] if written.startswith("#[") else written.removeprefix("@").removeprefix("[").removesuffix("]")
