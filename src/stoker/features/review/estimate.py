"""Asking before a large review."""

from collections.abc import Callable

from stoker.base.errors import Unconfirmed
from stoker.code import Outline
from stoker.context.functions import Functions
from stoker.features.review.excerpts import parts_of, rendered, windows
from stoker.workspace.changes.change import FileChange

_MOST_UNASKED = 100


def check_size(changes: list[FileChange], part_tokens: int, instructions: str, count: Callable[[str], int]) -> None:
    """Nothing is parsed, so the answer is quick, and leaves out the code that goes along for reference."""
    no_functions = Functions(Outline(""))
    parts = [rows for change in changes for rows in parts_of(windows(change, no_functions), part_tokens, count)]
    if len(parts) > _MOST_UNASKED:
        tokens = len(parts) * count(instructions) + sum(count(rendered(rows)) for rows in parts)
        raise Unconfirmed(
            f"This review would send about {len(parts):,} requests and at least {round(tokens, -3):,} tokens. "
            "Review less, or ask again with `confirmed`."
        )
