"""What a change cannot be judged without: its class and imports, what it calls, and who calls what it changed."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from itertools import islice
from operator import attrgetter

from stoker.code import FUNCTION_KINDS, Parsed, Symbol, bindings, language_of, parse, terms
from stoker.code.declarations import Declared
from stoker.code.imports.names import Names
from stoker.code.literals import blank_literals
from stoker.code.types.catalogue import Catalogue
from stoker.code.types.expressions import chain_before
from stoker.code.types.scope import Scope
from stoker.code.types.values import Value
from stoker.context.completion.snippets import as_part, outlines
from stoker.context.quoting import cutter, fence_label
from stoker.features.review.excerpts import Functions, Row
from stoker.prompts import Part, Texts, quote
from stoker.workspace.changes.change import FileChange

_CALL = re.compile(r"\b([A-Za-z_]\w+)\s*\(")
_MOST_CALLS, _MOST_OVERLOADS = 100, 3
_STATEMENT_LINES = 6
_MOST_SIGNATURES, _MOST_CALLERS, _MOST_SEARCHED = 5, 6, 30
_MOST_MEMBERS = 40
_SIGNATURE_CHARS = 2000


class Resolver:
    """What a call means, in the changed file as it is afterwards or in another."""

    def __init__(self, names: Names, path: str, text: str) -> None:
        self.names, self._catalogue = names, Catalogue(names)
        self._lines = cache(lambda file: text.split("\n") if file == path else names.view.lines(file))
        self._parsed = cache(self._parse)

    def resolve(self, path: str, line: int, call: re.Match[str]) -> tuple[Value | None, list[Declared]]:
        """The type that it is called on, and its declarations, as far as they are known."""
        name, language = call[1], language_of(path)
        if not (language and self.names.outline(path).language):
            return None, []
        before = [*self._lines(path)[max(0, line - _STATEMENT_LINES) : line], call.string[: call.end(1)]]
        code = blank_literals("\n".join(before), language)
        chain, _ = chain_before(code[-1000:])
        if not (chain and chain.steps and code.endswith(name)):
            return None, []
        around, is_member = self.names.declarations(path).around(line), bool(chain.cast or chain.steps[1:])
        parsed = self._parsed(path) if is_member else None
        scope = Scope(self._catalogue, path, around, bindings(parsed, line, call.start()) if parsed else ())
        receiver = scope.evaluate(chain._replace(steps=chain.steps[:-1]), guess=False) if is_member else None
        for owner in filter(None, scope.own_types() if language.implicit_self and not is_member else [receiver]):
            if members := self._catalogue.members(owner).by_name.get(name):
                return owner, [member.declared for member in members]
        found = None if is_member else self._catalogue.find(name, path, around)
        return receiver, [found] if isinstance(found, Declared) else []

    def _parse(self, path: str) -> Parsed | None:
        language = language_of(path)
        return parse("\n".join(self._lines(path)), language) if language else None


def references(
    resolver: Resolver, change: FileChange, functions: Functions, rows: list[Row], texts: Texts, hidden: set[str]
) -> list[Part]:
    """`hidden` has the files that the change takes out of an ignored place, and that the index now has."""
    names, language = resolver.names, language_of(change.path)
    if language is None:
        return []
    removed = dict.fromkeys(_CALL.findall("\n".join(row.text for row in rows if row.mark == "-")))
    shown = functions.within(rows[0].line, rows[-1].line)
    altered = [symbol.name for symbol in shown if _has_new_signature(symbol, rows)]
    # What is no longer named here, and is declared nowhere else, has been removed or renamed.
    altered += [
        name
        for name in removed
        if name not in change.after and _was_declared(name, change) and not names.files_with(name)[1:]
    ]
    callers = (_callers(resolver, change.path, name, texts, hidden) for name in altered[:_MOST_SIGNATURES])
    calls = ((row.line, call) for row in rows if row.mark == "+" for call in _CALL.finditer(row.text))
    # Resolving parses the file, so it is done only for names that may be the project's.
    ours = (
        (line, call) for line, call in calls if names.files_with(call[1])[1:] or names.look_up(change.path, call[1])
    )
    declared = (
        (one, "called in the change")
        for line, call in islice(ours, _MOST_CALLS)
        for one in resolver.resolve(change.path, line, call)[1][:_MOST_OVERLOADS]
        if one.path != change.path and one.path not in hidden
    )
    signatures = [
        as_part(snippet)._replace(importance=20, spare=True) for snippet in outlines(declared, _SIGNATURE_CHARS)
    ]
    return [*filter(None, [_structure(names, change.path, rows, texts)]), *signatures, *filter(None, callers)]


def _structure(names: Names, path: str, rows: list[Row], texts: Texts) -> Part | None:
    shown = {row.line for row in rows}
    lines = list(dict.fromkeys(one.text for one in names.outline(path).imports if one.line not in shown))[
        :_MOST_MEMBERS
    ]
    waiting = [(symbol, 0) for symbol in reversed(names.outline(path).symbols)]
    while waiting:
        symbol, depth = waiting.pop()
        is_around = (
            symbol.kind not in FUNCTION_KINDS and symbol.start_line <= rows[-1].line and rows[0].line <= symbol.end_line
        )
        if (is_around and symbol.children) or (depth and symbol.name_line not in shown):
            lines.append("    " * depth + symbol.signature[:200])
        waiting += [(child, depth + 1) for child in reversed(symbol.children[:_MOST_MEMBERS])] if is_around else []
    text = quote("\n".join(lines), texts.render("review/structure", {"path": path}), fence_label(path))
    return (
        Part(f"{path} (structure)", text, 10, cut=cutter(text), reason="around the change", spare=True)
        if lines
        else None
    )


def _has_new_signature(symbol: Symbol, rows: list[Row]) -> bool:
    first, last = (
        bisect_left(rows, line, key=attrgetter("line"))
        for line in (symbol.start_line, symbol.name_line + len(symbol.parameters) + 2)
    )
    heading = rows[first:last]
    if all(row.mark == " " for row in heading):
        return False
    old = "".join("".join(row.text for row in heading if row.mark != "+").split())
    return symbol.name in old and "".join(symbol.signature.split()) not in old + old.replace(",)", ")")


def _was_declared(name: str, change: FileChange) -> bool:
    return bool(
        re.search(
            rf"(?m)^[ \t]*(?!return|await)(?:[\w<>\[\]*&(),]+ +){{1,8}}\*?{name}\s*\(|^[ \t]*{name}\(.*\{{$",
            change.before,
        )
    )


def _callers(resolver: Resolver, path: str, name: str, texts: Texts, hidden: set[str]) -> Part | None:
    lines = list(islice(_calls_to(resolver, path, name, hidden), _MOST_CALLERS))
    text = quote("\n".join(lines), texts.render("review/callers", {"name": name}))
    return Part(f"callers of {name}", text, 30, cut=cutter(text), reason="its signature changed") if lines else None


def _calls_to(resolver: Resolver, path: str, name: str, hidden: set[str]) -> Iterator[str]:
    """Less those that are known to mean another function. Those in files that name this one come first."""
    names = resolver.names
    view, call = names.view, re.compile(rf"(?<![\w$])({re.escape(name)})\s*\(")
    chunks = (chunk for key in terms.body_keys(name)[-1:] for chunk in view.tables.look_up(key)[0].tolist())
    files = dict.fromkeys(view.tables.file_of(chunk).path for chunk in islice(chunks, 10 * _MOST_SEARCHED))
    fellows = [
        file
        for file in files
        if file != path and file not in hidden and language_of(file) and names.family(file) == names.family(path)
    ]
    stem = _stem(path)
    for file in sorted(
        fellows[:_MOST_SEARCHED], key=lambda file: not any(stem in line for line in view.lines(file)[:200])
    ):
        declaring = {one.symbol.name_line for one in names.declarations(file).named(name)}
        for number, line in enumerate(view.lines(file)):
            calls = call.finditer(line) if name in line and number not in declaring else ()
            if any(_may_be_in(path, *resolver.resolve(file, number, found)) for found in calls):
                yield f"{file}:{number + 1}: {line.strip()[:200]}"


def _may_be_in(path: str, receiver: Value | None, declared: list[Declared]) -> bool:
    if declared:
        return any(one.path == path for one in declared)
    return not (receiver and receiver.is_foreign)


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
