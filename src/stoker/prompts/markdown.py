"""As much of Markdown as it takes to shorten a prompt safely: fences, headings and blank lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_OPENING = r"([ \t>]*+(?:(?:[-*+]|\d+[.)])[ \t]+)?)(`{3,}+(?!.*`)|~{3,})"
_HEADING = r" {0,3}(#{1,6})[ \t]+(\S.*)"


class MarkdownBlock(NamedTuple):
    """A whole code fence, or one line of anything else."""

    text: str
    is_code: bool = False
    missing: str = ""
    """The line that would close a fence which runs to the end of the text."""

    @property
    def heading(self) -> tuple[int, str] | None:
        """Its level and title."""
        found = None if self.is_code or "#" not in self.text else re.match(_HEADING, self.text)
        return (len(found[1]), found[2].rstrip().rstrip("#").rstrip() or found[2].strip()) if found else None


def blocks(text: str) -> Iterator[MarkdownBlock]:
    """Joined by line ends, they are the text again."""
    lines = iter(text.split("\n"))
    for line in lines:
        opening = ("```" in line or "~~~" in line) and re.match(_OPENING, line)
        yield _fence(opening, lines) if opening else MarkdownBlock(line)


def _fence(opening: re.Match[str], rest: Iterator[str]) -> MarkdownBlock:
    margin, marks = opening.groups()
    indent = " \t>" if ">" in margin else " \t"
    lines = [opening.string]
    for line in rest:
        lines.append(line)
        content = line.lstrip(indent)
        is_aligned = len(line) - len(content) <= len(margin) + 3
        if is_aligned and content.startswith(marks) and not content.rstrip().strip(marks[0]):
            return MarkdownBlock("\n".join(lines), is_code=True)
    return MarkdownBlock("\n".join(lines), is_code=True, missing=re.sub(r"[^\t>]", " ", margin) + marks)


def fences(text: str) -> list[str]:
    return [block.text for block in blocks(text) if block.is_code]


def titles(text: str) -> list[str]:
    return [heading[1] for block in blocks(text) if (heading := block.heading)]


def trim(text: str) -> str:
    """Without blank lines at either end, unless they belong to a fence."""
    found = list(blocks(text))
    filled = [index for index, block in enumerate(found) if block.text.strip()]
    return "\n".join(block.text for block in found[filled[0] : filled[-1] + 1]) if filled else ""


def close_fence(text: str) -> str:
    """A fence left open would swallow whatever is joined to the text."""
    *_, last = blocks(text)
    return text.removesuffix("\n") + f"\n{last.missing}" if last.missing else text


def tidy(text: str, *, compact: bool = False) -> str:
    """Outside fences: no trailing spaces and no repeated blank lines. Compact: no blank lines or padding at all."""
    kept: list[str] = []
    for block in blocks(text):
        line = block.text if block.is_code else block.text.rstrip()
        if compact and not block.is_code and not line.startswith(("    ", "\t")):
            line = re.sub(r"(^ +|`+[^`]*`*)|(?<= ) +", lambda found: found[1] or "", line)
        if line or (kept and kept[-1] and not compact):
            kept.append(line)
    return "\n".join(kept[:-1] if kept and not kept[-1] else kept)
