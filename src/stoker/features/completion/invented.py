"""Finding calls to members that the receiver does not have."""

import re

from stoker.code.literals import blank_literals
from stoker.context.completion.slot import Slot
from stoker.context.completion.surroundings import Surroundings

_MEMBER_CALL = re.compile(r"(?:(?<=\.)|(?<=->)|(?<=::))\s*([A-Za-z_$][\w$]*)\s*\(")


def first_invention(around: Surroundings, before: str, text: str, after: str = "") -> tuple[int, str] | None:
    """Where in `text` the first such call's name ends, and a sentence about it. `before` is its line so far."""
    whole = before + text
    for call in _MEMBER_CALL.finditer(blank_literals(whole + after[:1], around.language)):
        if len(before) <= call.end(1) <= len(whole):
            slot = Slot(around, whole[: call.start(1)], whole[call.end(1) :] + after)
            if slot.is_member and slot.receiver and slot.rules_out(call[1]):
                return call.end(1) - len(before), f"{slot.receiver.name} has no member {call[1]}."
    return None
