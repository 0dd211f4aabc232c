"""What is to be reviewed."""

import asyncio
from functools import partial

from stoker.base.errors import BadRequest, TooLarge
from stoker.base.textfile import BinaryFile
from stoker.call import Call
from stoker.protocol.shapes import ModelParams
from stoker.workspace.changes.change import FileChange, skipped_by_content, skipped_by_name
from stoker.workspace.changes.from_diff import changes_in
from stoker.workspace.changes.from_git import Repository


class Subject(ModelParams):
    """With none of these, and no `path`, it is the working tree against HEAD."""

    staged: bool = False
    revisions: str | None = None
    """A commit, `A..B` or `A...B`."""
    base: str | None = None
    """A branch. All that has been done since leaving it is reviewed, committed or not."""
    paths: tuple[str, ...] | None = None
    """Files or folders, to be reviewed whole."""
    diff: str | None = None
    """A unified diff."""


async def changes_of(call: Call, subject: Subject) -> list[FileChange]:
    paths = [path for path in (*(subject.paths or ()), call.request.path) if path and path.strip()]
    given = (subject.staged, subject.revisions, subject.base, paths, subject.diff is not None)
    if sum(map(bool, given)) > 1:
        raise BadRequest("A review has one subject. Give the staged change, commits, a base, files or a diff.")
    if not any(given):  # an unset variable in a script must not turn into a review of something else
        names = ("file list", "path", "commit", "base")
        for name, value in zip(names, (subject.paths, call.request.path, subject.revisions, subject.base), strict=True):
            if value is not None:
                raise BadRequest(f"The {name} to review is empty. Name one, or leave it out for the working tree.")
    if subject.diff is not None and not subject.diff.strip():
        return []
    if subject.diff is not None:
        folder, read = call.configuration.working_folder, partial(_text_within, call)
        return await asyncio.to_thread(changes_in, subject.diff, call.workspace, folder, read)
    if paths:
        return await asyncio.to_thread(_whole_files, call, paths)
    repository = await Repository.around(call.workspace, call.configuration.env)
    if subject.staged:
        return await repository.staged()
    if subject.revisions and await repository.is_another_branch(subject.revisions):
        name = subject.revisions
        call.notify(f"This reviews the last commit of {name}. For your work since leaving it, use --base {name}.")
    return await (
        repository.committed(subject.revisions) if subject.revisions else repository.uncommitted(subject.base)
    )


def _text_within(call: Call, path: str) -> str:
    """A diff may come from anyone, so it cannot have a link followed out of the project."""
    if not (call.workspace.root / path).resolve().is_relative_to(call.workspace.root):
        raise BadRequest(f"{path} leads out of the project.")
    return call.read(path).text


def _whole_files(call: Call, paths: list[str]) -> list[FileChange]:
    workspace, changes = call.workspace, {}
    for given in paths:
        is_folder = (workspace.root / workspace.name_of(given)).is_dir()
        for path in workspace.files_in(given) if is_folder else [workspace.name_of(given)]:
            change = changes[path] = FileChange(path, "added")
            change.skipped = skipped_by_name(change, workspace) if is_folder else ""
            try:
                if not change.skipped:
                    change.after = call.read(path, call.request.content if given == call.request.path else None).text
                    change.skipped = skipped_by_content(change)
            except BinaryFile:
                change.skipped = "binary"
            except TooLarge as error:
                change.fail(str(error))
    return list(changes.values())
