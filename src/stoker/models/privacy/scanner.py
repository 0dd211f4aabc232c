"""A fast pre-filter that finds the places in a text where a secret could be.

A regular expression tried at every character would cost more than the rest of a completion. Searching bytes does not.
"""

import string
from collections.abc import Iterator

Span = tuple[int, int]

LONG_WORD = 20

_WORD_BYTES = (string.ascii_letters + string.digits + "_-+/").encode()
_SHAPES = bytes(ord("x") if byte in _WORD_BYTES else ord(" ") for byte in range(256))


class Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self._lower = text.encode("ascii", "replace").lower()  # a byte for each character

    def places_of(self, word: str) -> Iterator[int]:
        """In any letter case. Give it in lower case."""
        find, wanted = (self._lower.find, word.encode()) if word.isascii() else (self.text.find, word)
        at = find(wanted)  # type: ignore[arg-type]
        while at >= 0:
            yield at
            at = find(wanted, at + len(word))  # type: ignore[arg-type]

    def long_words(self) -> Iterator[Span]:
        """Runs of the characters that keys and tokens are written in."""
        shapes, end = self._lower.translate(_SHAPES) + b" ", 0
        while (start := shapes.find(b"x" * LONG_WORD, end)) >= 0:
            end = shapes.find(b" ", start)
            yield start, end

    def line_before(self, at: int, most: int = 200) -> str:
        return self.text[max(0, at - most) : at].rpartition("\n")[2]
