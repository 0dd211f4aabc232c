"""Cutting a text where a statement ends: after a sentence, a line or a whole code fence."""

import re
from collections.abc import Iterator

from stoker.prompts.fitting import Measure, leading_characters
from stoker.prompts.markdown import blocks

_SENTENCE_END = r"(?<=[^\d\s])[.!?](?=\s)|[。！？]"
_SHORTEST_FRAGMENT = 40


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
