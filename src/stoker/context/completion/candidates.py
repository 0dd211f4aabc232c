"""The names that could come at a slot, and how each is within reach."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from stoker.code import terms
from stoker.code.declarations import Declared
from stoker.code.imports.names import Module
from stoker.code.terms import Field, key
from stoker.code.types.values import Value
from stoker.context.completion.habits import Habits
from stoker.context.completion.slot import Slot
from stoker.context.completion.surroundings import Surroundings
from stoker.index.tables import best

Reach = Literal["member", "guessed_member", "own_member", "this_file", "imported", "in_scope", "nearby", "elsewhere"]

_BY_HABIT = 40
_BY_WORDS = 12
_MOST_SCOPE_FILES = 200


class Candidate(NamedTuple):
    name: str
    declared: Declared
    reach: Reach
    distance: int = 0
    """Supertypes up, for a member; variables back, for a member of one nearby."""
    through: Value | None = None


def candidates(slot: Slot, habits: Habits) -> dict[str, Candidate]:
    """What can be written at the slot itself. Where there are several ways to a name, the first counts."""
    around, receiver = slot.surroundings, slot.receiver
    if receiver and receiver.is_foreign:
        return {}
    found: dict[str, Candidate] = {}
    if receiver:
        _add(found, _members(around, receiver, "member" if receiver.exact else "guessed_member"))
    elif not slot.is_member:
        found = dict(around.remember(_in_scope))
    if not slot.is_closed and not (receiver and receiver.exact and (receiver.module or receiver.static)):
        reachable = (other for other in _from_elsewhere(slot, habits) if _may_stand_at(slot, other.declared))
        _add(found, reachable)
    return found


def later_on_the_line(slot: Slot, habits: Habits) -> dict[str, Candidate]:
    """What the line may go on to call, through the variables nearby too."""
    around = slot.surroundings
    found = dict(around.remember(_in_scope))
    for distance, (_, value) in enumerate(around.nearby_values):
        _add(found, (member._replace(distance=distance) for member in _members(around, value, "nearby")))
    _add(found, _from_elsewhere(slot, habits))
    return found


def _add(found: dict[str, Candidate], more: Iterator[Candidate]) -> None:
    for candidate in more:
        if candidate.name not in found and candidate.name.replace("$", "_").isidentifier():
            found[candidate.name] = candidate


def _members(around: Surroundings, value: Value, reach: Reach) -> Iterator[Candidate]:
    for name, (member, *_) in around.catalogue.members(value).by_name.items():
        yield Candidate(name, member.declared, reach, member.depth, value)


def _in_scope(around: Surroundings) -> dict[str, Candidate]:
    names, path = around.names, around.path
    found: dict[str, Candidate] = {}
    for owner in around.scope.own_types() if around.language and around.language.implicit_self else ():
        _add(found, _members(around, owner, "own_member"))
    for statement in names.outline(path).imports:
        for local in [statement.alias, *(local for _, local in statement.names)]:
            if local and isinstance(meaning := names.look_up(path, local), Declared):
                _add(found, iter([Candidate(local, meaning, "imported")]))
        if statement.static and statement.wildcard:
            home = names.static_owner(path, statement)
            _add(found, (Candidate(child.symbol.name, child, "in_scope") for child in (home.children if home else ())))
    _add(
        found, (Candidate(name, first, "this_file") for name, (first, *_) in names.declarations(path).top_level.items())
    )
    files = names.open_scope(path)
    if len(files) <= _MOST_SCOPE_FILES and names.family(path) not in ("java", "csharp"):  # those hold only types
        _add(found, (Candidate(d.symbol.name, d, "in_scope") for d in names.exports(Module("", files))))
    return found


def _from_elsewhere(slot: Slot, habits: Habits) -> Iterator[Candidate]:
    """Names that similar code calls, and names made of the words around."""
    around = slot.surroundings
    for name_key in habits.likeliest(_BY_HABIT):
        chunks = around.tables.look_up(name_key)[0]
        if len(chunks) > 2:
            chunks = chunks[np.argsort(-around.similarity[chunks], kind="stable")[:2]]
        for chunk in chunks.tolist():
            declarations = around.names.declarations(around.tables.file_of(chunk).path)
            yield from (Candidate(d.symbol.name, d, "elsewhere") for d in declarations.by_key.get(name_key, ())[:2])
    words = dict.fromkeys(terms.words_in(around.lines_above(3)), 0.5)
    words |= dict.fromkeys(
        terms.words_in(f"{around.function.symbol.name if around.function else ''} {slot.before}"), 1.0
    )
    scores = around.tables.bm25({key(word, Field.NAME): weight for word, weight in list(words.items())[-30:]})
    for chunk in best(scores, _BY_WORDS).tolist():
        start, end = around.tables.lines(chunk)
        for declared in around.names.declarations(around.tables.file_of(chunk).path).all:
            if start <= declared.symbol.name_line < end and not words.keys().isdisjoint(
                terms.words(declared.symbol.name)
            ):
                yield Candidate(declared.symbol.name, declared, "elsewhere")


def _may_stand_at(slot: Slot, declared: Declared) -> bool:
    around = slot.surroundings
    if around.names.family(declared.path) != around.scope.family:
        return False
    is_implicit = around.language is not None and around.language.implicit_self
    return slot.is_member or is_implicit or not declared.owner_name
