"""The calls that a method makes on fields, parameters and classes, also by way of its own class's other methods."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from tree_sitter import Node, Query, QueryCursor

from stoker.code.grammars import load_grammar
from stoker.code.languages.java.syntax import Java
from stoker.code.nodes import child, field, first_part, parts, text
from stoker.features.tests.java.declarations import Class, Method
from stoker.features.tests.java.types import VOID, Type, parse_type

_MOST_METHODS = 12
_LITERALS = {"string_literal": "String", "true": "boolean", "false": "boolean", "character_literal": "char"}
_LOOPS = ("while_statement", "do_statement", "for_statement")
_VARIABLES = """
    (variable_declarator name: (identifier) @variable) (enhanced_for_statement name: (identifier) @variable)
    (formal_parameter name: (identifier) @variable) (catch_formal_parameter name: (identifier) @variable)
    (resource name: (identifier) @variable) (instanceof_expression name: (identifier) @variable)
    (lambda_expression parameters: (identifier) @variable) (inferred_parameters (identifier) @variable)
    (type_pattern (identifier) @variable) (record_pattern_component (identifier) @variable)
"""
_LOCAL_TYPES = """
    (class_declaration name: (_) @type) (record_declaration name: (_) @type) (enum_declaration name: (_) @type)
    (interface_declaration name: (_) @type) (type_parameter (type_identifier) @type)
"""


class Invocation(NamedTuple):
    caller: Method
    receiver: str
    """A field, a parameter or a class; empty for the object itself."""
    on_parameter: bool
    name: str
    arguments: tuple[Type | None, ...]
    """Their types as the caller writes them, where a glance tells."""
    passed: tuple[str, ...]
    """For each argument, the caller's parameter that it is, if it is one."""
    result: Type | None
    """What the caller takes the result for, where a glance tells. Void if it is dropped."""
    ends_loop: bool


class Calls:
    def __init__(self, owner: Class) -> None:
        self._owner = owner
        self._direct = cache(lambda method: list(_Body(method).calls()))

    def made_by(self, method: Method) -> list[Invocation]:
        """A call on a helper's parameter is named for the parameter of `method` that was passed on."""
        reached, found = [(method, {each.name: each.name for each in method.parameters})], list[Invocation]()
        for each, origins in reached:
            for call in self._direct(each):
                if call.on_parameter:
                    found += [call._replace(receiver=origins[call.receiver])] if origins.get(call.receiver) else []
                elif call.receiver:
                    found.append(call)
                elif len(reached) < _MOST_METHODS:
                    for helper in self._helpers(call):
                        if all(helper is not seen for seen, _ in reached):
                            reached.append((helper, _passed_on(call, helper, origins)))
        looped = {(call.receiver, call.name) for call in found if call.ends_loop}
        return [call._replace(ends_loop=(call.receiver, call.name) in looped) for call in found]

    def _helpers(self, call: Invocation) -> list[Method]:
        named = [each for each in self._owner.methods if each.name == call.name and each.takes(len(call.arguments))]
        fits = {each: likeness([one.type for one in each.parameters], call) for each in named}
        return [each for each in named if fits[each] == max(fits.values())]


def _passed_on(call: Invocation, helper: Method, origins: dict[str, str]) -> dict[str, str]:
    """Only a parameter of the same type counts, since the call may mean another overload."""
    given = zip(helper.parameters, call.passed, call.arguments, strict=False)
    return {own.name: origins.get(name, "") for own, name, type in given if type == own.type}


def likeness(types: list[Type], call: Invocation) -> int:
    """How many of a call's arguments are seen to have these types."""
    pairs = zip(types, call.arguments, strict=False)
    return sum(bool(b and (a.simple, a.dimensions) == (b.simple, b.dimensions)) for a, b in pairs)


