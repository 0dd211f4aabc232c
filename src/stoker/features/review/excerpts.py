"""A file's change as the model reads it: whole functions with their lines marked, in parts that fit."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import repeat
from math import ceil
from typing import NamedTuple

from stoker.base.errors import Unconfirmed
from stoker.code import Outline
from stoker.context.functions import Functions
from stoker.workspace.changes.change import UNKNOWN_LINE, ChangedFile

_TOKENS_PER_MARK = 6
_MOST_UNCONFIRMED_PARTS = 100
_LINES_AROUND = 4
_FURTHEST = 60  # of a longer function, only this many lines on each side of a hunk


class Row(NamedTuple):
    line: int
    """Afterwards, counted from 0. A removed line has that of the one that follows it."""
    mark: str
    text: str


def windows(change: ChangedFile, functions: Functions) -> Iterator[list[Row]]:
    """Each stretch of the file that holds changes, with the functions around them."""
    spans: list[list[int]] = []
    for hunk, start in change.hunks:
        end = start + len(hunk.lines)
        around = functions.within(start, max(start, end - 1))
        if start == end and not around:
            around = functions.within(start - 1, start - 1)
        first, last = start - _LINES_AROUND, end + _LINES_AROUND
        if around:
            first = max(start - _FURTHEST, min(start, around[0].start_line))
            last = min(end + _FURTHEST, max(end, around[-1].end_line + 1))
        if spans and first <= spans[-1][1] + 1:
            spans[-1][1] = max(spans[-1][1], last)
        else:
            spans.append([max(0, first), last])
    hunks, is_partial = deque(change.hunks), change.is_partial
    for first, last in spans:
        rows, at = list[Row](), first
        while hunks and hunks[0][1] <= last:
            hunk, start = hunks.popleft()
            rows += _rows(change, at, start, " ")
            rows += [Row(start, "-", text) for text in change.old_lines[hunk.start : hunk.end]]
            at = start + len(hunk.lines)
            rows += _rows(change, start, at, "+")
        rows += _rows(change, at, last, " ")
        yield [row for row in rows if not row.text.startswith(UNKNOWN_LINE)] if is_partial else rows


def _rows(change: ChangedFile, first: int, last: int, mark: str) -> Iterator[Row]:
    return map(Row._make, zip(range(first, last), repeat(mark), change.lines[first:last], strict=False))


def parts_of(stretches: Iterator[list[Row]], most_tokens: int, count: Callable[[str], int]) -> Iterator[list[Row]]:
    """Whole stretches for as long as they fit. One that is too long by itself is divided until it does."""
    part, size = list[Row](), 0
    waiting = list(stretches)[::-1]
    while waiting:
        rows = waiting.pop()
        cost = count("\n".join([row.text for row in rows])) + _TOKENS_PER_MARK * len(rows)
        if cost > most_tokens and len(rows) > 1:
            step = ceil(len(rows) / (cost // most_tokens + 1))
            waiting += [rows[at : at + step] for at in range(0, len(rows), step)][::-1]
        elif any(row.mark != " " for row in rows):
            if part and size + cost > most_tokens:
                yield part
                part, size = [], 0
            part, size = part + rows, size + cost
    if part:
        yield part


def rendered(rows: list[Row]) -> str:
    lines, expected = [], rows[0].line
    for line, mark, text in rows:
        if line > expected:
            lines.append("⋮")
        lines.append(f"-| {text}" if mark == "-" else f"{line + 1}{mark}| {text}")
        expected = line if mark == "-" else line + 1
    return "\n".join(lines)


def check_size(changes: list[ChangedFile], part_tokens: int, instructions: str, count: Callable[[str], int]) -> None:
    """Ask for confirmation of a large review. To be quick, the estimate parses nothing and leaves references out."""
    no_functions = Functions(Outline(""))
    parts = [rows for change in changes for rows in parts_of(windows(change, no_functions), part_tokens, count)]
    if len(parts) > _MOST_UNCONFIRMED_PARTS:
        tokens = len(parts) * count(instructions) + sum(count(rendered(rows)) for rows in parts)
        raise Unconfirmed(
            f"This review would send about {len(parts):,} requests and at least {round(tokens, -3):,} tokens. "
            "Review less, or ask again with `confirmed`."
        )
