"""Letting a model shorten sections: what to ask of it, and which answers to believe."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from stoker.prompts.fitting import Measure
from stoker.prompts.markdown import blocks, fences, tidy, titles, trim
from stoker.prompts.prompt import Section

Shorten = Callable[[str, int], str]
"""Given a text and about how many characters it may have, a shorter wording of it."""

_MOST_CALLS = 8
_LEAST_PROSE = 80


class Rewrite(NamedTuple):
    """One section to be put in fewer words. Its heading stays, and is not shown to the model."""

    section: Section
    heading: str
    body: str
    chars: int

    def accept(self, reply: str) -> Section | None:
        """The section in the model's words, if those are fewer and its code and headings are as they were."""
        body = tidy(reply.replace("\r\n", "\n"))
        if fences(body) == [body] and fences(self.body) != [body]:
            body = trim("\n".join(body.split("\n")[1:-1]))  # the answer came quoted, as the question was
        body = trim(body.removeprefix(self.heading))
        is_faithful = fences(body) == fences(self.body) and titles(body) == titles(self.body)
        if not (is_faithful and 0 < len(body) < len(self.body)):
            return None
        return self.section._replace(text=self.section.text.removesuffix(self.body) + body)


def plan_rewrites(sections: Sequence[Section], room: int, measure: Measure) -> list[Rewrite]:
    """The sections with the most prose, each to shrink in the proportion that all of them together must."""
    total = measure("\n\n".join(section.text for section in sections))
    if not 0 < room < total:
        return []
    rewrites = []
    for section in sections:
        first = next(blocks(section.text))
        heading = first.text if first.heading else ""
        body = trim(section.text.removeprefix(heading))
        rewrites.append(Rewrite(section, heading, body, max(1, len(body) * room // total)))
    worthwhile = (rewrite for rewrite in rewrites if _prose(rewrite) >= _LEAST_PROSE)
    return sorted(worthwhile, key=_prose, reverse=True)[:_MOST_CALLS]


def _prose(rewrite: Rewrite) -> int:
    return len(rewrite.body) - sum(map(len, fences(rewrite.body)))
