"""Where the secrets in a text are."""

import re
from collections.abc import Iterator

from stoker.models.privacy.named import named_secrets
from stoker.models.privacy.scanning import Scan, Span
from stoker.models.privacy.shaped import shaped_secrets

_PLAIN_RUN = re.compile(r'[^"\\\x00-\x1f]+')


def find_secrets(text: str) -> list[Span]:
    """They may overlap. One that holds a quote or a backslash is given in parts, without them."""
    if len(text) < 8:
        return []
    scan = Scan(text)
    return [part for span in (*shaped_secrets(scan), *named_secrets(scan)) for part in _parts(text, span)]


def _parts(text: str, span: Span) -> Iterator[Span]:
    return (found.span() for found in _PLAIN_RUN.finditer(text, *span))
