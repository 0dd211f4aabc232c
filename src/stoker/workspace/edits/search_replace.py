"""Search and replace that tolerates differences in white space."""

import re

from stoker.workspace.edits.indentation import indent_of, indent_unit, indentation, lacks_first_margin, reindented


class NoMatch(ValueError):
    """The message says why, to a model or a person."""


def places_of(quoted: str, text: str) -> list[tuple[int, int]]:
    """Where it stands exactly; or failing that, with any spacing. It never starts or ends within a word."""
    if not quoted.strip():
        return []

    def places(pattern: str) -> list[tuple[int, int]]:
        edge = r"(?a:(?<!\w)|(?!\w))"
        return [found.span(1) for found in re.finditer(f"(?=({pattern}){edge}){edge}", text)]

    return places(re.escape(quoted)) or places(r"\s*".join(map(re.escape, re.findall(r"\w+|\S", quoted))))


def replace_once(text: str, old: str, new: str, first_line: int = 1) -> str:
    """`first_line` is the number of the text's first line, for messages."""
    places = places_of(old, text)
    if not places:
        raise NoMatch("the text to replace is not in the code")
    if len(places) > 1:
        lines = dict.fromkeys(str(first_line + text.count("\n", 0, start)) for start, _ in places[:10])
        raise NoMatch(f"the text to replace is ambiguous: it stands at lines {', '.join(lines)}")
    start, end = places[0]
    line_start = text.rfind("\n", 0, start) + 1
    margin, found = text[line_start:start], text[start if text[start] == "\n" else line_start : end]
    unit, nearby = indent_unit(text) or indent_unit(new) or "    ", indent_unit(found)
    unit = nearby if nearby and "\t" in (unit, nearby) else unit  # a Makefile has both kinds
    is_line_without_margin = margin.isspace() and "\n" not in old and not lacks_first_margin(new, margin)
    needs_tabs = unit == "\t" and re.search(r"(?m)^  ", new) and not re.search(r"(?m)^  ", old)
    if text[start:end] != old:  # the quote matched without the whitespace at its ends
        new = new.strip("\n")
    if new.strip() and (text[start:end] != old or is_line_without_margin or (needs_tabs and "\t" not in new)):
        new = _indented_like(found, old, new, unit)
        start, new = (start, new.lstrip(" \t")) if margin.strip() else (line_start, new)
    if not new.strip() and text[start:end] != old:
        new = ""
    if not new and not margin.strip() and text[end : end + 1] == "\n":
        start, end = line_start, end + 1  # a whole line goes
    return text[:start] + new + text[end:]


def _indented_like(found: str, old: str, new: str, unit: str) -> str:
    """The new text is likely to be spaced as the quote is, so each indentation becomes what it stood for there."""
    quoted, actual = ([indentation(line) for line in text.split("\n") if line.strip()] for text in (old, found))
    pairs = set(zip(quoted, actual, strict=False))
    margins, margin, first = dict(pairs), actual[0], indentation(new.lstrip("\n"))
    if len(quoted) != len(actual) or len(margins) < len(pairs):
        margins = {quoted[0]: margin}
    # The first line of either text may have been trimmed.
    in_spaces = (" " * width * (indent_of(margin) // indent_of(unit)) for width in (4, 2))
    for trimmed in (quoted[0], margin, *(one for one in in_spaces if re.search(rf"\n{one}\S", new))):
        if lacks_first_margin(new, trimmed):
            return reindented(trimmed + new, margins | {trimmed: margin}, unit)
    return reindented(new, margins if first[:1] == quoted[0][:1] else {first: margin}, unit)
