"""The links between a MyBatis mapper's XML and the classes that it names. The XML may be half typed."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from stoker.code.declarations import Declaration
from stoker.code.languages.mybatis.parser import TOP_LEVEL, parse_mapper
from stoker.code.resolution.layout import nearest
from stoker.code.resolution.resolver import Resolver


def statements_for(resolver: Resolver, interface_path: str) -> tuple[str, list[tuple[str, str]]]:
    """The XML file of a mapper's interface, and each statement in it: its id, and its text on one line."""
    stem, project = PurePosixPath(interface_path).stem, resolver.project
    namespace = ".".join(filter(None, [resolver.outline(interface_path).package, stem]))
    for path in project.layout.named(f"{stem}.xml") if resolver.family(interface_path) == "java" else ():
        xml = "\n".join(project.lines(path))
        if (mapper := parse_mapper(xml)) and mapper.attributes.get("namespace") == namespace:
            statements = mapper.children(*TOP_LEVEL)
            return path, [(each.id, re.sub(r"\s*\n\s*", " ", xml[each.start : each.end])) for each in statements]
    return "", []


def classes_named(resolver: Resolver, path: str, xml: str) -> Iterator[tuple[Declaration, bool]]:
    """The mapper's interface, then its statements' classes from the last up; each with whether it is the interface."""
    is_xml = path.lower().endswith(".xml")
    interfaces = re.findall(r"""<mapper\s+namespace\s*=\s*["']([\w.]+)""", xml) if is_xml else []
    entities = re.findall(r"""\b(?:\w+Type|type)\s*=\s*["']([\w.]+)""", xml)[::-1] if interfaces else []
    for name in dict.fromkeys([*interfaces, *entities]):
        package, _, simple = name.rpartition(".")
        in_package = [each.path for each in resolver.project.find(package, simple)]
        files = in_package or resolver.files_with(simple, "type_in_any_case")  # an alias, or a nested class
        for file in nearest(path, (file for file in files if resolver.family(file) == "java")):
            yield from ((found, name in interfaces) for found in resolver.declarations(file).named(simple)[:1])
