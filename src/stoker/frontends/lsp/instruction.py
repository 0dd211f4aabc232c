"""An instruction written as a comment, for editors in which a language server cannot ask for text."""

import re

from lsprotocol import types as lsp

from stoker.frontends.lsp.document import TextDocument

_COMMENT = re.compile(r"(?i)\s*(?://+|#+|--|;+|/\*+|<!--)\s*stoker\s*[:：](.*)")


def written_instruction(document: TextDocument, first: int, last: int) -> tuple[str, str] | None:
    """The first line such as `// stoker: use a stream` among these, and what it asks for."""
    for line in document.lines[first : last + 1]:
        if (found := _COMMENT.match(line)) and (words := found[1].strip().removesuffix("*/").removesuffix("-->")):
            return line, words.strip()
    return None


def removal_of(line: str, near: int, document: TextDocument, edits: list[lsp.TextEdit]) -> list[lsp.TextEdit]:
    """The edit that deletes an instruction's line, unless the other edits already change it."""
    numbers = [number for number, text in enumerate(document.lines[:-1]) if text == line]
    if not numbers:
        return []
    number = min(numbers, key=lambda number: abs(number - near))
    span = lsp.Range(lsp.Position(number, 0), lsp.Position(number + 1, 0))
    is_changed = any(edit.range.start < span.end and span.start < edit.range.end for edit in edits)
    return [] if is_changed else [lsp.TextEdit(span, "")]
