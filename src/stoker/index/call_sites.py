"""Where functions are called, and with which words around: what completion learns a project's habits from."""

import re
from collections.abc import Container
from typing import NamedTuple

# Matched against reversed text, so that the search can skip from one bracket to the next.
_REVERSED_CALL = re.compile(
    r"""\([ ]?(?:>[\w,. <>?\[\]]{1,60}?<)?(\w+)
        (?=(?:(\.\??|>-|::)\s*(?:\)[^()\n]*\()?(\w+|.)[\w.>:-]*)?
           [^\w\n]*(\w*))""",
    re.VERBOSE,
)


class CallSite(NamedTuple):
    name: str
    receiver: str
    """The word before the dot; empty for a plain call."""
    lead: str
    """The word before the whole expression on its line, such as `return` or the variable assigned to."""
    line: int


def call_sites(text: str, keywords: Container[str]) -> list[CallSite]:
    """In order. Declarations look like calls and are among them."""
    backwards = text[::-1]
    sites = []
    line, position = text.count("\n"), 0
    for found in _REVERSED_CALL.finditer(backwards):
        name, dot, receiver, lead = found.groups("")
        if dot or name[::-1] not in keywords:
            line -= backwards.count("\n", position, found.start())
            position = found.start()
            sites.append(CallSite(name[::-1], receiver[::-1], lead[::-1], line))
    return sites[::-1]
