"""The outline of a MyBatis mapper: its statements, fragments and result maps, by their ids."""

from bisect import bisect_right
from itertools import accumulate

from stoker.code.language import MarkupFormat
from stoker.code.symbols import Kind, Outline, Symbol


class MyBatis(MarkupFormat):
    title = "MyBatis mappers"
    extensions = (".xml",)

    def outline(self, text: str) -> Outline | None:
        from stoker.code.languages.mybatis.parser import STATEMENTS, TOP_LEVEL, parse_mapper

        mapper = parse_mapper(text) if "<mapper" in text else None
        if not (mapper and mapper.tag == "mapper" and (namespace := mapper.attributes.get("namespace"))):
            return None
        line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

        def position(offset: int) -> tuple[int, int]:
            line = bisect_right(line_starts, offset) - 1
            return line, offset - line_starts[line]

        symbols = []
        for element in mapper.children(*TOP_LEVEL):
            if element.id:
                kind: Kind = "function" if element.tag in STATEMENTS else "constant"
                start, end = position(element.start), position(element.end)
                symbols.append(Symbol(element.id, kind, f'<{element.tag} id="{element.id}">', *start, *end, start[0]))
        return Outline("xml", namespace, symbols=symbols)
