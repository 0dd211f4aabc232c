"""Text that is shown to the model for a question, and where it came from."""

import re
from typing import NamedTuple

from msgspec import Struct

from stoker.prompts import Part

# The order in which a prompt's room is given out. Earlier turns lie between the last two.
POINTED_AT, AROUND, FOUND = 100, 80, 60


class SourceRange(Struct, frozen=True, kw_only=True, rename="camel"):
    path: str
    start_line: int
    end_line: int
    knowledge: str | None = None
    """The knowledge base that `path` is in, if it is not in the project."""


class Evidence(NamedTuple):
    part: Part
    source: SourceRange | None = None

    @property
    def was_found(self) -> bool:
        """By a search, rather than named by the user."""
        return self.part.importance <= FOUND

    def overlaps(self, other: "Evidence") -> bool:
        a, b = self.source, other.source
        same_file = a and b and (a.path, a.knowledge) == (b.path, b.knowledge)
        return bool(same_file and a and b and b.start_line <= a.start_line and a.end_line <= b.end_line)

    def as_sent(self, text: str) -> "Evidence":
        """With the lines that are left after fitting."""
        source, lines = self.source, quoted_lines(text)
        if source and lines:
            source = SourceRange(path=source.path, start_line=lines[0], end_line=lines[1], knowledge=source.knowledge)
        return Evidence(self.part._replace(text=text), source)


def quoted_lines(text: str) -> tuple[int, int] | None:
    found = re.search(r":(\d+)-(\d+)$", text.partition("\n")[0])
    return (int(found[1]), int(found[2])) if found else None
