"""Measuring indentation, and converting a model's to a file's."""

import re
from collections import Counter
from itertools import pairwise

_OPENS = re.compile(r"""^(if|else|for|while|def|class|with|try)\b|(=>|[^\w;)\]}>'"`.])$""")
_LONG_STRING = re.compile(r"(?s)(\"\"\"|'''|`+).*?\1")


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def indent_of(line: str) -> int:
    return len(indentation(line).expandtabs(4))


def indent_unit(text: str) -> str:
    """One level of the text's indentation, or nothing if it does not show. Continuation lines do not count."""
    lines = [line.rstrip() for line in text.split("\n") if line.strip() and not line.lstrip().startswith("*")]
    starts = Counter(line[0] for line in lines)
    if starts["\t"] > starts[" "]:
        return "\t"
    steps = Counter(
        indent_of(second) - indent_of(first)
        for first, second in pairwise(lines)
        if first[-1] not in ",([=+&|\\" and second.lstrip()[0] not in ".?:+&|"
    )
    width = max((2, 3, 4, 8), key=lambda step: steps[step])
    return " " * width if steps[width] else ""


def whitespace(width: int, unit: str) -> str:
    """Indentation of that width, with tabs if the unit is one."""
    return "\t" * (width // 4) + " " * (width % 4) if unit == "\t" else " " * width


def reindented(code: str, margins: dict[str, str], unit: str) -> str:
    """`margins` says what some of the code's indentations become. The others keep their levels from the nearest."""
    lines, own_step = code.split("\n"), _step_of(code, margins, unit)
    used = {indentation(line) for line in lines if line.strip()} & margins.keys() or margins.keys()

    def converted(margin: str) -> str:
        if margin in margins:
            return margins[margin]
        width = indent_of(margin)
        anchor = min(used, key=lambda one: (indent_of(one) > width, abs(indent_of(one) - width), one))
        levels, alignment = divmod(width - indent_of(anchor), own_step)
        if levels < 0:
            return whitespace(max(0, indent_of(margins[anchor]) + levels * indent_of(unit) + alignment), unit)
        return margins[anchor] + unit * levels + " " * alignment

    # Within a string, spaces are data: its lines only move along with the line that opens it.
    opened_at: dict[int, str] = {}
    for string in _LONG_STRING.finditer(code):
        first = code.count("\n", 0, string.start())
        opened_at |= dict.fromkeys(range(first + 1, first + 1 + string[0].count("\n")), indentation(lines[first]))
    moved = []
    for number, line in enumerate(lines):
        margin = indentation(line) if indentation(line) in margins else opened_at.get(number, indentation(line))
        moved.append(converted(margin) + line[len(margin) :] if line.strip() and line.startswith(margin) else line)
    return "\n".join(line if line.strip() else "" for line in moved)


def _step_of(code: str, margins: dict[str, str], unit: str) -> int:
    """The width of one level in the code: where it opens a block, or else by what its margins stand for."""
    if shown := indent_unit(code):
        return indent_of(shown)
    for own, actual in sorted(margins.items(), reverse=True):
        for step in (2, 4, 8):
            if own and indent_of(own) * indent_of(unit) == indent_of(actual) * step:
                return step
    return 2 if unit == "\t" and re.search(r"(?m)^( {4})* {2}\S", code) else indent_of(unit)


def lacks_first_margin(code: str, margin: str) -> bool:
    """Whether code that belongs at `margin` has it on all lines but the first, as when it was trimmed."""
    first, *rest = [line for line in code.split("\n") if line.strip()] or [""]
    if indentation(first) or not (margin and rest and rest[0].startswith(margin) and rest[-1].startswith(margin)):
        return False
    goes_deeper = _OPENS.search(first.rstrip()) or rest[0].lstrip()[0] in ".?:+&|"
    return indentation(rest[0]) != margin or not goes_deeper
