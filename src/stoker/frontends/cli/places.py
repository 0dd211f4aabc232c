"""The parser of FILE, FILE:10, FILE:10-20, FILE:10:4 and FILE::Class.method."""

import os
import re
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import click

_END_OF_LINE = 2**31 - 1
_PLACE = re.compile(r"(?s)(?P<path>.+?)(?::(?P<line>\d{1,9})(?:-(?P<last>\d{1,9})|:(?P<column>\d{1,9}))?:?)?")
_WIDE_COLONS = re.compile(r"：：|：(?=[\d：:-]+$)")  # as a Chinese keyboard types them
_MOST_SEARCHED, _MOST_NAMED = 200_000, 5


class FilePlace(NamedTuple):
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


class PlaceType(click.ParamType[FilePlace]):
    name = "place"

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[Any]:
        return click.Path().shell_complete(ctx, param, incomplete)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> FilePlace:
        written = _WIDE_COLONS.sub(lambda colons: ":" * len(colons[0]), value)
        found = _PLACE.fullmatch(written)
        if not found or os.path.exists(value):  # noqa: PTH110 (Path's raises at a name that is too long)
            return FilePlace(Path(value).absolute())
        path, _, symbol = written.partition("::")
        if symbol:
            return FilePlace(_resolve_path(path, ctx), symbol=symbol)
        line, last, column = (int(number) if number else None for number in found.group("line", "last", "column"))
        if 0 in (line, last, column):
            self.fail(f"{value}: lines and columns start at 1.", param, ctx)
        if line and last and last < line:
            self.fail(f"{value}: the range ends before it starts.", param, ctx)
        return FilePlace(_resolve_path(found["path"], ctx), line, last, column)


def _resolve_path(path: str, context: click.Context | None) -> Path:
    """A path from here; or else the end of just one path in the project, in any letter case and with either slash."""
    if os.path.lexists(path) or Path(path).is_absolute() or (context and context.resilient_parsing):
        return Path(path).absolute()
    from stoker.base.errors import NotFound
    from stoker.frontends.cli.requests import project_folder
    from stoker.frontends.cli.terminal import print_note
    from stoker.workspace.ignore import IgnorePolicy

    root, ending = project_folder(), "/" + path.replace("\\", "/").removeprefix("./").casefold()
    walked = islice(IgnorePolicy(root).walk(), _MOST_SEARCHED)
    files = sorted(
        os.path.relpath(root / name) for name, is_file in walked if is_file and f"/{name}".casefold().endswith(ending)
    )
    if len(files) == 1:
        print_note(f"{path} is {files[0]}.")
        return Path(os.path.normpath(Path(files[0]).absolute()))
    if files:
        shown = ", ".join(files[:_MOST_NAMED]) + (", …" if len(files) > _MOST_NAMED else "")
        raise NotFound(f"{path} could be any of {len(files):,} files. Give more of its path: {shown}")
    arguments = [one for one in context.command.params if isinstance(one, click.Argument)] if context else []
    if context and len(arguments) > 1 and not re.search(r"\.\w+$|/", path, re.ASCII):
        usage = " ".join([context.command_path, *context.command.collect_usage_pieces(context)[1:]])
        raise NotFound(f"There is no file {path[:80]}. Put any text in quotes, in this order: {usage}")
    return Path(path).absolute()


PLACE = PlaceType()
