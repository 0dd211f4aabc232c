"""The old names of what is now in `stoker.code.languages.mybatis.statements`."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from stoker.code import language_of, outline, parse
from stoker.code.languages.mybatis.statements import find_mapper, statements_used
from stoker.index.view import IndexSource, ProjectView


def statements_behind(view: ProjectView, path: str, code: str) -> Iterator[tuple[str, str]]:
    language, text = language_of(path), "\n".join(view.lines(path))
    if language and language.family == "java":
        parsed = parse(text if code in text else code, language)
        first = parsed.text.count("\n", 0, parsed.text.index(code))
        yield from statements_used(view.resolver(path, outline(parsed)), parsed, first, first + code.count("\n"))


def mapper_file(view: ProjectView, path: str) -> str | None:
    found = find_mapper(IndexSource(view, path), path, PurePosixPath(path).stem)
    return found[0] if found else None
