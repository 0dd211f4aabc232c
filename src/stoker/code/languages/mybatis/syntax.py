"""The outline of a MyBatis mapper: its statements, fragments and result maps, by their ids."""

import re
from bisect import bisect_right
from itertools import accumulate

from stoker.code.symbols import Outline, Symbol

_NOT_MARKUP = re.compile(r"(?s)<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)")
_TAG = re.compile(r"<(/?)(mapper|select|insert|update|delete|sql|resultMap)(?=[\s>/])([^<>]*)>")
_NAME = re.compile(r"""\b(?:id|namespace)\s*=\s*["']([^"']+)""")


def mapper_outline(path: str, text: str) -> Outline | None:
    """None if it is no mapper. Tags are matched and not parsed, so that a half-typed file has an outline too."""
    if not path.lower().endswith(".xml"):
        return None
    tags = list(_TAG.finditer(_NOT_MARKUP.sub(lambda found: " " * len(found[0]), text)))
    if not (tags and tags[0][2] == "mapper" and (namespace := _NAME.search(tags[0][3]))):
        return None
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def position(offset: int) -> tuple[int, int]:
        line = bisect_right(line_starts, offset) - 1
        return line, offset - line_starts[line]

    symbols = []
    for tag, following in zip(tags[1:], [*tags[2:], None], strict=False):
        if not tag[1] and (name := _NAME.search(tag[3])):
            closing = following if following and following.group(1, 2) == ("/", tag[2]) else tag
            start, end = position(tag.start()), position(closing.end())
            signature = f'<{tag[2]} id="{name[1]}">'
            is_statement = tag[2] not in ("sql", "resultMap")
            symbols.append(
                Symbol(name[1], "function" if is_statement else "constant", signature, *start, *end, start[0])
            )
    return Outline("xml", namespace[1], symbols=symbols)
