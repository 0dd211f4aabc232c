from stoker.code import language_named
from stoker.code.resolution.layout import Layout
from stoker.code.resolution.semantics import semantics_of


def module_files(layout: Layout, family: str, importer: str, module: str) -> list[str]:
    return semantics_of(language_named(family)).module_files(layout, importer, module)
