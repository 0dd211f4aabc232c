"""Reading the fenced code in a model's reply."""

import re
import textwrap
from typing import NamedTuple

from stoker.prompts.markdown import blocks
from stoker.workspace.edits.indentation import indentation


class CodeBlock(NamedTuple):
    text: str
    """With its fences."""
    is_closed: bool

    @property
    def opening(self) -> str:
        return self.text.partition("\n")[0]

    @property
    def label(self) -> str:
        """The language named after the opening fence, in lower case."""
        return re.sub(r"^[^`~]*[`~]+\s*", "", self.opening).partition(" ")[0].lower()

    @property
    def code(self) -> str:
        """Indented as the model wrote it, relative to its fence."""
        margin = indentation(self.opening)
        return "\n".join(line.removeprefix(margin) for line in self._lines)

    @property
    def dedented(self) -> str:
        return textwrap.dedent("\n".join(self._lines))

    @property
    def _lines(self) -> list[str]:
        return self.text.split("\n")[1 : -1 if self.is_closed else None]


def split_reply(reply: str) -> list[CodeBlock | str]:
    """Its code blocks, and each line of prose between them."""
    pieces = blocks(reply.replace("\r\n", "\n"))
    return [CodeBlock(one.text, not one.missing) if one.is_code else one.text for one in pieces]


def code_blocks(reply: str) -> list[CodeBlock]:
    return [piece for piece in split_reply(reply) if isinstance(piece, CodeBlock)]
