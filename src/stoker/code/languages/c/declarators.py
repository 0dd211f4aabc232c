"""Unwinding C's declarators, in which the name sits in the middle of its type."""

from collections.abc import Iterator

from tree_sitter import Node

from stoker.code.nodes import field, flat, one_line, parts, text

_UNLABELLED = frozenset(
    {"reference_declarator", "parenthesized_declarator", "attributed_declarator", "variadic_declarator"}
)
_TYPE_QUALIFIERS = frozenset({"const", "volatile"})


def declared_name(declarator: Node | None) -> Node | None:
    *_, innermost = None, *_layers(declarator)
    is_name = innermost is not None and not innermost.type.startswith("abstract")
    return innermost if is_name else None


def function_declarator(declarator: Node) -> Node | None:
    """The layer that holds the parameters, if a function is declared and not a pointer to one."""
    *layers, name = (layer for layer in _layers(declarator) if layer.type != "parenthesized_declarator")
    while name.type == "qualified_identifier" and (inner := field(name, "name")):
        name = inner
    if name.type == "operator_cast":
        return field(name, "declarator")
    return layers[-1] if layers and layers[-1].type == "function_declarator" else None


def specifiers(declaration: Node) -> str:
    """What a declaration says before its first declarator, less the body of any type that it defines."""
    words = []
    first = field(declaration, "declarator")
    for part in declaration.children:
        if part == first:
            break
        if not part.is_extra:
            words.append(_type_name(part))
    return " ".join(words)


def type_of(declaration: Node, declarator: Node | None) -> str:
    """A variable's type, or a function's result: the declaration without its name. `auto` gives nothing."""
    written = field(declaration, "type")
    if written is None or written.type == "placeholder_type_specifier":
        return ""
    qualifiers = [text(part) for part in declaration.children if part.type == "type_qualifier"]
    base = " ".join([*(word for word in qualifiers if word in _TYPE_QUALIFIERS), _type_name(written)])
    if declarator is not None and declarator.type == "init_declarator":
        declarator = field(declarator, "declarator")
    if declarator is None:
        return base
    cut = function_declarator(declarator) or declared_name(declarator)
    whole = declarator.text or b""
    if cut is not None:
        whole = whole[: cut.start_byte - declarator.start_byte] + whole[cut.end_byte - declarator.start_byte :]
    rest = one_line(whole.decode(errors="replace"))
    return f"{base} {rest}" if rest.startswith("(") else base + rest


def _type_name(specifier: Node) -> str:
    if field(specifier, "body") is None:
        return flat(specifier)
    return f"{text(specifier.children[0])} {text(field(specifier, 'name'))}".rstrip()


def _layers(declarator: Node | None) -> Iterator[Node]:
    while declarator is not None:
        yield declarator
        if declarator.type in _UNLABELLED:
            inner = [part for part in parts(declarator) if not part.type.startswith(("ms_", "attribute"))]
            declarator = inner[0] if inner else None
        else:
            declarator = field(declarator, "declarator") if declarator.type.endswith("declarator") else None
