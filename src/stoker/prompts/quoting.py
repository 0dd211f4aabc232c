"""Quoting code so that it stays text, whatever it holds."""

import re


def quote(code: str, path: str = "", language: str = "", lines: tuple[int, int] | None = None) -> str:
    """`code` in a fence longer than any inside it, under its path and 1-based line numbers."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    place = " ".join(path.splitlines()) + (f":{lines[0]}-{lines[1]}" if lines else "")
    heading = f"{place}\n" if path else ""
    label = re.sub(r"[^\w#+.-]", "", language)
    body = code.removesuffix("\n")
    return f"{heading}{fence}{label}\n{body}\n{fence}"
