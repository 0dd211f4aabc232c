"""CODE:OUTLINE."""

from stoker.base.command import command
from stoker.base.errors import BadRequest, NotFound
from stoker.base.events import Shape
from stoker.base.positions import Position, Range, offset_at, utf16_length
from stoker.prompts.errors import suggest
from stoker.services.call import Call
from stoker.syntax import (
    LANGUAGES,
    Outline,
    Symbol,
    TooDeepError,
    enclosing_class,
    enclosing_function,
    find_symbol,
    language_named,
    language_of,
    outline,
    parse,
    walk,
)
from stoker.syntax.mybatis import mapper_outline
from stoker.workspace.imports.names import Names
from stoker.workspace.workspace import Document

_PATIENCE_SECONDS = 2


class OutlineParams(Shape):
    symbol: str | None = None
    """Give only this symbol, such as `Order.total`."""
    resolve: bool = True
    """Follow the imports to their files, as far as the project is indexed."""


class SymbolReport(Shape):
    name: str
    kind: str
    signature: str
    range: Range
    visibility: str
    type: str
    supertypes: list[str]
    owner: str
    doc: str
    static: bool
    implied: bool
    children: list["SymbolReport"]


class ImportReport(Shape):
    module: str
    names: list[str]
    line: int
    text: str
    paths: list[str]
    """The project's files that it leads to; none for a library."""


class OutlineReport(Shape):
    path: str
    language: str
    package: str
    imports: list[ImportReport]
    symbols: list[SymbolReport]
    enclosing_function: SymbolReport | None
    enclosing_class: SymbolReport | None
    """Both are around the request's `range`, if it has one."""


@command("CODE:OUTLINE")
async def outline_file(call: Call, params: OutlineParams) -> OutlineReport:
    """A file's imports and declarations. Half-typed code still gives an outline."""
    document = call.document()
    outlined = outline_of(document, call.request.lang)
    lines = document.text.split("\n")
    function = owner = None
    if call.request.range:
        start, end = call.request.range
        offset_at(document.text, start, document.path)  # refuses a line past the end
        last = end.line - (end.character == 0 and end.line > start.line)
        function, owner = enclosing_function(outlined, start.line, last), enclosing_class(outlined, start.line, last)
    names = None
    if params.resolve and outlined.imports:
        await call.index.catch_up(_PATIENCE_SECONDS, thorough=True)
        names = Names(call.view(), document.path, outlined)
    symbols = [_symbol_named(outlined, params.symbol, document.path)] if params.symbol else outlined.symbols
    return OutlineReport(
        path=document.path,
        language=outlined.language,
        package=outlined.package,
        imports=[
            ImportReport(
                module=statement.module,
                names=[name for name, _ in statement.names],
                line=statement.line + 1,
                text=statement.text,
                paths=names.targets(document.path, statement) if names else [],
            )
            for statement in outlined.imports
        ],
        symbols=[_report(symbol, lines) for symbol in symbols],
        enclosing_function=_report(function, lines) if function else None,
        enclosing_class=_report(owner, lines) if owner else None,
    )


def outline_of(document: Document, language_name: str | None = None) -> Outline:
    language = (language_named(language_name) if language_name else None) or language_of(document.path)
    if mapper := mapper_outline(document.path, document.text):
        return mapper
    if language is None:
        known = ", ".join(language.name for language in LANGUAGES)
        raise BadRequest(
            f"{document.path} is in no language that has an outline. Those are {known}, and MyBatis mappers."
        )
    try:
        return outline(parse(document.text, language))
    except TooDeepError as error:
        raise BadRequest(f"{document.path} has no outline: {error}. Split it up.") from None


def _symbol_named(outlined: Outline, name: str, path: str) -> Symbol:
    if symbol := find_symbol(outlined, name):
        return symbol
    known = [symbol.name for symbol in outlined.symbols]
    known += [f"{parent.name}.{child.name}" for parent in walk(outlined.symbols) for child in parent.children]
    raise NotFound(f"{path} declares no {name}. {suggest(name, known)}")


def range_of_symbol(document: Document, name: str) -> Range:
    """From the start of its first line, so that its indentation is kept."""
    start, end = _range_of(_symbol_named(outline_of(document), name, document.path), document.text.split("\n"))
    return Position(start.line, 0), end


def _range_of(symbol: Symbol, lines: list[str]) -> Range:
    def position(line: int, column: int) -> Position:
        return Position(line, utf16_length(lines[line][:column]) if line < len(lines) else 0)

    return position(symbol.start_line, symbol.start_column), position(symbol.end_line, symbol.end_column)


def _report(symbol: Symbol, lines: list[str]) -> SymbolReport:
    copied = ("name", "kind", "signature", "visibility", "type", "supertypes", "owner", "doc", "static", "implied")
    return SymbolReport(
        **{name: getattr(symbol, name) for name in copied},
        range=_range_of(symbol, lines),
        children=[_report(child, lines) for child in symbol.children],
    )
