"""Finding calls to members that the receiver does not have."""

from stoker.code import TooDeepError, parse
from stoker.code.calls import find_calls
from stoker.context.completion.slot import Slot
from stoker.context.completion.surroundings import Surroundings


def first_invention(around: Surroundings, before: str, text: str, after: str = "") -> tuple[int, str] | None:
    """Where in `text` the first such call's name ends, and a sentence about it. `before` is its line so far."""
    if not (around.parsed and text):
        return None
    whole = before + text
    try:
        parsed = parse(around.above + whole + after + around.below, around.parsed.language, around.parsed)
    except TooDeepError:
        return None
    lines = whole.split("\n")
    for call in find_calls(parsed, around.line, around.line + len(lines) - 1):
        start = sum(len(line) + 1 for line in lines[: call.line - around.line]) + call.column
        end = start + len(call.name)
        if len(before) <= end <= len(whole):
            slot = Slot(around, whole[:start], whole[end:] + after)
            if slot.is_member and slot.receiver and slot.rules_out(call.name):
                return end - len(before), f"{slot.receiver.name} has no member {call.name}."
    return None
