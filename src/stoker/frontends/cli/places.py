"""Places as people type them: FILE, FILE:10, FILE:10-20, FILE:10:4 or FILE::Class.method."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import click

_END_OF_LINE = 2**31 - 1
_PLACE = re.compile(r"(?s)(?P<path>.+?)(?::(?P<line>\d{1,9})(?:-(?P<last>\d{1,9})|:(?P<column>\d{1,9}))?:?)?")


class Place(NamedTuple):
    path: Path
    line: int | None = None
    last_line: int | None = None
    column: int | None = None
    symbol: str | None = None

    def fields(self) -> dict[str, Any]:
        """As a request has it."""
        if self.line is None:
            return {"path": str(self.path)}
        if self.column is None:
            start = {"line": self.line - 1, "character": 0}
            end = {"line": (self.last_line or self.line) - 1, "character": _END_OF_LINE}
        else:
            start = end = {"line": self.line - 1, "character": self._utf16_column(self.line, self.column)}
        return {"path": str(self.path), "range": [start, end]}

    def _utf16_column(self, line: int, column: int) -> int:
        """People count characters; the protocol counts UTF-16 units."""
        from stoker.base.positions import utf16_length
        from stoker.base.textfile import read_text

        lines = read_text(self.path).text.split("\n")
        return utf16_length(lines[line - 1][: column - 1]) if line <= len(lines) else 0


class PlaceType(click.ParamType[Place]):
    name = "place"

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[Any]:
        return click.Path().shell_complete(ctx, param, incomplete)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Place:
        found = _PLACE.fullmatch(value)
        if not found or os.path.exists(value):  # noqa: PTH110 (Path's raises at a name that is too long)
            return Place(Path(value).absolute())
        path, _, symbol = value.partition("::")
        if symbol:
            return Place(Path(path).absolute(), symbol=symbol)
        line, last, column = (int(number) if number else None for number in found.group("line", "last", "column"))
        if 0 in (line, last, column):
            self.fail(f"{value}: lines and columns start at 1.", param, ctx)
        if line and last and last < line:
            self.fail(f"{value}: the range ends before it starts.", param, ctx)
        return Place(Path(found["path"]).absolute(), line, last, column)


PLACE = PlaceType()
