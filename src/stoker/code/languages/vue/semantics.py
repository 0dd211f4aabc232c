"""What a Vue template refers to. The script follows JavaScript's rules."""

import re
from collections.abc import Iterator

from stoker.code import terms
from stoker.code.declarations import Declaration
from stoker.code.languages.javascript.semantics import JavaScriptSemantics
from stoker.code.resolution.layout import nearest
from stoker.code.resolution.resolver import Resolver
from stoker.code.resolution.types import ImportedModule


class VueSemantics(JavaScriptSemantics):
    has_templates = True

    def is_in_template(self, text_above: str) -> bool:
        opened = max(map(text_above.rfind, ("<script", "<style")))
        return opened <= max(map(text_above.rfind, ("</script", "</style")))

    def components_used(self, resolver: Resolver, path: str, markup: str) -> Iterator[tuple[str, Declaration]]:
        """The last tag first, then those above it, then the components that are only imported."""
        tags = re.findall(r"<([A-Z]\w*|[a-z]\w*(?:-\w+)+)", markup)[::-1]
        tags += [local for statement in resolver.outline(path).imports for _, local in statement.names]
        names = ("".join(map(str.capitalize, terms.split(tag))) if "-" in tag else tag for tag in tags)
        for name in dict.fromkeys(names):
            for file in _component_files(resolver, path, name):
                members = (member for root in resolver.declarations(file).roots for member in root.children)
                yield from ((name, member) for member in members if member.symbol.kind in ("prop", "event"))


def _component_files(resolver: Resolver, path: str, name: str) -> list[str]:
    if meaning := resolver.look_up(path, name):
        return list(meaning.files) if isinstance(meaning, ImportedModule) else [meaning.path]
    stems = (name, "-".join(terms.split(name)))  # it is registered globally, or imported by the build
    spellings = (f"{stem}{ending}" for stem in stems for ending in (".vue", "/index.vue"))
    return nearest(path, (file for spelling in spellings for file in resolver.project.layout.ending_in(spelling)))
