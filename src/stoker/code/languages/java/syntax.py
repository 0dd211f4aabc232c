"""Java."""

from collections.abc import Iterator

from tree_sitter import Node

from stoker.code.declaration import Declaration, DeclaredFile, implied_by
from stoker.code.language import Language
from stoker.code.languages.java.lombok import add_lombok_members
from stoker.code.nodes import child, field, flat, parts, text
from stoker.code.symbols import Import, Parameter, Symbol, Visibility

_VISIBILITIES: tuple[Visibility, ...] = ("public", "protected", "private")
_KEYWORDS = """
    abstract assert boolean break byte case catch char class const continue default do double else enum extends false
    final finally float for goto if implements import instanceof int interface long native new null package private
    protected public return short static strictfp super switch synchronized this throw throws transient true try var
    void volatile while
"""


class Java(Language):
    name = family = "java"
    extensions = (".java",)
    implicit_self = True
    keywords = frozenset(_KEYWORDS.split())

    grammar = "tree_sitter_java:language"
    queries = ("java",)
    function_nodes = frozenset(
        {"method_declaration", "constructor_declaration", "compact_constructor_declaration", "lambda_expression"}
    )
    inferred_types = frozenset({"var", "val"})
    literals = r'"""(?s:.*?)"""|' + Language.literals
    newer_syntax = ((r"(\bcase |\binstanceof |[(,] ?)(?:\w+\.)+(?=[A-Z]\w*\()", r"\1"),)  # `case Shape.Circle(var r)`

    def describe(self, declaration: Declaration) -> bool:
        symbol, node = declaration.symbol, declaration.node
        modifiers = [modifier.type for modifier in listed.children] if (listed := child(node, "modifiers")) else []
        is_open = declaration.parent_kind == "interface" or symbol.kind == "enum_member"
        default: Visibility = "public" if is_open else "package"
        symbol.visibility = next((word for word in _VISIBILITIES if word in modifiers), default)
        symbol.static = "static" in modifiers or (is_open and symbol.kind != "method")
        if symbol.kind == "field":
            symbol.type += text(field(declaration.callable, "dimensions"))
            if len(node.children_by_field_name("declarator")) > 1:
                symbol.signature = " ".join([*filter(str.isalpha, modifiers), symbol.type, symbol.name])
            if is_open or (symbol.static and "final" in modifiers):
                symbol.kind = "constant"
        elif symbol.kind == "enum_member":
            symbol.signature = symbol.signature.partition("{")[0].rstrip() if field(node, "body") else symbol.signature
        elif node.type.endswith(
            ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")
        ):
            symbol.supertypes = _supertypes(node)
        return True

    def imports(self, node: Node) -> Iterator[Import]:
        path = text(child(node, "scoped_identifier", "identifier"))
        static = child(node, "static") is not None
        if child(node, "asterisk"):
            yield Import(path, wildcard=True, static=static)
        else:
            module, _, name = path.rpartition(".")
            yield Import(module, [(name, name)], static=static)

    def parameters(self, node: Node) -> list[Parameter]:
        found = []
        for part in parts(node):
            if part.type == "spread_parameter":
                *_, element, declarator = parts(part)
                found.append(Parameter(text(declarator), f"{flat(element)}..."))
            elif part.type == "formal_parameter":
                written = self.type_text(field(part, "type")) + text(field(part, "dimensions"))
                found.append(Parameter(text(field(part, "name")), written))
        return found

    def finish(self, file: DeclaredFile) -> None:
        uses_lombok = any(imported.module.startswith("lombok") for imported in file.outline.imports)
        uses_lombok |= any(name.startswith("lombok.") for each in file.declarations for name in each.symbol.annotations)
        for declaration in file.declarations:
            symbol = declaration.symbol
            if symbol.kind == "record":
                _add_record_members(symbol)
            elif symbol.kind == "enum":
                _add_enum_members(symbol)
            # A snippet has no imports; a file that has some, and not Lombok's, means some other @Data or @Value.
            if symbol.kind in ("class", "enum", "record") and (uses_lombok or not file.outline.imports):
                add_lombok_members(symbol)


def _supertypes(node: Node) -> list[str]:
    clauses = [part for part in node.children if part.type in ("superclass", "super_interfaces", "extends_interfaces")]
    return [flat(supertype) for clause in clauses for supertype in parts(child(clause, "type_list") or clause)]


def _add_record_members(record: Symbol) -> None:
    written = {member.name for member in record.children if member.kind == "method" and not member.parameters}
    for component in record.parameters:
        name, type = component.name, component.type
        if name not in written:
            record.children.append(implied_by(record, name, "method", f"public {type} {name}()", type=type))
    constructors = [member for member in record.children if member.kind == "constructor"]
    for compact in (member for member in constructors if "(" not in member.signature):
        compact.parameters = record.parameters
    if not any(member.parameters == record.parameters for member in constructors):
        listed = ", ".join(f"{component.type} {component.name}" for component in record.parameters)
        signature = f"public {record.name}({listed})"
        record.children.append(implied_by(record, record.name, "constructor", signature, parameters=record.parameters))


def _add_enum_members(enum: Symbol) -> None:
    name = enum.name
    by_name = [Parameter("name", "String")]
    enum.children += [
        implied_by(enum, "values", "method", f"public static {name}[] values()", type=f"{name}[]", static=True),
        implied_by(
            enum,
            "valueOf",
            "method",
            f"public static {name} valueOf(String name)",
            type=name,
            parameters=by_name,
            static=True,
        ),
    ]
