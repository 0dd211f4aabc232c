"""One description per language. `docs/languages.md` tells how to add one."""

from stoker.code.language import Language
from stoker.code.languages.c.syntax import C, Cpp
from stoker.code.languages.csharp.syntax import CSharp
from stoker.code.languages.go.syntax import Go
from stoker.code.languages.java.syntax import Java
from stoker.code.languages.javascript.syntax import JavaScript, Tsx, TypeScript
from stoker.code.languages.python.syntax import Python
from stoker.code.languages.rust.syntax import Rust
from stoker.code.languages.vue.syntax import Vue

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
