"""Types as they are written, in any of the languages, parsed into a name and arguments."""

import re
from functools import lru_cache
from typing import NamedTuple

ARRAY, MAP, TUPLE = "[]", "map", "()"

_DECORATION = re.compile(
    r"""/\*.*?\*/ | @[\w.]+(\((?:"[^"]*"|[^()"]|\([^()]*\))*\))?
      | \b(const|volatile|struct|enum|union|class|final|readonly|mut|dyn|impl|ref|in|out|params|unsigned|typename
          |static|inline|extern|virtual|public|protected|private)\s+
      | \s+const\b | (?<=[&<\s])'[a-z_]+\b(?!') | ["'*&!=]""",
    re.VERBOSE,
)
_NOTHING = frozenset({"None", "null", "undefined"})
_DEEPEST = 10


class TypeRef(NamedTuple):
    path: tuple[str, ...]
    """A dotted name's parts; or `ARRAY`, `MAP`, `TUPLE` or a wildcard alone. Empty if the text could not be parsed."""
    arguments: tuple["TypeRef", ...] = ()
    exact: bool = True
    """False for the first type of a union."""

    @property
    def name(self) -> str:
        return self.path[-1] if self.path else ""

    @property
    def raw_name(self) -> str:
        """The simple name with an array's brackets, as in `String[]`."""
        return self.arguments[0].raw_name + ARRAY if self.name == ARRAY else self.name


@lru_cache(maxsize=10_000)
def parse_type(text: str, depth: int = 0) -> TypeRef:
    if depth > _DEEPEST or "=>" in text or re.search(r"\w\s*&\s*[\w{]", text):  # a function, or an intersection
        return TypeRef(())
    text = _DECORATION.sub("", text).strip()

    def all_of(*texts: str) -> tuple[TypeRef, ...]:
        return tuple(parse_type(part, depth + 1) for part in texts)

    if found := re.fullmatch(r"\?(?:\s*(extends|super)\s(.+))?", text):
        return TypeRef((f"? {found[1]}",), all_of(found[2])) if found[1] else TypeRef(("?",))
    text = text.strip("? ")
    choices = [choice for choice in _split(text, "|") if choice not in _NOTHING]
    if choices != [text]:
        return parse_type(choices[0], depth + 1)._replace(exact=len(choices) == 1) if choices else TypeRef(())
    if found := re.fullmatch(r"(?:\[\w*\]|\.\.\.|(?:<-)?chan\s)(.+)|(.+?)(?:\[ ?\d*\]|\.\.\.)", text):
        return TypeRef((ARRAY,), all_of(found[1] or found[2]))
    if found := re.fullmatch(r"map\[([^\]]*)\](.+)", text):
        return TypeRef((MAP,), all_of(*found.groups()))
    if found := re.fullmatch(r"\((.*)\)", text):
        parts = all_of(*(re.sub(r"^[a-z]\w*\s+(?=\S)", "", part) for part in _split(found[1], ",")))  # may be named
        return parts[0] if len(parts) == 1 else TypeRef((TUPLE,), parts)
    *outer, last = _split(text, ".")
    text = ".".join([*(name.partition("<")[0] for name in outer), last])  # `Outer<T>.Inner`
    if found := re.fullmatch(r"(?:::)?([\w$]+(?:(?:\.|::)[\w$]+)*)\.?\s*(?:[<\[](.*)[>\]])?", text):
        return TypeRef(tuple(re.split(r"\.|::", found[1])), all_of(*_split(found[2], ",")) if found[2] else ())
    return TypeRef(())


def _split(text: str, separator: str) -> list[str]:
    """At the separators that are outside all brackets."""
    parts, depth, start = [], 0, 0
    for index, character in enumerate(text):
        if character in "<[({":
            depth += 1
        elif character in ">])}":
            depth -= 1
        elif character == separator and not depth:
            parts.append(text[start:index].strip())
            start = index + 1
    return [*parts, text[start:].strip()]
