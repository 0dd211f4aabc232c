"""A prompt and its sections. A built one has a section for each module; plain text has one for each heading."""

import re
from collections.abc import Collection
from typing import NamedTuple

from stoker.prompts.markdown import blocks, trim

DEFAULT_PRIORITY = 50
SEPARATOR = "\n\n"


class Section(NamedTuple):
    name: str
    text: str
    priority: int = DEFAULT_PRIORITY
    short: str = ""
    """A shorter form, which compression prefers to dropping it."""


class Verdict(NamedTuple):
    """Why a module is in a build, or is not."""

    name: str
    priority: int
    included: bool
    reason: str
    origin: str


class Prompt(NamedTuple):
    text: str
    sections: tuple[Section, ...]
    verdicts: tuple[Verdict, ...] = ()

    def __str__(self) -> str:
        return self.text


def as_prompt(prompt: Prompt | str, undivided: Collection[str] = ()) -> Prompt:
    """Text is divided at its headings, but not within the sections named in `undivided`."""
    if isinstance(prompt, Prompt):
        return prompt
    wanted = set(map(folded, undivided))
    groups: list[tuple[str, list[str]]] = [("base", [])]
    deepest = 6
    for block in blocks(prompt):
        if (heading := block.heading) and heading[0] <= deepest:
            level, title = heading
            groups.append((title, []))
            deepest = level if folded(title) in wanted else 6
        groups[-1][1].append(block.text)
    sections = (Section(name, trim("\n".join(lines))) for name, lines in groups)
    return Prompt(prompt, tuple(section for section in sections if section.text))


def folded(name: str) -> str:
    """`## Tools manual`, `tools-manual` and `tools_manual` are one name."""
    return re.sub(r"[\s_-]+", "_", name.strip(" #")).casefold()
