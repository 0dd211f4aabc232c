"""Code that the user points at, with what is needed to understand it."""

from contextlib import suppress

from stoker.base.errors import StokerError
from stoker.base.positions import Range, count_lines
from stoker.code.document import Document, outline_of, range_of_symbol
from stoker.context.evidence import AROUND, POINTED_AT, Evidence, SourceRange, quoted_lines
from stoker.context.quoting import MAX_FILE_CHARS, cutter, fence_label, is_over_limit, quote_place, structure_around
from stoker.index.project import Project
from stoker.prompts import Part, Texts, quote
from stoker.protocol.events import Shape
from stoker.workspace.kinds import role_of

_MOST_LISTED, _MOST_READ = 200, 30


class CodeLocation(Shape):
    """A file, a range in it, or a folder. With `content` and no `path`, loose text such as piped input."""

    path: str | None = None
    range: Range | None = None
    content: str | None = None
    lang: str | None = None
    symbol: str | None = None
    """Such as `Order.total`, in place of a range."""


def pointed_at(project: Project, place: CodeLocation, texts: Texts) -> list[Evidence]:
    if not (place.path or place.content):
        return []
    if place.path and place.content is None and (project.root / project.workspace.name_of(place.path)).is_dir():
        return _folder(project, project.workspace.name_of(place.path), texts)
    document = project.read(place.path, place.content) if place.path else Document.of("input", place.content or "")
    selection = range_of_symbol(document, place.symbol) if place.symbol else place.range
    part = quote_place(document, selection, place.lang, POINTED_AT)
    if is_over_limit(document, selection):
        project.notify(f"Only {part.name} is used: a prompt takes {MAX_FILE_CHARS:,} characters of one file.")
    first, last = quoted_lines(part.text) or (1, 1)
    source = SourceRange(path=document.path, start_line=first, end_line=last) if place.path else None
    around = structure_around(document, first - 1, last - 1, texts, AROUND) if place.path and selection else None
    return [*([Evidence(around)] if around else []), Evidence(part._replace(reason="pointed at"), source)]


def _folder(project: Project, name: str, texts: Texts) -> list[Evidence]:
    """Its list of files, and the first of them: whole where there is room, and else as their signatures."""
    paths = project.workspace.files_in(name)
    listed = [*paths[:_MOST_LISTED], "…"] if len(paths) > _MOST_LISTED else paths
    listing = quote("\n".join(listed), texts.render("folder", {"folder": name}))
    found = [Evidence(Part(f"{name}/", listing, POINTED_AT, cut=cutter(listing), reason="the folder's files"))]
    for path in sorted(paths, key=lambda path: (role_of(path) != "source", path.count("/")))[:_MOST_READ]:
        with suppress(StokerError):  # a binary, or too large
            document = project.read(path)
            part = quote_place(document, None, None, AROUND)._replace(short=_signatures(document), reason=f"in {name}")
            found.append(Evidence(part, SourceRange(path=path, start_line=1, end_line=count_lines(document.text))))
    if len(paths) > _MOST_READ:
        project.notify(
            f"Of the {len(paths):,} files in {name}, {_MOST_READ} are read. Name a smaller folder, or files."
        )
    return found


def _signatures(document: Document) -> str | None:
    with suppress(StokerError):
        symbols = outline_of(document).symbols
        lines = [line for one in symbols for line in (one.signature, *(f"    {of.signature}" for of in one.children))]
        return quote("\n".join(lines), document.path, fence_label(document.path)) if lines else None
    return None
