"""As much of Markdown as it takes to shorten a prompt safely: fences, headings and sentence ends."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stoker.prompts.fitting import Measure, leading_characters

_OPENING = r"([ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?)(`{3,}(?!.*`)|~{3,})"
_HEADING = r" {0,3}(#{1,6})[ \t]+(\S.*)"
_SENTENCE_END = r"(?<=[^\d\s])[.!?](?=\s)|[。！？]"
_SHORTEST_FRAGMENT = 40


class Block(NamedTuple):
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


def blocks(text: str) -> Iterator[Block]:
    """Joined by line ends, they are the text again."""
    lines = iter(text.split("\n"))
    for line in lines:
        opening = ("```" in line or "~~~" in line) and re.match(_OPENING, line)
        yield _fence(opening, lines) if opening else Block(line)


def _fence(opening: re.Match[str], rest: Iterator[str]) -> Block:
    margin, marks = opening.groups()
    indent = " \t>" if ">" in margin else " \t"
    lines = [opening.string]
    for line in rest:
        lines.append(line)
        content = line.lstrip(indent)
        is_aligned = len(line) - len(content) <= len(margin) + 3
        if is_aligned and content.startswith(marks) and not content.rstrip().strip(marks[0]):
            return Block("\n".join(lines), is_code=True)
    return Block("\n".join(lines), is_code=True, missing=re.sub(r"[^\t>]", " ", margin) + marks)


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
            line = re.sub(r"(^ +|`+[^`]*`+)|(?<= ) +", lambda found: found[1] or "", line)
        if line or (kept and kept[-1] and not compact):
            kept.append(line)
    return "\n".join(kept[:-1] if kept and not kept[-1] else kept)


def first_statement(text: str) -> str:
    """The text up to the end of its first sentence, line or fence, with any heading before that."""
    return text[: next(_stops(text), len(text))]


def leading_statements(text: str, limit: int, measure: Measure = len) -> str:
    """The longest start of `text` within `limit` that ends with a sentence, a line or a whole fence."""
    most = len(leading_characters(text, limit, measure))
    if most == len(text):
        return text
    end = 0
    for stop in _stops(text):
        if stop > most:
            break
        end = stop
    return text[:end] if end * 2 >= most else _fragment(text, most) or text[:end]


def _stops(text: str) -> Iterator[int]:
    """Where the text may end. Not after a heading or a colon, which would announce something that never comes."""
    start = 0
    for block in blocks(text):
        line = block.text.rstrip()
        if block.is_code:
            yield start + len(block.text)
        elif line and not block.heading:
            if "```" not in line:  # the start of such a line could read as a fence
                yield from (start + found.end() for found in re.finditer(_SENTENCE_END, line))
            if not line.endswith((":", "：")):
                yield start + len(line)
        start += len(block.text) + 1


def _fragment(text: str, most: int) -> str:
    """For a sentence too long to keep: the text up to a word in it. Nothing if `most` falls outside prose."""
    *_, last = blocks(text[:most])
    if last.is_code or last.heading or len(last.text) < _SHORTEST_FRAGMENT or "```" in last.text:
        return ""
    split_word = len(last.text) - last.text.rfind(" ") - 1
    return text[: most - split_word if split_word < _SHORTEST_FRAGMENT // 2 else most].rstrip()
