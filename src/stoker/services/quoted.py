"""Code that a user pointed at, as a part of a prompt."""

from pathlib import PurePosixPath

from stoker.base.errors import BadRequest
from stoker.base.positions import Range, count_lines, offset_at, past_the_end
from stoker.prompts import Part, leading_lines, quote, trailing_lines
from stoker.prompts.fitting import Measure
from stoker.syntax import language_of
from stoker.workspace.workspace import Document

MAX_FILE_CHARS = 100_000


def quote_place(document: Document, selection: Range | None, language: str | None, importance: float = 0) -> Part:
    """A selection, or the whole file. Where that is too much, the lines around its cursor or from its start."""
    text = document.text
    start, end, focus = _offsets(document, selection)
    label = language or fence_label(document.path)

    def window(limit: int, measure: Measure) -> tuple[int, int]:
        above = trailing_lines(text[start:focus], limit // 2, measure)
        below = leading_lines(text[focus:end], limit - measure(above), measure)
        above = trailing_lines(text[start:focus], limit - measure(below), measure)
        return focus - len(above), focus + len(below)

    def lines(first: int, last: int) -> tuple[int, int]:
        line = text.count("\n", 0, first) + 1
        return line, line + count_lines(text[first:last]) - 1

    def quoted(first: int, last: int) -> str:
        return quote(text[first:last], document.path, label, lines(first, last))

    def cut(limit: int, measure: Measure) -> str:
        frame = measure(whole) - measure(text[start:end]) + measure(f"{lines(start, end)}")
        first, last = window(limit - frame, measure) if limit > frame else (0, 0)
        return quoted(first, last) if first < last else ""

    name = "{}:{}-{}".format(document.path, *lines(start, end)) if selection else document.path
    if end - start > MAX_FILE_CHARS:
        start, end = window(MAX_FILE_CHARS, len)
        name = "{}:{}-{}".format(document.path, *lines(start, end))
    whole = quoted(start, end)
    return Part(name, whole, importance, cut=cut)


def is_over_limit(document: Document, selection: Range | None) -> bool:
    start, end, _ = _offsets(document, selection)
    return end - start > MAX_FILE_CHARS


def fence_label(path: str) -> str:
    language = language_of(path)
    return language.name if language else PurePosixPath(path).suffix.lstrip(".").lower()


def _offsets(document: Document, selection: Range | None) -> tuple[int, int, int]:
    """The start and end of what is meant, and the line start within it that matters most."""
    text = document.text
    if selection is None:
        return 0, len(text), 0
    first, last = selection
    if last < first:
        raise BadRequest(f"The range in {document.path} ends before it starts. Swap its ends.")
    if first != last and last.character and last.line >= count_lines(text):
        raise past_the_end(last.line + 1, text, document.path)
    start = offset_at(text, first, document.path)
    if first == last:
        return 0, len(text), text.rfind("\n", 0, start) + 1
    # Editors end a selection of whole lines at the start of the next, which the last line may not have.
    end = len(text) if last.line == count_lines(text) else offset_at(text, last, document.path)
    return start, end, start
