"""The calls that a method makes on fields and classes, also by way of its own class's other methods."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from tree_sitter import Node, Query, QueryCursor

from stoker.services.testgen.java.declarations import Class, Method
from stoker.services.testgen.java.types import Type, parse_type
from stoker.syntax.grammars import load_grammar
from stoker.syntax.languages.java import Java
from stoker.syntax.nodes import field, parts, text

_MOST_METHODS = 12
_LITERALS = {"string_literal": "String", "true": "boolean", "false": "boolean", "character_literal": "char"}


class Invocation(NamedTuple):
    receiver: str
    """A field or a class; empty for the object itself."""
    name: str
    arguments: tuple[Type | None, ...]
    """Their types as written, where a glance tells."""


class Calls:
    def __init__(self, owner: Class) -> None:
        self._owner = owner
        self._direct = cache(lambda method: list(self._read(method)))

    def made_by(self, method: Method) -> list[Invocation]:
        reached, found = [method], list[Invocation]()
        for each in reached:
            for call in self._direct(each):
                if call.receiver:
                    found.append(call)
                elif len(reached) < _MOST_METHODS:
                    named = (other for other in self._owner.methods if other.name == call.name)
                    reached += [other for other in named if other.takes(len(call.arguments)) and other not in reached]
        return list(dict.fromkeys(found))

    def _read(self, method: Method) -> Iterator[Invocation]:
        if method.body is None:
            return
        captured = QueryCursor(_query()).captures(method.body)
        variables = {each.name: each.type for each in method.parameters}
        for name in captured.get("variable", ()):
            declaration = (
                name.parent.parent if name.parent and name.parent.type == "variable_declarator" else name.parent
            )
            variables[text(name)] = parse_type(text(field(declaration, "type")))
        types = {each.name: each.type for each in self._owner.fields} | variables
        for node in sorted(captured.get("call", ()), key=lambda node: node.end_byte):
            target = field(node, "object")
            receiver = text(target) if target and target.type in ("identifier", "field_access", "this") else None
            if target is None or (receiver and receiver not in variables):
                arguments = tuple(_type_of(each, types) for each in parts(field(node, "arguments")))
                receiver = "" if receiver in (None, "this") else (receiver or "").removeprefix("this.")
                yield Invocation(receiver, text(field(node, "name")), arguments)


def _type_of(argument: Node, variables: dict[str, Type]) -> Type | None:
    if argument.type in _LITERALS:
        return parse_type(_LITERALS[argument.type])
    if argument.type in ("object_creation_expression", "cast_expression"):
        return parse_type(text(field(argument, "type")))
    return variables.get(text(argument)) if argument.type == "identifier" else None


@cache
def _query() -> Query:
    return Query(
        load_grammar(Java.grammar),
        """(method_invocation) @call
           (variable_declarator name: (identifier) @variable)
           (enhanced_for_statement name: (identifier) @variable)""",
    )
