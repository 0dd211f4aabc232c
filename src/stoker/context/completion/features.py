"""What speaks for and against each candidate, as numbers."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from stoker.code import FUNCTION_KINDS, terms
from stoker.code.declarations import Declaration
from stoker.code.resolution.type_refs import parse_type
from stoker.code.terms import Field, key
from stoker.context.completion.call_statistics import EVIDENCE, CallStatistics
from stoker.context.completion.candidates import Candidate, Reach
from stoker.context.completion.line_context import LineContext
from stoker.context.completion.slot import NameSlot
from stoker.index.tables import Tables
from stoker.workspace.file_types import role_of

Matrix = NDArray[np.float64]

_TEXTS = ("line", "lead", "above", "function", "body", "below", "comment")
_LEAD, _FUNCTION = _TEXTS.index("lead"), _TEXTS.index("function")
_OF_CALLS = (*EVIDENCE, "receiver_share", "previous_share", "lead_share", "never_called", "similar", "alike")
_OF_WORDS = (*(f"words_in_{text}" for text in _TEXTS), "words_anywhere", "rare_words", "covers_lead", "covers_function")
_OF_DECLARATION = (
    *("callable", "type", "macro", "implied", "hidden", "wrong_staticness", "in_tests", "next_door", "distance"),
    *(
        "mentions",
        "unmentioned",
        "import_unused",
        "recent",
        "just_called",
        "same_call_here",
        "is_enclosing",
        "namesake",
    ),
    *("expected_type", "unexpected_type", "void_as_value", "value_unused", "truth_in_condition", "type_after_new"),
    *("parameter_names", "parameter_types", "no_parameters", "siblings_used", "neighbour_used", "owner_named"),
    *("owner_like_receiver", "file_just_used"),
)
_OF_SLOT = ("any", "unknown_receiver", "receiver_is_foreign", "open_receiver", "statement", "argument", "crowd")
FEATURES = (*get_args(Reach), *_OF_CALLS, *_OF_WORDS, *_OF_DECLARATION, *_OF_SLOT)

_MOST_CANDIDATES = 90
_VOID = ("void", "None")
_TRUTH = re.compile(r"(?i)_?(is|has|can|should|contains|equals|exists|matches)")
_GETTER = re.compile(r"(?i)_?(get|is|has|to|find|new|create)(?![a-z]*_?$)")


def describe(slot: NameSlot, statistics: CallStatistics, found: Sequence[Candidate]) -> tuple[list[Candidate], Matrix]:
    """The candidates worth a close look, and a row of `FEATURES` for each."""
    around = slot.line_context
    keys = np.array([key(candidate.name, Field.DEFINED) for candidate in found], np.uint32)
    counts, similar, alike = statistics.evidence(keys)
    texts = _words_around(slot)
    if len(found) > _MOST_CANDIDATES:
        close = texts[0] | texts[2] | texts[3]
        promise = alike + 0.1 * np.log1p(counts[:, 0]) + np.array([_promise(around, close, one) for one in found])
        kept = np.sort(np.argsort(-promise, kind="stable")[:_MOST_CANDIDATES])
        found, counts, similar, alike = [found[at] for at in kept], counts[kept], similar[kept], alike[kept]
    shares = np.sqrt(counts[:, [1, 3, 2]] / (statistics.totals[[1, 3, 2]] + 1))
    of_calls = np.column_stack([np.log1p(counts), shares, counts[:, 0] == 0, similar, alike])
    reaches = get_args(Reach)
    of_declaration, of_slot = _DeclarationFeatures(slot), _of_slot(slot, statistics, len(found))
    rows = [
        (
            *map(one.reach.__eq__, reaches),
            *row,
            *_of_words(around.tables, one.name, texts),
            *of_declaration.row(one),
            *of_slot,
        )
        for one, row in zip(found, of_calls.tolist(), strict=True)
    ]
    return list(found), np.array(rows, np.float64).reshape(len(found), len(FEATURES))


def _promise(around: LineContext, close: set[str], candidate: Candidate) -> float:
    words = terms.words(candidate.name)
    overlap = len(close.intersection(words)) / (len(words) + 0.5)
    bonuses = [
        (0.4, candidate.reach not in ("elsewhere", "in_scope")),
        (0.3, candidate.declaration.symbol.kind in FUNCTION_KINDS),
        (0.5, candidate.name in around.mentions),
    ]
    return sum((bonus for bonus, applies in bonuses if applies), 1.2 * overlap)


def _words_around(slot: NameSlot) -> list[set[str]]:
    """In the order of `_TEXTS`."""
    above, function, body, below, comment = slot.line_context.cached(_words_of_other_lines)
    line = slot.before[-200:]
    lead = slot.lead_in.rpartition("\n")[2] if "\n" not in slot.code[len(slot.lead_in) :] else ""
    last = [word for word in terms.identifiers(lead) if word not in slot.line_context.keywords][-1:]
    return [set(terms.words_in(line)), set(terms.words_in("".join(last))), above, function, body, below, comment]


def _words_of_other_lines(around: LineContext) -> list[set[str]]:
    function = around.function.symbol if around.function else None
    body = around.lines_above(min(40, around.line - function.start_line + 3) if function else 12)
    comments = re.findall(r"(?m)(?://|#|/\*|^\s*\*).*", around.lines_above(3))
    texts = [around.lines_above(2), function.name if function else "", body, around.lines_below(3), " ".join(comments)]
    return [set(terms.words_in(text)) for text in texts]


@lru_cache(maxsize=20_000)
def _weighted_words(tables: Tables, name: str) -> list[tuple[str, float]]:
    words = list(dict.fromkeys(terms.words(name)))
    return list(zip(words, (tables.rarities([key(word) for word in words]) + 0.5).tolist(), strict=True))


def _of_words(tables: Tables, name: str, texts: list[set[str]]) -> list[float]:
    sums = [0.0] * len(texts)
    counts, anywhere, total = [0] * len(texts), 0.0, 1e-9
    for word, weight in _weighted_words(tables, name):
        total += weight
        if present := [number for number, text in enumerate(texts) if word in text]:
            anywhere += weight
            for number in present:
                sums[number] += weight
                counts[number] += 1
    covers = [counts[number] / max(1, len(texts[number])) for number in (_LEAD, _FUNCTION)]
    return [*(value / total for value in sums), anywhere / total, math.log1p(anywhere), *covers]


def _of_slot(slot: NameSlot, statistics: CallStatistics, crowd: int) -> list[float]:
    """The same for every candidate, these set them all against a name that is none of them."""
    foreign_share = 1 - (statistics.declared_totals[1] + 0.5) / (statistics.totals[1] + 1)
    is_open = slot.receiver is not None and not slot.is_closed
    unknown = slot.is_member and slot.receiver is None
    argument = slot.lead_in.endswith((",", "("))
    foreign = foreign_share if unknown else 0
    return [1, unknown, foreign, is_open, slot.starts_statement, argument, math.log1p(crowd)]


class _DeclarationFeatures:
    """Works out `_OF_DECLARATION`."""

    def __init__(self, slot: NameSlot) -> None:
        around = self._around = slot.line_context
        self._slot = slot
        self._statement, self._condition, self._expected = slot.starts_statement, slot.is_condition, slot.expected_type
        self._after_new = bool(re.search(r"\b(new|raise|throw)\s+$", slot.code[-20:]))
        *earlier, here = slot.calls
        self._just_called = {call.name for call in earlier[-2:]}
        self._same_call = Counter(call.name for call in earlier if call.receiver == here.receiver)
        self._receiver_words = set(terms.words(here.receiver)) if here.receiver else set()
        self._last_seen, self._local_names, self._local_types, self._files_used = around.cached(_recent_use)
        self._folder = around.path.rpartition("/")[0]
        self._in_tests = _is_test(around.path)
        self._own = {value.declaration for value in around.scope.own_types()}

    def row(self, candidate: Candidate) -> list[float]:
        around, declaration, name = self._around, candidate.declaration, candidate.name
        symbol = declaration.symbol
        is_callable, returned = symbol.kind in FUNCTION_KINDS, parse_type(symbol.type).name
        uses = around.mentions.get(name, 0)
        if candidate.reach == "imported" or declaration.path == around.path:
            uses -= 1  # the import or the declaration itself
        is_void = is_callable and returned in _VOID
        is_namesake = bool(around.function and around.function.symbol.name == name)
        parameters = [parameter for parameter in symbol.parameters if parameter.name not in ("self", "cls")]
        share = 1 / (len(parameters) + 0.5)
        siblings_used, neighbours = around.cached(_use_of_siblings, declaration.parent, declaration.path)
        owner_words = terms.words(declaration.owner_name or "x")
        return [
            is_callable,
            declaration.is_type,
            symbol.kind == "macro",
            symbol.implied,
            self._is_hidden(declaration),
            bool(candidate.through and candidate.through.declaration and candidate.through.static != symbol.static),
            not self._in_tests and _is_test(declaration.path),
            declaration.path.rpartition("/")[0] == self._folder,
            math.log1p(candidate.distance),
            math.log1p(max(0, uses)),
            uses <= 0,
            candidate.reach == "imported" and uses <= 0,
            1 / (1 + self._last_seen.get(name, math.inf) / 4),
            name in self._just_called,
            math.log1p(self._same_call[name]),
            is_namesake and declaration is around.function,
            is_namesake and declaration is not around.function,
            bool(self._expected) and self._expected == (symbol.name if declaration.is_type else returned),
            bool(self._expected and returned) and self._expected != returned and self._expected[0].isupper(),
            is_void and not self._statement,
            self._statement and is_callable and not is_void and bool(returned or _GETTER.match(name)),
            self._condition and (returned in ("bool", "boolean") or bool(_TRUTH.match(name))),
            self._after_new and declaration.is_type,
            share * len([each for each in parameters if each.name in self._local_names]),
            share * len([each for each in parameters if parse_type(each.type).name in self._local_types]),
            is_callable and not parameters,
            siblings_used,
            declaration in neighbours,
            declaration.owner_name in around.mentions,
            len(self._receiver_words.intersection(owner_words)) / max(1, len(self._receiver_words)),
            declaration.path in self._files_used and declaration.path != around.path,
        ]

    def _is_hidden(self, declaration: Declaration) -> bool:
        visibility = declaration.symbol.visibility
        if declaration.path == self._around.path or visibility == "public":
            return False
        if visibility == "package":
            return declaration.path.rpartition("/")[0] != self._folder
        is_inherited = self._slot.receiver is None or self._slot.receiver.declaration in self._own
        return visibility == "private" or not is_inherited


_is_test = lru_cache(maxsize=5000)(lambda path: role_of(path) == "test")


def _recent_use(around: LineContext) -> tuple[dict[str, int], set[str], set[str], set[str]]:
    """How many lines back each name was seen; the locals' names and types; the files that the last calls went to."""
    lines = around.lines_above(40).split("\n")
    last_seen = {word: len(lines) - number for number, line in enumerate(lines) for word in terms.identifiers(line)}
    bindings = around.scope.bindings
    types = {value.name for _, value in around.nearby_types} | {parse_type(binding.type).name for binding in bindings}
    homes = (around.resolver.files_with(call.name) for call in around.calls_above[-5:])
    files = {file for home in homes if len(home) <= 4 for file in home}
    return last_seen, {binding.name for binding in bindings}, {name for name in types if len(name) > 3}, files


def _use_of_siblings(around: LineContext, parent: Declaration | None, path: str) -> tuple[float, set[Declaration]]:
    """How much of a type or file this file uses already, and what is declared next to that."""
    if path == around.path:
        return 0, set()
    siblings = parent.children if parent else around.resolver.declarations(path).roots
    used = [
        at
        for at, one in enumerate(siblings)
        if one.symbol.name in around.mentions and one.symbol.kind in FUNCTION_KINDS
    ]
    return math.sqrt(len(used) / (len(siblings) + 1)), {one for at in used for one in siblings[max(0, at - 1) : at + 2]}
