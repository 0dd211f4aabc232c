"""What a change cannot be judged without: its class and imports, what it calls, and who calls what it changed."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter

from stoker.context.completion.snippets import outlines
from stoker.prompts import Part, Texts, quote
from stoker.services.completion.prompt import as_part
from stoker.services.quoted import cutter, fence_label
from stoker.services.review.excerpts import Functions, Row
from stoker.syntax import FUNCTION_KINDS, Symbol, language_of
from stoker.workspace.changes.change import FileChange
from stoker.workspace.declarations import Declared
from stoker.workspace.imports.names import Names
from stoker.workspace.index import terms

_CALL = re.compile(r"\b([A-Za-z_]\w+)\s*\(")
_MOST_CALLS, _MOST_NAMESAKES = 25, 3
_MOST_SIGNATURES, _MOST_CALLERS, _MOST_SEARCHED = 5, 6, 30
_MOST_MEMBERS = 40
_SIGNATURE_CHARS = 2000


def references(names: Names, change: FileChange, functions: Functions, rows: list[Row], texts: Texts) -> list[Part]:
    language = language_of(change.path)
    if language is None:
        return []
    added, removed = (
        dict.fromkeys(_CALL.findall("\n".join(row.text for row in rows if row.mark == mark))) for mark in "+-"
    )
    shown = functions.within(rows[0].line, rows[-1].line)
    altered = [symbol.name for symbol in shown if _has_new_signature(symbol, rows)]
    # What is no longer named here, and is declared nowhere else, has been removed or renamed.
    altered += [
        name
        for name in removed
        if name not in change.after and _was_declared(name, change) and not names.files_with(name)[1:]
    ]
    callers = (_callers(names, change.path, name, texts) for name in altered[:_MOST_SIGNATURES])
    called = islice((name for name in added if name not in language.keywords), _MOST_CALLS)
    declared = ((one, "called in the change") for name in called for one in _declarations(names, change.path, name))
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


def _declarations(names: Names, path: str, name: str) -> list[Declared]:
    """Of several namesakes, only those in files that its imports name."""
    found = names.look_up(path, name)
    if isinstance(found, Declared):
        return [found] if found.path != path else []
    files = names.files_with(name)[1:]
    if len(files) > _MOST_NAMESAKES:
        imported = " ".join(statement.text for statement in names.outline(path).imports)
        files = tuple(islice((file for file in files if _stem(file) in imported), _MOST_NAMESAKES))
    family = names.family(path)
    return [
        one
        for file in files
        if names.family(file) == family
        for one in names.declarations(file).named(name)[:_MOST_NAMESAKES]
    ]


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


def _callers(names: Names, path: str, name: str, texts: Texts) -> Part | None:
    lines = list(islice(_calls_to(names, path, name), _MOST_CALLERS))
    text = quote("\n".join(lines), texts.render("review/callers", {"name": name}))
    return Part(f"callers of {name}", text, 30, cut=cutter(text), reason="its signature changed") if lines else None


def _calls_to(names: Names, path: str, name: str) -> Iterator[str]:
    """Those in files that name this one come first."""
    view, call = names.view, re.compile(rf"(?<![\w$]){re.escape(name)}\s*\(")
    chunks = (chunk for key in terms.body_keys(name)[-1:] for chunk in view.tables.look_up(key)[0].tolist())
    files = dict.fromkeys(view.tables.file_of(chunk).path for chunk in islice(chunks, 10 * _MOST_SEARCHED))
    fellows = [
        file for file in files if file != path and language_of(file) and names.family(file) == names.family(path)
    ]
    stem = _stem(path)
    for file in sorted(
        fellows[:_MOST_SEARCHED], key=lambda file: not any(stem in line for line in view.lines(file)[:200])
    ):
        declaring = {one.symbol.name_line for one in names.declarations(file).named(name)}
        for number, line in enumerate(view.lines(file)):
            if name in line and call.search(line) and number not in declaring:
                yield f"{file}:{number + 1}: {line.strip()[:200]}"


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
