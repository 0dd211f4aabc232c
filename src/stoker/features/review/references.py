"""What a change cannot be judged without: its class and imports, what it calls, and who calls what it changed."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby, islice
from operator import attrgetter
from pathlib import PurePosixPath

from stoker.code import FUNCTION_KINDS, Outline, Parsed, Symbol, walk
from stoker.code.calls import find_calls, scan_calls
from stoker.code.declarations import Declaration
from stoker.code.references import ReferenceFinder
from stoker.context.completion.snippets import as_part, outlines
from stoker.context.functions import Functions, outline_of_text
from stoker.context.quoting import fence_label, truncator
from stoker.features.review.excerpts import Row
from stoker.prompts import Part, Texts, quote
from stoker.workspace.changes.change import ChangedFile

_MOST_CALLS, _MOST_OVERLOADS = 100, 3
_MOST_SIGNATURES, _MOST_CALLERS, _MOST_SEARCHED = 5, 6, 30
_MOST_MEMBERS = 40
_SIGNATURE_CHARS = 2000


def references(
    finder: ReferenceFinder, change: ChangedFile, functions: Functions, rows: list[Row], texts: Texts, hidden: set[str]
) -> list[Part]:
    """`hidden` has the files that the change takes out of an ignored place, and that the index now has."""
    if not (parsed := finder.parsed(change.path)):
        return []
    shown = functions.within(rows[0].line, rows[-1].line)
    altered = [symbol.name for symbol in shown if _has_new_signature(symbol, rows)]
    altered += _removed_functions(finder, change, rows)
    callers = (_callers(finder, change.path, name, texts, hidden) for name in altered[:_MOST_SIGNATURES])
    callees = (one for one in _callees(finder, change.path, parsed, rows) if one.path not in (change.path, *hidden))
    snippets = outlines(((one, "called in the change") for one in callees), _SIGNATURE_CHARS)
    signatures = [as_part(snippet)._replace(importance=20, spare=True) for snippet in snippets]
    structure = _structure(finder.resolver.outline(change.path), change.path, rows, texts)
    return [*filter(None, [structure]), *signatures, *filter(None, callers)]


def _callees(finder: ReferenceFinder, path: str, parsed: Parsed, rows: list[Row]) -> Iterator[Declaration]:
    resolver, added = finder.resolver, {row.line for row in rows if row.mark == "+"}
    calls = (call for call in find_calls(parsed, rows[0].line, rows[-1].line) if call.line in added)
    # Resolving is slow, so it is done only for names that may be the project's.
    ours = (call for call in calls if resolver.files_with(call.name)[1:] or resolver.look_up(path, call.name))
    for call in islice(ours, _MOST_CALLS):
        yield from finder.resolve(path, call.line, call.column, call.name).declarations[:_MOST_OVERLOADS]


def _structure(outline: Outline, path: str, rows: list[Row], texts: Texts) -> Part | None:
    shown = {row.line for row in rows}
    lines = list(dict.fromkeys(one.text for one in outline.imports if one.line not in shown))[:_MOST_MEMBERS]
    waiting = [(symbol, 0) for symbol in reversed(outline.symbols) if not (symbol.implied and symbol.kind == "class")]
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
        Part(f"{path} (structure)", text, 10, cut=truncator(text), reason="around the change", spare=True)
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


def _removed_functions(finder: ReferenceFinder, change: ChangedFile, rows: list[Row]) -> list[str]:
    """What is no longer named here, and is declared nowhere else, has been removed or renamed."""
    removed = scan_calls("\n".join(row.text for row in rows if row.mark == "-"), keywords=())
    names = dict.fromkeys(call.name for call in removed if call.name not in change.after)
    gone = [name for name in names if not finder.resolver.files_with(name)[1:]]
    declared = {symbol.name for symbol in walk(outline_of_text(change.path, change.before).symbols)} if gone else ()
    return [name for name in gone if name in declared]


def _callers(finder: ReferenceFinder, path: str, name: str, texts: Texts, hidden: set[str]) -> Part | None:
    lines = list(islice(_calling_lines(finder, path, name, hidden), _MOST_CALLERS))
    text = quote("\n".join(lines), texts.render("review/callers", {"name": name}))
    return Part(f"callers of {name}", text, 30, cut=truncator(text), reason="its signature changed") if lines else None


def _calling_lines(finder: ReferenceFinder, path: str, name: str, hidden: set[str]) -> Iterator[str]:
    """Those in files that name this one come first."""
    others = (file for file in finder.files_to_search(path, name) if file != path and file not in hidden)
    files, stem = list(islice(others, _MOST_SEARCHED)), PurePosixPath(path).name.partition(".")[0]
    files.sort(key=lambda file: not any(stem in line for line in finder.lines(file)[:200]))
    calls = (use for use in finder.references(path, name, files) if use.is_call or use.name != name)
    for (file, line), _ in groupby(calls, key=attrgetter("path", "line")):
        yield f"{file}:{line + 1}: {finder.lines(file)[line].strip()[:200]}"
