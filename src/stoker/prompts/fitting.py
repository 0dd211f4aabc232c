"""The one way to fit parts into a budget, for system prompts and task prompts alike."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from stoker.prompts.errors import BudgetError

Measure = Callable[[str], int]
"""The size of a text: `len`, or a token estimate. Joined texts must not measure more than their sum."""


class Part(NamedTuple):
    """A piece of a prompt, and what may happen to it when room is short."""

    name: str
    text: str
    importance: float = 0
    """The higher, the sooner it gets room. Among equals, the earlier part wins."""
    required: bool = False
    """Never dropped or cut, though its `short` form may stand in."""
    short: str | None = None
    """A shorter form, preferred to dropping this or any other part."""
    cut: Callable[[int, Measure], str] | None = None
    """Gives as much of the text as fits a limit, or nothing."""
    reason: str = ""
    """Why it is there, for whoever inspects the prompt."""
    spare: bool = False
    """Nobody asked for it, so nobody need be told if it is left out."""


class Fitted(NamedTuple):
    texts: list[str]
    """What became of each part, in the order given; empty for one that was dropped."""
    dropped: list[str]
    shortened: list[str]
    separator: str

    @property
    def text(self) -> str:
        return self.separator.join(filter(None, self.texts))


def fit(parts: Sequence[Part], budget: int, measure: Measure = len, separator: str = "\n\n") -> Fitted:
    """Choose a form of each part so that, joined by `separator`, they measure at most `budget`."""
    texts = [part.text for part in parts]
    if measure(separator.join(filter(None, texts))) > budget:
        texts = _shrink(parts, budget, measure, separator)
    dropped = [part.name for part, text in zip(parts, texts, strict=True) if part.text and not text]
    shortened = [part.name for part, text in zip(parts, texts, strict=True) if text and text != part.text]
    return Fitted(texts, dropped, shortened, separator)


def _shrink(parts: Sequence[Part], budget: int, measure: Measure, separator: str) -> list[str]:
    gap = measure(separator)

    def cost(text: str) -> int:
        return measure(text) + gap if text else 0

    smallest = [min(part.text, part.short or part.text, key=measure) for part in parts]
    texts = [text if part.required else "" for part, text in zip(parts, smallest, strict=True)]
    needed = measure(separator.join(filter(None, texts)))
    if needed > budget:
        raise BudgetError((part.name for part in parts if part.required), needed, budget)
    room = budget + gap - sum(map(cost, texts))  # the last part needs no separator

    def adopt(index: int, text: str) -> None:
        nonlocal room
        extra = cost(text) - cost(texts[index])
        if 0 <= extra <= room:
            texts[index] = text
            room -= extra

    # First every part that can gets its smallest form. Equals that can be cut divide the room between them.
    by_importance = sorted(range(len(parts)), key=lambda index: -parts[index].importance)
    optional = [index for index in by_importance if not parts[index].required]
    for _, group in groupby(optional, key=lambda index: parts[index].importance):
        equals = list(group)
        rivals = {str(index): cost(smallest[index]) for index in equals if parts[index].cut}
        for index in equals:
            cut = parts[index].cut
            limit = share(room, rivals)[str(index)] if cut else room
            rivals.pop(str(index), None)
            if cost(smallest[index]) <= limit:
                adopt(index, smallest[index])
            elif cut and limit > gap:
                adopt(index, cut(limit - gap, measure))

    # What room is left restores whole parts, and then lengthens the short forms of those that can be cut.
    for index in by_importance:
        if texts[index]:
            adopt(index, parts[index].text)
    for index in optional:
        part = parts[index]
        if part.cut and texts[index] == part.short and room > 0:
            adopt(index, part.cut(measure(texts[index]) + room, measure))
    return texts


def share(budget: int, wants: Mapping[str, int], weights: Mapping[str, float] | None = None) -> dict[str, int]:
    """Divide a budget by weight (evenly by default). What one does not want goes to the others."""
    waiting = {name: weights[name] if weights else 1.0 for name in wants}
    shares = {}
    for name in sorted(wants, key=lambda name: wants[name] / waiting[name]):
        fraction = waiting[name] / sum(waiting.values())
        shares[name] = min(wants[name], int(max(budget, 0) * fraction))
        budget -= shares[name]
        del waiting[name]
    return shares


def leading_characters(text: str, limit: int, measure: Measure = len) -> str:
    """The longest start of `text` within `limit`."""
    return text[: _longest(lambda size: measure(text[:size]) <= limit, len(text))]


def leading_lines(text: str, limit: int, measure: Measure = len) -> str:
    """The longest start of `text` within `limit` that ends at a line end, or in its first line."""
    kept = leading_characters(text, limit, measure)
    return kept if kept == text or "\n" not in kept else kept[: kept.rindex("\n") + 1]


def trailing_lines(text: str, limit: int, measure: Measure = len) -> str:
    """The longest end of `text` within `limit` that begins at a line start, or in its last line."""
    start = len(text) - _longest(lambda size: measure(text[len(text) - size :]) <= limit, len(text))
    if start == 0 or text[start - 1] == "\n":
        return text[start:]
    line_end = text.find("\n", start)
    return text[start:] if line_end < 0 else text[line_end + 1 :]


def _longest(fits: Callable[[int], bool], most: int) -> int:
    """The greatest size up to `most` that fits. Starts small, so a huge text costs no more than its limit."""
    low, high = 0, min(most, 1024)
    while high < most and fits(high):
        low, high = high, min(most, high * 4)
    return low + bisect_left(range(low + 1, high + 1), True, key=lambda size: not fits(size))
