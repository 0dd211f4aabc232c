"""The calls that a method makes on fields, parameters and classes, also by way of its own class's other methods."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from stoker.code import TYPE_KINDS, Parsed, walk
from stoker.code.calls import call_nodes
from stoker.code.declarations import Declaration
from stoker.code.grammars import matches
from stoker.code.nodes import child, field, first_part, flat, parts, text
from stoker.code.resolution.type_refs import TypeRef, parse_type
from stoker.code.resolution.types import Type

_MOST_METHODS = 12
_LITERALS = {"string_literal": "String", "true": "boolean", "false": "boolean", "character_literal": "char"}
_LOOPS = ("while_statement", "do_statement", "for_statement")


class Invocation(NamedTuple):
    """Its types are as the caller writes them, and empty where a glance does not tell."""

    caller: Declaration
    receiver: str
    """A field, a parameter or a class; empty for the object itself."""
    on_parameter: bool
    name: str
    arguments: tuple[str, ...]
    passed: tuple[str, ...]
    """For each argument, the caller's parameter that it is, if it is one."""
    result: str
    """What the caller takes the result for; `void` if it is dropped."""
    ends_loop: bool

    def likeness(self, types: Sequence[Type | TypeRef]) -> int:
        """How many of the arguments are seen to have these types."""
        pairs = zip(types, map(parse_type, self.arguments), strict=False)
        return len([given for wanted, given in pairs if given.path and wanted.raw_name == given.raw_name])


class CallGraph:
    def __init__(self, parsed: Parsed) -> None:
        self._direct = cache(lambda method: list(_MethodBody(parsed, method).calls()))

    def made_by(self, method: Declaration) -> list[Invocation]:
        """A call on a helper's parameter is named for the parameter of `method` that was passed on."""
        reached, found = [(method, {each.name: each.name for each in method.parameters})], list[Invocation]()
        for each, origins in reached:
            for call in self._direct(each):
                if call.on_parameter:
                    found += [call._replace(receiver=origins[call.receiver])] if origins.get(call.receiver) else []
                elif call.receiver:
                    found.append(call)
                elif len(reached) < _MOST_METHODS:
                    for helper in _helpers(call):
                        if all(helper is not seen for seen, _ in reached):
                            reached.append((helper, _passed_on(call, helper, origins)))
        looped = {(call.receiver, call.name) for call in found if call.ends_loop}
        return [call._replace(ends_loop=(call.receiver, call.name) in looped) for call in found]


def body_of(parsed: Parsed, method: Declaration) -> Node | None:
    symbol = method.symbol
    line = "" if parsed.text.isascii() else parsed.text.split("\n", symbol.start_line + 1)[symbol.start_line]
    start = symbol.start_line, len(line[: symbol.start_column].encode()) or symbol.start_column
    node = None if symbol.implied else parsed.tree.root_node.descendant_for_point_range(start, start)
    while node and node.type not in parsed.language.function_nodes:
        node = node.parent
    return field(node, "body")


def _helpers(call: Invocation) -> list[Declaration]:
    overloads = call.caller.enclosing_type.overloads(call.name, len(call.arguments))
    fits = {each: call.likeness([parse_type(one.type) for one in each.parameters]) for each in overloads}
    return [each for each in overloads if fits[each] == max(fits.values())]


def _passed_on(call: Invocation, helper: Declaration, origins: dict[str, str]) -> dict[str, str]:
    """Only a parameter of the same type counts, since the call may mean another overload."""
    given = zip(helper.parameters, call.passed, call.arguments, strict=False)
    return {own.name: origins.get(name, "") for own, name, type in given if parse_type(type) == parse_type(own.type)}


class _MethodBody:
    def __init__(self, parsed: Parsed, method: Declaration) -> None:
        self._parsed, self._method, self._body = parsed, method, body_of(parsed, method)
        inner = list(walk(method.symbol.children))
        self._local_types = {"var", "val", *(each.name for each in inner if each.kind in TYPE_KINDS)}
        self._local_types |= {name for each in inner for name in each.type_parameters}
        self._fields = {each.name: each.symbol.type for each in method.enclosing_type.fields}
        self._parameters = {each.name: each.type for each in method.parameters}
        # Scopes are not followed, so a name that is declared with two types has none.
        self._locals: dict[str, str] = {}
        for name, type in self._variables():
            is_clear = self._locals.get(name, type) == type and name not in self._fields | self._parameters
            self._locals[name] = type if is_clear else ""

    def calls(self) -> Iterator[Invocation]:
        for node in sorted(call_nodes(self._parsed, self._body) if self._body else (), key=lambda node: node.end_byte):
            target = field(node, "object")
            receiver = text(target)
            is_named = target is None or target.type in ("identifier", "field_access", "this")
            if node.type != "method_invocation" or not is_named or receiver in self._locals:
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

    def _variables(self) -> Iterator[tuple[str, str]]:
        language = self._parsed.language
        for _, captures in matches(language, "bindings", self._body) if self._body else ():
            for node in captures.get("parameters", ()):
                yield from ((each.name, self._nameable(each.type)) for each in language.parameters(node))
            for name in captures.get("name", ()):
                yield text(name), self._declared(name.parent)

    def _declared(self, declarator: Node | None) -> str:
        declaration = declarator.parent if declarator and declarator.type == "variable_declarator" else declarator
        return self._nameable(flat(field(declaration, "type")) + flat(field(declarator, "dimensions")))

    def _nameable(self, written: str) -> str:
        is_local = self._local_types.intersection(re.findall(r"(?<![\w$.])[\w$]+", written))
        return "" if is_local or "<>" in written else written

    def _type_of(self, node: Node) -> str:
        if node.type in _LITERALS:
            return _LITERALS[node.type]
        if node.type == "decimal_integer_literal":
            return "long" if text(node)[-1] in "lL" else "int"
        if node.type == "class_literal":
            return self._nameable(f"Class<{flat(first_part(node))}>")
        if node.type == "binary_expression" and child(node, "+") and child(node, "string_literal"):
            return "String"
        if node.type == "cast_expression" or (node.type == "object_creation_expression" and text(node)[:3] == "new"):
            return "" if child(node, "&") else self._nameable(flat(field(node, "type")))
        if node.type == "identifier" and not self._is_inside(node, "class_body"):  # which may inherit it
            return (self._fields | self._parameters | self._locals).get(text(node), "")
        return ""

    def _expected_of(self, call: Node) -> str:
        around = call.parent or call
        statement = around.parent.type if around.parent else ""
        if around.type == "expression_statement":
            return "" if statement == "switch_rule" else "void"
        if around.type in ("variable_declarator", "resource"):
            return self._declared(around)
        if around.type == "assignment_expression" and child(around, "=") and (target := field(around, "left")):
            return self._type_of(target)
        if around.type == "cast_expression":
            return self._type_of(around)
        if around.type == "return_statement" and not self._is_inside(call, "lambda_expression", "class_body"):
            return self._method.symbol.type
        is_condition = around.type == "parenthesized_expression" and statement in ("if_statement", *_LOOPS)
        return "boolean" if is_condition or child(around, "!", "&&", "||") else ""

    def _is_inside(self, node: Node, *kinds: str) -> bool:
        around = node.parent
        while around and around != self._body and around.type not in kinds:
            around = around.parent
        return around != self._body


def _is_in_loop_condition(node: Node) -> bool:
    while node.parent and not node.parent.type.endswith(("_statement", "block")):
        node = node.parent
    return bool(node.parent and node.parent.type in _LOOPS and field(node.parent, "condition") == node)
