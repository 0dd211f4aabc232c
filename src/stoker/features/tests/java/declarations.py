"""A Java file's classes, with what a compiler checks and an outline leaves out: bounds, exceptions, modifiers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from stoker.code import Import, Parsed, nodes
from stoker.code.nodes import child, parts, text
from stoker.features.tests.java.types import VOID, Type, parse_type

_KINDS = {
    "class_declaration": "class",
    "interface_declaration": "interface",
    "enum_declaration": "enum",
    "record_declaration": "record",
    "annotation_type_declaration": "annotation",
}


@dataclass(eq=False, kw_only=True)
class Member:
    name: str
    modifiers: set[str] = field(default_factory=set)
    annotations: dict[str, str] = field(default_factory=dict)
    """The text of their arguments, by their simple names."""
    variables: dict[str, list[Type]] = field(default_factory=dict)
    """Its type variables, with their bounds."""


class Parameter(NamedTuple):
    name: str
    type: Type
    annotations: dict[str, str] = {}


@dataclass(eq=False, kw_only=True)
class Field(Member):
    owner: "Class"
    type: Type
    has_value: bool = False


@dataclass(eq=False, kw_only=True)
class Method(Member):
    owner: "Class"
    result: Type = VOID
    parameters: list[Parameter] = field(default_factory=list)
    throws: list[Type] = field(default_factory=list)
    varargs: bool = False
    implied: bool = False
    body: Node | None = None

    def takes(self, count: int) -> bool:
        return count == len(self.parameters) or (self.varargs and count >= len(self.parameters) - 1)


@dataclass(eq=False, kw_only=True)
class Class(Member):
    kind: str
    unit: "Unit"
    outer: "Class | None"
    superclass: Type | None = None
    interfaces: list[Type] = field(default_factory=list)
    constants: list[str] = field(default_factory=list)
    components: list[Parameter] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    constructors: list[Method] = field(default_factory=list)
    methods: list[Method] = field(default_factory=list)
    nested: dict[str, "Class"] = field(default_factory=dict)

    @cached_property
    def type(self) -> Type:
        return Type("class", f"{self.outer.type.name}.{self.name}" if self.outer else self.name, self.unit.package)

    @property
    def is_abstract(self) -> bool:
        return "abstract" in self.modifiers

    @property
    def is_inner(self) -> bool:
        return self.outer is not None and "static" not in self.modifiers

    @property
    def borrows_variables(self) -> bool:
        """Whether it is an inner class of a generic one."""
        return bool(self.outer and self.is_inner and (self.outer.variables or self.outer.borrows_variables))

    def outwards(self) -> Iterator["Class"]:
        yield self
        if self.outer:
            yield from self.outer.outwards()

    def inwards(self) -> Iterator["Class"]:
        yield self
        for nested in self.nested.values():
            yield from nested.inwards()


@dataclass(eq=False)
class Unit:
    package: str = ""
    imports: list[Import] = field(default_factory=list)
    classes: dict[str, Class] = field(default_factory=dict)


def read_unit(parsed: Parsed, *, with_bodies: bool) -> Unit:
    """A body keeps the whole tree alive, so only the file under test has them."""
    unit = Unit()
    for node in parsed.tree.root_node.named_children:
        if node.type == "package_declaration":
            unit.package = "".join(text(child(node, "scoped_identifier", "identifier")).split())
        elif node.type == "import_declaration":
            unit.imports += parsed.language.imports(node)
        elif node.type in _KINDS:
            found = _class(node, unit, None, with_bodies)
            unit.classes[found.name] = found
    return unit


def _class(node: Node, unit: Unit, outer: Class | None, with_bodies: bool) -> Class:
    found = Class(name=_name(node), kind=_KINDS[node.type], unit=unit, outer=outer)
    _describe(found, node)
    is_open = found.kind in ("interface", "annotation")
    found.modifiers |= {"static", "abstract"} if is_open else {"static", "final"} if found.kind != "class" else set()
    if outer and outer.kind in ("interface", "annotation"):
        found.modifiers |= {"public", "static"}
    found.superclass = next(iter(_types(child(node, "superclass"))), None)
    found.interfaces = _types(child(child(node, "super_interfaces", "extends_interfaces"), "type_list"))
    found.components = _parameters(node)
    body = nodes.field(node, "body")
    for part in [*parts(body), *parts(child(body, "enum_body_declarations"))]:
        if part.type in _KINDS:
            found.nested[_name(part)] = _class(part, unit, found, with_bodies)
        elif part.type == "enum_constant":
            found.constants.append(_name(part))
        elif part.type in ("field_declaration", "constant_declaration"):
            for declarator in part.children_by_field_name("declarator"):
                member = Field(name=_name(declarator), owner=found, type=_type(part, declarator))
                member.has_value = nodes.field(declarator, "value") is not None
                _describe(member, part)
                member.modifiers |= {"public", "static", "final"} if is_open else set()
                found.fields.append(member)
        elif part.type == "constructor_declaration":
            found.constructors.append(_method(part, found, with_bodies))
        elif part.type == "method_declaration":
            method = _method(part, found, with_bodies)
            method.result = _type(part, part)
            if is_open and "private" not in method.modifiers:
                method.modifiers |= {"public"} if nodes.field(part, "body") else {"public", "abstract"}
            found.methods.append(method)
    return found


def _method(node: Node, owner: Class, with_body: bool) -> Method:
    method = Method(name=_name(node), owner=owner, parameters=_parameters(node), throws=_types(child(node, "throws")))
    method.varargs = child(nodes.field(node, "parameters"), "spread_parameter") is not None
    method.body = nodes.field(node, "body") if with_body else None
    _describe(method, node)
    return method


def _describe(member: Member, node: Node) -> None:
    listed = child(node, "modifiers")
    member.modifiers = {part.type for part in listed.children if not part.is_named} if listed else set()
    member.annotations = _annotations(listed)
    for variable in parts(nodes.field(node, "type_parameters")):
        member.variables[text(child(variable, "type_identifier"))] = _types(child(variable, "type_bound"))


def _annotations(modifiers: Node | None) -> dict[str, str]:
    return {_name(part).rpartition(".")[2]: text(nodes.field(part, "arguments")) for part in parts(modifiers)}


def _parameters(node: Node) -> list[Parameter]:
    found = []
    for part in parts(nodes.field(node, "parameters")):
        annotations = _annotations(child(part, "modifiers"))
        if part.type == "formal_parameter" and _name(part) != "this":
            found.append(Parameter(_name(part), _type(part, part), annotations))
        elif part.type == "spread_parameter":
            element = next(each for each in parts(part) if each.type != "modifiers")
            found.append(Parameter(_name(parts(part)[-1]), parse_type(f"{text(element)}..."), annotations))
    return found


def _name(node: Node) -> str:
    return text(nodes.field(node, "name"))


def _type(node: Node, declarator: Node) -> Type:
    return parse_type(text(nodes.field(node, "type")) + text(nodes.field(declarator, "dimensions")))


def _types(node: Node | None) -> list[Type]:
    return [parse_type(text(part)) for part in parts(node)]
