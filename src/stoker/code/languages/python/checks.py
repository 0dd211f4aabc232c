"""Checking an edit with Python's own compiler, since the grammar lets wrong indentation pass."""

import warnings

from stoker.code.language import SyntaxVerdict
from stoker.code.parsing import Parsed, changed_bytes


def check_by_compiling(before: Parsed, after: Parsed) -> SyntaxVerdict:
    """Compiling is slow, so only the function or the statements around the change are compiled if they can be.

    This Python may be older than the project's, so only an error of indentation is certain.
    """
    start, old_end, new_end = changed_bytes(before.source, after.source)
    around = _function_around(before, start, old_end) or _statements_around(before, start, old_end)
    for first, last in filter(None, [around, (0, len(before.source))]):
        last += len(before.source[last:].partition(b"\n")[0])
        old, new = before.source[first:last], after.source[first : last + new_end - old_end]
        margin = old[: len(old) - len(old.lstrip(b" \t"))]
        head, tail = (b"class _:\n", b"\n" + margin + b"pass") if margin else (b"", b"")
        if not _error_in((head + old + tail).decode()):
            error = _error_in((head + new + tail).decode())
            problem = f"it has a syntax error: {error}" if error else ""
            return SyntaxVerdict(problem, is_certain="indent" in error.partition("`")[0])
    return SyntaxVerdict(is_partial=bool(_error_in(after.text)))


def _function_around(parsed: Parsed, start: int, end: int) -> tuple[int, int] | None:
    node = parsed.tree.root_node.descendant_for_byte_range(start, end)
    while node and not (node.type == "function_definition" and node.start_byte < start and end <= node.end_byte):
        node = node.parent
    return (node.start_byte - node.start_point.column, node.end_byte) if node else None


def _statements_around(parsed: Parsed, start: int, end: int) -> tuple[int, int] | None:
    """The statements of a module or a class that a change touches, with the one on each side."""
    node = parsed.tree.root_node.descendant_for_byte_range(start, end)
    while node and not (
        node.type == "module" or (node.type == "block" and node.start_byte < start <= end < node.end_byte)
    ):
        node = node.parent
    first = next((one for one in reversed(node.children if node else []) if one.start_byte < start), None)
    last = next((one for one in (node.children if node else []) if one.end_byte > end), None)
    return (first.start_byte - first.start_point.column, last.end_byte) if first and last else None


def _error_in(text: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "", "exec", dont_inherit=True)
    except SyntaxError as error:
        return error.msg + (f" near `{error.text.strip()[:80]}`" if error.text else "")
    except (ValueError, RecursionError, MemoryError) as error:
        return str(error) or "it is nested too deeply"
    return ""
