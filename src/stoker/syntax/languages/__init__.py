"""One description per language. `docs/languages.md` tells how to add one."""

from stoker.syntax.language import Language
from stoker.syntax.languages.c import C, Cpp
from stoker.syntax.languages.csharp import CSharp
from stoker.syntax.languages.go import Go
from stoker.syntax.languages.java import Java
from stoker.syntax.languages.javascript import JavaScript, Tsx, TypeScript
from stoker.syntax.languages.python import Python
from stoker.syntax.languages.rust import Rust
from stoker.syntax.languages.vue import Vue

LANGUAGES: tuple[Language, ...] = (
    Java(),
    Python(),
    JavaScript(),
    TypeScript(),
    Tsx(),
    C(),
    Cpp(),
    CSharp(),
    Go(),
    Vue(),
    Rust(),
)

_BY_EXTENSION = {extension: language for language in LANGUAGES for extension in language.extensions}
_BY_NAME = {name: language for language in LANGUAGES for name in (language.name, *language.aliases)}


def language_of(path: str) -> Language | None:
    _, dot, extension = path.rpartition(".")
    return _BY_EXTENSION.get(dot + extension.lower())


def language_named(name: str) -> Language | None:
    """Look a language up by its name, or by what an editor calls it."""
    return _BY_NAME.get(name.lower())
