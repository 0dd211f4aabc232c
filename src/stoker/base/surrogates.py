"""Replacing lone surrogates. JSON from JavaScript may hold half of an emoji, which UTF-8 cannot encode."""

import re

_ANY_SURROGATE = re.compile(rb"(?i)\\ud[89a-f]")
_ESCAPES = re.compile(rb"(?i)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(?P<half_a_pair>\\ud[89a-f]\w\w)")


def without_half_pairs(json: bytes) -> bytes:
    if not _ANY_SURROGATE.search(json):
        return json
    return _ESCAPES.sub(lambda found: rb"\ufffd" if found["half_a_pair"] else found[0], json)


def encodable(text: str) -> str:
    """A file's name has surrogates in the place of bytes that are not text."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
