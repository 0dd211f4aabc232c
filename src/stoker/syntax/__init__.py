"""Text in, outline out. Grammars and queries load on first use, so importing this is cheap."""

from stoker.syntax.extraction import outline
from stoker.syntax.language import Language
from stoker.syntax.languages import LANGUAGES, language_named, language_of
from stoker.syntax.model import (
    FUNCTION_KINDS,
    TYPE_KINDS,
    Binding,
    Import,
    Kind,
    Outline,
    Parameter,
    Symbol,
    Visibility,
)
from stoker.syntax.navigation import enclosing, enclosing_class, enclosing_function, find_symbol, walk
from stoker.syntax.parsing import Parsed, TooDeepError, parse
from stoker.syntax.scopes import bindings

__all__ = [
    "FUNCTION_KINDS",
    "LANGUAGES",
    "TYPE_KINDS",
    "Binding",
    "Import",
    "Kind",
    "Language",
    "Outline",
    "Parameter",
    "Parsed",
    "Symbol",
    "TooDeepError",
    "Visibility",
    "bindings",
    "enclosing",
    "enclosing_class",
    "enclosing_function",
    "find_symbol",
    "language_named",
    "language_of",
    "outline",
    "parse",
    "walk",
]
