"""The SQL behind the methods of MyBatis mappers, which the code that calls them does not show."""

import textwrap
from collections.abc import Iterator
from pathlib import PurePosixPath

from stoker.code import Parsed
from stoker.code.calls import find_calls
from stoker.code.languages.mybatis.parser import TOP_LEVEL, Element, parse_mapper
from stoker.code.references import resolve_name
from stoker.code.resolution.layout import nearest
from stoker.code.resolution.resolver import Resolver
from stoker.code.resolution.sources import DeclarationSource


def statements_used(resolver: Resolver, parsed: Parsed | None, first: int, last: int) -> Iterator[tuple[str, str]]:
    """Each statement that some lines of the resolver's file declare or call, with the path of its XML file."""
    wanted: dict[str, dict[str, None]] = {}
    for interface, method in _methods(resolver, parsed, first, last) if parsed else ():
        wanted.setdefault(interface, {})[method] = None
    for interface, methods in wanted.items():
        if found := find_mapper(resolver.project, resolver.file.path, interface):
            path, xml, mapper = found
            by_id = {element.id: element for element in mapper.children(*TOP_LEVEL)}
            statements = [by_id[name] for name in methods if name in by_id]
            includes = (include for statement in statements for include in statement.descendants("include"))
            included = dict.fromkeys(include.attributes.get("refid") for include in includes)
            fragments = [by_id[name] for name in included if name in by_id]
            yield from ((path, _whole_lines(xml, element)) for element in (*statements, *fragments))


def find_mapper(project: DeclarationSource, near: str, interface: str) -> tuple[str, str, Element] | None:
    """The path, the text and the root element of an interface's XML."""
    for path in nearest(near, project.layout.named(f"{interface}.xml")):
        xml = "\n".join(project.lines(path))
        if (mapper := parse_mapper(xml)) and mapper.attributes.get("namespace", "").rpartition(".")[2] == interface:
            return path, xml, mapper
    return None


def _methods(resolver: Resolver, parsed: Parsed, first: int, last: int) -> Iterator[tuple[str, str]]:
    """Each with the name of its type. A field that a library's class declares is taken to be named after its type."""
    if parsed.language.family != "java":
        return
    path = resolver.file.path
    stem = PurePosixPath(path).stem
    own = sorted((each.symbol for each in resolver.file.all), key=lambda symbol: symbol.name_line)
    yield from ((stem, symbol.name) for symbol in own if symbol.kind == "method" and first <= symbol.name_line <= last)
    types = {"": stem}
    for call in find_calls(parsed, first, last):
        if call.receiver not in types:
            target = resolve_name(resolver, path, parsed, call.line, call.column, call.name)
            named_after = call.receiver[0].upper() + call.receiver[1:]
            types[call.receiver] = target.receiver.name if target and target.receiver else named_after
        yield types[call.receiver], call.name


def _whole_lines(xml: str, element: Element) -> str:
    start = xml.rfind("\n", 0, element.start) + 1
    return textwrap.dedent(xml[start : element.end] + xml[element.end :].partition("\n")[0])
