"""The files that a module's name stands for, by the rules of each family of languages."""

import posixpath
import re
from collections.abc import Callable

from stoker.code.imports import javascript
from stoker.code.imports.layout import Layout, folders_above, join, nearest


def module_files(layout: Layout, family: str, importer: str, module: str) -> list[str]:
    """One file, or all those of a package or namespace; none for a library."""
    return layout.remember(_RULES[family], importer, module) if family in _RULES else []


def package_mates(layout: Layout, family: str, path: str, package: str) -> list[str]:
    """The other files whose declarations this one sees with no import."""
    if family == "go":
        mates = [mate for mate in layout.in_folder(posixpath.dirname(path)) if layout.package_of(mate) == package]
        mates = [mate for mate in mates if mate.endswith(".go") and (_is_go_test(path) or not _is_go_test(mate))]
    elif family == "java":
        mates = _java(layout, path, package) if package else layout.in_folder(posixpath.dirname(path))
    elif family == "csharp":
        parts = package.split(".")
        mates = [mate for size in range(len(parts), -1, -1) for mate in _csharp(layout, path, ".".join(parts[:size]))]
    else:
        mates = []
    return [mate for mate in dict.fromkeys(mates) if mate != path]


def _python(layout: Layout, importer: str, module: str) -> list[str]:
    name = module.lstrip(".").replace(".", "/")
    endings = (f"{name}.py", join(name, "__init__.py"), f"{name}.pyi", join(name, "__init__.pyi"))
    if levels := len(module) - len(module.lstrip(".")):
        folder = join(posixpath.dirname(importer), *[".."] * (levels - 1))
        return layout.first(join(folder, ending) for ending in endings)
    found = [(path, path.removesuffix(ending)) for ending in endings for path in layout.ending_in(ending)]
    # A module can be imported from any folder that is not itself inside a package.
    if files := nearest(importer, (path for path, start in found if join(start, "__init__.py") not in layout)):
        return files
    if "__init__.py" in layout and "." in module:  # the project's folder is the package
        return _python(layout, "__init__.py", module[module.index(".") :])
    return []


def _java(layout: Layout, importer: str, module: str) -> list[str]:
    """A package, or the class that a static or nested import goes through."""
    if files := [path for path in layout.in_package(module) if path.lower().endswith(".java")]:
        return files
    package, _, name = module.rpartition(".")
    if not name[:1].isupper():
        return []
    in_package = (path for path in layout.named(f"{name}.java") if layout.package_of(path) == package)
    return nearest(importer, in_package) or (_java(layout, importer, package) if package.lower() != package else [])


def _csharp(layout: Layout, importer: str, module: str) -> list[str]:
    return [path for path in layout.in_package(module) if path.lower().endswith(".cs")]


def _go(layout: Layout, importer: str, module: str) -> list[str]:
    folders = [
        join(folder, module[len(name) + 1 :])
        for name, folder in layout.remember(_go_modules)
        if module == name or module.startswith(f"{name}/")
    ]
    for folder in [*folders, *(join(folder, "vendor", module) for folder in folders_above(importer))]:
        if files := [path for path in layout.in_folder(folder) if path.endswith(".go") and not _is_go_test(path)]:
            return files
    return []


def _go_modules(layout: Layout) -> list[tuple[str, str]]:
    """Each module's name and folder, the longest name first."""
    modules = []
    for file in layout.named("go.mod"):
        text, folder = layout.read(file), posixpath.dirname(file)
        modules += [(name, folder) for name in re.findall(r'(?m)^\s*module\s+"?([^\s"]+)', text)]
        replaced = re.findall(r"(?m)^\s*(?:replace\s+)?(\S+)(?:\s+v\S+)?\s+=>\s+(\.\S*)", text)
        modules += [(name, join(folder, target)) for name, target in replaced]
    return sorted(modules, key=lambda module: -len(module[0]))


def _is_go_test(path: str) -> bool:
    return path.endswith("_test.go")


def _c(layout: Layout, importer: str, module: str) -> list[str]:
    """Include paths are the build's secret, so any folder may be one."""
    module = module.replace("\\", "/")
    beside = layout.first([join(posixpath.dirname(importer), module)])
    return [path for path in beside if path != importer] or nearest(importer, layout.ending_in(module))


def _rust(layout: Layout, importer: str, module: str) -> list[str]:
    def files_of(folder: str) -> list[str]:
        return layout.first([f"{folder}.rs", *(join(folder, name) for name in ("mod.rs", "lib.rs", "main.rs"))])

    folder, name = posixpath.split(importer)
    own = folder if name in ("mod.rs", "lib.rs", "main.rs") else importer.removesuffix(".rs")
    crate = posixpath.dirname(next(layout.above(importer, "lib.rs", "main.rs"), importer))
    first, *rest = (".." if part == "super" else part for part in module.split("::"))
    starts = {"crate": [crate], "self": [own], "": [own], "..": [join(own, "..")]}.get(first)
    other_crates = [
        *layout.ending_in(f"{first}/src/lib.rs"),
        *layout.ending_in(f"{first.replace('_', '-')}/src/lib.rs"),
    ]
    for start in starts or [join(own, first), join(crate, first), *map(posixpath.dirname, other_crates)]:
        for size in range(len(rest), -1, -1):  # the last parts may be a type, or a module inside a file
            if files := files_of(join(start, *rest[:size])):
                return files
    return []


_RULES: dict[str, Callable[[Layout, str, str], list[str]]] = {
    "python": _python,
    "java": _java,
    "csharp": _csharp,
    "go": _go,
    "c": _c,
    "rust": _rust,
    "javascript": javascript.module_files,
}
