"""Which files a search is limited to."""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import translate

from stoker.index.analysis import FileFacts
from stoker.index.project import Project
from stoker.prompts.errors import suggest
from stoker.workspace.kinds import is_in_language

_Test = Callable[[FileFacts], bool]


def passing(project: Project, files: Sequence[FileFacts], languages: Iterable[str], paths: Iterable[str]) -> list[bool]:
    """By file. A filter that fits no file is named, or a slip would read as "the project has no such code"."""
    present = sorted({facts.language for facts in files})
    by_language = [
        _marked(project, files, _in_language(name, present), f"No indexed file is in {name}. {suggest(name, present)}")
        for name in re.findall(r"[^\s,，]+", ",".join(languages))
    ]
    remedy = "Give a folder, a file or a pattern such as '*Mapper.xml' that is in the project and not ignored."
    by_path = [
        _marked(
            project,
            files,
            _under(project, path),
            f"No indexed file matches {project.workspace.name_of(path)}. {remedy}",
        )
        for path in paths
    ]
    passed = [True] * len(files)
    for marks in filter(None, (by_language, by_path)):
        passed = [before and any(own) for before, *own in zip(passed, *marks, strict=True)]
    return passed


def _marked(project: Project, files: Sequence[FileFacts], test: _Test, notice: str) -> list[bool]:
    marks = [test(facts) for facts in files]
    if files and not any(marks):
        project.notify(notice)
    return marks


def _in_language(name: str, present: list[str]) -> _Test:
    meant = {language for language in present if is_in_language(language, name)}
    extension = f".{name.lstrip('.').lower()}"  # `h` is C, but most .h files of a C++ project are not
    return lambda facts: facts.language in meant or facts.path.lower().endswith(extension)


def _under(project: Project, given: str) -> _Test:
    """A pattern may start in any folder, unless it starts with `/` or `./`."""
    given = given.replace("\\", "/")
    name = project.workspace.name_of(given)
    if name == ".":
        return lambda facts: True
    anywhere = "*/" if "*" in given and not given.startswith(("/", "./")) else "/"
    globs = {name, name.replace("**/", "")}  # `*` crosses folders already, but `**/` may stand for none
    pattern = re.compile("|".join(translate(anywhere + glob + below) for glob in globs for below in ("", "/*")))
    return lambda facts: f"{facts.path}/".startswith(f"{name}/") or bool(pattern.match(f"/{facts.path}"))
