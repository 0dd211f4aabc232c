"""Types as they are written, in any of the languages, reduced to a name and arguments."""

import re
from functools import lru_cache
from typing import NamedTuple

ARRAY, MAP, TUPLE = "[]", "map", "()"

_DECORATION = re.compile(
    r"""\b(const|volatile|struct|enum|union|class|final|readonly|mut|dyn|impl|ref|out|params|unsigned|typename|static
          |inline|extern|virtual|public|protected|private)\s+
      | \s+const\b | @\w+(\([^)]*\))? | \?\s+(extends|super)\s | (?<=[&<\s])'[a-z_]+\b(?!') | ["'*&?!=]""",
    re.VERBOSE,
)
_NOTHING = frozenset({"None", "null", "undefined"})
_DEEPEST = 6


class TypeRef(NamedTuple):
    path: tuple[str, ...]
    """A dotted name's parts; or `ARRAY`, `MAP` or `TUPLE` alone."""
    arguments: tuple["TypeRef | None", ...] = ()
    certain: bool = True


@lru_cache(maxsize=10_000)
def read_type(text: str, depth: int = 0) -> TypeRef | None:
    if depth > _DEEPEST or "=>" in text or re.search(r"\w\s*&\s*[\w{]", text):  # a function, or an intersection
        return None
    text = _DECORATION.sub("", text).strip()

    def all_of(*texts: str) -> tuple[TypeRef | None, ...]:
        return tuple(read_type(part, depth + 1) for part in texts)

    choices = [choice for choice in _split(text, "|") if choice not in _NOTHING]
    if choices != [text]:
        first = read_type(choices[0], depth + 1) if choices else None
        return first and first._replace(certain=len(choices) == 1)
    if found := re.fullmatch(r"(?:\[\w*\]|\.\.\.|(?:<-)?chan\s)(.+)|(.+?)(?:\[\d*\]|\.\.\.)", text):
        return TypeRef((ARRAY,), all_of(found[1] or found[2]))
    if found := re.fullmatch(r"map\[([^\]]*)\](.+)", text):
        return TypeRef((MAP,), all_of(*found.groups()))
    if found := re.fullmatch(r"\((.*)\)", text):
        parts = all_of(*(re.sub(r"^[a-z]\w*\s+(?=\S)", "", part) for part in _split(found[1], ",")))  # Go names them
        return parts[0] if len(parts) == 1 else TypeRef((TUPLE,), parts)
    if found := re.fullmatch(r"(?:::)?([\w$]+(?:(?:\.|::)[\w$]+)*)\.?\s*(?:[<\[](.*)[>\]])?", text):
        return TypeRef(tuple(re.split(r"\.|::", found[1])), all_of(*_split(found[2], ",")) if found[2] else ())
    return None


def _split(text: str, separator: str) -> list[str]:
    """At the separators that are outside all brackets."""
    parts, depth, start = [], 0, 0
    for index, character in enumerate(text):
        depth += (character in "<[({") - (character in ">])}")
        if character == separator and not depth:
            parts.append(text[start:index].strip())
            start = index + 1
    return [*parts, text[start:].strip()]
