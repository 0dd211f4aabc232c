"""Two versions of a file, side by side: whether the second has new errors, and whether only its comments differ."""

import re

from stoker.code.parsing import Parsed, changed_bytes

_MARKUP_COMMENT = re.compile(rb"(?s)<!--.*?-->")


def error_lines(parsed: Parsed) -> list[int]:
    """Where each syntax error starts."""
    lines, waiting = [], [parsed.tree.root_node]
    while waiting:
        node = waiting.pop()
        faulty = [child for child in node.children if child.has_error]
        if node.has_error and (node.is_error or not faulty):  # a token that is missing may have no node
            lines.append(node.start_point.row)
        waiting += faulty
    return sorted(lines)


def only_comments_differ(before: Parsed, after: Parsed) -> bool:
    """Every other token is the same, and has the same place in the tree. Python's docstrings count as comments."""
    start, old_end, new_end = changed_bytes(before.source, after.source)
    start = before.source.rfind(b"\n", 0, start) + 1
    return _code_in(before, start, old_end) == _code_in(after, start, new_end)


def is_only_comments(parsed: Parsed) -> bool:
    return bool(parsed.text.strip()) and _code_in(parsed, 0, len(parsed.source)) == ([], b"")


def _code_in(parsed: Parsed, start: int, end: int) -> tuple[list[tuple[object, ...]], bytes]:
    """The nodes from `start` to the first token past `end`, which an unclosed comment would have swallowed.

    Also all that is not comment or spacing, since the grammar does not see a Vue template or a masked macro.
    """
    nodes: list[tuple[object, ...]] = []
    rest, stop = bytearray(parsed.source), len(parsed.source)
    waiting = [(child, 0) for child in reversed(parsed.tree.root_node.children)]
    while waiting:
        node, depth = waiting.pop()
        if node.end_byte <= start:
            continue
        if parsed.language.is_comment(node):
            rest[node.start_byte : node.end_byte] = b" " * (node.end_byte - node.start_byte)
        elif node.child_count and "string" not in node.type:
            nodes += [(node.type, depth)] if node.start_byte >= start else []
            waiting += [(child, depth + 1) for child in reversed(node.children)]
        elif text := parsed.source[node.start_byte : node.end_byte].strip():
            nodes.append((node.type, depth, text))
            if node.start_byte > end:
                stop = node.start_byte
                nodes.append((len(parsed.source) - stop,))
                break
    has_markup = parsed.language.script_language is not None
    return nodes, b"".join((_MARKUP_COMMENT.sub(b"", rest) if has_markup else rest[start:stop]).split())
