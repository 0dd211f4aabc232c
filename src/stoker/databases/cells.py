"""A value of a row as text."""

import math
from decimal import Decimal


def cell_text(value: object) -> str:
    """As databases write it, where Python would write `None`, `True`, `0E-8` or `inf`."""
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes | memoryview):
        return f"0x{value.hex()}"
    if isinstance(value, Decimal) or (isinstance(value, float) and not math.isfinite(value)):
        return f"{Decimal(value):f}"
    return str(value)
