"""Pieces of context, and declarations written as their language would write them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from stoker.code import FUNCTION_KINDS
from stoker.code.declarations import Declared
from stoker.context.quoting import fence_label
from stoker.prompts import Part, fit, quote

Tier = Literal["cursor", "stable"]

_LONGEST_SIGNATURE = 240
_LONGEST_LABEL = 32
_HEADING_MARKS = 6  # the comment mark and the line ends around a snippet


class Snippet(NamedTuple):
    path: str
    text: str
    reason: str
    tier: Tier = "stable"

    @property
    def label(self) -> str:
        """The end of its path, which is all that a prompt can afford."""
        folder, _, name = self.path.rpartition("/")
        longer = f"{folder.rpartition('/')[2]}/{name}".lstrip("/")
        return longer if len(longer) <= _LONGEST_LABEL else name

    @property
    def cost(self) -> int:
        """The characters that it takes in a prompt."""
        return len(self.text) + (len(self.label) + _HEADING_MARKS if self.tier == "stable" else 1)


def within(snippets: Sequence[Snippet], limit: int) -> list[Snippet]:
    """Those that fit, taken in order."""
    parts = [Part(snippet.path, "x" * snippet.cost) for snippet in snippets]
    return [
        snippet for snippet, kept in zip(snippets, fit(parts, max(0, limit), separator="").texts, strict=True) if kept
    ]


def outlines(wanted: Iterable[tuple[Declared, str]], limit: int, tier: Tier = "stable") -> list[Snippet]:
    """Signatures with their reasons, best first, for as long as they fit; those of one owner go together."""
    groups: dict[object, tuple[list[Declared], str]] = {}
    costs: dict[object, int] = {}
    seen: set[Declared] = set()
    misses = 0
    for declared, reason in wanted:
        if declared in seen or not declared.symbol.signature:
            continue
        seen.add(declared)
        owner = _owner(declared) or declared.path
        members, reason = groups.get(owner, ([], reason))
        cost = _outline([*members, declared], reason, tier).cost
        if cost - costs.get(owner, 0) <= limit:
            limit -= cost - costs.get(owner, 0)
            groups[owner], costs[owner] = ([*members, declared], reason), cost
        elif (misses := misses + 1) > 8:
            break
    return [_outline(members, reason, tier) for members, reason in groups.values()]


def with_members(declared: Declared, *, private: bool = False) -> Iterator[Declared]:
    """A function by itself; of a type, what its users can use, functions first."""
    members = [child for child in declared.children if private or child.symbol.visibility != "private"]
    if declared.symbol.kind in FUNCTION_KINDS or not members:
        yield declared
    elif declared.symbol.kind == "namespace":
        yield from (inner for member in members for inner in with_members(member, private=private))
    else:
        yield from sorted(members, key=lambda member: member.symbol.kind not in FUNCTION_KINDS)


def _owner(declared: Declared) -> Declared | None:
    return declared.parent if declared.parent and declared.parent.symbol.kind != "namespace" else None


def _outline(members: list[Declared], reason: str, tier: Tier) -> Snippet:
    path, owner = members[0].path, _owner(members[0])
    is_python = path.lower().endswith((".py", ".pyi"))
    lines = [_line(member, is_python) for member in members]
    if owner:
        header = _clipped(owner.symbol.signature or owner.symbol.name)
        body = [f"    {line}" for line in lines]
        lines = [f"{header}:", *body] if is_python else [f"{header} {{", *body, "}"]
    return Snippet(path, "\n".join(lines), reason, tier)


def _line(declared: Declared, is_python: bool) -> str:
    signature = _clipped(declared.symbol.signature)
    if is_python:
        return f"{signature}: ..." if signature.startswith(("def ", "async def ", "class ")) else signature
    if declared.is_type and declared.symbol.kind != "type":
        return f"{signature} {{}}"
    has_semicolons = not declared.path.lower().endswith(".go") and declared.symbol.kind != "macro"
    return signature + ";" * has_semicolons


def _clipped(signature: str) -> str:
    return signature if len(signature) <= _LONGEST_SIGNATURE else signature[:_LONGEST_SIGNATURE] + "…"


def as_part(snippet: Snippet) -> Part:
    return Part(snippet.path, quote(snippet.text, snippet.label, fence_label(snippet.path)), reason=snippet.reason)
