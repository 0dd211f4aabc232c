"""Grammars and queries, each loaded once, when first needed."""

import importlib
import pkgutil
from contextlib import suppress
from functools import cache
from typing import Literal

import tree_sitter

from stoker.code.language import Language

# Deeper nodes are not searched. This bounds both a query's time and the nesting of symbols.
_MAX_DEPTH = 150

Captures = dict[str, list[tree_sitter.Node]]
Purpose = Literal["outline", "bindings", "calls"]


@cache
def load_grammar(reference: str) -> tree_sitter.Language:
    module, _, function = reference.partition(":")
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


def matches(
    language: Language, purpose: Purpose, node: tree_sitter.Node, end: int | None = None
) -> list[tuple[int, Captures]]:
    """Run one of a language's queries under a node, up to the byte `end`. Each match comes with its pattern's index."""
    cursor = _cursor(language, purpose)
    if end is not None:
        cursor.set_byte_range(0, end)
    return cursor.matches(node)


def captured(language: Language, purpose: Purpose, node: tree_sitter.Node, rows: range) -> Captures:
    """All that a query captures on some rows, in no order. It is quicker than `matches`."""
    cursor = _cursor(language, purpose)
    cursor.set_point_range((rows.start, 0), (rows.stop, 0))
    return cursor.captures(node)


def _cursor(language: Language, purpose: Purpose) -> tree_sitter.QueryCursor:
    cursor = tree_sitter.QueryCursor(_load_query(language.grammar, language.queries, purpose))
    cursor.set_max_start_depth(_MAX_DEPTH)
    return cursor


@cache
def _load_query(grammar: str, folders: tuple[str, ...], purpose: Purpose) -> tree_sitter.Query:
    def read(folder: str) -> bytes:
        return pkgutil.get_data(__package__, f"languages/{folder}/{purpose}.scm") or b""

    source = read(folders[0])
    for dialect in folders[1:]:
        with suppress(FileNotFoundError):
            source += read(dialect)
    return tree_sitter.Query(load_grammar(grammar), source.decode())
