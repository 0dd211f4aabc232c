"""Replacing text that is named by quoting it."""

import re


class NoMatch(ValueError):
    """The message says why, to a model or a person."""


def places_of(quoted: str, text: str) -> list[tuple[int, int]]:
    """Where it stands exactly; or failing that, with any spacing."""
    if not quoted.strip():
        return []
    if exact := [found.span(1) for found in re.finditer(f"(?=({re.escape(quoted)}))", text)]:
        return exact
    return [found.span() for found in re.finditer(r"\s*".join(map(re.escape, re.findall(r"\w+|\S", quoted))), text)]


def replace_once(text: str, old: str, new: str, first_line: int = 1) -> str:
    """`first_line` is the number of the text's first line, for messages."""
    places = places_of(old, text)
    if not places:
        raise NoMatch("the text to replace is not in the code")
    if len(places) > 1:
        lines = dict.fromkeys(str(first_line + text.count("\n", 0, start)) for start, _ in places[:10])
        raise NoMatch(f"the text to replace is ambiguous: it stands at lines {', '.join(lines)}")
    start, end = places[0]
    margin = text[text.rfind("\n", 0, start) + 1 : start]
    if text[start:end] != old:  # it was quoted with other spacing, so the new text is likely to have that too
        quoted_margin = indentation(old.lstrip("\n"))
        first, *rest = new.strip("\n").split("\n")
        moved = [indentation(margin) + line.removeprefix(quoted_margin) if line.strip() else "" for line in rest]
        new = "\n".join([first.lstrip(), *moved])
    if not new and not margin.strip() and text[end : end + 1] == "\n":
        start, end = start - len(margin), end + 1  # a whole line goes
    return text[:start] + new + text[end:]


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
