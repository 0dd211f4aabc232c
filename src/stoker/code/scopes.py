"""The parameters and locals in scope at a line. `docs/languages.md` lists the captures of a bindings query."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from stoker.code.grammars import Captures, matches
from stoker.code.nodes import clipped, field, parts
from stoker.code.parsing import Parsed
from stoker.code.recovery import repair
from stoker.code.symbols import Binding

_VALUE_CHARS = 200


def bindings(parsed: Parsed, line: int, column: int | None = None) -> list[Binding]:
    """What is declared at or before a line, in the functions and blocks around it. Later ones shadow earlier ones."""
    cursor = _ScopePosition.at(parsed, line, column)
    region = _region(parsed, cursor)
    if parsed.has_errors and (region.has_error or region.type not in parsed.language.function_nodes):
        parsed = repair(parsed, cursor.row)
        region = _region(parsed, cursor)
    end = len(parsed.source) - len(parsed.source.split(b"\n", cursor.row + 1)[-1]) if cursor.has_next_line else None
    found = [captures for _, captures in matches(parsed.language, "bindings", region, end)]
    closed = [scope for captures in found for scope in captures.get("scope", ()) if not cursor.is_in(scope)]
    closed += [suite for captures in found for suite in captures.get("suite", ()) if not cursor.is_under(suite)]
    placed: list[tuple[int, Binding]] = []
    for captures in found:
        target = _first(captures, "name") or _first(captures, "parameters")
        if target is None or target.start_point.row > cursor.row:
            continue
        start = target.start_byte
        if not any(scope.start_byte <= start < scope.end_byte for scope in closed):
            placed += [(start, binding) for binding in _read(parsed, captures, target, cursor)]
    placed.sort(key=lambda entry: entry[0])
    return [binding for _, binding in placed if binding.name not in ("", "_")]


class _ScopePosition(NamedTuple):
    row: int
    column: int
    """In bytes. It is the end of the line, if the caller gave none."""
    exact: bool
    has_next_line: bool
    anchor: tuple[int, int]
    """A point in the last code at or above the cursor."""
    indent: int

    @classmethod
    def at(cls, parsed: Parsed, row: int, column: int | None) -> "_ScopePosition":
        lines = parsed.text.split("\n", row + 1)
        row = min(row, len(lines) - 1)
        typed = lines[row][:column]
        above = row
        while above > 0 and (
            not lines[above].strip() or lines[above].lstrip().startswith(parsed.language.line_comment)
        ):
            above -= 1
        anchor = (above, len(lines[above]) - len(lines[above].lstrip()))
        indent = len(typed) - len(typed.lstrip()) if lines[row].strip() or column is None else column
        if above < row and not parsed.language.indent_blocks:
            anchor = (row, 0)
        return cls(row, len(typed.encode(errors="replace")), column is not None, row + 1 < len(lines), anchor, indent)

    def is_in(self, scope: Node) -> bool:
        start, end = scope.start_point, scope.end_point
        if self.exact:
            return start <= (self.row, self.column) <= end
        return start.row <= self.row <= end.row

    def is_under(self, suite: Node) -> bool:
        """Whether the cursor is in a scope that ends by indentation, and so reaches past its last token."""
        start, end = suite.start_point, suite.end_point
        if end.row < self.row:
            return end.row >= self.anchor[0] and start.column < self.indent
        return start.row <= self.row

    def is_typing(self, value: Node) -> bool:
        here = (self.row, self.column)
        return value.start_point <= here and (here < value.end_point or (self.exact and here == value.end_point))


def _region(parsed: Parsed, cursor: _ScopePosition) -> Node:
    """The outermost function around the cursor, or else the top-level statement."""
    root = parsed.tree.root_node
    target = root.descendant_for_point_range(cursor.anchor, cursor.anchor) or root
    statement = node = root.child_with_descendant(target) if target != root else None
    while node is not None:
        if node.type in parsed.language.function_nodes:
            return node
        node = node.child_with_descendant(target) if node != target else None
    return statement or root


def _read(parsed: Parsed, captures: Captures, target: Node, cursor: _ScopePosition) -> Iterator[Binding]:
    language, row = parsed.language, target.start_point.row
    if "parameters" in captures:
        for parameter in language.parameters(target):
            yield Binding(parameter.name.lstrip("*."), parameter.type, line=row)
        return
    iterable = _first(captures, "iterable")
    declarator = _first(captures, "declarator")
    value = iterable or _first(captures, "value") or (language.initializer(declarator) if declarator else None)
    if value is not None and cursor.is_typing(value):
        return  # in `order = order.`, the name still means what it meant before
    written = language.declared_type(_first(captures, "type") or field(declarator, "type"), target)
    names = language.bound_names(target)
    values = parts(value) if value is not None and value.type == "expression_list" and iterable is None else []
    for name, position, member in names:
        if member:
            whole = "" if iterable else clipped(value, parsed.masked, _VALUE_CHARS)
            yield Binding(name, written and f'{written}["{member}"]', whole and f"{whole}.{member}", line=row)
        elif position < len(values) > 1:
            yield Binding(name, written, clipped(values[position], parsed.masked, _VALUE_CHARS), line=row)
        else:
            yield Binding(name, written, clipped(value, parsed.masked, _VALUE_CHARS), bool(iterable), position, row)


def _first(captures: Captures, role: str) -> Node | None:
    return captures[role][0] if role in captures else None
