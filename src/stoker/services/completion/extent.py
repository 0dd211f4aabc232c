"""Where a suggestion should end: at its line, its statement, or the block that it fills."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from stoker.base.settings.schema import Extent
from stoker.context.completion.slot import blank_literals
from stoker.syntax import Language

OPENERS, CLOSERS = "([{", ")]}"

_GOES_ON = re.compile(r"([,:\\=&|?.]|=>|[^+]\+|^\s*@.*)\s*$")
_CONTINUES = re.compile(r"\s*([{.?]|(else|elif|except|catch|finally)\b)")
_ONLY_CLOSERS = re.compile(r"""[\s)\]}>"'`;,:{]*""")


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


@dataclass(frozen=True)
class Gap:
    """The text on both sides of the cursor."""

    above: str
    before: str
    after: str
    below: str
    language: Language | None
    mode: Extent = "auto"

    @cached_property
    def line_above(self) -> str:
        return self.above.rstrip().rpartition("\n")[2]

    @cached_property
    def lines_below(self) -> list[str]:
        """The next few that are not blank."""
        return [line for line in self.below[:2000].split("\n") if line.strip()][:3]

    @cached_property
    def by_indentation(self) -> bool:
        return self.language is None or self.language.indent_blocks

    @cached_property
    def extent(self) -> Literal["line", "statement", "block"]:
        if self.mode != "auto":
            return self.mode
        if self.after.strip():
            is_empty_body = self.before.rstrip().endswith("{") and self.after.lstrip().startswith("}")
            return "statement" if is_empty_body else "line"
        opens = blank_literals(self.line_above, self.language).rstrip().endswith(("{", ":", '"""', "*/"))
        is_empty = not self.lines_below or indent_of(self.lines_below[0]) <= indent_of(self.line_above)
        ends_body = not self.lines_below or indent_of(self.lines_below[0]) < indent_of(self.before)
        has_only_remark = self.language is not None and self.line_above.lstrip().startswith(self.language.line_comment)
        is_docstring = self.line_above.rstrip().endswith('"""')
        if not self.before.strip() and ((opens and is_empty) or ((has_only_remark or is_docstring) and ends_body)):
            return "block"
        return "statement"

    @cached_property
    def only_closers_follow(self) -> bool:
        return bool(_ONLY_CLOSERS.fullmatch(self.after))


def end_of(text: str, gap: Gap) -> tuple[int, str] | None:
    """Where to cut what the model has written so far, and why; None if it may go on."""
    if gap.extent == "line":
        return (text.index("\n"), "the rest was more than one line") if "\n" in text else None
    lines = blank_literals(gap.before + text, gap.language).split("\n")
    depth, floor, end = 0, None, -len(gap.before)
    last = ""  # the last line of code that is kept
    for number, line in enumerate(lines):
        is_finished = number + 1 < len(lines)
        is_typed = number == 0 and not text.partition("\n")[0].strip()
        can_tell = line.strip() and (is_finished or len(line.strip()) > len("finally"))
        if can_tell and floor is not None and (reason := _reason_to_stop(line, last, depth, floor, gap)):
            return max(0, end - 1), reason
        if number == 0 and is_typed and not _opens(line):
            end += len(line) + 1  # the cursor's line is whole, so the suggestion is the next statement
            continue
        if line.strip():
            floor, last = indent_of(line) if floor is None else floor, line
        depth += sum(map(line.count, OPENERS)) - sum(map(line.count, CLOSERS))
        end += len(line) + 1
        if number == 0:
            depth = max(0, depth)  # it may close what the lines above opened
        if is_finished and gap.extent == "statement" and last and _is_over(last, depth, floor or 0, gap):
            return end - 1, "the statement ended"
    return None


def _opens(line: str) -> bool:
    return line.rstrip().endswith((*OPENERS, ":")) or not line.strip()


def _is_over(last: str, depth: int, floor: int, gap: Gap) -> bool:
    """Whether the statement has certainly ended, so that the next line need not be waited for."""
    if depth > 0 or indent_of(last) > floor or _GOES_ON.search(last):
        return False
    has_semicolons = gap.language is not None and gap.language.family in ("java", "c", "csharp", "rust")
    return last.rstrip().endswith(";") or not (has_semicolons or last.rstrip().endswith("}"))


def _reason_to_stop(line: str, last: str, depth: int, floor: int, gap: Gap) -> str:
    if depth > 0:
        return ""
    if line.lstrip()[0] in CLOSERS or (gap.by_indentation and indent_of(line) < floor):
        is_missing = line.strip() == "}" and not (gap.lines_below and indent_of(gap.lines_below[0]) >= indent_of(line))
        return "" if is_missing and depth == 0 and gap.extent == "block" else "the block ended"
    if depth < 0:
        return "the block ended"
    is_next = indent_of(line) <= floor and not _CONTINUES.match(line) and not re.match(r"\s*@", last)
    return "the statement ended" if gap.extent == "statement" and is_next else ""
