"""How Kotlin resolves names and types. It shares Java's packages, so each sees the other's classes."""

import re

from stoker.code.declarations import Declaration
from stoker.code.languages.java.semantics import JavaSemantics
from stoker.code.languages.kotlin.implied import accessor_names
from stoker.code.resolution.names import NameResolver
from stoker.code.resolution.resolver import Resolver
from stoker.code.resolution.types import Meaning
from stoker.code.symbols import Import

# The members of `Any`, and the standard library's extensions of every type.
_AFTER_ANY_DOT = """
    toString equals hashCode javaClass class let run apply also takeIf takeUnless to runCatching use invoke
"""
_GENERATING_ANNOTATIONS = re.compile(r"(?:\w+:)?JvmName|Serializable|Parcelize")


class KotlinSemantics(JavaSemantics):
    has_top_level_functions = True
    has_library_extensions = True
    narrows_types = True
    universal_members = frozenset(_AFTER_ANY_DOT.split())
    empty_supertypes = JavaSemantics.empty_supertypes | {"Any"}
    allocators = re.compile(r"\sas\?\s+([\w.<>, ]+)$")
    statement_end = ""

    def imported(self, resolver: NameResolver, path: str, statement: Import, name: str, depth: int) -> Meaning | None:
        """Also an extension, which is imported from its package although it is used as a member."""
        if found := super().imported(resolver, path, statement, name, depth):
            return found
        files = resolver.files_declaring(name, resolver.module(path, statement.module).files)
        return next(
            (each for file in files for each in resolver.declarations(file).named(name) if not each.parent), None
        )

    def is_complete(self, resolver: Resolver, owner: Declaration) -> bool:
        """What a companion inherits is reached through the class too, and is not listed there."""
        symbols = [part.symbol for part in (owner, *owner.children)]
        is_generated = any(_GENERATING_ANNOTATIONS.match(text) for symbol in symbols for text in symbol.annotations)
        has_inheriting_companion = any(each.supertypes and "companion " in each.signature for each in symbols[1:])
        return super().is_complete(resolver, owner) and not is_generated and not has_inheriting_companion

    def getters(self, name: str) -> tuple[str, ...]:
        return accessor_names(name)[:1]
