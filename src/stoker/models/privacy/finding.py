"""Where the secrets in a text are."""

import re
from collections.abc import Iterator

from stoker.models.privacy.named import named_secrets
from stoker.models.privacy.scanning import Scan, Span
from stoker.models.privacy.shaped import shaped_secrets

_SETTING_SIGN = re.compile(r"[=:>]")
_STRING = re.compile(r'(?:[^"\\]|\\.)+')
_LINE_END = re.compile(r"(?:\\r)?\\n")
_PLAIN_RUN = re.compile(r'[^"\\\x00-\x1f]+')


def find_secrets(text: str) -> list[Span]:
    """They may overlap. One that holds a quote or a backslash is given in parts, without them."""
    if len(text) < 8:
        return []
    scan = Scan(text)
    spans = [*shaped_secrets(scan), *named_secrets(scan), *_in_escaped_lines(text)]
    return [part for span in spans for part in _parts(text, span)]


def _in_escaped_lines(text: str) -> Iterator[Span]:
    """A whole settings file may stand in one string, as it does in JSON."""
    end = 0
    while (at := text.find("\\n", end)) >= 0:
        start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at)
        end = end if end >= 0 else len(text)
        for string in _STRING.finditer(text, start, end):
            if "\\n" in string[0] and _SETTING_SIGN.search(string[0]):
                lines, offset = _LINE_END.sub(lambda edge: "\n".rjust(len(edge[0])), string[0]), string.start()
                yield from ((offset + first, offset + last) for first, last in named_secrets(Scan(lines)))


def _parts(text: str, span: Span) -> Iterator[Span]:
    return (found.span() for found in _PLAIN_RUN.finditer(text, *span))
