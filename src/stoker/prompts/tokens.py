"""The one token count: an estimate that needs no tokenizer, and so no download."""

from math import ceil

DEFAULT_CJK_COST = 1.5

_LETTERS = b"abcdefghijklmnopqrstuvwxyz"
_CAPITALS = _LETTERS.upper()
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_LEAD_BYTES = bytes(range(0xC0, 0x100))


def _classify(byte: int) -> int:
    classes = {"a": _LETTERS, "A": _CAPITALS, "1": b"0123456789\n\t", " ": b" ", "c": _CONTINUATION_BYTES}
    fallback = "-" if byte in _LEAD_BYTES else "."
    return ord(next((mark for mark, members in classes.items() if byte in members), fallback))


_CLASS_OF_BYTE = bytes(map(_classify, range(256)))
# In hundredths of a token, so that sums are exact.
_COSTS = ((b"a", 22), (b"A", 60), (b"1", 100), (b" ", 6), (b".", 85))


def estimate_tokens(text: str, cjk_cost: float = DEFAULT_CJK_COST) -> int:
    """About how many tokens `text` takes, erring on the high side.

    `cjk_cost` is the tokens per Chinese character, which differs fourfold between tokenizers.
    The estimate of joined texts is never more than the sum of their estimates.
    """
    classes = text.encode("utf-8", "replace").translate(_CLASS_OF_BYTE)
    ascii_cost = sum(classes.count(mark) * cost for mark, cost in _COSTS)
    # A Chinese character has two continuation bytes, an accented letter one, an emoji three.
    return ceil((ascii_cost + classes.count(b"c") * ceil(cjk_cost * 50)) / 100)
