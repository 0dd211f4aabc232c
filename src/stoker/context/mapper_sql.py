"""The SQL behind the methods of MyBatis mappers, which Java code does not show."""

import re
import textwrap
from collections.abc import Iterator

from stoker.code import Outline, Symbol
from stoker.code.imports.layout import nearest
from stoker.code.languages.mybatis.syntax import mapper_outline
from stoker.index.view import ProjectView

_CALL = re.compile(r"(?:\b(\w+)\s*\.\s*)?\b(\w+)\s*\(")
_INCLUDE = re.compile(r"""\brefid\s*=\s*["']([^"']+)""")


def statements_behind(view: ProjectView, path: str, code: str) -> Iterator[tuple[str, str]]:
    """Each statement that this Java code declares, or calls as `orderMapper.find(`, with the path of its file."""
    stem, _, extension = path.rpartition("/")[2].rpartition(".")
    wanted: dict[str, list[str]] = {}
    source = "\n".join([code, *view.lines(path)])
    for receiver, method in dict.fromkeys(_CALL.findall(code) if extension.lower() == "java" else ()):
        wanted.setdefault(_type_of(receiver, source) if receiver else stem, []).append(method)
    for interface, methods in wanted.items():
        for file, outline in _mappers_of(view, path, interface):
            lines, by_id = view.lines(file), {symbol.name: symbol for symbol in outline.symbols}
            statements = [_text_of(by_id[name], lines) for name in methods if name in by_id]
            included = dict.fromkeys(_INCLUDE.findall("".join(statements)))
            fragments = [_text_of(by_id[name], lines) for name in included if name in by_id]
            yield from ((file, text) for text in (*statements, *fragments))


def mapper_file(view: ProjectView, path: str) -> str | None:
    """The XML of a Java interface."""
    return next((file for file, _ in _mappers_of(view, path, path.rpartition("/")[2].rpartition(".")[0])), None)


def _type_of(variable: str, source: str) -> str:
    """By its first declaration. An inherited field has none here, and is taken to be named after its type."""
    declared = re.search(rf"\b([A-Z]\w*)(?:<[^;=()]*>)?\s+{variable}\s*[;=,)]", source)
    return declared[1] if declared else variable[0].upper() + variable[1:]


def _mappers_of(view: ProjectView, path: str, interface: str) -> Iterator[tuple[str, Outline]]:
    for file in nearest(path, view.layout.named(f"{interface}.xml")):
        outline = mapper_outline(file, "\n".join(view.lines(file)))
        if outline and outline.package.rpartition(".")[2] == interface:
            yield file, outline


def _text_of(symbol: Symbol, lines: list[str]) -> str:
    return textwrap.dedent("\n".join(lines[symbol.start_line : symbol.end_line + 1]))
