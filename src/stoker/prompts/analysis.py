"""How large a prompt is, and how much two prompts share."""

from os.path import commonprefix
from typing import NamedTuple

from stoker.prompts.fitting import Measure
from stoker.prompts.prompt import Prompt, as_prompt
from stoker.prompts.tokens import estimate_tokens

WARN_TOKENS = 5000
_MOST_DIFF_LINES = 10_000  # the time that a diff takes grows with their square


class Size(NamedTuple):
    chars: int
    lines: int
    sections: int
    """Headings, and one more for any text before the first."""
    tokens: int


class Stats(NamedTuple):
    total: Size
    modules: tuple[tuple[str, Size], ...]
    """Of plain text, its sections."""
    warning: str

    def __str__(self) -> str:
        return "Prompt Stats: {} chars, {} lines, {} sections, ~{} tokens".format(*self.total)


class Difference(NamedTuple):
    shared_chars: int
    """The length of the common prefix, which is what a server's cache reuses."""
    shared_tokens: int
    shared_ratio: float
    """That prefix as a part of the second prompt's characters."""
    diverges_in: str
    """The section in which they first differ; empty if they are equal."""
    unified: str

    def __str__(self) -> str:
        size = f"{self.shared_chars} chars, ~{self.shared_tokens} tokens, {int(self.shared_ratio * 100)}% of the second"
        ending = f"They first differ in {self.diverges_in}." if self.diverges_in else "They are identical."
        return f"Shared prefix: {size}. {ending}"


def analyze(prompt: Prompt | str, *, warn_tokens: int = WARN_TOKENS, count: Measure = estimate_tokens) -> Stats:
    def size(text: str) -> Size:
        lines = text.removesuffix("\n").count("\n") + 1 if text else 0
        return Size(len(text), lines, len(as_prompt(text).sections), count(text))

    total = size(str(prompt))
    modules = tuple((section.name, size(section.text)) for section in as_prompt(prompt).sections)
    warning = f"The prompt has about {total.tokens:,} tokens, more than {warn_tokens:,}. Consider compressing it."
    return Stats(total, modules, warning if total.tokens > warn_tokens else "")


def diff(first: Prompt | str, second: Prompt | str, *, count: Measure = estimate_tokens) -> Difference:
    before, after = str(first), str(second)
    shared = commonprefix([before, after])
    longer = as_prompt(second if len(after) > len(shared) else first)
    ratio = len(shared) / len(after) if after else 1.0
    diverges_in = "" if before == after else _section_at(longer, len(shared))
    return Difference(len(shared), count(shared), ratio, diverges_in, _unified(before, after))


def _unified(before: str, after: str) -> str:
    from difflib import unified_diff

    old, new = before.split("\n"), after.split("\n")
    if old != new and min(len(old), len(new)) > _MOST_DIFF_LINES:
        return f"The prompts have over {_MOST_DIFF_LINES:,} lines each, too many to compare line by line."
    return "\n".join(unified_diff(old, new, "first", "second", lineterm=""))


def _section_at(prompt: Prompt, offset: int) -> str:
    name, end = "base", 0
    for section in prompt.sections:
        name, end = section.name, prompt.text.index(section.text, end) + len(section.text)
        if end > offset:
            break
    return name
