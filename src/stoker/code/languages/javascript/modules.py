"""What a JavaScript file imports and exports, as an ES module or by CommonJS."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from stoker.code.nodes import child, field, first_part, parts, text, unquoted
from stoker.code.symbol_match import MatchedFile
from stoker.code.symbols import Import, Symbol

_EXPORT_TARGET = re.compile(r"(?:module\.)?exports(?:\.([\w$]+))?")


def read_imports(node: Node) -> Iterator[Import]:
    if node.type == "call_expression":
        yield _required(node)
        return
    if assigned := child(node, "import_require_clause"):
        yield Import(unquoted(field(assigned, "source")), alias=text(first_part(assigned)))
        return
    imported = Import(unquoted(field(node, "source")), reexport=node.type == "export_statement")
    for part in parts(child(node, "import_clause") or node):
        if part.type == "identifier":
            imported.names.append(("default", text(part)))
        elif part.type in ("namespace_import", "namespace_export"):
            imported.alias = text(part.children[-1])
        elif part.type in ("named_imports", "export_clause"):
            imported.names += map(_specifier, parts(part))
    imported.wildcard = child(node, "*") is not None
    yield imported


def is_required(value: Node | None) -> bool:
    """Whether an expression is `require("x")` or `require("x").member`."""
    if value is not None and value.type == "member_expression":
        value = field(value, "object")
    return value is not None and value.type == "call_expression" and text(field(value, "function")) == "require"


def settle_exports(file: MatchedFile) -> None:
    """Find the default export, name what is exported under another name, and make the rest private."""
    exports = _Exports(file)
    for statement in file.root.named_children:
        if statement.type == "export_statement":
            exports.read_statement(statement)
        elif statement.type == "expression_statement" and (assignment := child(statement, "assignment_expression")):
            exports.read_assignment(assignment)
    exports.hide_the_rest()


def _specifier(node: Node) -> tuple[str, str]:
    name = unquoted(field(node, "name"))
    return name, unquoted(field(node, "alias")) or name


def _required(call: Node) -> Import:
    imported = Import(unquoted(child(field(call, "arguments"), "string")))
    user, member = call.parent, ""
    if user is not None and user.type == "await_expression":
        user = user.parent
    if user is not None and user.type == "member_expression":
        user, member = user.parent, text(field(user, "property"))
    if user is None or user.type not in ("variable_declarator", "assignment_expression", "pair", "spread_element"):
        return imported
    target = field(user, "name") or field(user, "left") or field(user, "key")
    local = text(target)
    if user.type in ("pair", "spread_element"):
        holder = user.parent.parent if user.parent else None
        imported.reexport = text(field(holder, "left")) == "module.exports"
        if not imported.reexport:
            return imported
    elif exported := _EXPORT_TARGET.fullmatch(local):
        imported.reexport, local = True, exported[1] or ""
    if target is not None and target.type == "object_pattern":
        imported.names = (
            [] if member else [_destructured(part) for part in parts(target) if part.type != "rest_pattern"]
        )
    elif member:
        imported.names = [(member, local or "default")]
    else:
        imported.alias, imported.wildcard = local, not local
    return imported


def _destructured(node: Node) -> tuple[str, str]:
    name = unquoted(field(node, "key") or field(node, "left") or node)
    value = field(node, "value")
    return name, text(field(value, "left") or value) or name


class _Exports:
    def __init__(self, file: MatchedFile) -> None:
        self._file = file
        self._outline = file.outline
        self._declared = {symbol.name for symbol in file.outline.symbols}
        self._names: set[str] = set()
        self._statements: list[Node] = []

    def read_statement(self, statement: Node) -> None:
        self._statements.append(statement)
        if field(statement, "source"):
            return
        if child(statement, "default", "="):
            value = field(statement, "declaration") or field(statement, "value") or child(statement, "identifier")
            self._export_default(value)
        for specifier in parts(child(statement, "export_clause")):
            self._export(specifier, field(specifier, "name"), field(specifier, "alias"))

    def read_assignment(self, assignment: Node) -> None:
        target = _EXPORT_TARGET.fullmatch(text(field(assignment, "left")))
        value = field(assignment, "right")
        if target is None or value is None:
            return
        self._statements.append(assignment)
        if target[1] and value.type == "identifier":
            self._names.add(text(value))
            if target[1] == text(value):
                self._drop_alias_of_itself(text(value))
        elif not target[1] and value.type == "object":
            for entry in parts(value):
                if entry.type == "shorthand_property_identifier":
                    self._export(entry, entry, None)
                elif entry.type == "pair" and not is_required(field(entry, "value")):
                    self._export(entry, field(entry, "value"), field(entry, "key"))
        elif not target[1]:
            self._export_default(value)

    def hide_the_rest(self) -> None:
        if not self._statements:
            return  # a script: all that it declares is global
        exported_lines = {
            row for node in self._statements for row in range(node.start_point.row, node.end_point.row + 1)
        }
        for symbol in self._outline.symbols:
            is_exported = symbol.name_line in exported_lines or symbol.name in self._names
            if not is_exported and not symbol.owner and not symbol.signature.startswith("declare "):
                symbol.visibility = "private"

    def _export_default(self, value: Node | None) -> None:
        name = text(value) if value is not None and value.type == "identifier" else text(field(value, "name"))
        self._outline.default_export = name or ("default" if "default" in self._declared else "")
        if name:
            self._export_import(name, "default")
            self._names.add(name)

    def _export(self, entry: Node, value: Node | None, alias: Node | None) -> None:
        local = text(value) if value is not None and value.type.endswith("identifier") else ""
        public = unquoted(alias) or local
        self._names.add(local)
        if public == "default":
            self._export_default(value)
        elif public != local and public not in self._declared and not self._export_import(local, public):
            symbol = self._file.declare("variable", entry, alias)
            symbol.name, symbol.value = public, symbol.value or local
            self._outline.symbols.append(symbol)
        elif public == local:
            self._export_import(local, public)

    def _export_import(self, local: str, public: str) -> bool:
        """If the name was imported, record its export as a re-export."""
        for source in self._outline.imports if local and local not in self._declared else ():
            names = [(name, public) for name, alias in source.names if alias == local]
            if not source.reexport and (names or source.alias == local):
                alias = "" if names else public
                self._outline.imports.append(
                    Import(source.module, names, alias, reexport=True, line=source.line, text=source.text)
                )
                return True
        return False

    def _drop_alias_of_itself(self, name: str) -> None:
        """`exports.f = f` declares nothing new."""

        def is_alias(symbol: Symbol) -> bool:
            return symbol.name == symbol.value == name

        self._outline.symbols = [symbol for symbol in self._outline.symbols if not is_alias(symbol)]
        if all(symbol.name != name for symbol in self._outline.symbols):
            self._declared.discard(name)
            self._export_import(name, name)
