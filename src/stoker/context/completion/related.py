"""Files that belong with this one: its header or test twin, a MyBatis mapper's XML, a Vue template's components."""

import re
from collections.abc import Iterator

from stoker.code import terms
from stoker.code.declarations import Declared
from stoker.code.imports.layout import nearest
from stoker.code.imports.modules import module_files
from stoker.code.imports.names import Meaning, Module
from stoker.context.completion.snippets import Snippet, with_members
from stoker.context.completion.surroundings import Surroundings
from stoker.prompts import leading_lines

_TEST_AFFIX = re.compile(r"^(test[_-]|Test(?=[A-Z]))|([._-](test|spec|unittest)|(?<=[a-z\d])(Tests?|IT))$")
_HEADERS, _SOURCES = (".h", ".hpp", ".hh"), (".c", ".cc", ".cpp", ".cxx")
_SCRIPTS = (".ts", ".tsx", ".js", ".jsx", ".vue")
_STATEMENT = re.compile(r"(?s)<(select|insert|update|delete|resultMap|sql)\b.*?</\1>")


def twin(around: Surroundings) -> Iterator[tuple[Declared, str]]:
    """What a test is about, what a source file implements, or what a header's source has."""
    stem, dot, extension = around.path.rpartition("/")[2].rpartition(".")
    subject, extension = _TEST_AFFIX.sub("", stem), dot + extension
    if subject != stem:
        kin = next((kin for kin in (_SCRIPTS, (*_HEADERS, *_SOURCES)) if extension in kin), (extension,))
        names, reason = [subject + other for other in kin], "under test"
    elif extension in (*_HEADERS, *_SOURCES):
        names = [stem + other for other in (_SOURCES if extension in _HEADERS else _HEADERS)]
        reason = "this file's source" if extension in _HEADERS else "this file's header"
    else:
        names, reason = (
            [f"{stem}Test{extension}", f"{stem}_test{extension}", f"test_{stem}{extension}"],
            "this file's test",
        )
    for path in nearest(around.path, (path for name in names for path in around.view.layout.named(name))):
        for root in around.names.declarations(path).roots:
            yield from ((member, reason) for member in with_members(root, private=extension in _SOURCES))


def mapper_statements(around: Surroundings, limit: int) -> list[Snippet]:
    """In a MyBatis mapper interface: its XML's statements, first those that have no method here yet."""
    stem, _, extension = around.path.rpartition("/")[2].rpartition(".")
    namespace = ".".join(filter(None, [around.names.outline(around.path).package, stem]))
    for path in around.view.layout.named(f"{stem}.xml") if extension == "java" else ():
        text = "\n".join(around.view.lines(path))
        if re.search(rf"""namespace\s*=\s*["']{re.escape(namespace)}["']""", text):
            statements = [re.sub(r"\s*\n\s*", " ", found[0])[:400] for found in _STATEMENT.finditer(text)]
            statements.sort(
                key=lambda one: any(name in around.mentions for name in re.findall(r'\bid="(\w+)', one)[:1])
            )
            snippet = Snippet(path, "", "this mapper's SQL")
            shown = leading_lines("\n".join(statements), max(0, limit - snippet.cost)).rstrip()
            return [snippet._replace(text=shown)] if shown else []
    return []


def mapper_types(around: Surroundings) -> Iterator[tuple[Declared, str]]:
    """In a MyBatis XML file: its interface, and the classes that the statements name, the nearest above first."""
    if not around.path.lower().endswith(".xml"):
        return
    interfaces = re.findall(r"""<mapper\s+namespace\s*=\s*["']([\w.]+)""", around.above)
    entities = re.findall(r"""\b(?:\w+Type|type)\s*=\s*["']([\w.]+)""", around.above)[::-1] if interfaces else []
    for name in dict.fromkeys([*interfaces, *entities]):
        simple = name.rpartition(".")[2]
        files = module_files(around.view.layout, "java", around.path, name) or around.view.layout.named(
            f"{simple}.java"
        )
        for declared in (found for file in files[:1] for found in around.names.declarations(file).named(simple)[:1]):
            is_interface = name in interfaces
            members = [one for one in declared.children if is_interface or one.symbol.kind == "field"]
            yield from ((one, "this mapper's interface" if is_interface else "mapped by this file") for one in members)


def in_vue_template(around: Surroundings) -> bool:
    is_vue = around.language is not None and around.language.name == "vue"
    return is_vue and max(map(around.above.rfind, ("<script", "<style"))) <= max(
        map(around.above.rfind, ("</script", "</style"))
    )


def component_state(around: Surroundings) -> list[Declared]:
    """What a Vue template may use of its own component."""
    roots = around.names.declarations(around.path).roots
    return [inner for root in roots for inner in (root.children if root.symbol.kind == "component" else [root])]


def components_used(around: Surroundings, typed: str) -> Iterator[tuple[Declared, str]]:
    """The props and events of the components in a Vue template: the tag being written first, then those above it."""
    tags = re.findall(r"<([A-Z]\w*|[a-z]\w*(?:-\w+)+)", around.above + typed)[::-1]
    imported = [local for statement in around.names.outline(around.path).imports for _, local in statement.names]
    for name in dict.fromkeys(
        "".join(part.capitalize() for part in terms.split(tag)) if "-" in tag else tag for tag in tags + imported
    ):
        for path in _component_file(around, name, around.names.look_up(around.path, name)):
            for root in around.names.declarations(path).roots:
                interface = (one for one in root.children if one.symbol.kind in ("prop", "event"))
                yield from ((one, f"props and events of <{name}>") for one in interface)


def _component_file(around: Surroundings, name: str, meaning: Meaning | None) -> list[str]:
    if meaning is not None:
        return list(meaning.files) if isinstance(meaning, Module) else [meaning.path]
    layout, dashed = around.view.layout, "-".join(terms.split(name))  # registered globally, or imported by the build
    spellings = (f"{stem}{ending}" for stem in (name, dashed) for ending in (".vue", "/index.vue"))
    return nearest(around.path, (path for spelling in spellings for path in layout.ending_in(spelling)))
