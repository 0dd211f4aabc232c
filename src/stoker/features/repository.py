"""Reports on the project as a whole."""

import re
from collections import Counter

from stoker.call import Call
from stoker.protocol.command import Nothing, command
from stoker.protocol.events import Shape
from stoker.workspace.git import git, repository_root


class LanguageShare(Shape):
    language: str
    files: int
    lines: int
    percent: float


class Languages(Shape):
    languages: list[LanguageShare]


@command("GIT:LANG_LIST")
async def languages(call: Call, params: Nothing) -> Languages:
    """The project's languages by their lines, the largest first. It needs no git."""
    await call.project.index.refresh(call.emit)
    files: Counter[str] = Counter()
    lines: Counter[str] = Counter()
    for facts in call.project.index.files.values():
        if not facts.skipped:
            files[facts.language] += 1
            lines[facts.language] += facts.lines
    shares = [
        LanguageShare(language=name, files=files[name], lines=count, percent=round(100 * count / lines.total(), 1))
        for name, count in lines.most_common()
    ]
    return Languages(languages=shares)


class RepositoryStatus(Shape):
    is_repository: bool
    branch: str | None = None
    """Null when HEAD is detached."""
    head: str | None = None
    """Null before the first commit."""
    upstream: str | None = None
    ahead: int = 0
    behind: int = 0
    staged: list[str] = []
    unstaged: list[str] = []
    untracked: list[str] = []
    conflicted: list[str] = []


@command("GIT:REPOSITORY_STATUS")
async def repository_status(call: Call, params: Nothing) -> RepositoryStatus:
    """The branch, and the files of the project that differ from it."""
    root = call.workspace.root
    if not repository_root(root):
        return RepositoryStatus(is_repository=False)
    prefix = (await git(root, call.configuration.env, "rev-parse", "--show-prefix")).removesuffix("\n")
    output = await git(
        root, call.configuration.env, "status", "--porcelain=v2", "--branch", "--no-renames", "-uall", "-z", "--", "."
    )
    status = RepositoryStatus(is_repository=True)
    for entry in output.split("\0")[:-1]:
        if entry[0] == "#":
            _read_header(status, *entry.split(" ", 2)[1:])
            continue
        path = entry.split(" ", {"1": 8, "u": 10, "?": 1}[entry[0]])[-1].removeprefix(prefix)
        if entry[0] != "1":
            (status.untracked if entry[0] == "?" else status.conflicted).append(path)
            continue
        for change, paths in zip(entry[2:4], (status.staged, status.unstaged), strict=True):
            if change != ".":
                paths.append(path)
    return status


def _read_header(status: RepositoryStatus, name: str, value: str) -> None:
    if name == "branch.oid" and value != "(initial)":
        status.head = value
    elif name == "branch.head" and value != "(detached)":
        status.branch = value
    elif name == "branch.upstream":
        status.upstream = value
    elif name == "branch.ab":
        status.ahead, status.behind = map(int, re.findall(r"\d+", value))