class _Body:
    def __init__(self, method: Method) -> None:
        self._method = method
        self._captured = QueryCursor(_query()).captures(method.body) if method.body else {}
        self._local_types = {"var", "val", "", *map(text, self._captured.get("type", ()))}
        self._fields = {each.name: each.type for each in method.owner.fields}
        self._parameters = {each.name: each.type for each in method.parameters}
        # Scopes are not followed, so a name that is declared with two types has none.
        self._locals: dict[str, Type | None] = {}
        for name in self._captured.get("variable", ()):
            type = self._declared(name.parent)
            is_clear = self._locals.get(text(name), type) == type and text(name) not in self._fields | self._parameters
            self._locals[text(name)] = type if is_clear else None

    def calls(self) -> Iterator[Invocation]:
        for node in sorted(self._captured.get("call", ()), key=lambda node: node.end_byte):
            target = field(node, "object")
            receiver = text(target)
            if (target and target.type not in ("identifier", "field_access", "this")) or receiver in self._locals:
                continue
            arguments = parts(field(node, "arguments"))
            yield Invocation(
                caller=self._method,
                receiver="" if receiver == "this" else receiver.removeprefix("this."),
                on_parameter=receiver in self._parameters,
                name=text(field(node, "name")),
                arguments=tuple(map(self._type_of, arguments)),
                passed=tuple(name if name in self._parameters else "" for name in map(text, arguments)),
                result=self._expected_of(node),
                ends_loop=_is_in_loop_condition(node),
            )

    def _declared(self, declarator: Node | None) -> Type | None:
        declaration = declarator.parent if declarator and declarator.type == "variable_declarator" else declarator
        if declaration and declaration.type == "spread_parameter":
            return None
        return self._written(text(field(declaration, "type")) + text(field(declarator, "dimensions")))

    def _written(self, written: str) -> Type | None:
        type = parse_type(written)
        is_local = any(part.name.partition(".")[0] in self._local_types for part in type.parts())
        return None if is_local or "<>" in written else type

    def _type_of(self, node: Node) -> Type | None:
        if node.type in _LITERALS:
            return parse_type(_LITERALS[node.type])
        if node.type == "decimal_integer_literal":
            return parse_type("long" if text(node)[-1] in "lL" else "int")
        if node.type == "class_literal":
            return self._written(f"Class<{text(first_part(node))}>")
        if node.type == "binary_expression" and child(node, "+") and child(node, "string_literal"):
            return parse_type("String")
        if node.type == "cast_expression" or (node.type == "object_creation_expression" and text(node)[:3] == "new"):
            return None if child(node, "&") else self._written(text(field(node, "type")))
        if node.type == "identifier" and not _is_inside(node, self._method.body, "class_body"):  # which may inherit it
            return (self._fields | self._parameters | self._locals).get(text(node))
        return None

    def _expected_of(self, call: Node) -> Type | None:
        around = call.parent
        kind = around.type if around else ""
        if kind == "expression_statement":
            return None if around and around.parent and around.parent.type == "switch_rule" else VOID
        if kind in ("variable_declarator", "resource"):
            return self._declared(around)
        if kind == "assignment_expression" and child(around, "=") and (target := field(around, "left")):
            return self._type_of(target)
        if kind == "cast_expression" and around:
            return self._type_of(around)
        if kind == "return_statement" and not _is_inside(call, self._method.body, "lambda_expression", "class_body"):
            return self._method.result
        statement = around.parent.type if around and around.parent and kind == "parenthesized_expression" else ""
        is_tested = statement in ("if_statement", *_LOOPS) or child(around, "!", "&&", "||")
        return parse_type("boolean") if is_tested else None


def _is_inside(node: Node, body: Node | None, *kinds: str) -> bool:
    around = node.parent
    while around and around != body and around.type not in kinds:
        around = around.parent
    return around != body


def _is_in_loop_condition(node: Node) -> bool:
    while node.parent and not node.parent.type.endswith(("_statement", "block")):
        node = node.parent
    return bool(node.parent and node.parent.type in _LOOPS and field(node.parent, "condition") == node)


@cache
def _query() -> Query:
    return Query(load_grammar(Java.grammar), f"(method_invocation) @call {_VARIABLES} {_LOCAL_TYPES}")
