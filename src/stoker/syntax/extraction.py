"""From the matches of a language's outline query to an outline. `docs/languages.md` lists the captures."""

from typing import NamedTuple, get_args

from tree_sitter import Node, Point

from stoker.syntax.comments import Remarks, annotation_text, doc_text
from stoker.syntax.declaration import Declaration
from stoker.syntax.grammars import Captures, matches
from stoker.syntax.mending import mend
from stoker.syntax.model import FUNCTION_KINDS, TYPE_KINDS, Kind, Outline, Symbol
from stoker.syntax.nodes import clipped, field, first_part, flat, one_line, parts, text
from stoker.syntax.parsing import Parsed

_KINDS: dict[str, Kind] = {f"is.{kind}": kind for kind in get_args(Kind)}
_DATA_KINDS = frozenset({"field", "variable", "constant", "enum_member"})
_VALUE_CHARS = 120
_SHOWN_VALUE_CHARS = 60
_SIGNATURE_BYTES = 4000


def outline(parsed: Parsed) -> Outline:
    """The imports and declarations of a file, even a half-typed one."""
    return _Extraction(mend(parsed)).run()


class _Match(NamedTuple):
    start: int
    negated_end: int
    order: int
    kind: Kind | None
    """None for an anonymous scope."""
    node: Node
    captures: Captures


class _Frame(NamedTuple):
    end: int
    declaration: Declaration | None
    local: bool


class _Extraction:
    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed
        self._language = parsed.language
        self._ascii = parsed.text.isascii()
        self._outline = Outline(parsed.language.name)
        self._wrappers: dict[int, Node] = {}
        self._matches: list[_Match] = []
        others: Captures = {"comment": [], "annotation": [], "import": [], "package": []}
        for order, captures in enumerate(matches(parsed.language, "outline", parsed.tree.root_node)):
            for role, nodes in captures.items():
                node = nodes[0]
                if role in _KINDS or role == "scope":
                    self._matches.append(
                        _Match(node.start_byte, -node.end_byte, order, _KINDS.get(role), node, captures)
                    )
                elif role == "wrapped":
                    self._wrappers[node.id] = captures["wrapper"][0]
                elif role in others:
                    others[role].append(node)
        self._matches.sort()
        self._remarks = Remarks(parsed.masked, others["comment"], others["annotation"])
        self._outline.package = text(others["package"][0]) if others["package"] else ""
        for node in others["import"]:
            self._add_imports(node)

    def run(self) -> Outline:
        declarations: list[Declaration] = []
        frames = [_Frame(len(self._parsed.masked) + 1, None, local=False)]
        callables: set[int] = set()
        for start, negated_end, _, kind, node, captures in self._matches:
            while frames[-1].end <= start:
                frames.pop()
            _, parent, local = frames[-1]
            if kind is None:
                if node.id not in callables:
                    frames.append(_Frame(-negated_end, parent, local=True))
                continue
            if "member" in captures:
                parent = _nearest_type(parent)
                if parent is None:
                    continue
            elif local and kind in _DATA_KINDS:
                continue
            elif kind == "function" and not local and parent and parent.symbol.kind in TYPE_KINDS:
                kind = "method"
            declaration = self._declare(kind, node, captures, parent)
            symbol = declaration.symbol
            if not symbol.name or not self._language.describe(declaration):
                continue
            if local and "member" not in captures:
                symbol.visibility = "private"
            declarations.append(declaration)
            owner = declaration.parent
            (owner.symbol.children if owner else self._outline.symbols).append(symbol)
            if "member" not in captures and "leaf" not in captures:
                callables.add(declaration.callable.id)
                frames.append(_Frame(-negated_end, declaration, symbol.kind in FUNCTION_KINDS))
        self._language.finish(self._outline, declarations, self._parsed.tree.root_node)
        return self._outline

    def _add_imports(self, node: Node) -> None:
        for imported in self._language.imports(node):
            if imported.module:
                imported.line = node.start_point.row
                imported.text = clipped(node, self._parsed.masked, 500)
                self._outline.imports.append(imported)

    def _declare(self, kind: Kind, node: Node, captures: Captures, parent: Declaration | None) -> Declaration:
        outer = node
        while outer.id in self._wrappers:
            outer = self._wrappers[outer.id]
        name = captures["name"][0] if "name" in captures else node
        inner = captures["callable"][0] if "callable" in captures else node
        symbol = Symbol(text(name) if "name" in captures else "default", kind, name_line=name.start_point.row)
        declaration = Declaration(symbol, node, outer, inner, captures, parent)
        value = self._read_data(declaration) if kind in _DATA_KINDS else self._read_header(declaration)
        self._read_surroundings(declaration, value)
        if kind in _DATA_KINDS and value is not None and value.end_byte - value.start_byte <= _SHOWN_VALUE_CHARS:
            symbol.signature += f" = {flat(value)}"
        return declaration

    def _read_data(self, declaration: Declaration) -> Node | None:
        """Read a variable's type, and return its initializer."""
        symbol, inner = declaration.symbol, declaration.callable
        symbol.type = self._language.type_text(declaration.captured("type") or inner.child_by_field_name("type"))
        value = declaration.captured("value") or self._language.initializer(inner)
        if not symbol.type:
            symbol.value = clipped(value, self._parsed.masked, _VALUE_CHARS)
        return value

    def _read_header(self, declaration: Declaration) -> Node | None:
        """Read what a function or type says before its body, and return the body."""
        symbol, inner, language = declaration.symbol, declaration.callable, self._language
        symbol.type = language.type_text(declaration.captured("type") or field(inner, language.result_field))
        if parameters := declaration.captured("parameters") or inner.child_by_field_name("parameters"):
            symbol.parameters = language.parameters(parameters)
        if generics := inner.child_by_field_name("type_parameters"):
            symbol.type_parameters = [
                flat(field(part, "name") or first_part(part) or part).split(":")[0] for part in parts(generics)
            ]
        return declaration.captured("body") or inner.child_by_field_name("body")

    def _read_surroundings(self, declaration: Declaration, body: Node | None) -> None:
        """Read the signature, which stops at `body`, and the range, annotations and doc comment."""
        symbol, outer = declaration.symbol, declaration.outer
        start, end = outer.byte_range
        stop = min(body.start_byte if body is not None else declaration.node.end_byte, start + _SIGNATURE_BYTES)
        header, annotations = self._remarks.without(start, stop)
        symbol.signature = one_line(header).removesuffix("=>").rstrip(" =:;{,")
        comments, leading = self._remarks.before(start)
        if not comments and symbol.kind in _DATA_KINDS:
            comments = self._remarks.trailing(end)
        if comments:
            symbol.doc = doc_text(comments)
        if leading or annotations:
            symbol.annotations = [annotation_text(node) for node in leading + annotations]
        first = leading[0] if leading else outer
        symbol.start_line, symbol.start_column = self._position(first.start_point, first.start_byte)
        symbol.end_line, symbol.end_column = self._position(outer.end_point, end)

    def _position(self, point: Point, offset: int) -> tuple[int, int]:
        if self._ascii:
            return point
        return point.row, len(self._parsed.source[offset - point.column : offset].decode(errors="ignore"))


def _nearest_type(declaration: Declaration | None) -> Declaration | None:
    while declaration is not None and declaration.symbol.kind not in TYPE_KINDS:
        declaration = declaration.parent
    return declaration
