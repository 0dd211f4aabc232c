"""Guards for what the secret filter would miss, since it gets a file already cut in two at the cursor."""

from stoker.context.completion.tracker import CompletionContext
from stoker.models.privacy.detection import find_secrets
from stoker.models.privacy.masks import STAND_IN, STEM

_AROUND = 200


def splits_a_secret(text: str, offset: int) -> bool:
    """Whether the cursor is in a secret, or parts one from the name that gives it away."""
    start = text.rfind("\n", 0, max(0, offset - _AROUND)) + 1
    end = text.find("\n", offset + _AROUND)
    before = text[max(start, offset - 25 * _AROUND) : offset]
    after = text[offset : min(end if end >= 0 else len(text), offset + 25 * _AROUND)]
    whole, cut = find_secrets(before + after), len(before)
    if not whole:
        return False
    apart = {*find_secrets(before), *((start + cut, end + cut) for start, end in find_secrets(after))}
    return not apart.issuperset(whole)


def holds_a_mask(suggestion: str, context: CompletionContext) -> bool:
    """One that was made up, or whose start was chosen apart from its end, cannot have been restored."""
    return any(word in suggestion and word not in context.prefix + context.suffix for word in (STEM, STAND_IN))
