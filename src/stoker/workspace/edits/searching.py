"""Replacing text that is named by quoting it."""

import re

_OPENS = re.compile(r"""^(if|else|for|while|def|class|with|try)\b|(=>|[^\w;)\]}>'"`.])$""")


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
    margin = text[text.rfind("\n", 0, start) + 1 : start]
    is_line_without_margin = margin.isspace() and "\n" not in old and not lacks_first_margin(new, margin)
    if text[start:end] != old or is_line_without_margin:  # the new text is likely to be spaced as the quote is
        quoted_margin = indentation(old.lstrip("\n"))
        first, *rest = new.strip("\n").split("\n")
        moved = [indentation(margin) + line.removeprefix(quoted_margin) if line.strip() else "" for line in rest]
        new = "\n".join([first.lstrip(), *moved])
    if not new and not margin.strip() and text[end : end + 1] == "\n":
        start, end = start - len(margin), end + 1  # a whole line goes
    return text[:start] + new + text[end:]


def lacks_first_margin(code: str, margin: str) -> bool:
    """Whether code that belongs at `margin` has it on all lines but the first, as when it was trimmed."""
    first, *rest = [line for line in code.split("\n") if line.strip()] or [""]
    if indentation(first) or not (margin and rest and rest[0].startswith(margin) and rest[-1].startswith(margin)):
        return False
    goes_deeper = _OPENS.search(first.rstrip()) or rest[0].lstrip()[0] in ".?:+&|"
    return indentation(rest[0]) != margin or not goes_deeper


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
