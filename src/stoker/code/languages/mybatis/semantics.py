"""The links between a MyBatis mapper's XML and the classes that it names. The XML may be half typed."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from stoker.code.declarations import Declaration
from stoker.code.resolution.layout import nearest
from stoker.code.resolution.resolver import Resolver

_STATEMENT = re.compile(r"(?s)<(select|insert|update|delete|resultMap|sql)\b.*?</\1>")


def statements_for(resolver: Resolver, interface_path: str) -> tuple[str, list[tuple[str, str]]]:
    """The XML file of a mapper's interface, and each statement in it: its id, and its text on one line."""
    stem, project = PurePosixPath(interface_path).stem, resolver.project
    namespace = ".".join(filter(None, [resolver.outline(interface_path).package, stem]))
    for path in project.layout.named(f"{stem}.xml") if resolver.family(interface_path) == "java" else ():
        text = "\n".join(project.lines(path))
        if re.search(rf"""namespace\s*=\s*["']{re.escape(namespace)}["']""", text):
            statements = [re.sub(r"\s*\n\s*", " ", found[0]) for found in _STATEMENT.finditer(text)]
            return path, [("".join(re.findall(r'\bid="(\w+)', each)[:1]), each) for each in statements]
    return "", []


def classes_named(resolver: Resolver, path: str, xml: str) -> Iterator[tuple[Declaration, bool]]:
    """The mapper's interface, then its statements' classes from the last up; each with whether it is the interface."""
    is_xml, layout = path.lower().endswith(".xml"), resolver.project.layout
    interfaces = re.findall(r"""<mapper\s+namespace\s*=\s*["']([\w.]+)""", xml) if is_xml else []
    entities = re.findall(r"""\b(?:\w+Type|type)\s*=\s*["']([\w.]+)""", xml)[::-1] if interfaces else []
    for name in dict.fromkeys([*interfaces, *entities]):
        package, _, simple = name.rpartition(".")
        namesakes = layout.named(f"{simple}.java")  # an alias has no package
        in_package = [each.path for each in resolver.project.find(package, simple)]
        outer = layout.named(f"{package.rpartition('.')[2]}.java")
        for file in nearest(path, in_package or outer) or namesakes[:1]:
            yield from ((found, name in interfaces) for found in resolver.declarations(file).named(simple)[:1])
