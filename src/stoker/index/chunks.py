"""Cutting a file into chunks that follow its syntax."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from stoker.code import Symbol

LARGEST = 1800
"""In characters. A declaration up to this size is never split."""
_SMALLEST = 500

_ATTACHED = re.compile(r"\s*(//|/\*|\*|#(?!include|define|if|endif)|@|\[)")
_SECTION = re.compile(
    r"#{1,6} |\[[^\]]+\]$|[\w-]+:|(?i:create|alter) |\s{0,4}<(select|insert|update|delete|resultMap|sql|bean)\b"
)


def chunk_lines(lines: Sequence[str], symbols: Sequence[Symbol] | None) -> list[tuple[int, int]]:
    """Line ranges, the end exclusive, that cover the file. Without symbols, sections and paragraphs guide the cuts."""
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    if symbols is None:
        starts = {number for number, line in enumerate(lines) if _SECTION.match(line)}
    else:
        starts = set(_declaration_edges(lines, symbols, offsets))
    chunks: list[tuple[int, int]] = []
    for first, last in pairwise(sorted({0, len(lines), *(start for start in starts if start < len(lines))})):
        for start, end in _split_long(lines, offsets, first, last):
            previous = chunks[-1][0] if chunks else None
            is_blank = offsets[end] - offsets[start] <= 2 * (end - start)
            if previous is not None and (
                is_blank
                or (offsets[start] - offsets[previous] < _SMALLEST and offsets[end] - offsets[previous] <= LARGEST)
            ):
                chunks[-1] = (previous, end)
            else:
                chunks.append((start, end))
    return chunks


def _declaration_edges(lines: Sequence[str], symbols: Sequence[Symbol], offsets: list[int]) -> Iterator[int]:
    covered = 0
    for symbol in sorted(symbols, key=lambda symbol: symbol.start_line):
        start, end = symbol.start_line, min(symbol.end_line + 1, len(lines))
        if symbol.implied or start < covered or start >= end:
            continue
        while start > covered and _ATTACHED.match(lines[start - 1]):
            start -= 1
        yield start
        yield end
        covered = end
        if offsets[end] - offsets[start] > LARGEST:
            yield from (edge for edge in _declaration_edges(lines, symbol.children, offsets) if start < edge < end)


def _split_long(lines: Sequence[str], offsets: list[int], start: int, end: int) -> Iterator[tuple[int, int]]:
    while offsets[end] - offsets[start] > LARGEST and end - start > 1:
        latest = max(start + 1, bisect_right(offsets, offsets[start] + LARGEST) - 1)
        earliest = bisect_left(offsets, offsets[start] + LARGEST // 2)
        cut = next((line for line in range(latest, earliest, -1) if not lines[line - 1].strip()), latest)
        yield start, cut
        start = cut
    yield start, end
